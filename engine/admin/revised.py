"""The form of a row that has a `revision`."""

from typing import Any

from django import forms
from django.utils.html import format_html

from engine.admin.base import ActionForm
from engine.admin.display import difference

CHANGED = "Someone changed this while you were editing. Saving again would change their version so: {}"


class RevisedForm(ActionForm):
    """Saves over someone else's change only once it has shown the difference."""

    revision = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def saved_and_typed(self) -> tuple[str, str]:
        raise NotImplementedError

    def clean(self) -> dict[str, Any]:
        row = self.instance
        if not (self.errors or row._state.adding or self.cleaned_data["revision"] in (None, row.revision)):
            self.data = dict(self.data.items()) | {"revision": row.revision}
            saved, typed = self.saved_and_typed()
            raise forms.ValidationError(format_html(CHANGED, difference(saved, typed.replace("\r\n", "\n"))))
        return super().clean()

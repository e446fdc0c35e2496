"""Admin classes that write nothing themselves: every change goes through an action."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, cast
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.actions import delete_selected as confirm_deletion
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import ObjectDoesNotExist
from django.db import models, transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from engine.admin.display import address, excerpt, legible, link
from engine.errors import Refused
from engine.slow import slow_work

# The confirmation form posts a field for each, and Django takes 1,000 fields.
MOST_DELETED = 500
MOST_REFUSALS_SHOWN = 5
GONE = "It has been deleted."


def choice_filter(field: str, choices: Callable[[], Iterable[str]]) -> type[admin.SimpleListFilter]:
    """A filter on a field without `choices`. Django's own would read the whole table to list its values."""

    class Filter(admin.SimpleListFilter):
        title = field.replace("_", " ")
        parameter_name = field

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            return [(choice, choice) for choice in choices()]

        def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return Filter


def as_id(text: str) -> UUID | None:
    try:
        return UUID(text.strip())
    except ValueError:
        return None


class LightList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet:
        return super().get_queryset(request, exclude_parameters).defer(*getattr(self.model_admin, "list_defer", ()))


class BaseAdmin(admin.ModelAdmin):
    """Lists link to related rows with no query a row, and a search for an id finds the rows that have it."""

    list_defer: tuple[str, ...] = ()  # Long columns that the list does not show.
    is_internal = False  # Of use only to someone who studies a fault, so the index leaves it out.
    list_per_page = 50
    ordering = ("-pk",)
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {} if self.is_internal and "internal" not in request.GET else super().get_model_perms(request)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return LightList

    def get_list_display(self, request: HttpRequest) -> Any:
        first, *rest = self.list_display
        return [first, *(legible(self.model, name, in_list=True) for name in rest)]

    def get_list_select_related(self, request: HttpRequest) -> Any:
        shown = [field.name for field in self.opts.fields if field.is_relation and field.name in self.list_display]
        return [*shown, *(self.list_select_related if isinstance(self.list_select_related, list | tuple) else ())]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        if (wanted := as_id(search_term)) and (names := self.id_fields()):
            return queryset.filter(Q(*((name, wanted) for name in names), _connector=Q.OR)), False
        return super().get_search_results(request, queryset, search_term)

    def id_fields(self) -> list[str]:
        """The UUID columns that lead an index: the row's own, and those of the rows that it belongs to."""
        names = []
        for field in self.opts.fields:
            target: Any = field
            while target.is_relation:
                target = target.target_field
            if isinstance(target, models.UUIDField) and (field.primary_key or (field.is_relation and not field.null)):
                names.append(field.name)
        return names

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method == "GET":
            # Django opens a transaction even to show a page, which on SQLite would hold up every run.
            return self._changeform_view(request, object_id, form_url, extra_context)  # type: ignore[attr-defined]
        return super().changeform_view(request, object_id, form_url, extra_context)

    def act_on_each(
        self, request: HttpRequest, rows: Iterable[Any], act: Callable[[Any], None], done: str, *, is_slow: bool = False
    ) -> None:
        """One transaction a row, so a refusal stops only its own. `done` finishes "2 runs …".

        An action that `is_slow` begins its own transactions.
        """
        count, refusals = 0, []
        for row in rows:
            try:
                with slow_work(cast(UUID, request.user.pk)) if is_slow else transaction.atomic():
                    act(row)
                count += 1
            except Refused as error:
                refusals.append(f"“{excerpt(row)}” was not {done}. {error.message}")
            except ObjectDoesNotExist:
                refusals.append(f"“{excerpt(row)}” was not {done}. {GONE}")
        if count:
            noun = self.opts.verbose_name if count == 1 else self.opts.verbose_name_plural
            self.message_user(request, f"{count:,} {noun} {done}.", messages.SUCCESS)
        if (unshown := len(refusals) - MOST_REFUSALS_SHOWN) > 0:
            refusals[MOST_REFUSALS_SHOWN:] = [f"{unshown:,} more were not {done}."]
        for refusal in refusals:
            self.message_user(request, refusal, messages.ERROR)


class ReadOnlyAdmin(BaseAdmin):
    """Shows every field, with long text and JSON laid out. Add methods' names with `extra_fields`."""

    extra_fields: tuple[str, ...] = ()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        own = [field.name for field in self.opts.fields if not isinstance(field, models.BinaryField)]
        return self.fields or [*own, *self.extra_fields]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return [
            (title, {**options, "fields": [legible(self.model, name) for name in options["fields"]]})
            for title, options in super().get_fieldsets(request, obj)
        ]


class DeletesByAction(BaseAdmin):
    """Deletes with `delete_model`, which calls the app's action and may raise `Refused`. List it as the first base.

    Django's confirmation page loads every row that would go. This one counts what `deleted_with` gives.
    """

    actions = ["delete_selected"]

    def deleted_with(self, rows: list[Any]) -> list[QuerySet]:
        return []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        raise NotImplementedError

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        rows = list(objs)
        counts = Counter({self.opts.verbose_name_plural: len(rows)})
        for others in self.deleted_with(rows):
            counts[others.model._meta.verbose_name_plural] += others.count()
        return [link(row, excerpt(row, 100)) for row in rows], dict(+counts), set(), []

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if request.method == "GET":
            return self._delete_view(request, object_id, extra_context)  # type: ignore[attr-defined]
        try:
            return super().delete_view(request, object_id, extra_context)
        except (Refused, ObjectDoesNotExist) as error:
            self.message_user(request, error.message if isinstance(error, Refused) else GONE, messages.ERROR)
            return redirect(address(self.model, "change", object_id))

    @admin.action(permissions=["delete"], description="Delete selected %(verbose_name_plural)s")
    def delete_selected(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        if queryset.count() > MOST_DELETED:
            self.message_user(request, f"Delete at most {MOST_DELETED} at a time.", messages.ERROR)
            return None
        if not request.POST.get("post"):
            return confirm_deletion(self, request, queryset)

        def delete(row: Any) -> None:
            self.log_deletions(request, [row])  # type: ignore[arg-type]
            self.delete_model(request, row)

        self.act_on_each(request, queryset, delete, "deleted")
        return None


class ActionForm(forms.ModelForm):
    """A form that `apply` saves through an action. The action's refusal is shown on the form, with what was typed."""

    def apply(self, row: Any) -> models.Model:
        """Save `cleaned_data` to the row, or make a new one if it is None."""
        raise NotImplementedError

    def commit(self) -> models.Model:
        if self.instance._state.adding:
            return self.apply(None)
        return self.apply(type(self.instance).objects.get(pk=self.instance.pk))

    def clean(self) -> dict[str, Any]:
        for name, value in self.cleaned_data.items():
            if isinstance(value, str):
                self.cleaned_data[name] = value.replace("\r\n", "\n")
        if not self.errors:
            # The admin can refuse only before it saves, so try the action and take it back.
            try:
                with transaction.atomic():
                    self.commit()
                    transaction.set_rollback(True)
            except Refused as error:
                raise forms.ValidationError(error.message) from None
        return self.cleaned_data


class ActionAdmin(DeletesByAction):
    """For a row that a user owns and may edit. Its `form` is an `ActionForm`. The owner never changes."""

    autocomplete_fields = ("owner",)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return (*self.readonly_fields, "owner") if obj else self.readonly_fields

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.pk = form.commit().pk
        obj.refresh_from_db()

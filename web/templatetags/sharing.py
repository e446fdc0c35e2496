"""What a page shows of who else may reach its subject, and of what the visitor may do with it."""

from typing import Any

from django import template
from django.contrib.auth.models import Group
from django.db.models import Model

from web import access
from web.accounts.sharing import PROMPTS_REVEAL, REVEALS

register = template.Library()


@register.simple_tag(takes_context=True)
def may(context: Any, verb: str, thing: Model) -> bool:
    """`{% may "edit" run as editable %}`, with view, decide, edit or own."""
    return access.may(context["request"].user, access.Verb[verb.upper()], thing)


@register.inclusion_tag("web/parts/sharing.html", takes_context=True)
def sharing(context: Any, kind: str, thing: Any) -> dict[str, Any]:
    """A Share button with its dialog, or for anyone but the owner a badge with their role."""
    user = context["request"].user
    if thing.owner_id != user.pk:
        role = next((verb for verb in (access.Verb.EDIT, access.Verb.DECIDE) if access.may(user, verb, thing)), None)
        return {"owner": thing.owner, "role": (role or access.Verb.VIEW).name.lower()}
    shares = access.SHAREABLE[kind].shares_of(thing.pk).select_related("user", "group")
    return {
        "kind": kind,
        "thing": thing,
        "reveals": REVEALS[kind],
        "prompts_reveal": PROMPTS_REVEAL.get(kind),
        "shares": shares.order_by("id"),
        "groups": Group.objects.order_by("name").values_list("name", flat=True),
    }

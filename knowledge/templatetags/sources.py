"""The part of a start form that chooses its documents."""

from typing import Any

from django import template

from knowledge.access import BATCHES, chosen_batch
from knowledge.pages import sources_context
from web.choices import choices

MOST_BATCHES = 200

register = template.Library()


@register.inclusion_tag("knowledge/picker.html", takes_context=True)
def source_picker(context: Any, form_id: str, required: bool = False) -> dict[str, Any]:
    """Put it outside the form, and `knowledge/head.html` in the page's head. It adds `batch_id` to what is sent."""
    request = context["request"]
    batch = chosen_batch(request.user, request.GET.get("batch", ""))
    recent = list(BATCHES.visible_to(request.user).order_by("-id")[:MOST_BATCHES])
    batches = [batch, *recent] if batch and batch not in recent else recent
    own = {"request": request, "form_id": form_id, "required": required, "batches": choices(batches, 32)}
    return own | sources_context(request, batch)

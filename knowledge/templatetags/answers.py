from typing import Any

from django import template

from engine.models import BUSY, Run
from engine.offered_models import offered_models
from knowledge.answers import answers_of
from knowledge.answers.display import coverage_on
from knowledge.answers.subjects import subject_of
from knowledge.models import Batch
from knowledge.reading.coverage import MOST_NAMED, Coverage

MOST_CHOICES = 500

register = template.Library()


@register.inclusion_tag("knowledge/answers.html")
def questions(run: Run, may_edit: bool, route: str) -> dict[str, Any]:
    """`route` is the API's name for the run's kind."""
    answers = list(answers_of(run))
    shelf = subject_of(run).shelf() if any(answer.shares is not None for answer in answers) else None
    covered = [(answer, coverage_on(shelf, answer)) for answer in answers]
    streaming = next((answer.run for answer in answers if answer.run.status in BUSY), None)
    shown = {"run": run, "answers": covered, "streaming": streaming}
    return shown | {"may_edit": may_edit, "route": route, "models": offered_models()}


@register.inclusion_tag("knowledge/ask.html")
def ask_form(batch: Batch | None, *, is_alone: bool = False) -> dict[str, Any]:
    """The page's head needs `knowledge/answer_head.html`."""
    choices = list(batch.sources.order_by("-id").values("id", "title")[:MOST_CHOICES]) if batch else []
    return {"batch": batch, "choices": choices, "has_more": len(choices) == MOST_CHOICES, "is_alone": is_alone}


@register.inclusion_tag("knowledge/coverage.html")
def what_was_read(coverage: Coverage, name: object) -> dict[str, Any]:
    """`name` tells it from any other on the page."""
    lacking = [*coverage.in_part, *coverage.unread]
    return {"coverage": coverage, "name": name, "named": lacking[:MOST_NAMED], "more": len(lacking[MOST_NAMED:])}


@register.filter
def has_questions(run: Run) -> bool:
    return answers_of(run).exists()

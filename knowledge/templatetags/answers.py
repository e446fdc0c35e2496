from typing import Any

from django import template

from engine.models import BUSY, Run
from engine.offered_models import offered_models
from knowledge.answers import answers_of

register = template.Library()


@register.inclusion_tag("knowledge/answers.html")
def questions(run: Run, may_edit: bool, route: str) -> dict[str, Any]:
    """`route` is the API's name for the run's kind."""
    answers = list(answers_of(run))
    streaming = next((answer.run for answer in answers if answer.run.status in BUSY), None)
    shown = {"run": run, "answers": answers, "streaming": streaming}
    return shown | {"may_edit": may_edit, "route": route, "models": offered_models()}


@register.filter
def has_questions(run: Run) -> bool:
    return answers_of(run).exists()

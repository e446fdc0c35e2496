from typing import Any

from django import template

from engine.models import BUSY, Run
from knowledge.answers import answers_of

register = template.Library()


@register.inclusion_tag("knowledge/answers.html")
def questions(run: Run, may_edit: bool, route: str) -> dict[str, Any]:
    """`route` is the API's name for the run's kind."""
    answers = list(answers_of(run))
    streaming = next((answer.run for answer in answers if answer.run.status in BUSY), None)
    return {"run": run, "answers": answers, "streaming": streaming, "may_edit": may_edit, "route": route}


@register.filter
def has_questions(run: Run) -> bool:
    return answers_of(run).exists()

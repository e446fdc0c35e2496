"""Of a run that answers questions about its result."""

from dataclasses import dataclass

from engine.events import RunEvent
from engine.models import Artifact


@dataclass(frozen=True)
class QuestionAsked(RunEvent):
    type = "question_asked"
    question: str


@dataclass(frozen=True)
class QuestionAnswered(RunEvent):
    type = "question_answered"
    question: str
    answer: Artifact

"""What a question is about. Each kind of work that can be asked about registers a subject from its workflow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from engine.models import Run
from knowledge.citations import Cited
from knowledge.models import Answer, Source
from knowledge.reading import Shelf


@dataclass(frozen=True)
class Material:
    texts: dict[str, Cited]  # By title. Empty ones are left out, and long ones share the room.
    omitted: list[str] = field(default_factory=list)


class Subject:
    """It reads its run's rows without that run's lock, and writes nothing."""

    noun: ClassVar[str]  # For the model: "a plan". Empty if there is no work to ask about.
    keeps_to_sources: ClassVar[bool] = False  # An answer's claims are listed, and one that cites nothing is labelled.

    goal: str  # What the work was asked to do.
    model: str = ""  # The one that answers, as in `Call.model`.
    judge: str | None = None  # The one that checks an answer's claims, if any does.

    def __init__(self, run: Run) -> None:
        self.run = run

    @property
    def judging_model(self) -> str | None:
        return None if self.judge is None else self.run.model_for(self.judge)

    def admit(self) -> None:
        """Under the run's lock: raise Conflict if it takes no question now."""

    def shelf(self) -> Shelf | None:
        """The documents that an answer may search."""
        raise NotImplementedError

    def material(self, queries: Sequence[str], room: int) -> Material:
        """The work as all who share it may know it, in about so many tokens. It may take its time."""
        raise NotImplementedError


SUBJECTS: dict[str, type[Subject]] = {}


def register_subject(kind: str, subject: type[Subject]) -> None:
    SUBJECTS[kind] = subject


def subject_of(run: Run) -> Subject:
    return SUBJECTS[run.kind](run)


class BatchSubject(Subject):
    """Documents alone. Its run is the answer's own."""

    noun, keeps_to_sources, goal = "", True, ""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.run)
        self.answer, self.judge = answer, "" if answer.verify else None

    def shelf(self) -> Shelf:
        """The sources that the batch had when the question was asked, or those that were chosen."""
        answer, asked_at = self.answer, self.run.created_at
        assert answer.batch_id
        sources = Source.objects.filter(batch=answer.batch_id)
        if answer.source_ids:
            sources = sources.filter(id__in=answer.source_ids)
        else:
            sources = sources.filter(created_at__lte=asked_at).exclude(replaced_at__lte=asked_at)
        return Shelf(self.run.owner_id, answer.batch_id, sources, "answer")

    def material(self, queries: Sequence[str], room: int) -> Material:
        return Material({})


def subject_for(answer: Answer) -> Subject:
    return subject_of(answer.run.parent) if answer.run.parent else BatchSubject(answer)

"""A generation as one turn of its project's conversation: what was said, what was run, and what it changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from engine.models import Event, Gate
from projects.context.output import useful_part
from projects.display import changes, source
from projects.display.steps import Steps, steps_of
from projects.models import Generation
from projects.versions import load_files
from projects.versions.branches import FINAL_GATES, moved_on

MOST_FILES = 8
OUTPUT_TOKENS = 2_500


@dataclass
class Turn:
    generation: Generation
    gate: Gate | None = None
    exchanges: list[Gate] = field(default_factory=list)  # The model's questions, and decisions that came with words.
    steps: Steps | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def said(self) -> str:
        generation = self.generation
        files = generation.pk if generation.version else generation.parent_id or generation.pk
        return source.prose(generation.answer or generation.message, files)

    @property
    def warning(self) -> str:
        return moved_on(self.generation) if self.gate and self.gate.kind in FINAL_GATES else ""

    @property
    def failure(self) -> str:
        """The draft's own output, whatever was tested last."""
        return useful_part(self.gate.content["output"], OUTPUT_TOKENS) if self.gate else ""

    @property
    def weakens(self) -> bool:
        return any(loss["kind"] == "checks" for loss in (self.gate.content.get("losses", ()) if self.gate else ()))

    @cached_property
    def _paths(self) -> list[tuple[str, ...]]:
        """Of each changed file. A first version would list the whole project."""
        listed = self.generation.changes
        if not (listed and self.generation.parent_id):
            return []
        others = [(path,) for kind in ("modified", "added") for path in listed[kind]]
        return [*((path,) for path in listed["removed"]), *self.generation.renames.items(), *others]

    @property
    def first_changes(self) -> list[changes.FileDiff]:
        generation, paths = self.generation, [path for paths in self._paths[:MOST_FILES] for path in paths]
        if not (paths and generation.parent_id):
            return []
        before, after = (
            load_files(generation.project_id, pk, only=paths) for pk in (generation.parent_id, generation.pk)
        )
        return changes.between(before, after, generation.renames)

    @property
    def more_changes(self) -> int:
        return max(len(self._paths) - MOST_FILES, 0)


def turns_of(generations: Sequence[Generation], most_steps: int | None) -> list[Turn]:
    turns = {generation.pk: Turn(generation) for generation in generations}
    gates = Gate.objects.filter(run__in=turns).select_related("decided_by").defer("result").order_by("pk")
    for gate in gates.filter(closed_at=None):
        turn = turns[gate.run_id]
        turn.gate, gate.run = gate, turn.generation.run
    for gate in gates.exclude(closed_at=None).exclude(text="", feedback=""):
        turns[gate.run_id].exchanges.append(gate)
    for run_id, steps in steps_of(turns, most_steps).items():
        turns[run_id].steps = steps
    events = Event.objects.filter(run__in=turns, type="warning").exclude(data__has_key="for_now").order_by("seq")
    for run_id, data in events.values_list("run", "data"):
        if (message := data["message"]) not in turns[run_id].warnings:
            turns[run_id].warnings.append(message)
    return list(turns.values())

"""A session's steps and report, loaded once. The workflow, the actions and the API all ask it what is stale."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import Http404

from engine.artifacts import add_artifact
from engine.errors import BadInput
from engine.events import emit
from engine.models import Artifact, Run, Status
from engine.steering import remarks_to
from engine.workflow import digest, make_key
from knowledge.citations import Cited
from knowledge.models import Source
from knowledge.wording import wording_for
from research.events import StepStale, StepUnchanged
from research.models import Cell, ResearchSession, ResearchStep
from research.sheet.graph import Graph, Node
from research.sheet.selections import PlanText

Stage = ResearchSession.Stage


def with_cells(sessions: QuerySet[ResearchSession]) -> QuerySet[ResearchSession]:
    steps = Prefetch("steps", ResearchStep.objects.select_related("artifact__written_by"))
    return sessions.select_related("report__artifact__written_by").prefetch_related(steps)


class NoSuchStep(Http404):
    pass


@dataclass(frozen=True)
class State:
    status: str  # pending, stale, running, completed or failed
    stale: bool
    rerun_status: str | None  # queued, running, completed or failed; None if it was never asked to run again
    error: str | None


class Sheet:
    def __init__(self, session: ResearchSession) -> None:
        self.session, self.run, self.report = session, session.run, session.report
        self.steps = {step.step_id: step for step in session.steps.all()}
        self.wording = wording_for(session.question)

    @classmethod
    def load(cls, run: Run) -> "Sheet":
        session = with_cells(ResearchSession.objects.all()).get(run=run)
        session.run = run
        return cls(session)

    @cached_property
    def plan(self) -> Graph:
        return Graph({step_id: self._node(step) for step_id, step in self.steps.items()})

    @cached_property
    def _unasked_plan(self) -> Graph:
        return Graph({step_id: replace(node, redo=False) for step_id, node in self.plan.steps.items()})

    def recalculate(self) -> None:
        """Call it after changing a step."""
        for name in ("plan", "_unasked_plan"):
            vars(self).pop(name, None)

    def note_other_sources(self) -> None:
        """Call it after changing the session's sources. Steps in flight begin again."""
        self.session.refreshes += 1
        self.session.save(update_fields=["refreshes", "indexed"])
        for name in ("taken_out", "_replaced"):
            vars(self).pop(name, None)
        self.recalculate()

    @property
    def cells(self) -> list[Cell]:
        return [*self.steps.values(), self.report]

    @property
    def is_stopped(self) -> bool:
        return self.run.status in (Status.FAILED, Status.CANCELLED)

    @property
    def has_work(self) -> bool:
        """Waking the run would call a model."""
        is_due = self.approved and (bool(self.plan.due) or self.is_due(self.report))
        return is_due or self.session.stage == Stage.PROPOSING

    @property
    def approved(self) -> bool:
        return self.session.stage == Stage.APPROVED

    @property
    def outline(self) -> list[dict[str, Any]]:
        return [
            {"step_id": key, "goal": step.goal, "depends_on": step.depends_on}
            | ({"columns": step.columns} if step.columns else {})
            for key, step in sorted(self.steps.items())
        ]

    @property
    def plan_text(self) -> PlanText:
        return PlanText({step_id: step.goal for step_id, step in self.steps.items()}, self.wording)

    def step(self, step_id: int) -> ResearchStep:
        if step_id not in self.steps:
            raise NoSuchStep(f"This research has no step {step_id}.")
        return self.steps[step_id]

    def cell(self, step_id: int | None) -> Cell:
        return self.report if step_id is None else self.step(step_id)

    def is_stale(self, cell: Cell) -> bool:
        return self.plan.is_stale(self._node(cell))

    def is_outdated(self, cell: Cell) -> bool:
        """Stale for a change in what it was made from, and not only for a request to write something again."""
        return cell.artifact is not None and self._unasked_plan.is_stale(replace(self._node(cell), redo=False))

    def inputs(self, cell: Cell) -> str:
        """A hash of what it would be made from now."""
        return self.plan.basis(self._node(cell))

    @cached_property
    def taken_out(self) -> set[str]:
        """The ids of all their versions."""
        return set(map(str, self.session.taken_out.all_versions().values_list("id", flat=True)))

    @cached_property
    def _replaced(self) -> set[str]:
        replaced = Source.objects.filter(batch=self.session.batch_id, replaced_at__isnull=False)
        return set(map(str, replaced.values_list("id", flat=True))) - self.taken_out

    def unchecked(self, cell: Cell) -> set[str]:
        """The replaced sources behind it, whose new versions no refresh has held it against."""
        return self._replaced and self._replaced & cell.source_ids

    def replaced(self, cell: Cell) -> set[str]:
        """The replaced sources that it still rests on."""
        behind = self.cells if cell is self.report and cell.artifact else [cell]
        return self._replaced and (self._replaced & cell.cited.source_ids).union(*map(self.unchecked, behind))

    @property
    def all_replaced(self) -> set[str]:
        return set().union(*map(self.replaced, self.cells))

    @property
    def sources_changed(self) -> bool:
        """A refresh has something to do."""
        return any(map(self.unchecked, self.cells)) or self.new_sources().exists()

    def missed_messages(self, cell: Cell) -> int:
        """People's words that came after its text was begun. They outdate the report, and leave a step as it is."""
        return sum(number > cell.heard for number in self._messages) if cell.artifact else 0

    @cached_property
    def _messages(self) -> list[int]:
        return [remark.number for remark in remarks_to(self.run)]

    def is_due(self, cell: Cell) -> bool:
        held = cell is self.report and self.report.held and self.report.artifact is not None
        return self.is_stale(cell) and (cell.redo or not cell.pinned) and not held

    def is_ready(self, cell: Cell) -> bool:
        return self.approved and self.is_due(cell) and not self.plan.waits(self._node(cell))

    def ready_steps(self) -> list[ResearchStep]:
        return [self.steps[step_id] for step_id in self.plan.ready] if self.approved else []

    def key(self, cell: Cell) -> str:
        occurrence = f"{self._name(cell)}:{cell.pk}:{cell.version}:{cell.requests}"
        refreshes = 0 if cell is self.report else self.session.refreshes
        return make_key(occurrence, self.inputs(cell), refreshes)

    def has_begun(self, cell: Cell) -> bool:
        """On its inputs as they are now. The try may have failed since."""
        return bool(cell.attempt) and cell.attempt == self.key(cell)

    def state(self, cell: Cell) -> State:
        stale = self.is_outdated(cell) if self.is_stopped else cell.artifact is not None and self.is_stale(cell)
        stale = stale or bool(self.replaced(cell))
        status = "pending" if cell.artifact is None else "stale" if stale else "completed"
        if not (self.approved and self.is_due(cell)):
            was_rerun = (cell.version > 1 or cell.requests) and status == "completed" and not cell.pinned
            return State(status, stale, "completed" if was_rerun else None, None)
        progress, error = "queued", None
        begun = self.has_begun(cell) and self.is_ready(cell)
        if begun and cell.error and self.run.status != Status.QUEUED:
            status, progress, error = "failed", "failed", cell.error
        elif begun and self.run.status == Status.RUNNING:
            status = progress = "running"
        elif self.is_stopped:
            progress, error = "failed", self._why_stopped
        return State(status, stale, progress if is_rerun(cell) else None, error)

    @property
    def _why_stopped(self) -> str:
        return f"It did not run. {self.run.error or 'The run was cancelled.'}"

    def rerun_progress(self, step_ids: Sequence[int]) -> tuple[str | None, str | None]:
        """Where the rerun of these steps stands as a whole, and why it failed."""
        states = [self.state(self.steps[step_id]) for step_id in step_ids if step_id in self.steps]
        if failed := sorted((state for state in states if state.error), key=lambda state: state.status != "failed"):
            return "failed", failed[0].error
        if any(state.status == "running" for state in states):
            return "running", None
        return ("queued" if set(step_ids) & set(self.plan.due) else "completed" if step_ids else None), None

    def unused_sources(self) -> list[dict[str, Any]]:
        """The session's sources that no step read for its current findings."""
        used = {source_id for step in self.steps.values() for source_id in step.notes.get("sources", ())}
        sources = self.session.sources.order_by("id").values("id", "title")
        return [dict(source) for source in sources if str(source["id"]) not in used]

    def new_sources(self) -> QuerySet[Source]:
        """The sources and versions that the batch has gained since the session started or was refreshed."""
        sources = Source.objects.filter(batch=self.session.batch_id).current()
        return sources.exclude(sessions=self.session).exclude(lineage__in=self.session.taken_out.values("lineage"))

    def removed_sources(self) -> QuerySet[Source]:
        return self.session.taken_out.all_versions().current().order_by("id")

    def versions(self, cell: Cell) -> QuerySet[Artifact]:
        return self.run.artifacts.filter(name=self._name(cell))

    def at(self, cell: Cell, version: int | None) -> tuple[Cited, dict[str, Any]]:
        """The version that an edit started from, with its notes. A rerun since then numbered its quotes anew."""
        if version in (None, cell.version):
            return cell.cited, cell.notes | {"basis": cell.basis}
        if not version:
            return Cited(""), {}
        artifact = self.versions(cell).filter(version=version).first()
        if artifact is None:
            raise BadInput(f"There is no version {version}: the latest is {cell.version}.", field="version")
        # Only the current version keeps its sources from being deleted.
        kept = set(map(str, Source.objects.filter(batch=self.session.batch_id).values_list("id", flat=True)))
        quotes = Cited.from_citations("", artifact.data["citations"]).quotes
        cited = Cited(artifact.content, {n: quote for n, quote in quotes.items() if kept.issuperset(quote.source_ids)})
        return cited, artifact.data if cited.quotes == quotes else artifact.data | {"basis": ""}

    def write(self, cell: Cell, cited: Cited, *, by_person: bool = False, **notes: Any) -> Artifact:
        """Store the next version of a step's findings or of the report. Hold the run's lock.

        Each version keeps the `basis` that it was made from. Unless `notes` give one, that is the inputs as they are.
        """
        if "basis" not in notes:
            notes["basis"] = self.inputs(cell)
            if "sources" in notes:  # Pinned findings may have shown it quotes of a source that was taken out.
                notes["sources"] = [source_id for source_id in notes["sources"] if source_id not in self.taken_out]
        # A refresh moves quotes to a source's new version and leaves the hash, so the same text keeps that hash too.
        if cell.artifact is None or (cited, notes.get("table")) != (cell.cited, cell.notes.get("table")):
            cell.result = digest(_result(cited), notes["table"]) if "table" in notes else _result(cited)
        data = {"heard": self.run.said, **notes, "citations": cited.citations}
        cell.artifact = artifact = add_artifact(self.run, self._name(cell), cited.text, data=data, by_person=by_person)
        cell.basis, cell.carried, cell.attempt, cell.error = notes["basis"], {}, "", ""
        cell.pinned, cell.redo = by_person, False
        cell.save()
        self.recalculate()
        return artifact

    def new_step(self, step_id: int) -> ResearchStep:
        """Not yet saved. The findings of a dropped step that had its number are no part of its history."""
        self.steps[step_id] = step = ResearchStep(session=self.session, step_id=step_id)
        while self.versions(step).exists():
            step.forerunners += 1
        return step

    def replace_steps(self, outline: list[dict[str, Any]]) -> None:
        self.session.steps.all().delete()
        steps = ResearchStep.objects.bulk_create(ResearchStep(session=self.session, **step) for step in outline)
        self.steps = {step.step_id: step for step in steps}
        self.recalculate()

    @contextmanager
    def announcing(self) -> Iterator[None]:
        """Emit an event for each step that the block makes stale, asks for again, or spares a rerun."""
        before = {step.pk: (self.is_stale(step), step.version, step.requests) for step in self.steps.values()}
        yield
        for step_id, step in sorted(self.steps.items()) if self.approved else ():
            was_stale, version, requests = before.get(step.pk, (False, 0, 0))
            if self.is_stale(step) and (not was_stale or step.requests != requests):
                emit(self.run, StepStale(step_id, step.pinned and not step.redo))
            elif was_stale and not self.is_stale(step) and step.version == version:
                emit(self.run, StepUnchanged(step_id))

    def _node(self, cell: Cell) -> Node:
        lost = tuple(sorted(self.taken_out & (cell.source_ids | cell.cited.source_ids))) if self.taken_out else ()
        state = cell.result, cell.basis, cell.pinned, cell.redo
        if isinstance(cell, ResearchStep):
            columns = digest(cell.columns) if cell.columns else ""
            return Node(cell.goal, tuple(cell.depends_on), *state, cell.news, columns, lost)
        # Each table stands in the report under its step's goal.
        goals = "\n".join(step.goal for _, step in sorted(self.steps.items()) if step.columns)
        node = Node(goals, tuple(self.steps), *state, lost=lost)
        return node if cell.heard >= self.run.said else replace(node, basis="")

    @staticmethod
    def _name(cell: Cell) -> str:
        if not isinstance(cell, ResearchStep):
            return "report"
        return f"findings_{cell.step_id}.{cell.forerunners + 1}" if cell.forerunners else f"findings_{cell.step_id}"


def is_rerun(cell: Cell) -> bool:
    return bool(cell.version or cell.requests)


def _result(cited: Cited) -> str:
    """Leaves out sections, so that the same findings hash the same as they did before citations had them."""
    return digest(cited.text, [{k: v for k, v in row.items() if k != "section"} for row in cited.citations])

"""The steps of one row: a call for each model that has questions ready, and a session for each flow.

A step's key does not depend on its questions, so an edit aborts no call. Each answer is kept if its basis still holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.models import Run, Status
from engine.offered_models import find_model
from engine.workflow import Call, Child, Ended, Repair, Result, Step, make_key
from knowledge.reading import Reading
from tables import limits
from tables.columns import Column
from tables.lines import Line
from tables.workflow.asking import TOKENS_PER_ANSWER, Asking, AskingOfSource, Question, Replied
from tables.workflow.parts import SourceText

FLOW = "flow"
QUICK_CHARACTERS = 8_000


@dataclass
class RowSteps:
    """`Row.progress` has an entry for each lane: how many `steps` it has ended, and any `reading` that is half done."""

    run: Run
    line: Line
    document: Callable[[], SourceText]
    changed: Callable[["RowSteps", str], None]  # With the cause, if a whole step has failed.

    def steps(self) -> list[Step]:
        line, lanes, steps = self.line, dict[str, list[Column]](), []
        for column in line.ready():
            if column.flow_id:
                steps.append(self._session(column))
            else:
                lanes.setdefault(f"{line.sees_row(column):d}{column.model}", []).append(column)
        return [*(self._call(lane, columns) for lane, columns in lanes.items()), *steps]

    def _key(self, lane: str, *inputs: Any) -> str:
        row = self.line.row
        return make_key(f"row.{row.number}.{row.due}.{row.progress.get(lane, {}).get('steps', 0)}", lane, *inputs)

    def _ended(self, lane: str, reading: dict[str, Any] | None = None, cause: str = "") -> None:
        progress = self.line.row.progress
        progress[lane] = {"steps": progress.get(lane, {}).get("steps", 0) + 1, "reading": reading}
        self.line.settle()
        self.changed(self, cause)

    def _call(self, lane: str, columns: list[Column]) -> Step:
        line, row, key = self.line, self.line.row, self._key(lane)
        questions = [Question(column, line.text(column), line.basis(column)) for column in columns]
        reading = row.progress.get(lane, {}).get("reading") or {"answers": {}}
        # Questions that came while a source was half read wait for it to be read again.
        begun = [
            Question(each.column, each.text, each.basis, **reading["answers"][_name(each)])
            for each in questions
            if _name(each) in reading["answers"]
        ]
        questions, reading = (begun, reading) if begun else (questions, {})
        given = line.given() if line.sees_row(columns[0]) else ""
        return Step(
            "row",
            key,
            partial(self._prepare, questions, given, reading.get("start", 0)),
            partial(self._save, lane, key, reading),
            row.title,
            {"row": row.number},
            failed=partial(self._give_up, lane, key, [each.column for each in questions]),
            quick=row.characters <= QUICK_CHARACTERS,
            independent=True,
        )

    def _prepare(self, questions: list[Question], given: str, start: int) -> Call:
        name = questions[0].column.model
        model = find_model(self.run.model_for(name))
        most = max(model.max_output // TOKENS_PER_ANSWER, 1) if model else 1
        if not self.line.row.source_id:
            return Asking(questions, name, most, given).call()
        evidence = Reading(self.run, logs=()).evidence()
        caches = self.run.table.caches_sources
        return AskingOfSource(
            questions, name, most, document=self.document, start=start, evidence=evidence, caches=caches
        ).call()

    def _save(self, lane: str, key: str, reading: dict[str, Any], result: Result) -> Repair | None:
        line, log = self.line, result.log
        replied: Replied = result.value
        Reading(self.run, logs=()).note(result, is_last=True)
        wanted = {(column.id, line.basis(column)) for column in line.ready()}
        numbered = {
            number: answer
            for number, answer in enumerate(replied.answers, 1)
            if (answer.question.column.id, answer.question.basis) in wanted
        }
        problems = [f"The answer to question {number} {a.problem}." for number, a in numbered.items() if a.problem]
        if problems and not self.run.pending_steps.filter(key=key, repairs__gte=limits.REPAIRS).exists():
            again = "Reply again with every answer. Where there is no answer of that kind, the value is null."
            return Repair("\n".join([*problems, again]), " ".join(problems))
        cost = None if log.cost is None else log.cost / len(replied.answers) + (reading.get("cost") or 0)
        spent = {"cost": cost, "duration_ms": log.duration_ms + reading.get("duration_ms", 0)}
        so_far = {}
        for answer in numbered.values():
            column = line.columns.by_id[answer.question.column.id]
            found = {"value": answer.value, "citations": list(answer.citations)}
            if answer.problem:
                line.put(column, error=f"The model's answer {answer.problem}.", log_id=log.id, **found, **spent)
            elif replied.rest is None:
                line.put(column, log_id=log.id, **found, **spent)
            else:
                so_far[_name(answer.question)] = found
        self._ended(lane, {"start": replied.rest, "answers": so_far, **spent} if so_far else None)
        return None

    def _give_up(self, lane: str, key: str, columns: list[Column], cause: str) -> None:
        for column in columns:
            self.line.put(column, error=cause)
        self.run.pending_steps.filter(key=key).delete()
        self._ended(lane, cause=cause)

    def _session(self, column: Column) -> Step:
        line, row, lane = self.line, self.line.row, f"{FLOW}{column.id}"
        key, title = self._key(lane, line.basis(column)), f"{column.name}: {row.title}"
        inputs = {"flow_id": column.flow_id, "topic": line.text(column), "batch_id": None}
        child = Child(FLOW, title, inputs, column.model)
        save, failed = partial(self._save_session, lane, column), partial(self._give_up, lane, key, [column])
        return Step("session", key, lambda: child, save, title, {"row": row.number}, failed=failed, quick=True)

    def _save_session(self, lane: str, column: Column, result: Result) -> None:
        ended: Ended = result.value
        fields: dict[str, Any] = {"log_id": result.log.id, "session_id": ended.run_id}
        if session := Run.objects.filter(id=ended.run_id).first() if ended.run_id else None:
            took = session.status_at - session.created_at
            fields |= {"cost": session.cost, "duration_ms": max(int(took.total_seconds() * 1000), 0)}
        cause = "" if ended.status == Status.COMPLETED else ended.error or f"Its session was {ended.status}."
        if cause:
            self.line.put(column, error=cause, **fields)
        else:
            value = ended.data.get("value", ended.data["content"])
            self.line.put(column, value, citations=ended.data["citations"], **fields)
        self._ended(lane, cause=cause)


def _name(question: Question) -> str:
    return f"{question.column.id}:{question.basis}"

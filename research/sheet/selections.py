"""Renders the plan as text, and maps an edit of that text back to steps by the offsets it rendered."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from engine.errors import BadInput, Conflict
from knowledge.wording import ALL, Wording

_STEP_WORDS = "|".join(["步驟", *(wording.step.partition(" ")[0] for wording in ALL)])
_LABEL = re.compile(
    rf"^[ \t]*(?:[-#]+ +)?(?P<bold>\*\*)?(?:(?:{_STEP_WORDS})\s*(?P<id>\d{{1,9}})|第\s*(?P<ordinal>\d{{1,9}})\s*步)"
    r"(?:\*\*)?[ \t]*(?:[:：]|[.)、–—-](?=\s))(?(bold)(?:\*\*)?)[ \t]*",
    re.MULTILINE | re.IGNORECASE,
)
_PHASE_KEY = re.compile(r"(?:phase)?(?:3(?:_step_(?P<step>\d{1,9})(?P<findings>_findings)?)?|(?P<report>4))")


class Target(NamedTuple):
    """What a phase key names: `plan`, `goal`, `findings` or `report`."""

    part: str
    step_id: int | None = None


def parse_phase_key(phase_key: str) -> Target:
    found = _PHASE_KEY.fullmatch(phase_key.strip().lower())
    if not found:
        choices = "phase3 (the plan), phase3_step_N (a goal), phase3_step_N_findings or phase4 (the report)"
        raise BadInput(f"“{phase_key}” is not a document. Use {choices}.", field="phase_key")
    if found["step"]:
        return Target("findings" if found["findings"] else "goal", int(found["step"]))
    return Target("report" if found["report"] else "plan")


@dataclass(frozen=True)
class Selection:
    start: int
    end: int
    text: str
    replacement: str

    def is_in(self, document: str) -> bool:
        return self.start <= self.end <= len(document) and document[self.start : self.end] == self.text

    def check(self, document: str) -> None:
        if not self.is_in(document):
            raise Conflict(
                f"Characters {self.start} to {self.end} no longer hold the selected text. Load the document again. "
                "Offsets count Unicode code points.",
                code="stale_selection",
            )

    def apply(self, document: str) -> str:
        self.check(document)
        return document[: self.start] + self.replacement + document[self.end :]


class _Line(NamedTuple):
    step_id: int
    start: int
    goal_start: int
    end: int


class PlanText:
    def __init__(self, goals: Mapping[int, str], wording: Wording) -> None:
        self.content = ""
        self._lines = []
        for step_id, goal in sorted(goals.items()):
            self.content += "\n" if self.content else ""
            start, label = len(self.content), wording.step.format(step_id)
            self.content += label + goal
            self._lines.append(_Line(step_id, start, start + len(label), len(self.content)))

    def new_goals(self, selection: Selection) -> dict[int, str]:
        """The goal of each step that the selection touches, after the edit."""
        selection.check(self.content)
        start, end = selection.start, selection.end
        lines = [line for line in self._lines if line.start < end and start < line.end]
        lines = lines or [line for line in self._lines if line.start <= start and end <= line.end]
        if not lines:
            problem = "The selection lies between two steps." if self._lines else "The plan has no steps yet."
            raise BadInput(problem, field="selected_range")
        first, last = lines[0], lines[-1]
        # The line ends around a step belong to no step.
        start, end = max(start, first.start), min(end, last.end)
        if first is last and start >= first.goal_start:
            inside = Selection(
                start - first.goal_start, end - first.goal_start, self.content[start:end], selection.replacement
            )
            return {first.step_id: new_goal(first.step_id, self.content[first.goal_start : first.end], inside)}
        replacement = selection.replacement
        if first is last and start == first.start and end >= first.goal_start and not _LABEL.search(replacement):
            return {first.step_id: (replacement + self.content[end : first.end]).strip()}
        edited = self.content[first.start : start] + replacement + self.content[end : last.end]
        return _labelled_goals(edited, [line.step_id for line in lines])


def new_goal(step_id: int, goal: str, selection: Selection) -> str:
    """A goal after an edit within it. The replacement may begin with the step's own label."""
    replacement = selection.replacement
    if _LABEL.search(replacement) and not _LABEL.search(selection.text):
        trailing = replacement[len(replacement.rstrip()) :]
        replacement = _labelled_goals(replacement, [step_id])[step_id] + trailing
    return Selection(selection.start, selection.end, selection.text, replacement).apply(goal).strip()


def _labelled_goals(text: str, step_ids: list[int]) -> dict[int, str]:
    labels = list(_LABEL.finditer(text))
    named = [int(label["id"] or label["ordinal"]) for label in labels]
    if sorted(named) != step_ids or text[: labels[0].start()].strip():
        raise BadInput(
            f"The edit is ambiguous: the selection covers {_steps(step_ids)}, and the new text labels {_steps(named)}. "
            f"Select within one goal, or begin each step's line with its label, as in “Step {step_ids[0]}: …”.",
            field="selected_range",
        )
    ends = [*(label.start() for label in labels[1:]), len(text)]
    return {step_id: text[label.end() : end].strip() for step_id, label, end in zip(named, labels, ends, strict=True)}


def _steps(step_ids: list[int]) -> str:
    return f"step{'s' if len(step_ids) > 1 else ''} {', '.join(map(str, step_ids))}" if step_ids else "no step"

"""Findings on a diff. Each of its parts has a conversation of its own, in which the model can only read and search."""

from functools import partial
from itertools import islice
from typing import Any, Literal
from urllib.parse import quote

from django.template.defaultfilters import pluralize
from pydantic import BaseModel

from engine.conversation import Conversation
from engine.models import Outcome, Run
from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.text.clean import clean
from engine.workflow import Call, End, Next, Repair, Result, Step
from projects.context.conventions import CONVENTIONS
from projects.context.veil import with_masks
from projects.edits.markers import fence_for
from projects.files.content import split_lines
from projects.models import Generation
from projects.workflow.tools import GrepTool, ReadTool
from projects.workflow.view import View

DIFF = "diff"  # The artifact, whose versions are the parts.
FOUND = "findings"
PARTS_AT_ONCE = 4
MOST_NAMED = 20
SEVERITIES = ("high", "medium", "low")


class DiffFinding(BaseModel):
    path: str
    line: int
    quote: str
    severity: Literal["high", "medium", "low"]
    message: str


class DiffFindings(BaseModel):
    findings: list[DiffFinding]


class Reviewing:
    def __init__(self, run: Run, generation: Generation) -> None:
        self.run, self.generation, self.view = run, generation, View(generation)
        self.parts = run.artifacts.filter(name=DIFF)
        replies = run.logs.filter(result_type=FOUND, outcome=Outcome.SUCCEEDED).order_by("number")
        self.found = {labels["part"]: data or {} for labels, data in replies.values_list("labels", "data")}
        self.count = self.parts.count()

    def next(self) -> Next:
        unread = (part for part in range(1, self.count + 1) if part not in self.found)
        talks = [self._talk(part) for part in islice(unread, PARTS_AT_ONCE)]
        if not talks:
            # A message that came too late for any prompt goes to the last part's.
            if (last := self._talk(self.count)).is_done:
                return End(save=self._sum_up)
            talks = [last]
        steps: list[Step] = []
        for talk in talks:
            if not isinstance(following := talk.next(), list):
                return following
            steps += following
        return steps

    def _talk(self, part: int) -> Conversation:
        return Conversation(
            self.run,
            f"review-{part}",
            lambda: Call(partial(self._prompt, part), schema=DiffFindings, parse=self._place),
            self._save,
            tools=[ReadTool(self.view, lambda: self.generation.prompt), GrepTool(self.view)],
            step_id="review",
            title=f"Review part {part} of {self.count}" if self.count > 1 else "Review the changes",
            labels={"part": part},
        )

    def _prompt(self, part: int, room: int) -> Prompt:
        files = self.view.shown
        readable = [path for path in CONVENTIONS if path in files and not self.view.shown_facts[path].hidden]
        conventions = "\n\n".join(files.read(path).text or "" for path in readable)
        paths = ", ".join(self.parts.get(version=1).data["shown"])
        context = {
            "request": with_masks(self.generation.prompt),
            "conventions": Flexible(conventions, "the conventions") if readable else "",
            "paths": Flexible(paths, "the list of files") if self.count > 1 else "",
            "diff": Shared(self.parts.get(version=part).content),
        }
        return render_prompt("projects/review", context, room)

    def _place(self, result: Result) -> tuple[list[DiffFinding], list[str]]:
        """Each finding goes to the nearest line that holds its quote. One that has no such line is a problem."""
        files, placed, problems = self.view.shown, [], []
        for finding in result.value.findings:
            path, quoted = finding.path.removeprefix("./"), _squeezed(finding.quote.strip().partition("\n")[0])
            if path not in files or self.view.shown_facts[path].hidden:
                problems.append(f"There is no file {path} that you can read.")
                continue
            lines = [line.text for line in split_lines(files.read(path).text or "")]
            holding = [number for number, line in enumerate(lines, 1) if quoted and quoted in _squeezed(line)]
            if not holding:
                problems.append(f"No line of {path} now holds {finding.quote[:200]!r}.")
                continue
            line = min(holding, key=lambda number: abs(number - finding.line))
            update = {"path": path, "line": line, "quote": clean(lines[line - 1].strip()[:300])}
            placed.append(finding.model_copy(update=update | {"message": clean(finding.message)}))
        return placed, problems

    def _save(self, result: Result) -> Repair | None:
        log, (placed, problems) = result.log, result.value
        if problems and not self.run.logs.filter(key=log.key, outcome=Outcome.INVALID).exists():
            way_out = "Give all your findings again. For something removed, quote a line that is still there."
            return Repair("\n".join([*problems, way_out]))
        log.result_type, log.data = FOUND, {"findings": [each.model_dump() for each in placed], "lost": len(problems)}
        return None

    def _sum_up(self) -> None:
        found = {tuple(each.values()): each for data in self.found.values() for each in data["findings"]}
        findings = sorted(
            found.values(), key=lambda each: (SEVERITIES.index(each["severity"]), each["path"], each["line"])
        )
        lost, listing = sum(data["lost"] for data in self.found.values()), self.parts.get(version=1).data
        said = [f"{_count(len(findings), 'finding')} in the changes to {_count(len(listing['shown']), 'file')}."]
        said += [_told(number, finding) for number, finding in enumerate(findings, 1)]
        if lost:
            said.append(f"Left out, for naming a line that does not exist: {_count(lost, 'finding')}.")
        if left_out := [f"{_as_code(path)} ({reason})" for path, reason in listing["left_out"].items()]:
            more = f" and {len(left_out) - MOST_NAMED:,} more" if len(left_out) > MOST_NAMED else ""
            said.append(f"Not reviewed: {', '.join(left_out[:MOST_NAMED])}{more}.")
        self.generation.findings, self.generation.answer = findings, "\n\n".join(said)
        self.generation.save(update_fields=["findings", "answer"])


def _told(number: int, finding: dict[str, Any]) -> str:
    path, line, message = finding["path"], finding["line"], " ".join(finding["message"].split())
    return f"{number}. [{_as_code(f'{path}:{line}')}]({quote(path)}#L{line}) ({finding['severity']}): {message}"


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _as_code(text: str) -> str:
    """Unlike escapes, this leaves a path whole for whoever reads the Markdown as plain text."""
    return f"{fence_for(text)} {text} {fence_for(text)}" if "`" in text else f"`{text}`"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}" if number else f"No {noun}s"

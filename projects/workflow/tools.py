"""READ, GREP, RUN and ASK. Files reach the model as `parts`, since a share of one run shows no file of its project."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine import llm
from engine.conversation import Told, Tool, Use
from engine.models import Decision, Gate, StepKind
from engine.text.tidy import one_line
from engine.workflow import Ask, Work
from projects.code.facts import facts_of
from projects.context.output import masked, useful_part
from projects.context.search import grep
from projects.context.selection import read_files
from projects.context.veil import named_among, with_masks
from projects.edits.operations import Command, Grep, Question, Read, Request
from projects.workflow.commands import MOST_OUTPUT_TOKENS, in_sandbox
from projects.workflow.view import Seen, View, texts_of

FULL_SHARE = 0.85  # Of the room: what files that were asked for may take a prompt to.
MOST_GREP_TOKENS = 4_000
MAX_QUESTION = 5_000


def _taking(name: str, description: str, **optional: dict[str, str]) -> dict[str, Any]:
    properties = {name: {"type": "string", "description": description}} | optional
    return {"type": "object", "properties": properties, "required": [name]}


@dataclass
class ReadTool(Tool):
    declaration = llm.Tool(
        "read",
        "Show a file, or some lines of a long one.",
        _taking("path", "From the project's root.", first={"type": "integer"}, last={"type": "integer"}),
    )

    view: View
    topic: Callable[[], str]  # What the passages of a file that is too long are chosen by.

    def title(self, arguments: dict[str, Any]) -> str:
        return f"Read {one_line(arguments['path'], 150)}"

    def start(self, use: Use) -> Work:
        return Work(partial(self._read, read_in(use.arguments), int(use.prompt_room * FULL_SHARE)))

    def _read(self, read: Read, tokens: int) -> Told:
        context = read_files(self.view.shown, self.view.shown_facts, self.topic(), tokens, [read])
        seen, (*texts, last) = Seen.of(context), texts_of(context) or [f"{read.path} has no such lines."]
        outcome = "Shown whole." if seen.whole else "Shown in part." if context.parts else "Not shown."
        return Told(outcome, data={"seen": seen.model_dump()}, parts=[*texts, last.rstrip("\n")])


@dataclass
class GrepTool(Tool):
    declaration = llm.Tool(
        "grep", "List the lines of every file that hold a text.", _taking("text", "Plain text, not a pattern.")
    )

    view: View

    def title(self, arguments: dict[str, Any]) -> str:
        return f"Search for {one_line(arguments['text'], 150)}"

    def start(self, use: Use) -> Work:
        tokens = min(use.prompt_room // 4 // use.alike, MOST_GREP_TOKENS)
        return Work(partial(self._search, use.arguments["text"], tokens))

    def _search(self, text: str, tokens: int) -> Told:
        return Told("Searched.", parts=[with_masks(f"GREP {text}\n") + grep(self.view.shown, text, tokens).rstrip()])


@dataclass
class RunTool(Tool):
    declaration = llm.Tool(
        "run",
        "Run a command in a throwaway copy of the project, with no network, and show its output.",
        _taking("command", "For a shell."),
    )
    kind, step_id = StepKind.CHECK, "run"

    view: View

    def title(self, arguments: dict[str, Any]) -> str:
        return f"Run {one_line(arguments['command'], 150)}"

    def start(self, use: Use) -> Callable[[], Work]:
        tokens = min(use.prompt_room // 3 // use.alike, MOST_OUTPUT_TOKENS)
        return partial(self._prepare, use.arguments["command"], tokens)

    def _prepare(self, command: str, tokens: int) -> Work:
        view, secrets = self.view, self.view.secrets
        # The model reads what its command prints.
        secret = [path for path, facts in facts_of(view.files).items() if facts.hidden == "secret"]
        unread = view.withheld - named_among(view.withheld, command, ())
        work = in_sandbox(view.generation, command, view.files.changed(dict.fromkeys([*secret, *unread])))

        async def run() -> Told:
            ran = await work.do()
            ending = "was stopped" if ran.exit_code is None else f"exited with {ran.exit_code}"
            text = f"RUN {command}\nIt {ending}.\n{useful_part(masked(ran.output, secrets), tokens)}".rstrip()
            data = {"command": command, "exit_code": ran.exit_code}
            return Told(ran.output, data=data, parts=[with_masks(text)], result_type=ran.status)

        return Work(run)


@dataclass
class AskTool(Tool):
    declaration = llm.Tool(
        "ask",
        "Put a question to the person. Only if you cannot go on without their answer.",
        _taking("question", "In Markdown."),
    )

    view: View

    def title(self, arguments: dict[str, Any]) -> str:
        return "Ask"

    def start(self, use: Use) -> Ask:
        def hear(gate: Gate) -> None:
            if gate.decision == Decision.REJECT:
                self.view.generation.rejected = True
                self.view.generation.save()
            else:
                use.answer(Told(with_masks(f"The person answers: {gate.text}")))

        question = use.arguments["question"][:MAX_QUESTION]
        return Ask("question", {"question": question}, hear, (Decision.REJECT,), takes_text=True)


def read_in(arguments: dict[str, Any]) -> Read:
    if "first" not in arguments and "last" not in arguments:
        return Read(arguments["path"])
    return Read(arguments["path"], (int(arguments.get("first", 1)), int(arguments.get("last", sys.maxsize))))


def as_call(request: Request, call_id: str) -> llm.ToolCall:
    """Of a line that a model has written."""
    match request:
        case Read(path, None):
            return llm.ToolCall(call_id, ReadTool.declaration.name, {"path": path})
        case Read(path, (first, last)):
            return llm.ToolCall(call_id, ReadTool.declaration.name, {"path": path, "first": first, "last": last})
        case Grep(text):
            return llm.ToolCall(call_id, GrepTool.declaration.name, {"text": text})
        case Command(command):
            return llm.ToolCall(call_id, RunTool.declaration.name, {"command": command})
    assert isinstance(request, Question)
    return llm.ToolCall(call_id, AskTool.declaration.name, {"question": request.text})

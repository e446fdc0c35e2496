"""`read`, `grep` and `ask`. Files reach the model as `parts`, since a share of one run shows no file of its project.

Every prompt pays for the declarations, so they say only what a model could not guess.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine import llm
from engine.conversation import CallStatus, Told, Tool, Use
from engine.models import Decision, Gate
from engine.text.tidy import one_line
from engine.workflow import Ask, Work
from projects.context.search import BadPattern, as_pattern, grep
from projects.context.selection import read_files
from projects.context.veil import with_masks
from projects.edits.operations import Command, Grep, Question, Read, Request
from projects.workflow.view import Seen, View, texts_of

FULL_SHARE = 0.85  # Of the room: what files that were asked for may take a prompt to.
# A longer file is given as its outline and its likeliest passages, unless its lines are asked for.
MOST_UNASKED_TOKENS = 12_000
MOST_GREP_TOKENS = 3_000
MAX_QUESTION = 5_000

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}


def declared(name: str, words: str, required: dict[str, Schema], optional: dict[str, Schema] | None = None) -> llm.Tool:
    parameters = {"type": "object", "properties": required | (optional or {})}
    return llm.Tool(name, words, parameters | ({"required": list(required)} if required else {}))


@dataclass
class ReadTool(Tool):
    declaration = declared(
        "read", "Show a file, or a folder's entries.", {"path": TEXT}, {"first_line": NUMBER, "last_line": NUMBER}
    )

    view: View
    topic: Callable[[], str]  # What the passages of a file that is too long are chosen by.

    def title(self, arguments: dict[str, Any]) -> str:
        lines = f":{arguments['first_line']}-{arguments.get('last_line', '')}" if "first_line" in arguments else ""
        return f"Read {one_line(arguments['path'], 150)}{lines}"

    def start(self, use: Use) -> Work:
        read, tokens = read_in(use.arguments), int(use.prompt_room * FULL_SHARE)
        if not use.arguments.get("written"):  # Such a result must fit beside the others, even in a new prompt.
            tokens = min(use.prompt_room // 2, sys.maxsize if read.lines else MOST_UNASKED_TOKENS)
        return Work(partial(self._read, read, tokens))

    def _read(self, read: Read, tokens: int) -> Told:
        context = read_files(self.view.shown, self.view.shown_facts, self.topic(), tokens, [read])
        seen, (*texts, last) = Seen.of(context), texts_of(context) or [f"{read.path} has no such lines."]
        outcome = "Shown whole." if seen.whole else "Shown in part." if context.parts else "Not shown."
        return Told(outcome, data={"seen": seen.model_dump()}, parts=[*texts, last.rstrip("\n")])


@dataclass
class GrepTool(Tool):
    declaration = declared("grep", "List the lines that match a regular expression.", {"pattern": TEXT}, {"path": TEXT})

    view: View

    def title(self, arguments: dict[str, Any]) -> str:
        return f"Search for {one_line(arguments['pattern'], 150)}"

    def start(self, use: Use) -> Work:
        return Work(partial(self._search, use.arguments, min(use.prompt_room // 4 // use.alike, MOST_GREP_TOKENS)))

    def _search(self, arguments: dict[str, Any], tokens: int) -> Told:
        pattern, heading = arguments["pattern"], ""
        if arguments.get("written"):
            pattern, heading = as_pattern(pattern), with_masks(f"GREP {pattern}\n")
        try:
            listed = grep(self.view.shown, pattern, tokens, tidied(str(arguments.get("path", ""))))
        except BadPattern as error:
            return Told(str(error), CallStatus.FAILED)
        return Told("Searched.", parts=[heading + listed.rstrip()])


@dataclass
class AskTool(Tool):
    declaration = declared("ask", "Ask the person, if you cannot go on otherwise.", {"question": TEXT})

    view: View

    def title(self, arguments: dict[str, Any]) -> str:
        return "Ask"

    def start(self, use: Use) -> Ask:
        def hear(gate: Gate) -> None:
            if gate.decision == Decision.REJECT:
                self.view.reject(gate)
            else:
                use.answer(Told(with_masks(f"The person answers: {gate.text}")))

        question = use.arguments["question"][:MAX_QUESTION]
        return Ask("question", {"question": question}, hear, (Decision.REJECT,), takes_text=True)


def tidied(path: str) -> str:
    """The root is empty."""
    return "/".join(name for name in path.replace("\\", "/").split("/") if name not in ("", "."))


def read_in(arguments: dict[str, Any]) -> Read:
    path, first, last = tidied(arguments["path"]), arguments.get("first_line"), arguments.get("last_line")
    return Read(path) if first is None and last is None else Read(path, (int(first or 1), int(last or sys.maxsize)))


def as_call(request: Request, call_id: str) -> llm.ToolCall:
    """Of a line that a model has written. There a search is for plain text, and a command changes nothing."""
    match request:
        case Read(path, lines):
            span = {"first_line": lines[0], "last_line": lines[1]} if lines else {}
            return llm.ToolCall(call_id, "read", {"path": path, "written": True} | span)
        case Grep(text):
            return llm.ToolCall(call_id, "grep", {"pattern": text, "written": True})
        case Command(command):
            return llm.ToolCall(call_id, "shell", {"command": command, "throwaway": True})
    assert isinstance(request, Question)
    return llm.ToolCall(call_id, "ask", {"question": request.text})

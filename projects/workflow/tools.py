"""`read`, `grep` and `ask`. Files reach the model as `parts`, since a share of one run shows no file of its project.

Every prompt pays for the declarations, so they say only what a model could not guess.
"""

import re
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
from projects.code.facts import Facts
from projects.context.leads import called, glance
from projects.context.passages import joined
from projects.context.search import BadPattern, as_pattern, grep
from projects.context.selection import Context, read_files
from projects.context.veil import with_masks
from projects.edits.operations import Grep, Question, Read, Request, RunCommand
from projects.files.paths import is_prose, is_test
from projects.workflow.view import Seen, View, texts_of

FULL_SHARE = 0.85  # Of the room: what files that were asked for may take a prompt to.
# Of a longer file, only a glance is given unless its lines are asked for. Tests and prose are seldom needed whole.
MOST_UNASKED_TOKENS, MOST_UNASKED_OF_OTHERS = 2_500, 1_000
MOST_GREP_TOKENS = 2_000
JOINED_LINES = 2  # So many between two definitions cost less than a second heading.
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
        "read",
        "A file, a folder, or the definitions in `names`. A long file gives its outline.",
        {"path": TEXT},
        {"first_line": NUMBER, "last_line": NUMBER, "names": TEXT},
    )
    logs_only = True

    view: View
    topic: Callable[[], str]  # What the passages of a file that is too long are chosen by.

    def title(self, arguments: dict[str, Any]) -> str:
        lines = f":{arguments['first_line']}-{arguments.get('last_line', '')}" if "first_line" in arguments else ""
        return f"Read {one_line(arguments['path'], 150)}{lines}"

    def start(self, use: Use) -> Work:
        return Work(partial(self._read, use))

    def _context(self, use: Use) -> Context:
        read, files, facts = read_in(use.arguments), self.view.shown, self.view.shown_facts
        if use.arguments.get("written"):
            return read_files(files, facts, self.topic(), int(use.prompt_room * FULL_SHARE), [read])
        file, reads = facts.get(read.path, Facts()), [read]
        names = re.findall(r"[\w$#.]+", use.arguments.get("names", "")) if file.tokens else []
        found = {name: called(name, file.places) for name in names}
        spans = [(item.first_line, item.last_line) for items in found.values() for item in items]
        if spans:
            reads = [Read(read.path, span) for span in joined([*spans, *filter(None, [read.lines])], JOINED_LINES)]
        most = MOST_UNASKED_OF_OTHERS if is_test(read.path) or is_prose(read.path) else MOST_UNASKED_TOKENS
        if not (spans or read.lines) and file.tokens > most:
            context = glance(files, facts, f"{' '.join(names)} {self.topic()}", read.path)
        else:  # The result must fit beside the others, even in a new prompt.
            context = read_files(files, facts, self.topic(), use.prompt_room // 2, reads)
        if unknown := [name for name, items in found.items() if not items]:
            context.notes.append(with_masks(f"No definition in it is called {one_line(' or '.join(unknown), 200)}."))
        return context

    def _read(self, use: Use) -> Told:
        read, context = read_in(use.arguments), self._context(use)
        seen, (*texts, last) = Seen.of(context), texts_of(context) or [f"{read.path} has no such lines."]
        outcome = "Shown whole." if seen.whole else "Shown in part." if context.parts else "Not shown."
        return Told(outcome, data={"seen": seen.model_dump()}, parts=[*texts, last.rstrip("\n")])


@dataclass
class GrepTool(Tool):
    declaration = declared("grep", "Regex search.", {"pattern": TEXT}, {"path": TEXT})
    logs_only = True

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
            listed = grep(self.view.shown, pattern, tokens, tidied(str(arguments.get("path", ""))), grouped=not heading)
        except BadPattern as error:
            return Told(str(error), CallStatus.FAILED)
        return Told("Searched.", parts=[heading + listed.rstrip()])


@dataclass
class AskTool(Tool):
    declaration = declared("ask", "Only if you cannot go on otherwise.", {"question": TEXT})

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
        case RunCommand(command):
            return llm.ToolCall(call_id, "shell", {"command": command, "throwaway": True})
    assert isinstance(request, Question)
    return llm.ToolCall(call_id, "ask", {"question": request.text})

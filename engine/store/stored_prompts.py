"""Exact prompts, stored so that they grow with the text and not with its square.

A stored prompt is a list of `[role, parts]`. Numbers are those of the same run's step logs. A part is one of:

    a short string
    {"blob": id}
    {"range": [first, last], "titles": [...]}   the outputs of the succeeded messages with those numbers
    {"output": number}                          that log's output
    {"calls": number}                           the tool calls that its reply made
    {"answers": id, "is_error": flag}           the call whose result the turn holds

It may begin with `["tools", [part]]`, the tools on offer as JSON, and `["shortened", names]`, as in `Prompt`. Or it
begins with `["after", [number, first]]`: the whole prompt of that log comes first, and `first` is the log whose prompt
all the others grew from.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from engine.blobs import pack, read_blobs, store_blobs
from engine.llm.types import ChatMessage, Reply, Tool, ToolCall
from engine.models import Outcome, Run, StepExecutionLog, StepKind
from engine.prompts import Answers, Calls, Entry, Output, Part, Prompt, Range, Sent, tokens_of, tools_as_text
from engine.text.clean import clean_json

LONGEST_LITERAL = 160

Turns = list[tuple[str, list[Part]]]


def _new_turns(run: Run, prompt: Prompt) -> tuple[list[Any], Turns]:
    """A pointer to the stored prompt that this one grew from, if any, and the rest."""
    base = prompt.base
    if base and base.run_id == run.id and (prompt.turns[: len(base.turns)], prompt.tools) == (base.turns, base.tools):
        return [["after", [base.number, base.first]]], [*prompt.turns[len(base.turns) :]]
    about: Turns = []
    if prompt.tools:
        about.append(("tools", [tools_as_text(prompt.tools)]))
    if prompt.shortened:
        about.append(("shortened", [*sorted(prompt.shortened)]))
    return [], [*about, *prompt.turns]


def _new_texts(turns: Turns, known: dict[str, int]) -> set[str]:
    texts = [part for _, parts in turns for part in parts if isinstance(part, str)]
    return {text for text in texts if len(text) > LONGEST_LITERAL and text not in known}


def needs_blobs(run: Run, prompt: Prompt, known: dict[str, int]) -> bool:
    """Whether `store_prompt` would write."""
    return bool(_new_texts(_new_turns(run, prompt)[1], known))


def store_texts(run: Run, prompts: Iterable[Prompt], known: dict[str, int]) -> None:
    """`known` maps the texts that this run already quotes to their blobs, and is brought up to date."""
    texts = {text for prompt in prompts for text in _new_texts(_new_turns(run, prompt)[1], known)}
    if new := {text: pack(text.encode()) for text in texts}:
        ids = store_blobs(run.owner_id, new.values())
        run.quoted_blobs.update(ids.values())
        known.update({text: ids[packed.sha256] for text, packed in new.items()})


def store_prompt(run: Run, prompt: Prompt, known: dict[str, int]) -> list[Any]:
    store_texts(run, [prompt], known)
    head, turns = _new_turns(run, prompt)

    def store(part: Part) -> Any:
        match part:
            case Range(first, last, titles):
                return {"range": [first, last]} | ({} if titles is None else {"titles": titles})
            case Output(number):
                return {"output": number}
            case Calls(number):
                return {"calls": number}
            case Answers(call_id, is_error):
                return {"answers": call_id, "is_error": is_error}
        return {"blob": known[part]} if part in known else part

    return [*head, *([role, [store(part) for part in parts if part]] for role, parts in turns)]


def store_calls(reply: Reply) -> dict[str, Any]:
    """The `data` of a log whose reply called tools. The turn is kept as text, as PostgreSQL would reorder its keys."""
    calls = clean_json([asdict(call) for call in reply.tool_calls])
    return {"tool_calls": calls, "verbatim": json.dumps(reply.verbatim)}


def read_calls(number: int, data: dict[str, Any]) -> Calls:
    return Calls(number, tuple(ToolCall(**call) for call in data["tool_calls"]), json.loads(data["verbatim"]))


def read_prompt(log: StepExecutionLog) -> list[ChatMessage]:
    """The messages exactly as they were sent."""
    return _read(log).messages()


def sent_prompt(log: StepExecutionLog) -> Prompt:
    """A call's prompt, for the next one to grow from with `then`."""
    prompt = _read(log)
    tokens = Prompt([], 0).offering(prompt.tools).tokens + sum(tokens_of(parts) for _, parts in prompt.turns)
    return as_sent(replace(prompt, tokens=tokens, omitted=log.omitted), log)


def as_sent(prompt: Prompt, log: StepExecutionLog) -> Prompt:
    """As `sent_prompt`, for one that is still in memory. Of a prompt that grows from it, only the rest is stored."""
    if not log.prompt:
        return prompt
    role, pointer = log.prompt[0]
    first = pointer[1] if role == "after" else log.number
    return replace(prompt, base=Sent(log.run_id, log.number, first, prompt.turns, prompt.tools))


def _unchained(log: StepExecutionLog) -> list[Any]:
    stored, endings = log.prompt, []
    if stored and stored[0][0] == "after":
        last, first = stored[0][1]
        logs = StepExecutionLog.objects.filter(run_id=log.run_id, number__range=(first, last))
        earlier = dict(logs.values_list("number", "prompt"))
        while stored[0][0] == "after":
            endings.append(stored[1:])
            stored = earlier[stored[0][1][0]]
    return [*stored, *(turn for ending in reversed(endings) for turn in ending)]


def _read(log: StepExecutionLog) -> Prompt:
    stored = _unchained(log)
    pointers = [part for _, parts in stored for part in parts if isinstance(part, dict)]
    blobs = read_blobs(part["blob"] for part in pointers if "blob" in part)
    numbers = [n for part in pointers for n in (*part.get("range", ()), part.get("output"), part.get("calls")) if n]
    rows = {}
    if numbers:
        logs = StepExecutionLog.objects.filter(run_id=log.run_id, number__range=(min(numbers), max(numbers)))
        rows = {row.number: row for row in logs.only("number", "kind", "outcome", "title", "output", "data")}

    def read(part: Any) -> Part:
        match part:
            case {"blob": blob_id}:
                return blobs[blob_id].decode()
            case {"output": number}:
                return Output(number, rows[number].output)
            case {"calls": number}:
                return read_calls(number, rows[number].data or {})
            case {"answers": call_id, "is_error": is_error}:
                return Answers(call_id, is_error)
            case {"range": [first, last]}:
                titles = tuple(part["titles"]) if "titles" in part else None
                text = "".join(
                    Entry.of(row.number, row.title, row.output).text
                    for row in filter(None, map(rows.get, range(first, last + 1)))
                    if (row.outcome, row.kind) == (Outcome.SUCCEEDED, StepKind.MESSAGE)
                    and (titles is None or row.title in titles)
                )
                return Range(first, last, titles, text)
        return part

    turns, tools = [(role, list(map(read, parts))) for role, parts in stored], []
    if turns and turns[0][0] == "tools":
        tools = json.loads(str(turns.pop(0)[1][0]))
    shortened = turns.pop(0)[1] if turns and turns[0][0] == "shortened" else []
    return Prompt(turns, 0, tools=tuple(Tool(**tool) for tool in tools), shortened=frozenset(map(str, shortened)))

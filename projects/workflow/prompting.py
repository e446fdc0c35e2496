"""Asking a model for edits: the prompt that shows the project, and the reading of the reply."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.workflow import Result
from projects.context.selection import Context, Part, select_context
from projects.edits.apply import Edit, apply_operations
from projects.edits.markers import fence_for
from projects.edits.operations import Operation, Read, Refused
from projects.edits.reply import CUT_OFF, parse_reply
from projects.events import ContextSelected
from projects.files.snapshot import Snapshot
from projects.models import Generation

TEMPERATURE = 0.1
# With less room than this, the instructions keep to what a model cannot do without.
ROOMY = 4_000


def brief_of(generation: Generation) -> dict[str, Any]:
    """What every prompt says of the project."""
    return {name: Shared(_as_text(getattr(generation, name))) for name in ("tech_stack", "domain", "constraints")}


def edit_prompt(
    files: Snapshot, topic: str, wanted: Sequence[Read], values: dict[str, Any], room: int, *, earlier: str = ""
) -> Prompt:
    """`topic` is what files are ranked by, and `earlier` a reply that is to be done again. The notes are a Context."""
    values = values | {"roomy": room >= ROOMY, "file_count": len(files), "partial": True}
    before = Flexible(earlier, "the earlier reply")
    frame = render_prompt("projects/edit", values | {"earlier": Flexible(earlier[:1], ""), "outlines": " "}, room)
    context = select_context(files, topic, room - frame.tokens - min(before.need(room), room // 6) - 20, wanted)

    whole, lines = len(context.paths("whole")), len(context.paths("lines"))
    outlines = "\n".join(f"{part.path}\n{part.text}" for part in context.parts if part.kind == "outline")
    values |= {
        "tree": Shared(context.tree),
        "parts": [shown(part) for part in context.parts if part.kind != "outline"],
        "outlines": Shared(outlines),
        "notes": context.notes,
        "partial": not context.complete,
        "earlier": before,
    }
    prompt = render_prompt("projects/edit", values, room, notes=context)
    if context.complete:
        return prompt
    left_out = f"{len(files) - whole:,} of {len(files):,} files; {lines} of those are shown in part"
    return replace(prompt, omitted=[*prompt.omitted, f"{left_out} and {len(context.paths('outline'))} in outline"])


def shown(part: Part) -> dict[str, Any]:
    """The text is left exactly as it is, so that the stored prompt shares the file's blob."""
    end = "" if part.text.endswith("\n") or not part.text else "\n"
    return part._asdict() | {"text": Shared(part.text), "fence": fence_for(part.text), "end": end}


def context_of(result: Result) -> Context:
    assert result.prompt
    return result.prompt.notes


def context_event(result: Result) -> ContextSelected:
    context = context_of(result)
    return ContextSelected(context.paths("whole"), context.paths("lines"), context.paths("outline"), context.file_count)


def operations_in(result: Result, files: Snapshot) -> list[Operation]:
    assert result.reply
    if result.reply.cut:
        raise Refused(CUT_OFF)
    return parse_reply(result.text, files.entries)


def edit_from(result: Result, files: Snapshot, operations: Sequence[Operation]) -> Edit:
    assert result.reply
    # A server that read only part of the prompt may have dropped any file.
    seen_whole = () if result.reply.prompt_truncated else set(context_of(result).paths("whole"))
    return apply_operations(files, operations, seen_whole=seen_whole)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_as_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)

"""Two wordings of a refusal: one for the model, and one for the people who watch."""

import re
from collections.abc import Collection, Sequence

from projects.code.outline import definitions
from projects.edits.apply import Edit
from projects.edits.operations import BadReply, Operation, Replace
from projects.edits.removals import Loss
from projects.files.snapshot import Snapshot
from projects.workflow.history import fenced

# Small models often cannot copy lines into a SEARCH block, and can write out a file of this size.
SHORT_FILE_BYTES = 3_000


def for_people(refusal: BadReply) -> str:
    """Each reason's first sentence says what is wrong. The rest tells the model what to do."""
    firsts = (re.split(r"(?<=\.) (?=[A-Z])|:?\n", reason, maxsplit=1)[0].rstrip(".") for reason in refusal.reasons)
    return " ".join(f"{sentence}." for sentence in dict.fromkeys(firsts))


def with_a_way_out(
    refusal: BadReply, files: Snapshot, operations: Sequence[Operation], seen: Collection[str]
) -> BadReply:
    """Offers the other form of edit for the short files that the refused blocks were for."""
    paths = dict.fromkeys(operation.path for operation in operations if isinstance(operation, Replace))
    short = [path for path in paths if path in files and path in seen and files.entries[path].size <= SHORT_FILE_BYTES]
    if not short:
        return refusal
    advice = (
        f"Instead of blocks, you can give all of {' and '.join(short)} with the change made: "
        "its path alone on a line, then a fence with every line of the file."
    )
    return BadReply(*refusal.reasons[:-1], f"{refusal.reasons[-1]}\n\n{advice}")


def with_a_guess(reminder: str, files: Snapshot, edit: Edit, losses: Sequence[Loss]) -> str:
    """Shows each short file with the given definitions put in their places. A small model can copy that."""
    for path in sorted({loss.path for loss in losses} & edit.rewritten & files.entries.keys()):
        if (new := edit.changes.get(path)) and files.entries[path].size <= SHORT_FILE_BYTES:
            old = files.read(path).text or ""
            if (text := _spliced(path, old, new.text or "")) and text != old:
                reminder += f"\n\nTo keep them, and your change too, the file would be:\n\n{path}\n{fenced(text)}"
    return reminder


def _spliced(path: str, old: str, new: str) -> str | None:
    """None if the new text has anything new outside its definitions, or one with no sibling to follow."""
    lines, given, brought = old.splitlines(), new.splitlines(), definitions(path, new)
    holders = {item.name.rpartition(".")[0] for item in brought}
    leaves = [item for item in brought if item.name not in holders]
    inside = {at for item in leaves for at in range(item.first_line - 1, item.last_line)}
    if any(line.strip() and line not in lines for at, line in enumerate(given) if at not in inside):
        return None
    for item in leaves:
        holder, body = item.name.rpartition(".")[0], given[item.first_line - 1 : item.last_line]
        siblings = [other for other in definitions(path, "\n".join(lines)) if other.name.rpartition(".")[0] == holder]
        if same := next((other for other in siblings if other.name == item.name), None):
            lines[same.first_line - 1 : same.last_line] = body
        elif siblings:
            lines[siblings[-1].last_line : siblings[-1].last_line] = ["", *([] if holder else [""]), *body]
        else:
            return None
    return "".join(f"{line}\n" for line in lines)

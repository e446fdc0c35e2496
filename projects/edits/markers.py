"""The lines that give a reply its structure: fences, and the markers of a SEARCH/REPLACE block. Also masks."""

import re
from collections.abc import Callable

from projects.edits.operations import BadReply

SEARCH = re.compile(r"\s*(<{3,}|-{5,}) *(?:SEARCH|ORIGINAL|FIND)\b[ >:]*", re.IGNORECASE)
DIVIDER = re.compile(r"\s*(={3,})\s*")
REPLACE = re.compile(r"\s*(>{3,}|\+{5,}) *(?:REPLACE|UPDATED)[ <]*", re.IGNORECASE)
# The start of a marker that was cut short, misspelt, or taken from a merge conflict.
HALF_MARKER = re.compile(r"(<{7}|>{7})(?![<>])|\s*<{4,} *S\w*$")
FENCE = re.compile(r"([ \t]*+)(`{3,}+(?!.*`)|~{3,}+)(.*)")

MASK = re.compile(r"MASKED_[0-9a-f]{8}")  # What a model is shown in a password's place.

_USE_FOUR = "Fence a file that has fences of its own with four backticks."


def fence_for(text: str) -> str:
    """A fence that nothing in the text can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])


def fence_end(lines: list[str], opening: int, *, prose: bool, is_label: Callable[[str], object]) -> int:
    """The line that closes a fence. Models often nest fences of one length, so inner pairs are counted."""
    found = FENCE.fullmatch(lines[opening])
    assert found
    indent, marks = len(found[1]), found[2]

    def next_fence(after: int) -> tuple[int, str] | None:
        for number in range(after + 1, len(lines)):
            if (fence := FENCE.fullmatch(lines[number])) and fence[2].startswith(marks):
                info = fence[3].strip()
                if len(fence[1]) <= indent + (not info):
                    return number, info
        return None

    def opens_a_sample(number: int) -> bool:
        """In a document, a bare fence either ends the file or begins a code sample."""
        second = next_fence(number)
        if second is None or second[1] or next_fence(second[0]) is None:
            return False
        between = [line for line in lines[number + 1 : second[0]] if line.strip()]
        if not lines[number + 1].strip() or (between and is_label(between[-1])) or SEARCH.match(lines[second[0] + 1]):
            return False
        before = lines[number - 1].strip()
        if not before or before.endswith((":", "：")) or before.startswith("#"):
            return True
        raise BadReply(
            f"It is not clear whether the fence on line {number + 1} of the reply ends the file or is part of it. "
            + _USE_FOUR
        )

    depth, number = 0, opening
    while fence := next_fence(number):
        number, info = fence
        if info or (not depth and prose and opens_a_sample(number)):
            depth += 1
        elif depth:
            depth -= 1
        else:
            return number
    raise BadReply(
        f"The fence opened on line {opening + 1} of the reply is never closed, so the file may be incomplete. "
        f"Send it again in full. {_USE_FOUR}"
    )

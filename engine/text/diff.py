"""Compares two versions of a text, line by line."""

import re
from difflib import unified_diff

MOST_LINES_MATCHED = 4000  # Matching lines is quadratic at worst.


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def hunks(old: str, new: str, *, context: int = 3) -> list[str]:
    """The lines of a unified diff, without its file headers. Empty if only line endings differ."""
    before, after = lines_of(old), lines_of(new)
    if before == after or max(len(before), len(after)) <= MOST_LINES_MATCHED:
        return list(unified_diff(before, after, n=context, lineterm=""))[2:]
    return _one_hunk(before, after, context)


def _one_hunk(before: list[str], after: list[str], context: int) -> list[str]:
    """Everything from the first difference to the last counts as replaced."""
    shorter = min(len(before), len(after))
    head = next((i for i in range(shorter) if before[i] != after[i]), shorter)
    tail = next((i for i in range(shorter - head) if before[-1 - i] != after[-1 - i]), shorter - head)
    removed, added = before[head : len(before) - tail], after[head : len(after) - tail]
    lead, trail = before[max(head - context, 0) : head], before[len(before) - tail :][:context]
    start, kept = head - len(lead) + 1, len(lead) + len(trail)
    parts = zip(" -+ ", (lead, removed, added, trail), strict=True)
    header = f"@@ -{start},{kept + len(removed)} +{start},{kept + len(added)} @@"
    return [header, *(sign + line for sign, lines in parts for line in lines)]

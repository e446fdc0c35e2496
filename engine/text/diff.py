"""Compares two versions of a text, line by line."""

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

T = TypeVar("T", str, bytes)

# Matching is quadratic at worst. Past this many pairs of lines, the differing stretch counts as replaced whole.
MAX_LINE_PAIRS = 400_000_000
EXACT_LINE_PAIRS = 250_000


class Stretch(NamedTuple):
    same: bool
    old: range
    new: range


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Stretch]:
    """Cover both sequences with stretches that are the same, or differ."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    stretches = [Stretch(True, range(head), range(head))]
    pairs = (old_end - head) * (new_end - head)
    if pairs > MAX_LINE_PAIRS:
        stretches.append(Stretch(False, range(head, old_end), range(head, new_end)))
    else:
        matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end], autojunk=pairs > EXACT_LINE_PAIRS)
        stretches += [
            Stretch(tag == "equal", range(head + i1, head + i2), range(head + j1, head + j2))
            for tag, i1, i2, j1, j2 in matcher.get_opcodes()
        ]
    stretches.append(Stretch(True, range(old_end, len(old)), range(new_end, len(new))))
    return [stretch for stretch in stretches if stretch.old or stretch.new]


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def signed_hunks(
    old: Sequence[T], new: Sequence[T], context: int = 3
) -> Iterator[tuple[range, range, list[tuple[str, T]]]]:
    """Each hunk of a unified diff: its old lines' numbers, its new ones', and its lines with their signs."""
    groups: list[list[Stretch]] = []
    for change in (stretch for stretch in align(old, new) if not stretch.same):
        if groups and change.old.start - groups[-1][-1].old.stop <= 2 * context:
            groups[-1].append(change)
        else:
            groups.append([change])
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = min(context, first.old.start), min(context, len(old) - last.old.stop)
        at, lines = first.old.start - lead, []
        for change in group:
            lines += [(" ", line) for line in old[at : change.old.start]]
            lines += [("-", old[number]) for number in change.old] + [("+", new[number]) for number in change.new]
            at = change.old.stop
        lines += [(" ", line) for line in old[at : at + trail]]
        yield range(first.old.start - lead, at + trail), range(first.new.start - lead, last.new.stop + trail), lines


def span(numbers: range) -> str:
    """As a hunk's header gives it."""
    return f"{numbers.start + 1 if numbers else numbers.start},{len(numbers)}"


def hunks(old: str, new: str, *, context: int = 3) -> list[str]:
    """The lines of a unified diff, without its file headers. Empty if only line endings differ."""
    found = []
    for before, after, lines in signed_hunks(lines_of(old), lines_of(new), context):
        found.append(f"@@ -{span(before).removesuffix(',1')} +{span(after).removesuffix(',1')} @@")
        found += [sign + line for sign, line in lines]
    return found

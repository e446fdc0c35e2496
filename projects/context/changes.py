"""A diff as a reviewing model reads it: with the new files' line numbers, and in parts that each fit a prompt."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from engine.text.clean import clean
from engine.text.diff import signed_hunks
from engine.text.tokens import clip, estimate_tokens
from projects.code.study import study
from projects.context.ranking import is_bulk
from projects.context.veil import file_with_masks, real_passwords_of
from projects.files.content import split_lines
from projects.files.snapshot import Snapshot, compare

CONTEXT_LINES = 6
LONGEST_LINE_TOKENS = 500


class NumberedDiff(NamedTuple):
    parts: list[str]
    shown: list[str]  # Paths.
    left_out: dict[str, str]  # With the reason for each.


def listing_of(before: Snapshot, after: Snapshot, untracked: Collection[str], tokens: int) -> NumberedDiff:
    """Each changed line is in one of the parts, unless its file is left out."""
    found, listing = compare(before, after), NumberedDiff([], [], {})
    pairs = [(path, path) for path in (*found.modified, *found.added, *found.removed)]
    left, everywhere = 0, real_passwords_of(before) | real_passwords_of(after)
    for old, new in sorted([*pairs, *found.renamed.items()], key=lambda pair: pair[1]):
        sides = [files.read(path) if path in files else None for files, path in ((before, old), (after, new))]
        reasons = [
            study(path, file, closely=False).hidden for path, file in zip((old, new), sides, strict=True) if file
        ]
        if reason := next(filter(None, reasons), None) or _passed_over(old, new, untracked):
            listing.left_out[new] = reason
            continue
        state = "removed" if new not in after else "new" if old not in before else f"was {old}" if old != new else ""
        head = f"=== {new}{f' ({state})' if state else ''}"
        listing.shown.append(new)
        texts = [
            file_with_masks(path, (file and file.text) or "", everywhere)
            for path, file in zip((old, new), sides, strict=True)
        ]
        for line in (head, *_numbered(*texts)):
            if (size := estimate_tokens(line) + 1) > left:
                listing.parts.append("" if line is head else f"{head}, continued\n")
                left = tokens
            listing.parts[-1] += f"{line}\n"
            left -= size
    return listing


def _passed_over(old: str, new: str, untracked: Collection[str]) -> str:
    if old in untracked or new in untracked:
        return "untracked"
    return "a lock file, a licence or generated" if is_bulk(new) else ""


def _numbered(old: str, new: str) -> Iterator[str]:
    sides = ([line.text for line in split_lines(clean(text))] for text in (old, new))
    for index, (_, numbers, lines) in enumerate(signed_hunks(next(sides), next(sides), CONTEXT_LINES)):
        yield from ["..."] if index else []
        number = numbers.start
        for sign, line in lines:
            number += sign != "-"
            shown = clip(line, LONGEST_LINE_TOKENS)
            yield f"{sign}{'' if sign == '-' else number}|{shown}{'' if shown == line else '[…]'}"

"""What may be wrong with a file's new text, however it was made."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from loopwright import secrets
from projects.code.syntax import new_syntax_error
from projects.edits.markers import FENCE, HALF_MARKER, MASK, REPLACE, SEARCH, fence_for
from projects.edits.placeholders import find_placeholder
from projects.files.paths import is_prose


class Fault(NamedTuple):
    summary: str  # It quotes nothing.
    told: str  # For the model or, if it is only a doubt, for people.
    is_doubt: bool = False


def fault_in(path: str, before: str | None, after: str, advice: str = "") -> Fault | None:
    old, new = (before or "").splitlines(), after.splitlines()
    if placeholder := find_placeholder(path, old, new):
        told = f"In {path}, the line {placeholder!r} stands in for code that was left out, and that code would be lost."
        return Fault(f"{path} has a placeholder for code that was left out.", f"{told} {advice}".rstrip())
    if mask := _new_mask(before or "", after):
        told = (
            f"{path} would hold {mask}, which only stands for a password. An edit may use a mask that the files show, "
            "in a URL or as the value of a password's setting. Anywhere else, read it from an environment variable."
        )
        return Fault(f"{path} has a mask in place of a password.", told)
    if marker := _stray_marker(path, old, new):
        told = f"{path} would hold the marker line {marker!r}. Each block has one SEARCH, one divider, one REPLACE."
        return Fault(f"{path} has a stray marker line.", told)
    if not (problem := new_syntax_error(path, before, after)):
        return None
    summary = f"{path} has a syntax error on line {problem.line}."
    if problem.doubt:
        return Fault(summary, f"Check line {problem.line} of {path}: {problem.message}. {problem.doubt.value}", True)
    around = after.split("\n")[max(problem.line - 5, 0) : problem.line + 4]
    told = (
        f"The edit gives {path} a syntax error on line {problem.line}: {problem.message}. "
        f"With the edit, that part would read:\n{quote([line[:400] for line in around])}"
    )
    return Fault(summary, told)


def _new_mask(before: str, after: str) -> str | None:
    """An edit has had its masks taken off. Any that is left, or that a command wrote, would replace a password."""
    masks = MASK.findall(after)
    # What a command's output has in a password's place may also be a section or a list.
    if f":{secrets.MASK}@" in after or secrets.replace_settings(after, [secrets.MASK], str.upper) != after:
        masks.append(secrets.MASK)
    return next((mask for mask in masks if mask not in before), None)


def _stray_marker(path: str, old: list[str], new: list[str]) -> str | None:
    """Documents may quote the markers in a fence, and underline their headings. Anywhere else a new one is a slip."""
    if is_prose(path) and any(FENCE.fullmatch(line) for line in new):
        return None
    known = set(old)
    for above, line in pairwise(["", *new]):
        underline = is_prose(path) or (len(above.strip()) == len(line) and re.fullmatch(r"[\w ]+", above))
        divider = line.rstrip() == "=======" and not underline
        if line not in known and (
            divider or SEARCH.fullmatch(line) or REPLACE.fullmatch(line) or HALF_MARKER.match(line)
        ):
            return line
    return None


def quote(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    return f"{fence_for(text)}\n{text}\n{fence_for(text)}"

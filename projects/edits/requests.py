"""Reads GREP, ASK and RUN: what a model wants to know before it edits. Only capitals count."""

import re
import shlex
from collections.abc import Sequence

from projects.edits.markers import FENCE
from projects.edits.operations import Grep, Question, RunCommand

MAX_COMMAND_LINES = 200

_REQUEST = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`|\*\*|)(GREP|ASK|RUN)(:?\1:?|:?)(?:\s+(.*))?")
_QUESTION_MARK = re.compile(r"\?(?!\w)|[\uff1f\u061f]")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*(["']?)([A-Za-z_]\w*)\1""")


def request_at(lines: Sequence[str], at: int) -> tuple[Grep | Question | RunCommand, int] | None:
    """The request that begins on this line, and how many lines it takes."""
    if not (found := _REQUEST.fullmatch(lines[at].rstrip())):
        return None
    emphasis, verb, closed, text = found[1], found[2], found[3], found[4] or ""
    if emphasis not in closed:
        if verb == "RUN" and text.count(emphasis) % 2 and text.rpartition(emphasis)[2].strip(" ."):
            return None  # A sentence about a Dockerfile's line.
        text = text.removesuffix(emphasis)
    if verb == "GREP":
        return (Grep(text), 1) if (text := _unwrapped(text, "`\"'")) else None
    following = lines[at + 1 : at + 1 + MAX_COMMAND_LINES]
    if verb == "RUN":
        text, more = _command(_unwrapped(text, "`"), following)
        return (RunCommand(text), 1 + more) if text else None
    text, more = _question(text, following)
    # ASK is also a price, a constant and a kind of query.
    is_alone = not "".join([*lines[:at], *lines[at + 1 + more :]]).strip()
    return (Question(text), 1 + more) if text[:1] not in "={" and (is_alone or _QUESTION_MARK.search(text)) else None


def _unwrapped(text: str, marks: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] in marks and text[0] not in text[1:-1] else text


def _question(first: str, following: Sequence[str]) -> tuple[str, int]:
    """To the end of its paragraph, which may list the choices."""
    more = []
    for line in following:
        if not line.strip() or FENCE.fullmatch(line) or _REQUEST.fullmatch(line) or line.startswith("READ "):
            break
        more.append(line)
    return "\n".join([first, *more]).strip(), len(more)


def _command(first: str, following: Sequence[str]) -> tuple[str, int]:
    """As far as a shell would read on, or the fenced script under a bare RUN."""
    if not first:
        fences = [number for number, line in enumerate(following) if FENCE.fullmatch(line)]
        if len(fences) < 2 or any(line.strip() for line in following[: fences[0]]):
            return "", 0
        return "\n".join(following[fences[0] + 1 : fences[1]]).strip(), fences[1] + 1
    if (document := _HERE_DOCUMENT.search(first)) and document[2] in (stripped := [x.strip() for x in following]):
        more = stripped.index(document[2]) + 1
    else:
        lengths = range(len(following) + 1)
        more = next((n for n in lengths if _is_complete("\n".join([first, *following[:n]]))), 0)
    return "\n".join([first, *following[:more]]), more


def _is_complete(command: str) -> bool:
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return False
    return True

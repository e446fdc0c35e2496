"""What the server says of a claim, in brackets after it: [judgement], or [unsupported: the reason]."""

import re

from knowledge.citations.text import escape_markdown
from knowledge.wording import ALL

DOUBTS = ("unsupported", "partial")
KINDS = (*DOUBTS, "judgement", "gap", "disputed")  # Each is a field of `Wording`.


def label(words: str, reason: str = "") -> str:
    reason = escape_markdown(reason.replace("[", "(").replace("]", ")"))
    return f"[{words}: {reason}]" if reason else f"[{words}]"


def pattern(*kinds: str) -> str:
    """Matches a label of these kinds, in any language. The group that bears its kind's name holds its words."""
    words = (f"(?P<{kind}>{'|'.join(map(re.escape, _spellings(kind)))})" for kind in kinds)
    return rf"\[(?:{'|'.join(words)})(?:: (?P<reason>[^\[\]\n]*))?\]"


def _spellings(kind: str) -> list[str]:
    spellings = [getattr(wording, kind) for wording in ALL]
    if kind == "gap":
        return [*spellings, *(wording.unfound for wording in ALL)]
    return [*spellings, "judgment"] if kind == "judgement" else spellings

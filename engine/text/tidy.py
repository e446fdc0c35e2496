"""Tidies text for showing or keeping."""

import json
import re
from typing import Any

_FENCED = re.compile(r"(`{3,})(markdown|md|)[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)


def one_line(text: str, length: int) -> str:
    """The start of a text, on one line of at most so many characters."""
    text = " ".join(text.lstrip()[: length * 10].split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def unfence(reply: str) -> str:
    """A document without the code fence that some models put around the whole of it."""
    reply = reply.strip()
    match = _FENCED.fullmatch(reply)
    if match and match[3].strip() and (match[2] or match[1] not in match[3]):
        return match[3].strip()
    return reply


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

"""Takes out the links that a model made up. An address that stands in the evidence stays, and so does all code."""

import re
from collections.abc import Iterable

from knowledge.citations.text import ADDRESS, CODE

_URL = r"(?a:(?:\b[a-zA-Z]{2,9}://|\bwww\.|\bmailto:)(?:[!#-'*-;=?-Z^_a-{}~]|\(\w*\))*(?:[\w/]|\(\w*\)))"
_LINK = re.compile(
    rf"{CODE}"
    rf"|^[ \t]*\[[^\]\n]+\]:(?={ADDRESS})[ \t]*<?(?P<defined>[^\s>]+)>?[ \t]*$\n?"
    rf"|!?\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\((?={ADDRESS})(?P<target>(?:[^()\n]|\([^()\n]*\))*)\)"
    rf"| ?(?:\((?P<aside>{_URL})\)|<(?P<angled>{_URL})>|(?P<bare>{_URL}))",
    re.MULTILINE,
)
_KEEPS_BRACKETS = re.compile(r"(?i:cite[:：]|\d+$)")


def without_invented_links(text: str, evidence: Iterable[str]) -> str:
    """A link keeps its words."""
    known = "\n".join(evidence)

    def replace(found: re.Match[str]) -> str:
        address = next(filter(None, found.group("defined", "target", "aside", "angled", "bare")), "")
        if found["code"] or address.strip(" <>") in known:
            return found[0]
        label = found["label"] or ""
        return f"[{label}]" if _KEEPS_BRACKETS.match(label) else label

    # Until nothing changes: taking one link out can close up the parts of another.
    while (bare := _LINK.sub(replace, text)) != text:
        text = bare
    return text

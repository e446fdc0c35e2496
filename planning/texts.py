"""Plain text helpers: sharing a token budget, comparing versions of a plan, tidying replies."""

import difflib
import re
from collections.abc import Sequence

from engine.text.tokens import clip, estimate_tokens

GAP = "[…]"
LEAST_EXCERPT = 50  # Tokens. Less of a text than this says nothing useful.
SEPARATOR = 4  # Tokens for what a template puts around each text.
MOST_LINES_COMPARED = 4000

_FENCED = re.compile(r"(`{3,})(markdown|md|)[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)


def share(texts: Sequence[str], budget: int) -> list[str]:
    """Fit texts, most important first, into so many tokens. One that is left out comes back empty.

    Short texts stay whole and long ones share the rest evenly, so one long text never pushes out the others.
    """
    needs, floor = [], 0
    for text in texts:
        need = estimate_tokens(text) + SEPARATOR
        floor += min(need, LEAST_EXCERPT)
        if floor > budget:
            break
        needs.append(need)
    fitted = [""] * len(texts)
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        allowed = min(needs[index], budget // (len(needs) - done))
        budget -= allowed
        whole = allowed == needs[index]
        fitted[index] = texts[index] if whole else clip(texts[index], allowed - SEPARATOR - estimate_tokens(GAP)) + GAP
    return fitted


def diff(old: str, new: str, *, old_name: str, new_name: str, context: int = 3) -> str:
    """A unified diff, or nothing if the lines are the same."""
    before, after = _lines(old), _lines(new)
    if before != after and max(len(before), len(after)) > MOST_LINES_COMPARED:
        # Matching lines is quadratic at worst, and this runs under the run's lock.
        header = [f"--- {old_name}", f"+++ {new_name}", f"@@ -1,{len(before)} +1,{len(after)} @@"]
        lines = header + [f"-{line}" for line in before] + [f"+{line}" for line in after]
    else:
        lines = list(difflib.unified_diff(before, after, old_name, new_name, n=context, lineterm=""))
    return "".join(f"{line}\n" for line in lines)


def changed_lines(old: str, new: str) -> str:
    """The lines that an edit added, then those it removed. The added ones matter most if this is cut short."""
    lines = diff(old, new, old_name="old", new_name="new", context=0).split("\n")[2:]
    return "\n".join(f"{sign} {line[1:]}" for sign in "+-" for line in lines if line[:1] == sign and line[1:].strip())


def same_text(old: str, new: str) -> bool:
    """A browser's text box changes line endings, which is no edit."""
    return _lines(old) == _lines(new)


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.strip())


def unfence(reply: str) -> str:
    """A document without the code fence that some models put around the whole of it."""
    reply = reply.strip()
    match = _FENCED.fullmatch(reply)
    if match and match[3].strip() and (match[2] or match[1] not in match[3]):
        return match[3].strip()
    return reply


def one_line(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"

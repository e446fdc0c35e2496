"""Shares a token budget among texts, and compares versions of a plan."""

from collections.abc import Sequence

from engine.text.diff import hunks, lines_of
from engine.text.tokens import clip, estimate_tokens

GAP = "[…]"
LEAST_EXCERPT = 50  # Tokens. Less of a text than this says nothing useful.
SEPARATOR = 4  # Tokens for what a template puts around each text.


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


def diff(old: str, new: str, *, old_name: str, new_name: str) -> str:
    """A unified diff, or nothing if the lines are the same."""
    lines = hunks(old.strip(), new.strip())
    return "\n".join([f"--- {old_name}", f"+++ {new_name}", *lines, ""]) if lines else ""


def changed_lines(old: str, new: str) -> str:
    """The lines that an edit added, then those it removed. The added ones matter most if this is cut short."""
    lines = hunks(old.strip(), new.strip(), context=0)
    return "\n".join(f"{sign} {line[1:]}" for sign in "+-" for line in lines if line[:1] == sign and line[1:].strip())


def same_text(old: str, new: str) -> bool:
    """A browser's text box changes line endings, which is no edit."""
    return lines_of(old.strip()) == lines_of(new.strip())

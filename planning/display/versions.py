"""Compares versions of a plan."""

from engine.text.diff import hunks, lines_of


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

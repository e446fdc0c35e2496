"""Reads the reply to a request for one new file."""

import re

from projects.code.grammars import ROUGHLY_PARSED, language_of
from projects.code.syntax import syntax_errors
from projects.edits.labels import Labels
from projects.edits.makefiles import with_recipe_tabs
from projects.edits.operations import BadReply, Replace, Request, Write
from projects.edits.placeholders import find_placeholder
from projects.edits.reply import read_reply
from projects.files.paths import suffix_of


def text_of_file(reply: str, path: str) -> str:
    """Whatever else the reply holds is ignored. Its syntax is left to the review of the whole project."""
    text = _document(reply, path) if suffix_of(path) == ".md" else None
    if text is None:
        text = _fenced(reply, path)
    if placeholder := find_placeholder(path, [], text.splitlines()):
        raise BadReply(f"The line {placeholder!r} stands in for code that was left out. Write all of {path}.")
    return "\n".join(with_recipe_tabs(path, text.split("\n")))


def _document(reply: str, path: str) -> str | None:
    """A document with no fence around it, whose own fences are then only its examples."""
    lines = reply.strip().split("\n")
    if Labels([path]).path_in(lines[0]) == path:
        lines = "\n".join(lines[1:]).strip().split("\n")
    first_fence = next((number for number, line in enumerate(lines) if line.startswith(("```", "~~~"))), len(lines))
    wrapped = first_fence < len(lines) and re.fullmatch(r"[`~]+(markdown|md|text)?\s*", lines[first_fence])
    if first_fence == 0 or (wrapped and first_fence <= 3 and not lines[0].startswith("#")) or lines[0].startswith("{"):
        return None
    return "\n".join(lines) + "\n"


def _fenced(reply: str, path: str) -> str:
    for operation in read_reply(reply, [path], expected=path).operations:
        if isinstance(operation, Request) or not f"/{path}".endswith(f"/{operation.path.removeprefix('./')}"):
            continue
        if isinstance(operation, Write):
            return operation.text
        if isinstance(operation, Replace) and not operation.readings[-1].search:
            return "".join(f"{line}\n" for line in operation.readings[-1].replace)
    # Bare code is taken only where a parser can tell it from a sentence.
    is_code = (language_of(path) not in (None, *ROUGHLY_PARSED) or path.endswith(".json")) and re.search("[=({]", reply)
    if is_code and not syntax_errors(path, reply):
        return reply.strip("\n") + "\n"
    raise BadReply(f"The reply has no fenced block for {path}. Give the whole file inside one fence.")

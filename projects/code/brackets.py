"""For languages that no parser here can judge: whether the brackets outside strings and comments pair up."""

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Literal

from projects.code.problems import Doubt, Problem
from projects.files.paths import name_of, suffix_of

MAX_LEXED = 100_000

_LANGUAGES = """.c .h .cc .cpp .cxx .hh .hpp .hxx .kt .kts .scala .swift .dart .lua .css .scss .less .tf
.proto .json5 .gradle .groovy .sql .graphql"""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def unpaired_bracket(path: str, before: str, after: str) -> Problem | None:
    if suffix_of(path) not in _LANGUAGES.split() or max(len(before), len(after)) > MAX_LEXED:
        return None
    problem = _unpaired(path, after)
    return problem if problem and not _unpaired(path, before) else None


def _unpaired(path: str, text: str) -> Problem | None:
    if not (lexer := find_lexer_class_for_filename(name_of(path))):
        return None
    line, opened = 1, []
    for kind, token in lexer(stripnl=False).get_tokens(text):
        for mark in "" if kind in Comment or kind in Literal else token:
            if mark in _CLOSERS:
                opened.append((mark, line))
            elif mark in ")]}" and (not opened or _CLOSERS[opened.pop()[0]] != mark):
                return Problem(line, f"{mark!r} does not match the bracket before it", Doubt.UNPARSED)
        line += token.count("\n")
    return Problem(opened[-1][1], f"{opened[-1][0]!r} is never closed", Doubt.UNPARSED) if opened else None

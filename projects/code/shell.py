"""Whether a shell script closes its blocks. No shell is asked, since the text is a model's."""

import re

from pygments.lexers.shell import BashLexer
from pygments.token import Comment, String

from projects.code.brackets import MAX_LEXED
from projects.code.problems import Doubt, Problem

_NAME = re.compile(r"\.(ba|k)?sh$")
_INTERPRETER = re.compile(r"#!.*[/ ](ba|da|k)?sh\s")
_CLOSERS = {"if": "fi", "case": "esac", "do": "done", "{": "}"}
# Only as a command's first word: `echo done` closes nothing.
_KEYWORD = re.compile(
    r"(?:^|[;&|()]|\b(?:function|for) +[\w:.-]++)[ \t]*+(?P<words>(?:(?:if|then|elif|else|fi|case|esac|do|done"
    r"|while|until|[{}!])(?![^\s;&|<>)])[ \t]*+)++)",
    re.MULTILINE,
)


def unclosed_block(path: str, before: str, after: str) -> Problem | None:
    if not (_NAME.search(path) or _INTERPRETER.match(after)) or max(len(before), len(after)) > MAX_LEXED:
        return None
    problem = _unclosed(after)
    return problem if problem and not _unclosed(before) else None


def _unclosed(text: str) -> Problem | None:
    code = "".join(
        re.sub(".", "_", token) if kind in Comment or (kind in String and token != "\\\n") else token
        for kind, token in BashLexer(stripnl=False).get_tokens(text)
    )
    opened: list[tuple[str, int]] = []

    def problem(place: int, message: str) -> Problem:
        return Problem(code.count("\n", 0, place) + 1, message, Doubt.UNPARSED)

    for found in _KEYWORD.finditer(code.replace("\\\n", "  ")):
        for word in found["words"].split():
            if word in _CLOSERS:
                opened.append((word, found.end()))
            elif word in _CLOSERS.values():
                if not opened:
                    return problem(found.end(), f"{word!r} closes nothing")
                if _CLOSERS[opened[-1][0]] != word:
                    return problem(opened[-1][1], f"{opened[-1][0]!r} is closed by {word!r}")
                opened.pop()
    return problem(opened[-1][1], f"{opened[-1][0]!r} is never closed") if opened else None

"""Checks Python with the server's own compiler, which may be older than the project's."""

import ast
import re
import warnings

from projects.code.grammars import Parsed, text_of
from projects.code.problems import Doubt, Problem

# The compiler reports a file's bad escapes and the like as warnings under this name. They are not the server's.
_UNIT = "loopwright-project-file"
warnings.filterwarnings("ignore", module=_UNIT)

_PARAMETERS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])*+\])++\]"
_OLDER_SPELLINGS = (
    (rf"(?m)(^[ \t]*|[:;] *)type +(\w+) *({_PARAMETERS})? *=", lambda m: f"{m[1]}{m[2]} {_breaks(m[3] or '')}="),
    (rf"\b((?:def|class) +\w+) *({_PARAMETERS})(?= *[(:])", lambda m: f"{m[1]} {_breaks(m[2])}"),
    (r"(?m)^([ \t]*except\*? +)(?![^:\n]* as )([^:\n,]++,[^:\n]++):", r"\1(\2):"),
    (r"(?m)^([ \t]*)lazy +(?=import |from )", r"\1"),
)


def python_error(text: str, source: Parsed) -> Problem | None:
    """Newer syntax is respelt, with every line kept in its place, so that it hides no error after it."""
    if not _compiled(text):
        return None
    data, parts, end = text.encode(), [], 0
    for string in source.find("(string) @found"):
        prefix = text_of(string.child(0)).lower()
        if string.start_byte >= end and not string.has_error and ("f" in prefix or "t" in prefix):
            lines = data.count(b"\n", string.start_byte, string.end_byte)
            parts += [data[end : string.start_byte], b' """' + b"\n" * lines + b'""" ']
            end = string.end_byte
            # As a statement of its own, it must keep its indentation.
            if not data[data.rfind(b"\n", 0, string.start_byte) + 1 : string.start_byte].strip():
                parts[-1] = parts[-1].lstrip()
    text = b"".join([*parts, data[end:]]).decode()
    for pattern, spelling in _OLDER_SPELLINGS:
        text = re.sub(pattern, spelling, text)
    problem = _compiled(text)
    if problem and re.search("unpacking cannot be used in .*comprehension", problem.message):
        return problem._replace(doubt=Doubt.PARSER)
    return problem


def _compiled(text: str) -> Problem | None:
    try:
        # Compiling runs nothing, and unlike parsing alone it notices a `return` outside any function.
        compile(text, _UNIT, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return Problem(error.lineno or 1, error.msg)
    except (ValueError, RecursionError, MemoryError) as error:
        return Problem(1, str(error) or "nested too deeply")
    return None


def _breaks(dropped: str) -> str:
    return "\\\n" * dropped.count("\n")

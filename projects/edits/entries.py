"""What a file holds by name although no outline shows it: SQL tables, make targets, JavaScript routes and tests."""

import re
from collections.abc import Iterator

from projects.code.grammars import language_of, line_of, parse, text_of
from projects.code.outline import Definition
from projects.edits.makefiles import is_makefile, rules_in
from projects.files.paths import suffix_of

_SQL_ASIDE = re.compile(r"--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^'\n]*'")
_CREATE = re.compile(
    r"(?i)\bcreate\s+(?:(?:or|replace|alter|unique|unlogged|virtual|materialized)\s+)*"
    r"(?:table|view|index|function|procedure|trigger|type|sequence)\s+(?:concurrently\s+)?+(?:if\s+not\s+exists\s+)?+"
    r'(?!on\s)(?:[\w"`\[\]]+\.)*+(?:["`\[]([^"`\]\n]+)|(\w+))(?:(?!\bcreate\s)[^;])*+'
)
_CALLS = "(call_expression arguments: (arguments . [(string) (template_string)] (_))) @call"
_TEST = re.compile(r"[xf]?(?:test|it)(?:\.(?:only|skip|concurrent|serial|failing))*|(?:test|it)\.each\b.*", re.DOTALL)
# A client's `axios.get("/x", options)` has the same form, so the receiver must be named as a server is.
_ROUTE = re.compile(
    r"(?is)[\w$.]*(?:app|router|routes?|server|fastify)(?:\s*\..*)?\s*\.(get|post|put|patch|delete|head|options|all)"
)


def entries(path: str, text: str) -> list[Definition]:
    if suffix_of(path) == ".sql":
        return list(_created(text))
    if is_makefile(path):
        found = (Definition(name, "", first, last) for names, first, last in rules_in(text) for name in names)
        # Several rules may add to one target.
        return list({item.name: item for item in found if re.fullmatch(r"\w[\w./-]*", item.name)}.values())
    return list(_registered(path, text)) if language_of(path) in ("javascript", "typescript", "tsx") else []


def _created(text: str) -> Iterator[Definition]:
    code = _SQL_ASIDE.sub(lambda found: "\n" * found[0].count("\n") or " ", text)
    line, place = 1, 0
    for found in _CREATE.finditer(code):
        line, place, name = line + code.count("\n", place, found.start()), found.start(), found[1] or found[2]
        yield Definition(name.lower(), "", line, line + found[0].rstrip().count("\n"), written=name)


def _registered(path: str, text: str) -> Iterator[Definition]:
    for call in source.find(_CALLS) if (source := parse(path, text)) else ():
        callee, arguments = text_of(call.child_by_field_name("function")), call.named_children[-1].named_children
        label, kind = text_of(arguments[0])[1:-1], ""
        if _TEST.fullmatch(callee):
            kind = "test"
        elif label.startswith("/") and arguments[-1].type != "object" and (route := _ROUTE.fullmatch(callee)):
            kind = route[1].upper()
        if kind:
            # A change of quotes may add or drop a backslash.
            name = f'{kind} "{label}"'.replace("\\", "")
            yield Definition(name, "", line_of(arguments[0]), call.end_point[0] + 1, written=label)

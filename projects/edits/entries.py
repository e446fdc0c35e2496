"""What a file holds by name although no outline shows it: tables, targets, routes, tests, sections and style rules."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt

from projects.code.grammars import Parsed, line_of, text_of
from projects.edits.makefiles import is_makefile, rules_in
from projects.edits.settings import ITEM, Key
from projects.files.paths import suffix_of

_SQL_ASIDE = re.compile(r"--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^'\n]*'")
_CREATE = re.compile(
    r"(?i)\bcreate\s+(?:(?:or|replace|alter|unique|unlogged|virtual|materialized)\s+)*"
    r"(?:table|view|index|function|procedure|trigger|type|sequence)\s+(?:concurrently\s+)?+(?:if\s+not\s+exists\s+)?+"
    r'(?!on\s)(?:[\w"`\[\]]+\.)*+(?:["`\[]([^"`\]\n]+)|(\w+))(?:(?!\bcreate\s)[^;])*+'
)
_CONSTRAINTS = ("primary", "foreign", "unique", "check", "constraint", "key", "index")
_CALLS = "(call_expression arguments: (arguments . [(string) (template_string)] (_))) @call"
_TEST = re.compile(r"[xf]?(?:test|it)(?:\.(?:only|skip|concurrent|serial|failing))*|(?:test|it)\.each\b.*", re.DOTALL)
_VERBS = "get|post|put|patch|delete|head|options|all"
_ROUTE = re.compile(rf"(?s).*\.({_VERBS})")
_SERVER = re.compile(r"(?i)[\w$.]*(?:app|router|routes?|server|fastify)\b")
_RUBY_CALLS = "(call !receiver arguments: (argument_list . [(string) (simple_symbol) (pair)])) @call"
_PHP_CALLS = "(_ arguments: (arguments . (argument [(string) (encapsed_string)]) (argument))) @call"
_C_SHARP_CALLS = "(invocation_expression arguments: (argument_list . (argument (string_literal)) (argument))) @call"
_CSS_ASIDE = re.compile(r"/\*(?s:.*?)(?:\*/|\Z)|(?<![:\w(])//.*|#\{[^{}\n]*\}")


class PartKind(Enum):
    FUNCTION = auto()  # Also a route, a test or a target.
    TYPE = auto()  # Also a table.
    VALUE = auto()  # A constant, a variable or a field.
    DATA = auto()  # A key of a file of data, a section or a style rule.


class NamedPart(NamedTuple):
    key: Key
    kind: PartKind
    lines: range = range(0)  # Counted from 0. Empty where the parser does not say.

    @property
    def is_code(self) -> bool:
        return self.kind in (PartKind.FUNCTION, PartKind.TYPE)

    @property
    def name(self) -> str:
        return ".".join(self.key).replace(f".{ITEM}", ITEM)


def entries(path: str, text: str, source: Parsed | None) -> Iterator[NamedPart]:
    if suffix_of(path) == ".sql":
        yield from _created(text)
    elif suffix_of(path) in (".md", ".markdown", ".mdx", ".rst"):
        yield from _sections(text)
    elif suffix_of(path) in (".css", ".scss", ".less"):
        yield from _style_rules(text)
    elif is_makefile(path):
        # Several rules may add to one target.
        targets = {name: range(first - 1, last) for names, first, last in rules_in(text) for name in names}
        yield from (NamedPart((name,), PartKind.FUNCTION, at) for name, at in targets.items() if name[0].isalnum())
    elif source and source.family in _REGISTERED:
        for kind, label, lines in _REGISTERED[source.family](source):
            # A change of quotes may add or drop a backslash.
            yield NamedPart((f'{kind} "{label}"'.replace("\\", ""),), PartKind.FUNCTION, lines)


def _created(text: str) -> Iterator[NamedPart]:
    code = _SQL_ASIDE.sub(lambda found: "\n" * found[0].count("\n") or " ", text)
    line, place = 0, 0
    for found in _CREATE.finditer(code):
        line, place, name = line + code.count("\n", place, found.start()), found.start(), found[1] or found[2]
        lines = range(line, line + found[0].rstrip().count("\n") + 1)
        yield NamedPart((name.lower(),), PartKind.TYPE, lines)
        if re.match(r"(?i)create[\w\s]*?\stable\s[^(]*\(", found[0]) and not re.search(r"(?i)\bselect\b", found[0]):
            yield from (NamedPart((name.lower(), column), PartKind.VALUE, lines) for column in _columns(found[0]))


def _columns(table: str) -> Iterator[str]:
    depth = 0
    for mark, word in re.findall(r'([(),])(?:\s*+["`\[]?(\w+))?', table):
        depth += (mark == "(") - (mark == ")")
        if depth == 1 and mark != ")" and word and word.lower() not in _CONSTRAINTS:
            yield word.lower()


def _sections(text: str) -> list[NamedPart]:
    tokens = MarkdownIt().disable("inline").parse(text)
    headings = [
        (token.tag, token.map[0], tokens[place + 1].content)
        for place, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    if headings and headings[0][0] == "h1":
        del headings[0]  # The document's own title.
    sections: list[NamedPart] = []
    opened: list[tuple[str, int, str]] = []
    for heading in [*headings, ("", text.count("\n") + 1, "")]:
        while opened and opened[-1][0] >= heading[0]:
            key = tuple(title for _, _, title in opened)
            sections.append(NamedPart(key, PartKind.DATA, range(opened.pop()[1], heading[1])))
        opened.append(heading)
    return sorted(sections, key=lambda section: section.lines.start)


def _style_rules(text: str) -> Iterator[NamedPart]:
    for head, mark in re.findall(r"([^{};]*+)([{};]|\Z)", _CSS_ASIDE.sub("", text)):
        for selector in head.split(",") if mark == "{" else ():
            yield NamedPart((re.sub(r" ?([>+~:]) ?", r"\1", " ".join(selector.split())),), PartKind.DATA)


def _in_javascript(source: Parsed) -> Iterator[tuple[str, str, range]]:
    for call in source.find(_CALLS):
        callee, arguments = text_of(call.child_by_field_name("function")), call.named_children[-1].named_children
        label, lines = text_of(arguments[0])[1:-1], range(line_of(arguments[0]) - 1, call.end_point[0] + 1)
        # A client's `axios.get("/x", options)` has the same form, but no function.
        serves = "function" in arguments[-1].type or (arguments[-1].type != "object" and _SERVER.match(callee))
        if _TEST.fullmatch(callee):
            yield "test", label, lines
        elif label.startswith("/") and serves and (route := _ROUTE.fullmatch(callee)):
            yield route[1].upper(), label, lines


def _in_ruby(source: Parsed) -> Iterator[tuple[str, str, range]]:
    for call in source.find(_RUBY_CALLS):
        method, arguments = text_of(call.child_by_field_name("method")), call.child_by_field_name("arguments")
        first = arguments.named_children[0] if arguments else call
        label = text_of(first.child_by_field_name("key") or first).strip("'\":")
        lines, has_block = range(line_of(call) - 1, call.end_point[0] + 1), call.child_by_field_name("block")
        if has_block and re.fullmatch("x?it|test|specify|scenario", method):
            yield "test", label, lines
        elif method in ("task", "gem", "resources", "resource"):
            yield method, label, lines
        elif re.fullmatch(_VERBS, method) and (has_block or re.search(r"\bto:|=> *[\"']\w+#", text_of(arguments))):
            yield method.upper(), label, lines


def _in_php(source: Parsed) -> Iterator[tuple[str, str, range]]:
    for call in source.find(_PHP_CALLS):
        head = (call.text or b"")[:100].decode(errors="ignore").partition("(")[0]
        label = text_of(call.named_children[-1].named_children[0])[1:-1]
        lines = range(line_of(call) - 1, call.end_point[0] + 1)
        if route := re.fullmatch(rf"(?:Route::|\$(?:app|router|group)->)({_VERBS}|resource)", head):
            yield route[1].upper(), label, lines
        elif head in ("it", "test", "define") and call.type == "function_call_expression":
            yield "constant" if head == "define" else "test", label, lines


def _in_c_sharp(source: Parsed) -> Iterator[tuple[str, str, range]]:
    for call in source.find(_C_SHARP_CALLS):
        callee, label = call.named_children[0], text_of(call.named_children[-1].named_children[0]).strip('"')
        if route := re.fullmatch(f"(?i)Map({_VERBS})", text_of(callee.child_by_field_name("name"))):
            yield route[1].upper(), label, range(line_of(call) - 1, call.end_point[0] + 1)


_REGISTERED = {"c_sharp": _in_c_sharp, "javascript": _in_javascript, "ruby": _in_ruby, "php": _in_php}

"""What a C or C++ file defines.

The grammars cannot expand macros, so they misread a part of many valid files, and one error can swallow all that
follows. So brackets and semicolons say where each declaration ends. The grammar names the ones that it reads cleanly.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from projects.code import c_heads
from projects.code.definition import MAX_DEPTH, Definition, one_line
from projects.code.grammars import Parsed, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_HEAD = 500  # Tokens.

_TOKEN = re.compile(
    rb"""(?P<comment> //(?:\\\r?\n|[^\n])* | /\*.*?(?:\*/|\Z) )
    | \#[ \t]*(?P<verb>\w*)[ \t]*(?P<macro>\w*) (?:\\\r?\n | "[^"\n]*" | //[^\n]* | /\*.*?(?:\*/|\Z) | [^\n])*
    | (?:u8|[uUL])?R"(?P<tag>[^\s(]{0,16})\(.*?(?:\)(?P=tag)"|\Z)
    | "(?:\\\r?.|[^"\\\n])*"? | '(?:\\.|[^'\\\n]){1,12}'
    | \d[\w.']* | [\w$\x80-\xff]+ | :: | -> | << | [=!<]= | \S""",
    re.VERBOSE | re.DOTALL,
)
_NEXT_LINE = re.compile(rb"[ \t\r]*(?:\Z|\n[ \t\r]*(?:\Z|\n(?!\s*\{)|(?P<word>\w+)))")
_DECLARATIONS = ("function_definition", "declaration", "field_declaration")
_ACCESS = frozenset({"public", "protected", "private", "signals", "slots", "Q_SIGNALS", "Q_SLOTS"})


class _Token(NamedTuple):
    text: str
    start: int
    line: int


@dataclass
class _Scope:
    """The file, a namespace or a type, with what has been read in it. Only a type has a head."""

    head: list[_Token] = field(default_factory=list)
    found: list[Definition] = field(default_factory=list)


def c_definitions(source: Parsed) -> list[Definition]:
    return sorted(_Reader(source).read(), key=lambda item: item.first_line)


class _Reader:
    def __init__(self, source: Parsed) -> None:
        self._source = source
        self._scopes = [_Scope()]
        self._macros: list[Definition] = []
        self._head: list[_Token] = []  # Of the declaration being read, without what is in its braces.
        self._round = 0  # Open round brackets in the head.
        self._skipped = 0  # Open braces of a body or an initial value.
        self._in_body = False
        self._closed: _Scope | None = None  # A type that has ended, up to its semicolon.
        self._conditions: list[int | None] = []  # The depth at each open #if, or None once its rest is left out.

    def read(self) -> list[Definition]:
        data, token, resume = self._source.data, _Token("", 0, 1), 0
        for found in _TOKEN.finditer(data):
            line = token.line + data.count(b"\n", token.start, found.start())
            token = _Token(found[0].decode(), found.start(), line)
            if found["verb"] is not None:
                self._directive(found["verb"].decode(), found["macro"].decode(), token)
            elif found["comment"] or token.start < resume or None in self._conditions:
                continue
            elif not (resume := self._by_grammar(token)):
                self._token(token)
        while len(self._scopes) > 1:
            self._close(token)
        self._end_type(token)
        return self._scopes[0].found + self._macros

    def _by_grammar(self, first: _Token) -> int:
        """Takes the declaration that starts here, if the grammar reads it cleanly. Gives its end, or else 0."""
        if self._head or self._closed:
            return 0
        node = self._source.root.descendant_for_byte_range(first.start, first.start + 1)
        while node and node.start_byte == first.start and node.type not in _DECLARATIONS:
            node = node.parent
        if not node or node.start_byte != first.start or node.has_error or b"#" in (node.text or b""):
            return 0
        kind, body = node.child_by_field_name("type"), node.child_by_field_name("body")
        declared = [_declared(item) for item in node.children_by_field_name("declarator")]
        # With no error, it takes `TEST(a, b) {`, `class EXPORT A {` and `Size MAX(b);` for plain functions.
        if not kind or kind.child_by_field_name("body") or not declared or (body and declared[0][1]):
            return 0
        if not all(name and not c_heads.MACRO.fullmatch(name) for name, _ in declared):
            return 0
        for name, is_value in declared:
            self._add(name, first, body.start_byte if body else node.end_byte, node.end_point[0] + 1, is_value=is_value)
        return node.end_byte

    def _directive(self, verb: str, macro: str, token: _Token) -> None:
        depth = len(self._scopes) + self._skipped + self._round
        if verb == "define" and macro:
            last_line = token.line + token.text.count("\n")
            self._macros.append(Definition(macro, one_line(token.text.encode()), token.line, last_line, is_value=True))
        elif verb.startswith("if"):
            self._conditions.append(depth)
        elif verb == "endif" and self._conditions:
            self._conditions.pop()
        elif verb.startswith("el") and self._conditions and self._conditions[-1] != depth:
            # Each branch opens or closes the same bracket, so only the first counts.
            self._conditions[-1] = None

    def _token(self, token: _Token) -> None:
        mark = token.text
        if self._skipped:
            self._skipped += (mark == "{") - (mark == "}")
            if not self._skipped and self._in_body:
                self._declare(token)
            elif not self._skipped:
                self._head.append(token)
        elif mark == "{":
            self._open(token)
        elif mark == "}":
            self._declare(token)
            self._close(token)
        elif mark == ";" or (mark == "," and self._is_in_enum()):
            self._declare(token)
        elif mark == ":" and self._head and self._head[-1].text in _ACCESS:
            self._head.clear()
        else:
            self._round = max(self._round + (mark == "(") - (mark == ")"), 0)
            self._head.append(token)
            if mark == ")" and not self._round and self._stands_alone(token):
                self._declare(token)

    def _stands_alone(self, last: _Token) -> bool:
        """A macro that defines something may need no semicolon. Then a blank line or its like follows it."""
        if len(self._head) < 3 or self._head[1].text != "(" or not c_heads.MACRO.fullmatch(self._head[0].text):
            return False
        following = _NEXT_LINE.match(self._source.data, last.start + 1)
        return following is not None and following["word"] in (None, self._head[0].text.encode())

    def _is_in_enum(self) -> bool:
        return not self._round and any(token.text == "enum" for token in self._scopes[-1].head)

    def _open(self, brace: _Token) -> None:
        if len(self._head) > MAX_HEAD:
            self._declare(brace)
        words = [] if self._round else _words(self._head)
        is_namespace = "namespace" in words or words[-2:-1] == ["extern"]
        if (is_namespace or c_heads.opens_a_type(words)) and len(self._scopes) < MAX_DEPTH:
            self._end_type(brace)
            self._scopes.append(_Scope([] if is_namespace else [*self._head, brace]))
            self._head = []
        else:
            self._skipped, self._in_body = 1, c_heads.opens_a_body(words)
            self._head.append(brace)

    def _close(self, brace: _Token) -> None:
        if len(self._scopes) > 1:
            self._end_type(brace)
            scope = self._scopes.pop()
            if scope.head:
                self._closed = scope
            else:
                self._scopes[-1].found += scope.found

    def _end_type(self, last: _Token, alias: str = "") -> None:
        if scope := self._closed:
            self._closed = None
            if name := c_heads.type_name(_words(scope.head)) or alias:
                self._add(name, scope.head[0], scope.head[-1].start, last.line)
            prefix = f"{name}." if name else ""
            self._scopes[-1].found += [item._replace(name=prefix + item.name) for item in scope.found]

    def _declare(self, last: _Token) -> None:
        head, has_body, words = self._head, self._in_body, _words(self._head)
        self._head, self._round, self._in_body = [], 0, False
        function = c_heads.function_name(words, is_member=bool(self._scopes[-1].head))
        name = function or c_heads.value_name(words)
        if has_body:
            self._end_type(last)
            self._add(name, head[0], head[-1].start, last.line)
        elif self._closed:
            self._end_type(last, alias=name)
        elif name and not c_heads.declares_nothing(words):
            self._add(name, head[0], last.start + (last.text == ";"), last.line, is_value=not function)

    def _add(self, name: str, first: _Token, head_end: int, last_line: int, *, is_value: bool = False) -> None:
        signature = one_line(self._source.data[first.start : head_end])
        self._scopes[-1].found.append(Definition(name or signature, signature, first.line, last_line, is_value))


def _words(head: list[_Token]) -> list[str]:
    return c_heads.outermost(token.text for token in head)


def _declared(declarator: Node) -> tuple[str, bool]:
    """Its name, and whether it is a value. A pointer to a function is one."""
    node, is_value = declarator, True
    while node.type.endswith("declarator") and node.named_children:
        is_value = node.type != "function_declarator" and (is_value or node.type == "pointer_declarator")
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    name = text_of(node).replace("::", ".")
    # The rest, such as operators and the members of templates, are named from their tokens.
    return name if re.fullmatch(r"[\w.]+", name) else "", is_value

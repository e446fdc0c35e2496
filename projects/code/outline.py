"""What a file defines: classes, functions, types and top-level values, each with its signature."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from projects.code.c_family import c_definitions
from projects.code.definition import MAX_DEPTH, MAX_SIGNATURE, Definition, signature_of
from projects.code.grammars import C_FAMILY, ROUGHLY_PARSED, Parsed, line_of, parse, text_of, written_in
from projects.code.named import FUNCTION_VALUES, FUNCTIONS, TYPES, VALUES, named
from projects.files.paths import suffix_of

if TYPE_CHECKING:
    from tree_sitter import Node

# The types whose members are listed.
_CONTAINERS = frozenset(
    """class_definition class_declaration abstract_class_declaration interface_declaration enum_declaration
    record_declaration annotation_type_declaration internal_module trait_item mod_item impl_item""".split()  # noqa: SIM905
)
# Nodes that may hold definitions without being one.
_WRAPPERS = frozenset(
    """decorated_definition expression_statement export_statement lexical_declaration variable_declaration
    ambient_declaration type_declaration const_declaration var_declaration var_spec_list field_declaration
    enum_body_declarations if_statement else_clause elif_clause try_statement except_clause block ERROR""".split()  # noqa: SIM905
)

# Languages with no parser here are read line by line.
_KEYWORD = re.compile(
    r"\s*(?:[a-z]+ ){0,4}?(?:def|defp|class|module|defmodule|function|func|fun|fn|sub|struct"
    r"|interface|trait|enum|object) +(?:self\.)?([A-Za-z_][\w.]*[?!]?)(?![^({]*;)"
)
_TYPED_FUNCTION = re.compile(
    r"\s*(?!(?:return|else|new|await|throw|if|for|while|switch)\b)(?:[\w:<>,\[\]?]+[ *&]+){1,6}"
    r"([A-Za-z_][\w:]*)\([^;]*$"
)
_SHELL_FUNCTION = re.compile(r"\s*([\w-]+) *\(\) *\{?")
_LINE_PATTERNS = {
    **dict.fromkeys((".kt", ".swift", ".scala", ".lua", ".pl", ".ex", ".vue", ".svelte"), (_KEYWORD,)),
    ".dart": (_KEYWORD, _TYPED_FUNCTION),
    **dict.fromkeys((".sh", ".bash", ".zsh"), (_KEYWORD, _SHELL_FUNCTION)),
}


def definitions(path: str, text: str, source: Parsed | None = None) -> list[Definition]:
    if not (source := source or parse(path, text)):
        # Its parser is not installed, if its language has one.
        patterns = (_KEYWORD, _TYPED_FUNCTION) if written_in(path) else _LINE_PATTERNS.get(suffix_of(path), ())
        return _by_line(text, patterns)
    if source.language in C_FAMILY:
        return c_definitions(source)
    return named(source, inner=False) if source.language in ROUGHLY_PARSED else list(_walk(source.root, "", 0))


def assigned_functions(source: Parsed) -> list[Definition]:
    """As in JavaScript's `res.send = function …` and `View.prototype.render = …`, at the top of a file."""
    found = []
    for statement in source.root.named_children:
        node = statement.named_child(0) if statement.type == "expression_statement" else None
        if not node or node.type != "assignment_expression":
            continue
        name, value = text_of(node.child_by_field_name("left")), node.child_by_field_name("right")
        if value and value.type in FUNCTION_VALUES and not _name(node) and re.fullmatch(r"[\w$.]+", name):
            found.append(Definition(name.replace(".prototype", ""), name, line_of(node), node.end_point[0] + 1))
    return found


def outline(found: list[Definition], *, values: bool = True) -> str:
    """One line per definition, with its line number."""
    return "\n".join(
        f"{item.first_line}: {'  ' * item.name.count('.')}{item.signature}"
        for item in found
        if values or not item.is_value
    )


def _walk(parent: Node, scope: str, depth: int) -> Iterator[Definition]:
    if depth > MAX_DEPTH:
        return
    for node in parent.named_children:
        kind = node.type
        if kind in _WRAPPERS:
            yield from _walk(node, scope, depth + 1)
        elif (kind in TYPES or kind in FUNCTIONS or kind in VALUES) and (name := _name(node)):
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            is_value = kind in VALUES and not (value and value.type in FUNCTION_VALUES)
            whole = parent if parent.type == "decorated_definition" else node
            signature = signature_of(node, is_value=kind in VALUES)
            yield Definition(scope + name, signature, line_of(whole), node.end_point[0] + 1, is_value)
            if kind in _CONTAINERS and (body := node.child_by_field_name("body")):
                yield from _walk(body, f"{scope}{name}.", depth + 1)


def _name(node: Node) -> str:
    if node.type == "impl_item":
        return re.sub(r"<.*", "", text_of(node.child_by_field_name("type")), flags=re.DOTALL)
    field = node.child_by_field_name
    name = re.sub(r"^(module\.)?exports\.", "", text_of(field("name") or field("left") or field("property")))
    if not re.fullmatch(r"[\w$#]+", name) or "require(" in text_of(field("value"))[:8]:
        return ""
    if receiver := re.search(r"(\w+)(\[.*\])?\)$", text_of(field("receiver"))):
        return f"{receiver[1]}.{name}"
    return name


def _by_line(text: str, patterns: tuple[re.Pattern[str], ...]) -> list[Definition]:
    if not patterns:
        return []
    lines = text.split("\n")
    starts = [
        (number, found[1], line.strip())
        for number, line in enumerate(lines, 1)
        if len(line) <= MAX_SIGNATURE and (found := next(filter(None, (p.match(line) for p in patterns)), None))
    ]
    ends = [*(number - 1 for number, _, _ in starts[1:]), len(lines)]
    return [Definition(name, line, first, last) for (first, name, line), last in zip(starts, ends, strict=False)]

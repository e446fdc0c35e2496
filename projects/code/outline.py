"""What a file defines: classes, functions, types and top-level values, each with its signature."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from projects.code.grammars import Parsed, language_of, line_of, parse, text_of
from projects.files.paths import suffix_of

MAX_SIGNATURE = 240
MAX_DEPTH = 30

_CONTAINERS = frozenset(
    """class_definition class_declaration abstract_class_declaration interface_declaration enum_declaration
    record_declaration annotation_type_declaration internal_module trait_item mod_item impl_item""".split()  # noqa: SIM905
)
_LEAVES = frozenset(
    """function_definition function_declaration generator_function_declaration method_definition method_signature
    abstract_method_signature method_declaration constructor_declaration type_alias_declaration type_spec type_alias
    function_item function_signature_item struct_item enum_item union_item type_item macro_definition""".split()  # noqa: SIM905
)
_VALUES = frozenset(
    """assignment variable_declarator const_spec var_spec const_item static_item field_definition
    public_field_definition property_signature assignment_expression""".split()  # noqa: SIM905
)
# Nodes that may hold definitions without being one.
_WRAPPERS = frozenset(
    """decorated_definition expression_statement export_statement lexical_declaration variable_declaration
    ambient_declaration type_declaration const_declaration var_declaration var_spec_list field_declaration
    enum_body_declarations if_statement else_clause elif_clause try_statement except_clause block ERROR""".split()  # noqa: SIM905
)
_FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function", "lambda", "class"})
_AROUND_OBJECTS = frozenset({"object", "parenthesized_expression", "as_expression", "satisfies_expression"})

# Languages with no parser here are read line by line.
_KEYWORD = re.compile(
    r"\s*(?:[a-z]+ ){0,4}?(?:def|defp|class|module|defmodule|function|func|fun|fn|sub|struct"
    r"|interface|trait|enum|object) +(?:self\.)?([A-Za-z_][\w.]*[?!]?)(?![^({]*;)"
)
_C_FUNCTION = re.compile(
    r"\s*(?!(?:return|else|new|await|throw|if|for|while|switch)\b)(?:[\w:<>,\[\]?]+[ *&]+){1,6}"
    r"([A-Za-z_][\w:]*)\([^;]*$"
)
_SHELL_FUNCTION = re.compile(r"\s*([\w-]+) *\(\) *\{?")
_LINE_PATTERNS = {
    **dict.fromkeys((".rb", ".php", ".kt", ".swift", ".scala", ".lua", ".pl", ".ex", ".vue", ".svelte"), (_KEYWORD,)),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".dart"), (_KEYWORD, _C_FUNCTION)),
    **dict.fromkeys((".sh", ".bash", ".zsh"), (_KEYWORD, _SHELL_FUNCTION)),
}


class Definition(NamedTuple):
    name: str  # With what holds it: "Cart.total".
    signature: str
    first_line: int
    last_line: int
    is_value: bool = False  # A variable, constant or field.
    written: str = ""  # What names it in the text, if not its short name.

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


def definitions(path: str, text: str, source: Parsed | None = None) -> list[Definition]:
    if source := source or parse(path, text):
        return list(_walk(source.root, "", 0))
    return _by_line(text, _LINE_PATTERNS.get(suffix_of(path), ()))


def attached_functions(path: str, text: str) -> list[Definition]:
    """What JavaScript defines on objects, and inside a function that wraps a file. No outline shows these."""
    source = parse(path, text) if language_of(path) in ("javascript", "typescript", "tsx") else None
    return list(_attached(source.root, "", 0)) if source else []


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
        elif (kind in _CONTAINERS or kind in _LEAVES or kind in _VALUES) and (name := _name(node)):
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            is_value = kind in _VALUES and not (value and value.type in _FUNCTION_VALUES)
            whole = parent if parent.type == "decorated_definition" else node
            yield Definition(scope + name, _signature(node), line_of(whole), node.end_point[0] + 1, is_value)
            if kind in _CONTAINERS and (body := node.child_by_field_name("body")):
                yield from _walk(body, f"{scope}{name}.", depth + 1)


def _attached(parent: Node, scope: str, depth: int) -> Iterator[Definition]:
    for node in parent.named_children if depth <= MAX_DEPTH else ():
        field = node.child_by_field_name
        if node.type in _WRAPPERS or node.type in _AROUND_OBJECTS:
            yield from _attached(node, scope, depth + 1)
        elif node.type == "call_expression" and (body := _called_at_once(node)):
            yield from (item for item in _walk(body, scope, depth + 1) if not item.is_value)
            yield from _attached(body, scope, depth + 1)
        elif node.type in ("assignment_expression", "variable_declarator", "pair", "method_definition"):
            written = text_of(field("name") or field("left") or field("key")).strip("'\"")
            # Named as in a class, or as an export, so that a change of style loses nothing.
            name = scope + re.sub(r"^(module\.)?exports\b\.?|\.prototype\b", "", written)
            value = field("value") or field("right")
            if not re.fullmatch(r"[\w$.-]*", name):
                continue
            if value is None or value.type in _FUNCTION_VALUES:
                if name and (value or node.type == "method_definition"):
                    yield Definition(name, _signature(node), line_of(node), node.end_point[0] + 1)
            elif value.type in _AROUND_OBJECTS:
                yield from _attached(value, name and f"{name}.", depth + 1)


def _called_at_once(call: Node) -> Node | None:
    """The body of a function that is called where it stands."""
    callee = call.child_by_field_name("function")
    if callee and callee.type == "parenthesized_expression" and callee.named_children:
        callee = callee.named_children[0]
    return callee.child_by_field_name("body") if callee and callee.type in _FUNCTION_VALUES else None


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


def _signature(node: Node) -> str:
    data = node.text or b""
    value = node.child_by_field_name("value")
    body = node.child_by_field_name("body") or (value and value.child_by_field_name("body"))
    # The fields of a struct are what its users need to know.
    if body and node.type not in ("struct_item", "enum_item"):
        head = body.prev_sibling
        while head and head.type == "comment":
            head = head.prev_sibling
        data = data[: (head.end_byte if head else body.start_byte) - node.start_byte]
    signature = " ".join(data[: 4 * MAX_SIGNATURE].decode(errors="ignore").split())
    limit = 100 if node.type in _VALUES and not body else MAX_SIGNATURE
    return signature if len(signature) <= limit else signature[:limit] + " …"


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

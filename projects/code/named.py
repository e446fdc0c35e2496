"""All that has a name in a parsed file, wherever it stands: also inner functions, and the keys of its settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from projects.code.definition import MAX_DEPTH, Definition, signature_of
from projects.code.grammars import Parsed, line_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# The grammars' names for their nodes. A node of these kinds counts only if it has a name.
TYPES = frozenset(
    """class_definition class_declaration abstract_class_declaration interface_declaration enum_declaration
    record_declaration annotation_type_declaration internal_module trait_item mod_item struct_declaration
    trait_declaration class module type_alias_declaration type_spec type_alias struct_item enum_item union_item
    type_item impl_item""".split()  # noqa: SIM905
)
FUNCTIONS = frozenset(
    """function_definition function_declaration generator_function_declaration method_definition method_signature
    abstract_method_signature method_declaration constructor_declaration function_item function_signature_item
    macro_definition method singleton_method alias destructor_declaration operator_declaration indexer_declaration
    conversion_operator_declaration local_function_statement delegate_declaration property_declaration
    event_declaration""".split()  # noqa: SIM905
)
VALUES = frozenset(
    """assignment variable_declarator const_spec var_spec const_item static_item field_definition
    public_field_definition property_signature assignment_expression""".split()  # noqa: SIM905
)
FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function", "lambda", "class"})
_MEMBERS = frozenset(
    """pair array_element_initializer field_declaration method_elem enum_variant enum_constant enum_assignment
    enum_member_declaration enum_case const_element property_element property_promotion_parameter""".split()  # noqa: SIM905
)
# A variable in one of these is local, as in a function.
_BLOCKS = (FUNCTION_VALUES - {"class"}) | frozenset(
    """lambda_expression func_literal closure_expression anonymous_function do_block static_initializer
    global_statement for_statement for_in_statement foreach_statement while_statement with_statement""".split()  # noqa: SIM905
)
_RUBY_DEFINERS = re.compile(r"[cm]?attr(_reader|_writer|_accessor)?|define_method|alias_method|scope")


def named(source: Parsed, *, inner: bool = True) -> list[Definition]:
    """With `inner`, also what is inside functions and values."""
    found = list(_walk(source, inner))
    if source.language == "c_sharp" and re.search(rb"(?m)^[ \t]*#[ \t]*el", source.data):
        # The grammar reads only the first branch of an #if.
        every_branch = Parsed("c_sharp", re.sub(r"(?m)^[ \t]*#.*", "", source.data.decode()))
        known = {(item.last_line, item.short_name) for item in found}
        found += [item for item in _walk(every_branch, inner) if (item.last_line, item.short_name) not in known]
    return sorted(found, key=lambda item: item.first_line)


def _walk(source: Parsed, inner: bool) -> Iterator[Definition]:
    pending = [(source.root, "", False)]
    while pending:
        node, scope, is_local = pending.pop()
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        is_value = (node.type in VALUES or node.type in _MEMBERS) and not (value and value.type in FUNCTION_VALUES)
        # PHP declares these among a constructor's parameters.
        is_kept = not (is_value and is_local) or node.type == "property_promotion_parameter"
        names = _names(node, source.language) if is_kept else []
        if is_value and names and _is_defined_elsewhere(scope + names[0], value):
            names = []
        whole = node.parent if names and node.parent and node.parent.type == "decorated_definition" else node
        # Rust's impl blocks only add to a type, and may be joined freely.
        for name in names if node.type != "impl_item" else ():
            signature = signature_of(node, is_value=is_value)
            lines = line_of(whole), node.end_point[0] + 1
            yield Definition(scope + name, signature, *lines, is_value, is_type=node.type in TYPES)
        if names and (scope.count(".") >= MAX_DEPTH or not (inner or node.type in TYPES)):
            continue
        if names:
            scope, is_local = f"{scope}{names[0]}.", is_local and node.type not in TYPES
        is_local = is_local or node.type in _BLOCKS or bool(names and node.type in FUNCTIONS)
        pending += [(child, scope, is_local) for child in reversed(node.named_children)]


def _names(node: Node, language: str) -> list[str]:
    kind, field = node.type, node.child_by_field_name
    if language == "ruby" and kind == "call":
        return _defined_by_call(node)
    if kind == "parameter" and node.parent and node.parent.parent and node.parent.parent.type == "record_declaration":
        return [text_of(field("name"))]
    if kind == "property_identifier" and node.parent and node.parent.type == "enum_body":
        return [text_of(node)]
    if not (kind in TYPES or kind in FUNCTIONS or kind in VALUES or kind in _MEMBERS):
        return []
    match kind:
        case "impl_item":
            return [text_of(field("type")).partition("<")[0]]
        case "operator_declaration" | "conversion_operator_declaration":
            return [f"operator {text_of(field('operator') or field('type'))}"]
        case "indexer_declaration":
            return ["this[]"]
        case "destructor_declaration":
            return [f"~{text_of(field('name'))}"]
        case "const_element":
            return [text_of(node.named_children[0])]
        case "array_element_initializer":
            return [text_of(node.children[0]).strip("'\"")] if node.child_count == 3 else []
        case "pair":
            is_argument = node.parent and node.parent.type == "argument_list"
            return [] if is_argument else [text_of(field("key")).strip("'\":")]
        case "class" if language != "ruby":
            return []  # JavaScript's class expression goes by the name that it is given to.
        case "assignment" if language == "ruby" and not text_of(field("left"))[:1].isupper():
            return []
    names = [text_of(name) for key in ("name", "left", "property") for name in node.children_by_field_name(key)]
    if receiver := re.search(r"(\w+)(\[.*\])?\)$", text_of(field("receiver"))):
        names = [f"{receiver[1]}.{name}" for name in names]
    if kind in VALUES:
        # Named as in a class, or as an export, so that a change of style loses nothing.
        names = [re.sub(r"^(module\.)?exports\b\.?|^this\.|\.prototype\b", "", name) for name in names]
        return [name for name in names if re.fullmatch(r"[\w$#.]+", name) and name != "_"]
    return [name.replace("::", ".").strip("'\"") for name in names if name not in ("", ",")]


def _is_defined_elsewhere(name: str, value: Node | None) -> bool:
    """It is imported, or only passed on, as by `exports.total = total`."""
    start = (value.text or b"")[:200].decode(errors="ignore") if value else ""
    return start == name or start.startswith("require(")


def _defined_by_call(call: Node) -> list[str]:
    method, arguments = text_of(call.child_by_field_name("method")), call.child_by_field_name("arguments")
    if call.child_by_field_name("receiver") or not arguments or not _RUBY_DEFINERS.fullmatch(method):
        return []
    names = [text_of(item)[1:] for item in arguments.named_children if item.type == "simple_symbol"]
    return names if "attr" in method else names[:1]

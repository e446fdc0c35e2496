"""One thing that a file defines, and how its head is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_SIGNATURE = 240
MAX_VALUE_SIGNATURE = 100
MAX_DEPTH = 30


class Definition(NamedTuple):
    name: str  # With what holds it: "Cart.total".
    signature: str
    first_line: int
    last_line: int
    is_value: bool = False  # A variable, constant or field.
    is_type: bool = False  # A class or the like. Only `named` tells these from functions.

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def span(self) -> str:
        return f"{self.first_line}-{self.last_line}"


def signature_of(node: Node, *, is_value: bool) -> str:
    data = node.text or b""
    value = node.child_by_field_name("value")
    body = node.child_by_field_name("body") or (value and value.child_by_field_name("body"))
    # The fields of a struct are what its users need to know.
    if body and node.type not in ("struct_item", "enum_item"):
        head = body.prev_sibling
        while head and head.type == "comment":
            head = head.prev_sibling
        data = data[: (head.end_byte if head else body.start_byte) - node.start_byte]
    return one_line(data, MAX_VALUE_SIGNATURE if is_value and not body else MAX_SIGNATURE)


def one_line(data: bytes, limit: int = MAX_SIGNATURE) -> str:
    text = " ".join(data[: 4 * MAX_SIGNATURE].decode(errors="ignore").split())
    return text if len(text) <= limit else text[:limit] + " …"

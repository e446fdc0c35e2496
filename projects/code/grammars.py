"""The languages that have a parser, by file suffix."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from projects.files.paths import suffix_of

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "java": ".java",
    "rust": ".rs",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


class Parsed:
    """One parsed file. The parser recovers from errors, so a broken file still has a tree."""

    def __init__(self, language: str, text: str) -> None:
        self.language = language
        self.root = Parser(_grammar(language)).parse(text.encode()).root_node

    @property
    def family(self) -> str:
        return "javascript" if self.language in ("typescript", "tsx") else self.language

    def find(self, pattern: str) -> list[Node]:
        """The nodes that a tree-sitter query captures, in the order of the text."""
        captures = QueryCursor(_query(self.language, pattern)).captures(self.root)
        return sorted((node for nodes in captures.values() for node in nodes), key=lambda node: node.start_byte)

    def errors(self) -> Iterator[Node]:
        pending = [self.root]
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                yield node
            elif node.has_error:
                # A missing token that the grammar hides, such as Go's line end, shows only on its parent.
                if broken := [child for child in node.children if child.has_error]:
                    pending += reversed(broken)
                else:
                    yield node


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(suffix_of(path))


def parse(path: str, text: str) -> Parsed | None:
    language = language_of(path)
    # Qt's translation files are XML, and end in .ts too.
    return Parsed(language, text) if language and not text.startswith("<?xml") else None


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


@cache
def _grammar(language: str) -> Language:
    if language in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(import_module(f"tree_sitter_{language}").language())


@cache
def _query(language: str, pattern: str) -> Query:
    return Query(_grammar(language), pattern)

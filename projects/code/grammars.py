"""The languages that have a parser, by file suffix. Some platforms have no wheels, so a parser is imported on use."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from projects.files.paths import name_of, suffix_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "java": ".java",
    "rust": ".rs",
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tpp .ino .cu .cuh",
    "c_sharp": ".cs",
    "ruby": ".rb .rake .gemspec .ru",
    "php": ".php .phtml",
}
# Their grammars cannot expand macros, so an error says nothing about the code.
C_FAMILY = ("c", "cpp")
# Their grammars stumble over some valid code, and Ruby's and PHP's read many a sentence as code.
ROUGHLY_PARSED = (*C_FAMILY, "c_sharp", "ruby", "php")
_NAMES = dict.fromkeys(("Rakefile", "Gemfile", "Vagrantfile"), "ruby")
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


class Parsed:
    """One parsed file. The parser recovers from errors, so a broken file still has a tree."""

    def __init__(self, language: str, text: str) -> None:
        from tree_sitter import Parser

        self.language = language
        self.data = text.encode()
        self.root = Parser(_grammar(language)).parse(self.data).root_node

    @property
    def family(self) -> str:
        return "javascript" if self.language in ("typescript", "tsx") else self.language

    def find(self, pattern: str) -> list[Node]:
        """The nodes that a tree-sitter query captures, in the order of the text."""
        from tree_sitter import QueryCursor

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
    """None if its parser is not installed, too."""
    language = written_in(path)
    return language if language and _is_installed(language) else None


def written_in(path: str) -> str | None:
    return _LANGUAGES.get(suffix_of(path)) or _NAMES.get(name_of(path))


def parse(path: str, text: str) -> Parsed | None:
    language = language_of(path)
    # Qt's translation files are XML, and end in .ts too.
    return Parsed(language, text) if language and not text.startswith("<?xml") else None


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def _package_of(language: str) -> str:
    return f"tree_sitter_{'typescript' if language == 'tsx' else language}"


@cache
def _is_installed(language: str) -> bool:
    return bool(find_spec("tree_sitter") and find_spec(_package_of(language)))


@cache
def _grammar(language: str) -> Language:
    from tree_sitter import Language

    package = import_module(_package_of(language))
    has_several = language in ("typescript", "tsx", "php")
    return Language(getattr(package, f"language_{language}" if has_several else "language")())


@cache
def _query(language: str, pattern: str) -> Query:
    from tree_sitter import Query

    return Query(_grammar(language), pattern)

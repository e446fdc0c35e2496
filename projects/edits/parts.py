"""Everything in a file that an edit could lose by name."""

from collections.abc import Iterator
from functools import cached_property

from projects.code.grammars import C_FAMILY, Parsed, parse
from projects.code.named import named
from projects.code.outline import definitions
from projects.code.syntax import code_in
from projects.edits.entries import NamedPart, PartKind, entries
from projects.edits.settings import Key, keys_by_line, keys_of


class Contents:
    """One text of a file, as its parts."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.lines = path, text, text.split("\n")
        code_path, code = code_in(path, text)
        source = parse(code_path, code)
        self.parts = [*_defined(code_path, code, source), *entries(path, code, source)]
        self.is_code = source is not None or any(part.is_code for part in self.parts)
        keys = None if self.is_code or self.parts else keys_of(path, text)
        self.is_parsed_data = keys is not None
        if not self.is_code:
            self.parts += _as_parts(keys_by_line(path, text) if keys is None else keys)
        self._bodies: dict[range, str] = {}

    def read_by_line(self) -> None:
        """So that it can be compared with a text of the file that does not parse."""
        self.parts = _as_parts(keys_by_line(self.path, self.text))

    @cached_property
    def by_key(self) -> dict[Key, list[NamedPart]]:
        """Overloads share a key, and so do a getter and its setter. A value that is set again is still one."""
        groups: dict[Key, list[NamedPart]] = {}
        for part in self.parts:
            group = groups.setdefault(part.key, [])
            if part.kind is not PartKind.VALUE or all(other.kind is not PartKind.VALUE for other in group):
                group.append(part)
        return groups

    def beyond(self, other: "Contents | None") -> Iterator[tuple[int, list[NamedPart]]]:
        """For each key that the other has fewer of: how many fewer, and the parts that they may be."""
        for key, parts in self.by_key.items():
            others = other.by_key.get(key, []) if other else []
            if len(parts) > len(others):
                same = set(map(other.body, others)) if other and parts[0].lines else set()
                yield len(parts) - len(others), [part for part in parts if self.body(part) not in same] or parts

    def body(self, part: NamedPart) -> str:
        """Its text, apart from its layout."""
        if part.lines not in self._bodies:
            self._bodies[part.lines] = "".join("".join(self.lines[part.lines.start : part.lines.stop]).split())
        return self._bodies[part.lines]


def _defined(path: str, text: str, source: Parsed | None) -> Iterator[NamedPart]:
    for item in named(source) if source and source.language not in C_FAMILY else definitions(path, text, source):
        # A macro's arguments may have dots of their own.
        name, bracket, arguments = item.name.partition("(")
        *holders, last = name.split(".")
        kind = PartKind.VALUE if item.is_value else PartKind.TYPE if item.is_type else PartKind.FUNCTION
        yield NamedPart((*holders, last + bracket + arguments), kind, range(item.first_line - 1, item.last_line))


def _as_parts(keys: list[Key]) -> list[NamedPart]:
    return [NamedPart(key, PartKind.DATA) for key in keys]

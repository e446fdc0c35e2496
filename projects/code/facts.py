"""What is known about each file, worked out once per content and kept in memory between versions."""

import re
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal

from engine.text.tokens import estimate_tokens
from loopwright.secrets import is_code, is_secret, is_template, passwords_in, settings_in
from projects.code.definition import Definition
from projects.code.grammars import parse
from projects.code.imports import Import, Resolver, imports
from projects.code.outline import assigned_functions, definitions
from projects.code.problems import Doubt, Problem
from projects.code.syntax import is_checked, is_fixture, syntax_errors
from projects.code.words import count_terms
from projects.files.limits import MAX_SOURCE_BYTES, MAX_STUDIED_BYTES
from projects.files.paths import is_test, suffix_of
from projects.files.snapshot import File, Snapshot

CACHED_SOURCE_BYTES = 2 * MAX_STUDIED_BYTES
# Found by their paths only. Their words would crowd out the code that a request is about.
_UNSEARCHED = frozenset({".po", ".pot", ".lock", ".svg", ".map", ".csv", ".tsv", ".sum"})
_TRANSLATIONS = re.compile(r"(?i)(^|/)(_?locales?|i18n|l10n|lang|translations?)/|(^|/)messages\w*\.properties$")

Key = tuple[str, str, bool, str]  # Path, content hash, whether the file was studied closely, and the code page.
Hidden = Literal["binary", "too large", "secret", "untracked"]


@dataclass(frozen=True)
class Facts:
    hidden: Hidden | None = None  # Why no model may see the file.
    tokens: int = 0
    lines: int = 0
    guessed_encoding: str = ""
    passwords: frozenset[str] = frozenset()
    checked: bool = False  # For syntax errors and imports.
    errors: list[Problem] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    assigned: list[Definition] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    terms: Mapping[str, int] = field(default_factory=dict)
    defined_terms: frozenset[str] = frozenset()

    @cached_property
    def places(self) -> list[Definition]:
        """All that a model can be pointed to, in the file's order."""
        return sorted([*self.definitions, *self.assigned], key=lambda item: item.first_line)

    @cached_property
    def length(self) -> int:
        return sum(self.terms.values())


def study(path: str, file: File, *, closely: bool = True) -> Facts:
    if (text := file.text) is None:
        return Facts("too large" if len(file.data) > MAX_SOURCE_BYTES else "binary")
    if is_secret(path, text):
        return Facts("secret")
    guessed = file.decoded.encoding if file.decoded and file.decoded.guessed else ""
    lines = text.removesuffix("\n").count("\n") + bool(text)
    facts = Facts(None, estimate_tokens(text), lines, guessed, passwords_of_file(path, text))
    if not closely:
        return facts
    source = parse(path, text)
    defined = definitions(path, text, source)
    errors = [] if is_fixture(path) else syntax_errors(path, text, source)
    searched = suffix_of(path) not in _UNSEARCHED and not path.endswith((".min.js", ".min.css", "-lock.json"))
    return replace(
        facts,
        checked=is_checked(path),
        errors=[error for error in errors if error.doubt in (None, Doubt.PARSER)][:5],
        definitions=defined,
        assigned=assigned_functions(source) if source else [],
        imports=imports(source) if source else [],
        terms=count_terms(text) if searched else {},
        defined_terms=frozenset(count_terms(" ".join(item.short_name for item in defined))),
    )


def passwords_of_file(path: str, text: str) -> frozenset[str]:
    """A model needs what goes by that name in a test's code, a translation or a file of examples."""
    if (is_test(path) and is_code(path)) or _TRANSLATIONS.search(path) or is_template(path):
        return passwords_in(text)
    return settings_in(path, text)


class _Cache:
    """Facts by path and content. The least recently used go first."""

    def __init__(self) -> None:
        self._items: OrderedDict[Key, Facts] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def get(self, key: Key) -> Facts | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: Key, facts: Facts) -> None:
        with self._lock:
            if key not in self._items:
                self._items[key] = facts
                self._weight += self._weigh(facts)
            while self._weight > CACHED_SOURCE_BYTES:
                self._weight -= self._weigh(self._items.popitem(last=False)[1])

    @staticmethod
    def _weigh(facts: Facts) -> int:
        return 500 + (facts.tokens * 4 if facts.terms else 0)


_cache = _Cache()


def facts_of(snapshot: Snapshot, first: Collection[str] = ()) -> dict[str, Facts]:
    """In a project too large to study whole, the `first` paths go first, then code, the smaller files before others."""
    entries = snapshot.entries
    if sum(entry.size for entry in entries.values()) > MAX_STUDIED_BYTES:
        order = sorted(entries, key=lambda path: (path not in first, not is_checked(path), entries[path].size))
        return _study_all(snapshot, order)
    if _study_all not in snapshot.derived:
        snapshot.derived[_study_all] = _study_all(snapshot, entries)
    return dict(snapshot.derived[_study_all])


def _study_all(snapshot: Snapshot, order: Iterable[str]) -> dict[str, Facts]:
    entries, keys, spent = snapshot.entries, {}, 0
    for path in order:
        if entries[path].size <= MAX_SOURCE_BYTES:
            spent += entries[path].size
            keys[path] = path, entries[path].sha256, spent <= MAX_STUDIED_BYTES, snapshot.code_page
    known = {path: _cache.get(key) for path, key in keys.items()}
    for path, file in snapshot.read_many([path for path, facts in known.items() if facts is None]):
        known[path] = facts = study(path, file, closely=keys[path][2])
        _cache.put(keys[path], facts)
    known |= dict.fromkeys(snapshot.withheld, Facts("untracked"))
    return {path: known.get(path) or Facts("too large") for path in entries}


def resolver_of(snapshot: Snapshot) -> Resolver:
    return Resolver(snapshot.entries, cache(lambda path: snapshot.read(path).text or ""))

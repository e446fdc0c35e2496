"""What can be known of one file from its path and its bytes. It needs no Django, so other processes can help."""

import pickle
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from engine.text.tokens import estimate_tokens
from loopwright.secrets import is_code, is_secret, is_template, looks_real, passwords_in, settings_in
from projects.code.definition import Definition
from projects.code.grammars import parse
from projects.code.imports import Import, imports
from projects.code.outline import assigned_functions, definitions
from projects.code.problems import Doubt, Problem
from projects.code.syntax import is_checked, is_fixture, syntax_errors
from projects.code.words import count_terms
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.paths import is_test, suffix_of
from projects.files.snapshot import File

# Found by their paths only. Their words would crowd out the code that a request is about.
_UNSEARCHED = frozenset({".po", ".pot", ".lock", ".svg", ".map", ".csv", ".tsv", ".sum"})
_TRANSLATIONS = re.compile(r"(?i)(^|/)(_?locales?|i18n|l10n|lang|translations?)/|(^|/)messages\w*\.properties$")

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
    def imported_names(self) -> frozenset[str]:
        return frozenset(name for item in self.imports for name in item.last_names)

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
    """A model needs what goes by that name in a translation or a file of examples, and what a test has made up."""
    if _TRANSLATIONS.search(path) or is_template(path):
        return passwords_in(text)
    if is_test(path) and is_code(path):
        return passwords_in(text).union(filter(looks_real, settings_in(path, text)))
    return settings_in(path, text)


def study_pickled(files: list[tuple[str, File, bool]]) -> bytes:
    return pickle.dumps({path: study(path, file, closely=closely) for path, file, closely in files})

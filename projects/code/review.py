"""Static review of a version: syntax errors, and imports of project modules that do not exist."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from projects.code.facts import Facts, facts_of, resolver_of
from projects.code.imports import Resolver, read_to_resolve
from projects.files.snapshot import Snapshot

MAX_FINDINGS = 100


class Finding(NamedTuple):
    path: str
    line: int
    kind: Literal["syntax", "import"]
    message: str


@dataclass(frozen=True)
class Review:
    findings: list[Finding]
    score: float  # The share of checked files with no finding. It counts findings past MAX_FINDINGS too.


def review(snapshot: Snapshot, first: Collection[str] = ()) -> Review:
    """Check every file that has a checker. Findings in the `first` paths lead the list."""
    resolver, known = resolver_of(snapshot), _known_in(_layout_of(snapshot))
    checked = {path: facts for path, facts in facts_of(snapshot, first).items() if facts.checked}
    findings = []
    for path, facts in checked.items():
        if (key := (path, snapshot.entries[path].sha256)) not in known:
            known[key] = _findings_in(path, facts, resolver)
        findings += known[key]
    faulty = len({finding.path for finding in findings})
    findings.sort(key=lambda finding: finding.path not in first)
    return Review(findings[:MAX_FINDINGS], 1 - faulty / len(checked) if checked else 1.0)


def _findings_in(path: str, facts: Facts, resolver: Resolver) -> list[Finding]:
    findings = [Finding(path, error.line, "syntax", f"Syntax error: {error.message}.") for error in facts.errors]
    for item in facts.imports:
        for module in resolver.resolve(path, item).missing:
            message = f"Imports {module[:200]}, which the project does not have."
            findings.append(Finding(path, item.line, "import", message))
    return findings


def _layout_of(snapshot: Snapshot) -> bytes:
    """A hash of all that a file's findings depend on, beside the file itself."""
    contents = [snapshot.entries[path].sha256 for path in read_to_resolve(snapshot)]
    return hashlib.sha256("\0".join([*snapshot, "", *contents, snapshot.code_page]).encode(errors="replace")).digest()


@lru_cache(maxsize=8)
def _known_in(layout: bytes) -> dict[tuple[str, str], list[Finding]]:
    """By each file's path and hash. Most changes leave the layout as it is."""
    return {}

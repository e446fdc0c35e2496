"""Static review of a version: syntax errors, and imports of project modules that do not exist."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from projects.code.facts import facts_of, resolver_of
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
    resolver = resolver_of(snapshot)
    checked = {path: facts for path, facts in facts_of(snapshot, first).items() if facts.checked}
    findings = []
    for path, facts in checked.items():
        findings += [Finding(path, error.line, "syntax", f"Syntax error: {error.message}.") for error in facts.errors]
        findings += [
            Finding(path, item.line, "import", f"Imports {module[:200]}, which the project does not have.")
            for item in facts.imports
            for module in resolver.resolve(path, item).missing
        ]
    faulty = len({finding.path for finding in findings})
    findings.sort(key=lambda finding: finding.path not in first)
    return Review(findings[:MAX_FINDINGS], 1 - faulty / len(checked) if checked else 1.0)

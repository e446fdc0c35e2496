"""What a refresh changed. Claims are told apart by their quotes, since a model words them anew each time."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from typing import Any

from engine.artifacts import add_artifact
from engine.events import emit
from engine.models import Artifact
from knowledge.citations import Cited, escape_markdown
from research.events import ResearchRefreshed
from research.sheet import Sheet

ARTIFACT = "changes"
ALIKE = 0.5  # Of the words of an old claim and a new one, with their quotes, for one to be the other's successor.


@dataclass(frozen=True)
class Statement:
    text: str
    citations: list[dict[str, Any]]

    @property
    def quotes(self) -> frozenset[str]:
        return frozenset(citation["quote"] for citation in self.citations)

    @property
    def words(self) -> list[str]:
        return " ".join([self.text, *(citation["quote"] for citation in self.citations)]).split()


def begin_refresh(sheet: Sheet, titles: list[str]) -> None:
    """One that begins before the last has ended joins it. With no findings yet, there is nothing to compare."""
    versions = [[step.pk, step.version] for step in sheet.steps.values() if step.artifact]
    if not versions:
        return
    begun = sheet.session.refreshing or {"versions": versions, "sources": []}
    sheet.session.refreshing = begun | {"sources": list(dict.fromkeys([*begun["sources"], *titles]))}
    sheet.session.save(update_fields=["refreshing"])


def end_refresh(sheet: Sheet) -> None:
    """Call it whenever a session may have run out of work."""
    if not (begun := sheet.session.refreshing) or sheet.has_work:
        return
    versions = dict(begun["versions"])
    changes: dict[tuple[frozenset[str], ...], dict[str, Any]] = {}
    for step_id, step in sorted(sheet.steps.items()):
        if step.artifact and versions.get(step.pk, step.version) != step.version:
            for pair in _pairs(_said(sheet.versions(step).get(version=versions[step.pk])), _said(step.artifact)):
                old, new = (asdict(said) if said else None for said in pair)
                # A step may repeat a finding of one that it depends on.
                quotes = tuple(said.quotes if said else frozenset() for said in pair)
                changes.setdefault(quotes, {"step_id": step_id, "old": old, "new": new})
    count, claims = len(changes), list(changes.values())
    summary = "1 claim changed" if count == 1 else f"{count or 'No'} claims changed"
    data = {"summary": summary, "sources": begun["sources"], "claims": claims}
    artifact = add_artifact(sheet.run, ARTIFACT, "\n".join([f"{summary}.", *map(_in_words, claims)]), data=data)
    sheet.session.refreshing, sheet.session.last_refresh = None, artifact
    sheet.session.save(update_fields=["refreshing", "last_refresh"])
    emit(sheet.run, ResearchRefreshed(summary, count, artifact))


def _said(findings: Artifact) -> list[Statement]:
    citations = {citation["marker"]: citation for citation in findings.data["citations"]}
    claims = findings.data.get("claims") or [
        {"text": citation["quote"], "markers": [marker]} for marker, citation in citations.items()
    ]
    return [Statement(claim["text"], [citations[marker] for marker in claim["markers"]]) for claim in claims]


def _pairs(before: list[Statement], after: list[Statement]) -> Iterator[tuple[Statement | None, Statement | None]]:
    """The claims that lost a quote, each with the one that took its place, and then the others that gained one."""
    old_quotes, new_quotes = ({quote for said in side for quote in said.quotes} for side in (before, after))
    gone = [said for said in before if not said.quotes <= new_quotes]
    come = [said for said in after if not said.quotes <= old_quotes]
    scores = [
        (SequenceMatcher(None, old.words, new.words).ratio(), was, now)
        for was, old in enumerate(gone)
        for now, new in enumerate(come)
    ]
    successors: dict[int, int] = {}
    for score, was, now in sorted(scores, key=lambda scored: -scored[0]):
        if (score >= ALIKE or len(scores) == 1) and was not in successors and now not in successors.values():
            successors[was] = now
    yield from ((old, come[successors[was]] if was in successors else None) for was, old in enumerate(gone))
    yield from ((None, new) for now, new in enumerate(come) if now not in successors.values())


def _in_words(change: dict[str, Any]) -> str:
    lines = [f"\nStep {change['step_id']}:"]
    for label, said in (("Was", change["old"]), ("Now", change["new"])):
        lines.append(f"- {label}: {' '.join(said['text'].split()) if said else 'nothing'}")
        for quote in Cited.from_citations("", said["citations"] if said else ()).quotes.values():
            lines.append(f"  - “{escape_markdown(quote.quote)}” ({escape_markdown(quote.source_title)})")
    return "\n".join(lines)

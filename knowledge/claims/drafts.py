"""A text on its way to being stored: its claims, the sentences that they may cite, and what is known against each."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

from knowledge.citations import Cited, Evidence, Quote, cite, labels
from knowledge.citations.marks import numbers_in
from knowledge.claims.figures import decimal_sign_of, stray_figures
from knowledge.claims.splitting import Claim, introduces, plain, prose_of, split, tags_in
from knowledge.claims.swaps import Placed, placed_figures, swapped_figures
from knowledge.wording import Wording, wording_for

SUPPORTED, UNSUPPORTED = "supported", "unsupported"
SUPPORTS = (SUPPORTED, "partial", UNSUPPORTED)
KINDS = ("fact", "judgement", "gap", "disputed")
CITES_NOTHING = "It cites no sentence of the sources."
# As in "2.1 Scope", "| 3 |", "Schritt 4:" and "in weeks 5 to 6".
_NUMBERING = re.compile(
    r"^\**\d{1,2}(?:\.\d+)*(?:[.)] | (?=[A-Z]))|^\| *\d{1,2} *(?=\|)|^[|* ]*[^\W\d]+ \d{1,2}(?=\**:)"
    r"|\b(?i:step|phase|stage|task|option|milestone|sprint|round|day|week|month)s? \d{1,2}(?:(?:[-–]| to )\d{1,2})?\b"
)
_RANK = re.compile(r"^\| *\d{1,2}\.? *(?=\|)")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Verdict(NamedTuple):
    support: str = ""  # Empty: nothing is known against it, and no model has judged it.
    reason: str = ""


@dataclass
class Draft:
    question: str
    shown: dict[int, Quote] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    after: str = ""
    must_cite: bool = True  # A claim that cites nothing is unsupported.
    was_mended: bool = False
    given: str = ""  # What else the writer was told, such as a step's goal. A heading or a gap may repeat its figures.
    named: list[str] = field(default_factory=list)  # Titles that its gaps may hold, beside those that it was shown.
    proposes: bool = False  # As a plan does. It may mark figures as its own, and its steps are numbered.

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Draft":
        claims = [Claim(**claim) for claim in data["claims"]]
        return cls(**{**data, "claims": claims, "shown": Cited.from_citations("", data["shown"]).quotes})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"shown": Cited("", self.shown).citations}

    @cached_property
    def wording(self) -> Wording:
        return wording_for(self.question)

    def quotes_of(self, text: str) -> list[Quote]:
        numbers = numbers_in("".join(tag[0] for tag in tags_in(text) if tag["numbers"]))
        return [self.shown[number] for number in numbers if number in self.shown]

    def verdict(self, claim: Claim) -> Verdict:
        """The worst of what needs no model, of the check's verdict, and of the writer's own label."""
        own = _own_doubt(claim.text)
        verdicts = [own, self.fault(claim), Verdict(claim.support, claim.reason)]
        return max(verdicts, key=lambda verdict: ("", *SUPPORTS).index(verdict.support))

    def fault(self, claim: Claim) -> Verdict:
        """What can be said against a claim without a model."""
        text, quotes = claim.text, self.quotes_of(claim.text)
        if self.proposes and not quotes and (not self.given or self._is_own(claim)):
            return Verdict()
        is_fact = _kind(text) in ("fact", "disputed") and not claim.frames
        rests_on_others = claim.frames or _kind(text) == "gap" or (_kind(text) == "judgement" and self._all_cited)
        if self.must_cite and not (quotes or rests_on_others):
            return Verdict(UNSUPPORTED, CITES_NOTHING)
        told = [self.question, *self.given.split("\n")]
        if is_fact and quotes:
            stray = self._stray(claim, text, quotes, [self.question] if self.proposes else [])
        else:
            # It sums up, or weighs the findings against the question, so it may draw on any of them.
            stray = self._stray(claim, text, self._all_cited if self.must_cite else self.shown.values(), told)
        if _kind(text) == "gap":
            # A year that the sources lack is what the gap is about.
            stray = [figure for figure in stray if not _YEAR.fullmatch(figure)]
        if _kind(text) == "gap" and text.startswith("|") and _kind(rest := _without_gaps(text)) != "judgement":
            stray += self._stray(claim, rest, quotes, told)
        if stray:
            return Verdict(UNSUPPORTED, self.wording.figure.format("; ".join(dict.fromkeys(stray))))
        swapped = self._swapped(claim)
        return Verdict(UNSUPPORTED, self.wording.swapped.format("; ".join(swapped))) if swapped else Verdict()

    def unchecked(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.mended or (not claim.support and self.quotes_of(claim.text))]

    def to_mend(self) -> list[Claim]:
        """Each has one chance. One that its writer labelled has had it, as a finding."""
        if self.was_mended or not self.shown:
            return []
        failed = (claim for claim in self.claims if self.verdict(claim).support == UNSUPPORTED)
        return [claim for claim in failed if _own_doubt(claim.text).support != UNSUPPORTED]

    def cited(self) -> Cited:
        return cite(self.marked(), self.shown)

    def marked(self) -> str:
        """The text as it was written, with a label after each claim in doubt."""
        return "".join(claim.before + claim.text + self._label(claim) for claim in self.claims) + self.after

    def records(self, cited: Cited) -> list[dict[str, Any]]:
        """The claims as the API shows them, with the markers that they have in the stored text."""
        markers = cited.markers
        return [
            {
                "text": plain(claim.text),
                "markers": [markers[quote] for quote in self.quotes_of(claim.text) if quote in markers],
                "kind": _kind(claim.text),
                "support": verdict.support or None,
                "reason": verdict.reason or None,
            }
            | ({"was": claim.was} if claim.was else {})
            for claim in self.claims
            for verdict in [self.verdict(claim)]
            if verdict.support or not claim.frames
        ]

    def _stray(self, claim: Claim, text: str, quotes: Collection[Quote], told: list[str]) -> list[str]:
        is_proposal = self.proposes and not self.quotes_of(text)
        words = prose_of(text) if is_proposal else plain(text)
        if claim.frames or self.proposes:
            words = _unnumbered(words)
        if _kind(text) == "gap":  # It may name a source that nothing cites.
            words = reduce(lambda rest, title: rest.replace(title, "_"), self._titles, words)
        results = [quote.quote for quote in quotes if quote.query]
        return stray_figures(
            # A query gives its rows in order, and a table may number them.
            _RANK.sub("", words) if results else words,
            [*told, *(part for quote in quotes for part in _parts(quote))],
            results=results,
            head=_head(claim),
            decimal_sign=self._decimal_sign,
            may_count=claim.frames or _kind(text) == "gap" or is_proposal,
            may_name=is_proposal,
        )

    def _swapped(self, claim: Claim) -> list[str]:
        """Two sentences or rows that cite one quote may have swapped its figures too."""
        quotes, own = self._placed(claim.text, _head(claim))
        others = (self._placed(other.text, _head(other)) for other in self.claims if own)
        return swapped_figures(own, [figure for cited, figures in others if cited & quotes for figure in figures])

    def _placed(self, text: str, head: str) -> tuple[set[Quote], list[Placed]]:
        if (text, head) not in self._placings:
            quotes = self.quotes_of(text)
            sentences, results = [q.quote for q in quotes if not q.query], [q.quote for q in quotes if q.query]
            figures = placed_figures(
                plain(text), sentences, results=results, head=head, decimal_sign=self._decimal_sign
            )
            self._placings[text, head] = set(quotes), figures
        return self._placings[text, head]

    @cached_property
    def _placings(self) -> dict[tuple[str, str], tuple[set[Quote], list[Placed]]]:
        return {}

    def _is_own(self, claim: Claim) -> bool:
        return _kind(claim.text) == "judgement" or id(claim) in self._under_own_heading

    @cached_property
    def _under_own_heading(self) -> set[int]:
        """A heading or a lead-in that is marked as judgement speaks for all down to the next of its rank."""
        found, own_rank, last_line = set(), 0, ""
        for claim in self.claims:
            *lines, last_line = (last_line + claim.before).split("\n")
            for line in lines:
                if (rank := _rank(line)) and (not own_rank or rank <= own_rank):
                    own_rank = rank if _kind(line) == "judgement" else 0
            last_line += claim.text
            if own_rank and not 0 < _rank(last_line) <= own_rank:
                found.add(id(claim))
        return found

    @cached_property
    def _decimal_sign(self) -> str:
        return decimal_sign_of(" ".join(plain(claim.text) for claim in self.claims)) or decimal_sign_of(self.question)

    @cached_property
    def _titles(self) -> list[str]:
        titles = {*self.named, *(quote.source_title for quote in self.shown.values())}
        return sorted((title for title in titles if any(map(str.isalpha, title))), key=len, reverse=True)

    @cached_property
    def _all_cited(self) -> list[Quote]:
        return list(dict.fromkeys(quote for claim in self.claims for quote in self.quotes_of(claim.text)))

    def _label(self, claim: Claim) -> str:
        support, reason = self.verdict(claim)
        if support not in labels.DOUBTS or support == _own_doubt(claim.text).support:
            return ""
        return " " + labels.label(getattr(self.wording, support), "" if reason == CITES_NOTHING else reason)


def written_claims(question: str, cited: Cited, earlier: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of a person's text, which gets no labels. A claim that they left as it was keeps its verdict."""
    evidence = Evidence(cited.quotes)
    draft = Draft(question, evidence.quotes, *split(evidence.marked(cited)), must_cite=False, proposes=True)
    known = {(record["text"], tuple(record["markers"])): record for record in earlier if record["support"]}
    return [known.get((record["text"], tuple(record["markers"])), record) for record in draft.records(cited)]


def _rank(line: str) -> int:
    """A heading's level, with a lead-in below them all. 0 for any other line."""
    return len(line) - len(line.lstrip("#")) or (7 if introduces(line) else 0)


def _head(claim: Claim) -> str:
    return claim.context if claim.text.startswith("|") else ""


def _kind(text: str) -> str:
    tags = tags_in(text)
    return next((kind for kind in KINDS[1:] if any(tag[kind] for tag in tags)), KINDS[0])


def _without_gaps(row: str) -> str:
    """In a row, a gap's label speaks only for the words since the last bar, mark or label."""
    kept, at = "", 0
    for tag in tags_in(row):
        words, at = row[at : tag.start()], tag.end()
        kept += words[: words.rfind("|") + 1] if tag["gap"] else words + tag[0]
    return kept + row[at:]


def _own_doubt(text: str) -> Verdict:
    doubts = (Verdict(kind, tag["reason"] or "") for kind in labels.DOUBTS for tag in tags_in(text) if tag[kind])
    support, reason = next(doubts, Verdict())
    return Verdict(support, re.sub(r"\\(\W|_)", r"\1", reason))


def _parts(quote: Quote) -> Iterable[str]:
    """A quote is read under its title and heading, which may hold its year or version, and a result with its query."""
    return quote.query or quote.quote, quote.source_title, _unnumbered(quote.section or "")


def _unnumbered(text: str) -> str:
    return _NUMBERING.sub("", text)

"""What a question about research is shown."""

from collections.abc import Sequence

from engine.errors import Conflict
from engine.models import Run
from knowledge.answers import Material, Subject, answers_of
from knowledge.citations import Cited, Evidence, cite
from knowledge.citations.marks import numbers_in
from knowledge.claims.splitting import split
from knowledge.reading import Shelf
from research import limits
from research.models import Cell, ResearchSession
from research.sheet import Sheet, Stage


class ResearchSubject(Subject):
    noun, keeps_to_sources = "a piece of research", True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.session = session = ResearchSession.objects.get(run=run)
        self.goal, self.model = session.question, session.phase_models.get("report", "")
        self.judge = session.phase_models.get("verify", "") if session.verify else None

    def admit(self) -> None:
        if self.session.stage != Stage.APPROVED:
            raise Conflict("The plan is not approved yet. Approve it first.")
        if answers_of(self.run).count() >= limits.QUESTIONS:
            raise Conflict(f"One research takes up to {limits.QUESTIONS} questions. Start another on the same batch.")

    def shelf(self) -> Shelf:
        return Shelf(self.run.owner_id, self.session.batch_id, self.session.sources.all(), "research")

    def material(self, queries: Sequence[str], room: int) -> Material:
        sheet = Sheet.load(self.run)
        cells: dict[str, Cell] = {f"The findings of step {key}": step for key, step in sorted(sheet.steps.items())}
        texts = {}
        for title, cell in (cells | {"The report": sheet.report}).items():
            caveat = ", written before a source of it was replaced" if sheet.replaced(cell) else ""
            texts[title + caveat] = _without_claims_on(sheet.taken_out, cell.cited)
        return Material(texts)


def _without_claims_on(source_ids: set[str], cited: Cited) -> Cited:
    """A text that is pinned, or not yet written again, may still cite a source that was taken out."""
    if source_ids.isdisjoint(cited.source_ids):
        return cited
    evidence = Evidence(cited.quotes)
    claims, after = split(evidence.marked(cited))
    lost = {number for number, quote in evidence.quotes.items() if not source_ids.isdisjoint(quote.source_ids)}
    kept = (claim.before + (claim.text if lost.isdisjoint(numbers_in(claim.text)) else "") for claim in claims)
    return cite("".join(kept) + after, {n: quote for n, quote in evidence.quotes.items() if n not in lost})

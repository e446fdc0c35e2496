"""What a question about research is shown."""

from collections.abc import Sequence
from uuid import UUID

from engine.errors import Conflict
from engine.models import Run
from knowledge.answers import Material, Subject, answers_of
from knowledge.reading import Shelf
from research import limits
from research.models import ResearchSession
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

    def material(self, asker_id: UUID | None, queries: Sequence[str], room: int) -> Material:
        sheet = Sheet.load(self.run)
        findings = {f"The findings of step {step_id}": step.cited for step_id, step in sorted(sheet.steps.items())}
        return Material(findings | {"The report": sheet.report.cited})

"""What a question about a plan is shown. No agent that writes the plan sees the question."""

from collections.abc import Sequence

from engine.models import Run
from knowledge.answers import Material, Subject
from knowledge.citations import Cited
from knowledge.reading import Shelf
from planning.memory.entries import is_withheld
from planning.memory.recalling import recall
from planning.models import Plan, cited
from planning.team.agents import ANSWERER
from planning.team.briefing import as_said, memory_budget
from planning.team.verdicts import list_issues


class PlanSubject(Subject):
    noun = "a plan"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.plan = Plan.objects.select_related("proposal", "current").get(run=run)
        self.goal, self.model = self.plan.goal, self.plan.agent_models.get(ANSWERER, "")

    def shelf(self) -> Shelf | None:
        shelf = Shelf(self.run.owner_id, self.plan.batch_id, job="plan") if self.plan.batch_id else None
        return shelf if shelf and shelf.is_open() else None

    def material(self, queries: Sequence[str], room: int) -> Material:
        plan, judged = self.plan, self.plan.last_judged()
        memory = recall(self.run.owner_id, plan.memory, 0 if is_withheld(plan) else memory_budget(room), queries)
        texts = {
            "The owner's notes and earlier plans": Cited("\n\n".join(memory.excerpts)),
            "The approved approach" if plan.proposal_approved else "The proposal": cited(plan.proposal),
            "The current plan": cited(plan.current),
            "The open issues": Cited(list_issues(judged.verdict.data["issues"] if judged else [])),
            "The feedback, newest first": Cited("\n".join(f"- {as_said(item)}" for item in plan.feedback.reverse())),
        }
        return Material(texts, memory.omitted)

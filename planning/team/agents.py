from dataclasses import dataclass

from pydantic import BaseModel

from engine.llm import ModelSpec
from engine.offered_models import find_model
from planning.models import Plan
from planning.team.verdicts import Verdict


@dataclass(frozen=True)
class Agent:
    name: str  # Its step id, and its key in a plan's `models`.
    template: str
    reads: tuple[str, ...]  # Besides the goal, memory, documents and feedback, which all of them read.
    writes: str
    usual_output: int  # Tokens. An assumption, for the proposal's estimate.
    works_on: str = ""  # What it reads that says best which passages it needs.
    schema: type[BaseModel] | None = None

    def own_model(self, plan: Plan) -> str:
        """Empty if it plays on the run's."""
        return plan.agent_models.get(self.name, "")

    def model(self, plan: Plan) -> ModelSpec | None:
        """None if it is no longer offered."""
        return find_model(plan.run.model_for(self.own_model(plan)))


PROPOSER = Agent("proposer", "proposer", ("proposal",), "proposal", 400)
PLANNER = Agent("planner", "planner", ("approach", "plan", "progress", "issues"), "strategy", 1000, "approach")
EXECUTOR = Agent("executor", "executor", ("plan", "progress", "issues", "strategy"), "deliverables", 1800, "strategy")
GENERATOR = Agent(
    "generator", "generator", ("plan", "issues", "strategy", "deliverables"), "plan", 1800, "deliverables"
)
REVISER = Agent("generator", "reviser", ("plan",), "plan", 2500)
VERIFIER = Agent("verifier", "verifier", ("plan", "issues"), "issues", 700, "plan", Verdict)
ANSWERER = "answerer"  # Not of the team, but a plan's `models` may name it.

TEAM = (PLANNER, EXECUTOR, GENERATOR, VERIFIER)
NAMES = (PROPOSER.name, *(agent.name for agent in TEAM), ANSWERER)

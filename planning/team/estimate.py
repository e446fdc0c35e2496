"""What a plan's scheduled iterations should spend."""

from typing import Any

from engine.llm import ModelSpec
from engine.llm.types import Usage
from engine.text.tokens import estimate_tokens
from planning.models import Plan
from planning.team.agents import TEAM
from planning.team.briefing import INSTRUCTION_TOKENS


def estimate(plan: Plan, usual: ModelSpec, *, approach: str, shown: int) -> dict[str, Any]:
    """If each agent is `shown` so many tokens of memory and documents, and makes one call of its usual size."""
    always = INSTRUCTION_TOKENS + estimate_tokens(plan.goal) + shown
    sizes, tokens, costs = {"approach": estimate_tokens(approach)}, 0, []
    for agent in TEAM * plan.max_iterations:
        model = agent.model(plan) or usual
        read = min(always + sum(sizes.get(name, 0) for name in agent.reads), model.context - model.max_output)
        sizes[agent.writes] = written = min(agent.usual_output, model.max_output)
        tokens += read + written
        costs.append(model.cost(Usage(read, written)))
    cost = None if None in costs else round(sum(filter(None, costs)), 6)
    return {"calls": len(costs), "estimated_tokens": tokens, "estimated_cost": cost}

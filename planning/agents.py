"""The agents: what each is shown, and what a plan's calls should cost."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from engine.llm import ModelSpec
from engine.llm.types import Usage
from engine.offered_models import find_model
from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.text.tokens import estimate_tokens
from engine.workflow import Call
from planning.memory import recall
from planning.models import Feedback, Iteration, Plan
from planning.texts import SEPARATOR, share
from planning.verdicts import Verdict, list_issues

INSTRUCTION_TOKENS = 560  # Set aside for a template's own words.
MEMORY_TOKENS = 6000


@dataclass(frozen=True)
class Agent:
    name: str  # Its step id.
    template: str
    reads: tuple[str, ...]  # Besides the goal, memory and feedback, which all of them read.
    writes: str
    usual_output: int  # Tokens. An assumption, for the proposal's estimate.
    schema: type[BaseModel] | None = None


PROPOSER = Agent("proposer", "proposer", ("proposal",), "proposal", 400)
PLANNER = Agent("planner", "planner", ("approach", "plan", "issues"), "strategy", 1000)
EXECUTOR = Agent("executor", "executor", ("plan", "issues", "strategy"), "deliverables", 1800)
GENERATOR = Agent("generator", "generator", ("plan", "issues", "strategy", "deliverables"), "plan", 2500)
REVISER = Agent("generator", "reviser", ("plan",), "plan", 2500)
VERIFIER = Agent("verifier", "verifier", ("plan", "issues"), "issues", 700, Verdict)
TEAM = (PLANNER, EXECUTOR, GENERATOR, VERIFIER)

PLAN_NAME = "the current plan"
_NAMES = {"plan": PLAN_NAME, "issues": "the open issues"}
_LEAD_INS: dict[str, str] = {
    Feedback.Kind.REQUEST: "",
    Feedback.Kind.REJECTION: "They rejected an earlier version because: ",
    Feedback.Kind.EDIT: "They edited the plan by hand. Keep what they added (+) and leave out what they removed (-):\n",
}


def memory_budget(room: int) -> int:
    return min(MEMORY_TOKENS, max(room - INSTRUCTION_TOKENS, 0) // 4)


def call(agent: Agent, plan: Plan, iteration: Iteration | None) -> Call:
    judged = plan.last_judged()
    proposal = plan.proposal.content if plan.proposal else ""
    material = {
        "proposal": proposal,
        "approach": proposal if plan.proposal_approved else "",
        "plan": plan.content,
        "issues": list_issues(judged.verdict.data["issues"]) if judged else "",
        "strategy": iteration.strategy.content if iteration and iteration.strategy else "",
        "deliverables": iteration.deliverables.content if iteration and iteration.deliverables else "",
    }
    shown = {name: Flexible(material[name], _NAMES.get(name, f"the {name}")) for name in agent.reads}
    shown["goal"] = Flexible(plan.goal, "the goal")
    return Call(partial(_prompt, agent, plan, shown), schema=agent.schema)


def _prompt(agent: Agent, plan: Plan, shown: dict[str, Flexible], room: int) -> Prompt:
    """Only the newest plan is ever shown, and memory and feedback have budgets, so prompts do not grow with time."""
    memory = recall(plan.run.owner_id, plan.memory, memory_budget(room))
    spare = room - INSTRUCTION_TOKENS
    taken = sum(estimate_tokens(text) + SEPARATOR for text in [*memory.excerpts, *(v.text for v in shown.values())])
    said = [_LEAD_INS[item.kind] + item.text for item in plan.feedback.reverse()]
    feedback = share(said, max(spare // 3, spare - taken))

    model = find_model(plan.run.model)
    context = shown | {
        "memory": [Shared(text) for text in memory.excerpts],
        "feedback": [Shared(text) for text in reversed(feedback) if text],
        "max_iterations": plan.max_iterations,
        "words": model and model.max_output // 2,
    }
    prompt = render_prompt(f"planning/{agent.template}", context, room, notes=memory)
    omitted = prompt.omitted + memory.omitted
    if lost := sum(whole != fitted for whole, fitted in zip(said, feedback, strict=True)):
        omitted.append(f"all or part of {lost:,} of {len(said):,} pieces of feedback")
    return replace(prompt, omitted=omitted)


def estimate(plan: Plan, model: ModelSpec, *, approach: str, memory: list[str]) -> dict[str, Any]:
    """The scheduled iterations' spend, if each agent writes its usual amount and nothing is repaired or adjusted."""
    always = INSTRUCTION_TOKENS + sum(map(estimate_tokens, [plan.goal, *memory]))
    sizes, usages = {"approach": estimate_tokens(approach)}, []
    for agent in TEAM * plan.max_iterations:
        read = min(always + sum(sizes.get(name, 0) for name in agent.reads), model.context - model.max_output)
        sizes[agent.writes] = min(agent.usual_output, model.max_output)
        usages.append(Usage(read, sizes[agent.writes]))
    return {
        "calls": len(usages),
        "estimated_tokens": sum(usage.input_tokens + usage.output_tokens for usage in usages),
        "estimated_cost": None if model.price is None else round(sum(model.cost(usage) or 0 for usage in usages), 6),
    }

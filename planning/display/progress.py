"""Where a plan stands, in the shapes that its page draws."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from django.db.models import F
from django.template.defaultfilters import pluralize

from planning.models import Checkpoint, Iteration, Plan, Reason

# Each agent's step id, the field of an iteration that it fills, and its job.
AGENTS = (
    ("planner", "strategy", "Sets the strategy"),
    ("executor", "deliverables", "Works out the details"),
    ("generator", "draft", "Writes the plan"),
    ("verifier", "verdict", "Scores it"),
)
TITLES = {
    "adjust": "Adjustment after iteration {}",
    "refine": "Refinement after iteration {}",
    "closing": "Closing revision",
    "message": "Revision after iteration {}",
}

WIDTH, HEIGHT, MARGIN = 300, 96, 8
LABEL_WIDTH = 20


@dataclass(frozen=True)
class AgentState:
    name: str
    job: str
    state: str  # done, next, later or skipped


def title(number: int, reason: str) -> str:
    if reason == Reason.REFINE and not number:
        return "Refinement"
    return TITLES.get(reason, "Iteration {}").format(number)


def summary(plan: Plan, refinements: int) -> str:
    """How far it has got, in a few words. `refinements` counts the one at work too."""
    if plan.max_iterations > 1 and not plan.proposal_approved and (plan.has_ended or refinements):
        parts = ["Proposal rejected"]
    else:
        parts = [f"{plan.iteration} of {plan.max_iterations} iteration{pluralize(plan.max_iterations)} done"]
    if refinements and not plan.has_ended:
        parts.append("being refined")
    elif refinements:
        parts.append("refined once" if refinements == 1 else f"refined {refinements} times")
    return ", ".join(parts)


def agents(iteration: Iteration) -> list[AgentState]:
    states: list[AgentState] = []
    for name, field, job in AGENTS:
        if getattr(iteration, f"{field}_id"):
            state = "done"
        elif iteration.is_revision and name in ("planner", "executor"):
            state = "skipped"
        else:
            state = "later" if any(earlier.state == "next" for earlier in states) else "next"
        states.append(AgentState(name, job, state))
    return states


def history(plan: Plan) -> list[tuple[Iteration, str, list[Checkpoint]]]:
    """Each finished iteration, with its title and the decisions that followed it."""
    rows = list(plan.iterations.exclude(verdict=None).annotate(ended_at=F("verdict__created_at")))
    entries: list[tuple[Iteration, str, list[Checkpoint]]] = [(row, title(row.number, row.reason), []) for row in rows]
    endings = [row.ended_at for row in rows]
    decided = plan.checkpoints.exclude(gate__decision="").select_related("gate__decided_by")
    decided = decided.defer("gate__content", "gate__text")
    for checkpoint in decided if rows else ():
        entries[bisect_right(endings, checkpoint.gate.opened_at) - 1][2].append(checkpoint)
    return entries


def trend(scores: list[dict[str, Any]]) -> dict[str, Any] | None:
    """A line chart of the verifier's scores, on the whole scale from 0 to 10."""
    if not scores:
        return None

    def height(score: float) -> float:
        return round(HEIGHT - MARGIN - score / 10 * (HEIGHT - 2 * MARGIN), 1)

    left = LABEL_WIDTH + MARGIN
    step = (WIDTH - MARGIN - left) / max(len(scores) - 1, 1)
    points = [
        {"x": round(left + index * step, 1), "y": height(row["score"]), "score": row["score"]}
        | {"title": title(row["iteration"], row["reason"])}
        for index, row in enumerate(scores)
    ]
    return {
        "width": WIDTH,
        "height": HEIGHT,
        "left": LABEL_WIDTH,
        "points": points,
        "grid": [(score, height(score)) for score in (0, 5, 10)],
        "score": scores[-1]["score"],
        "change": round(scores[-1]["score"] - scores[-2]["score"], 1) if len(scores) > 1 else 0,
    }

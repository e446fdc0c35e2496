"""What a run may spend, and whether the next call fits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from engine.errors import BadInput
from engine.llm.specs import ModelSpec
from engine.llm.types import Usage
from engine.models import Run
from engine.store.usage import counting


class Budget(TypedDict, total=False):
    """A limit that is left out stays as it is. None lifts it."""

    calls: int | None
    tokens: int | None
    cost: float | None


@dataclass(frozen=True)
class Spend:
    calls: float
    tokens: float
    cost: float

    @classmethod
    def on_call(cls, model: ModelSpec, usage: Usage) -> "Spend":
        return cls(1, usage.input_tokens + usage.output_tokens, model.cost(usage) or 0)

    def covers(self, spends: Iterable["Spend"]) -> bool:
        spends = list(spends)
        return (
            sum(spend.calls for spend in spends) <= self.calls
            and sum(spend.tokens for spend in spends) <= self.tokens
            and sum(spend.cost for spend in spends) <= self.cost
        )


def remaining(run: Run) -> Spend | None:
    """None if the run has no budget."""
    limits = (run.budget_calls, run.budget_tokens, run.budget_cost)
    if limits == (None, None, None):
        return None
    used = (run.calls, run.input_tokens + run.output_tokens, run.priced_cost)
    return Spend(*(math.inf if limit is None else limit - spent for limit, spent in zip(limits, used, strict=True)))


def set_budget(run: Run, budget: Budget) -> None:
    run.budget_calls = budget.get("calls", run.budget_calls)
    run.budget_tokens = budget.get("tokens", run.budget_tokens)
    run.budget_cost = budget.get("cost", run.budget_cost)


def budget_of(run: Run) -> dict[str, float | None]:
    return {"calls": run.budget_calls, "tokens": run.budget_tokens, "cost": run.budget_cost}


def require_price(run: Run, model: ModelSpec) -> None:
    if model.price is None and run.payer.budget_cost is not None:
        raise BadInput(
            f"A cost budget needs a price, and {model.id} has none. "
            "Limit calls or tokens instead, or add ?price=IN/OUT to the model in LOOPWRIGHT_MODELS.",
            field="budget.cost",
        )


def charge(run: Run, usage: Usage, cost: float | None, model: str) -> None:
    run.charges.append(counting(run.owner_id, run.id, model, usage, cost))
    run.calls += 1
    run.input_tokens += usage.input_tokens
    run.output_tokens += usage.output_tokens
    run.cached_tokens += usage.cache_read_tokens
    run.usage_estimated |= usage.estimated
    run.priced_cost += cost or 0
    run.cost_known &= cost is not None
    run.note_news()

"""The JSON that a model is asked for, and how it becomes a plan, findings and a report."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field

from engine.llm.errors import NeedsRepair
from knowledge.citations import Cited, Quote, escape_markdown
from knowledge.wording import Wording
from research import limits
from research.numbering import Numbering, without_markers
from research.prose import cite_claims, cite_prose

MOST_STEPS = 8
MOST_CLAIMS = 20


def _guide(**hints: Any) -> Any:
    """These steer a model and stop one that rambles. A reply that oversteps a bound is still worth using."""
    return Field(json_schema_extra=hints)


class ProposedStep(BaseModel):
    goal: Annotated[str, _guide(minLength=10, maxLength=400)]
    step_id: int
    depends_on: Annotated[list[int], _guide(maxItems=MOST_STEPS)]


class Proposal(BaseModel):
    steps: Annotated[list[ProposedStep], _guide(minItems=1, maxItems=MOST_STEPS)]


class Claim(BaseModel):
    text: Annotated[str, _guide(minLength=10, maxLength=800)]
    evidence: Annotated[list[Annotated[int, _guide(minimum=1)]], _guide(minItems=1, maxItems=5)]


class Findings(BaseModel):
    claims: Annotated[list[Claim], _guide(maxItems=MOST_CLAIMS)]


def read_proposal(proposed: list[ProposedStep]) -> list[dict[str, Any]]:
    """Steps numbered from 1. Repeats go, and so does a dependency on anything but an earlier step."""
    steps: dict[str, dict[str, Any]] = {}
    numbers: dict[int, int] = {}
    for step in proposed[: limits.PLAN_STEPS]:
        if goal := " ".join(step.goal.split())[: limits.GOAL_CHARACTERS]:
            depends_on = sorted({numbers[other] for other in step.depends_on if other in numbers})
            kept = steps.setdefault(goal, {"step_id": len(steps) + 1, "goal": goal, "depends_on": depends_on})
            numbers[step.step_id] = kept["step_id"]
    if not steps:
        raise NeedsRepair("The plan has no steps. Give at least one step with a goal.")
    return list(steps.values())


def read_findings(claims: list[Claim], shown: Mapping[int, Quote], wording: Wording) -> Cited:
    return cite_claims([(claim.text, claim.evidence) for claim in claims], shown, wording)


def nothing_found(goal: str, wording: Wording) -> Cited:
    return Cited(wording.nothing_found.format(escape_markdown(without_markers(goal))))


def read_report(
    text: str, shown: Mapping[int, Quote], findings: list[Cited], gaps: list[Cited], wording: Wording
) -> Cited:
    """The model's report. The server itself names each goal that found nothing, since a model may gloss over it."""
    report = cite_prose(text, shown, wording)
    parts, quotes = [report.text], report.quotes
    if not quotes and any(cited.quotes for cited in findings):
        # The model cited nothing, and the reader should still get the evidence.
        numbering = Numbering()
        parts += [f"## {wording.findings}", "\n".join(numbering.renumber(cited) for cited in findings)]
        quotes = numbering.quotes
    if gaps:
        parts += ["---"] * bool(report.text) + [gap.text for gap in gaps]
    return Cited("\n\n".join(filter(None, parts)), quotes)

"""The JSON that a model is asked for, and how it becomes a plan or a draft."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from engine.errors import BadInput
from engine.llm.errors import NeedsRepair
from knowledge.citations import Cited, Quote, labels
from knowledge.claims.drafts import Draft
from knowledge.claims.replies import Number, guide, with_marks
from knowledge.claims.splitting import listed, plain
from knowledge.reading.coverage import named_by_gaps
from research import limits
from research.sheet.columns import Columns, checked_columns

MOST_STEPS = 8
MOST_COLUMNS = 8
MOST_CHOICES = 12
MOST_CLAIMS = 20
MOST_GAPS = 10


class ProposedStep(BaseModel):
    goal: Annotated[str, guide(minLength=10, maxLength=400)]
    step_id: int
    depends_on: Annotated[list[int], guide(maxItems=MOST_STEPS)]


class Proposal(BaseModel):
    steps: Annotated[list[ProposedStep], guide(minItems=1, maxItems=MOST_STEPS)]


class ProposedColumn(BaseModel):
    name: Annotated[str, guide(minLength=1, maxLength=40)]
    ask: Annotated[str, guide(minLength=10, maxLength=400)]
    type: Literal["text", "number", "boolean", "date", "choice"] = "text"
    choices: Annotated[list[str], guide(maxItems=MOST_CHOICES)] = []


class ProposedStepOrTable(ProposedStep):
    # Said outright, since a model that is held to a schema fills every field, and a table reads every source.
    reads: Literal["matching_passages", "each_source"] = "each_source"
    columns: Annotated[list[ProposedColumn], guide(maxItems=MOST_COLUMNS)] = []


class ProposalWithTables(BaseModel):
    steps: Annotated[list[ProposedStepOrTable], guide(minItems=1, maxItems=MOST_STEPS)]


class Finding(BaseModel):
    text: Annotated[str, guide(minLength=10, maxLength=800)]
    evidence: Annotated[list[Number], guide(minItems=1, maxItems=5)]
    sources: Literal["agree", "disagree"] = "agree"


class Findings(BaseModel):
    claims: Annotated[list[Finding], guide(maxItems=MOST_CLAIMS)]


class FindingsAndGaps(Findings):
    gaps: Annotated[list[str], guide(maxItems=MOST_GAPS)] = []


def read_proposal(proposed: Sequence[ProposedStep]) -> list[dict[str, Any]]:
    """Steps numbered from 1. Repeats go, and so does a dependency on anything but an earlier step."""
    steps: dict[str, dict[str, Any]] = {}
    numbers: dict[int, int] = {}
    for step in proposed[: limits.PLAN_STEPS]:
        if goal := " ".join(step.goal.split())[: limits.GOAL_CHARACTERS]:
            depends_on = sorted({numbers[other] for other in step.depends_on if other in numbers})
            kept = steps.setdefault(goal, {"step_id": len(steps) + 1, "goal": goal, "depends_on": depends_on})
            numbers[step.step_id] = kept["step_id"]
            if isinstance(step, ProposedStepOrTable) and step.reads == "each_source" and step.columns:
                kept |= {"depends_on": [], "columns": _read_columns(step)}
    if not steps:
        raise NeedsRepair(
            "The plan has no steps. Give at least one step with a goal.", "The model's plan had no steps."
        )
    return list(steps.values())


def _read_columns(step: ProposedStepOrTable) -> Columns:
    try:
        return checked_columns(
            column.model_dump(exclude=None if column.type == "choice" else {"choices"}) for column in step.columns
        )
    except BadInput as error:
        raise NeedsRepair(f"Step {step.step_id}: {error.message}", "The model's plan had a faulty column.") from error


def read_findings(question: str, reply: Findings, shown: dict[int, Quote], *given: str) -> Draft:
    """A list, in which a claim that was given twice stands once."""
    draft = Draft(question, shown)
    alike: dict[str, list[Finding]] = {}
    for finding in reply.claims:
        if re.search(r"\w", plain(finding.text)):
            alike.setdefault(re.sub(r"^[-*] (?!\d)", "", " ".join(finding.text.split())), []).append(finding)
    disputed = " " + labels.label(draft.wording.disputed)
    texts = [
        with_marks(text, [number for finding in same for number in finding.evidence], shown, question, *given)
        + (disputed if same[0].sources == "disagree" else "")
        for text, same in alike.items()
    ]
    if isinstance(reply, FindingsAndGaps):
        gaps = {plain(with_marks(gap, [], shown, question, *given)): named_by_gaps(Cited(gap)) for gap in reply.gaps}
        texts += [f"{gap} {labels.label(draft.wording.gap, *names[:1])}" for gap, names in gaps.items() if gap]
    draft.claims = listed(texts)
    return draft

"""The JSON that a model is asked for, and how it becomes a plan or a draft."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from engine.llm.errors import NeedsRepair
from engine.text.tidy import unfence
from knowledge.citations import Quote, labels, mark
from knowledge.citations.marks import numbers_in, without_bounds
from research import limits
from research.writing.claims import listed, plain, split
from research.writing.drafts import Draft
from research.writing.links import without_invented_links

MOST_STEPS = 8
MOST_CLAIMS = 20
MOST_GAPS = 4


def _guide(**hints: Any) -> Any:
    """These steer a model and stop one that rambles. A reply that oversteps a bound is still worth using."""
    return Field(json_schema_extra=hints)


Number = Annotated[int, _guide(minimum=1)]


class ProposedStep(BaseModel):
    goal: Annotated[str, _guide(minLength=10, maxLength=400)]
    step_id: int
    depends_on: Annotated[list[int], _guide(maxItems=MOST_STEPS)]


class Proposal(BaseModel):
    steps: Annotated[list[ProposedStep], _guide(minItems=1, maxItems=MOST_STEPS)]


class Finding(BaseModel):
    text: Annotated[str, _guide(minLength=10, maxLength=800)]
    evidence: Annotated[list[Number], _guide(minItems=1, maxItems=5)]
    sources: Literal["agree", "disagree"] = "agree"


class Findings(BaseModel):
    claims: Annotated[list[Finding], _guide(maxItems=MOST_CLAIMS)]


class FindingsAndGaps(Findings):
    gaps: Annotated[list[str], _guide(maxItems=MOST_GAPS)] = []


class Answer(BaseModel):
    answer: str
    evidence: list[Number] = []


class LookUps(BaseModel):
    searches: Annotated[list[str], _guide(maxItems=limits.SEARCHES_PER_ROUND)] = []
    around: Annotated[list[Number], _guide(maxItems=limits.SEARCHES_PER_ROUND)] = []


class FindingsOrLookUps(FindingsAndGaps, LookUps):
    claims: Annotated[list[Finding], _guide(maxItems=MOST_CLAIMS)] = []


class AnswerOrLookUps(Answer, LookUps):
    answer: str = ""


class Judged(BaseModel):
    claim: Number
    # Before the verdict, so that the model has compared the two by the time it gives one.
    reason: Annotated[str, _guide(maxLength=300)]
    support: Literal["supported", "partial", "unsupported"]


class Verdicts(BaseModel):
    verdicts: Annotated[list[Judged], _guide(minItems=1)]


class Mend(BaseModel):
    claim: Number
    text: str
    evidence: list[Number] = []


class Mends(BaseModel):
    mends: list[Mend]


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


def read_findings(question: str, reply: Findings, shown: dict[int, Quote], *given: str) -> Draft:
    """A list, in which a claim that was given twice stands once. Gaps count only beside a claim."""
    draft = Draft(question, shown)
    alike: dict[str, list[Finding]] = {}
    for finding in reply.claims:
        if re.search(r"\w", plain(finding.text)):
            alike.setdefault(re.sub(r"^[-*] (?!\d)", "", " ".join(finding.text.split())), []).append(finding)
    disputed = " " + labels.label(draft.wording.disputed)
    texts = [
        with_marks(text, [number for finding in same for number in finding.evidence], shown, question, *given)
        + disputed * (same[0].sources == "disagree")
        for text, same in alike.items()
    ]
    if texts and isinstance(reply, FindingsAndGaps):
        gaps = dict.fromkeys(plain(with_marks(gap, [], shown, question, *given)) for gap in reply.gaps[:MOST_GAPS])
        texts += [f"{gap} {labels.label(draft.wording.gap)}" for gap in gaps if gap]
    draft.claims = listed(texts)
    return draft


def read_prose(question: str, markdown: str, shown: dict[int, Quote], *given: str) -> Draft:
    return Draft(question, shown, *split(_unlinked(unfence(markdown), shown, question, *given)))


def read_answer(question: str, reply: Answer, shown: dict[int, Quote], *given: str) -> Draft:
    """`evidence` counts only if the text has no marks of its own."""
    text = reply.answer.strip()
    marks = "" if numbers_in(text) or not text else _marks(reply.evidence, shown)
    return read_prose(question, text + marks, shown, *given)


def with_marks(text: str, evidence: Iterable[int], shown: Mapping[int, Quote], *given: str) -> str:
    """One claim on one line, followed by the marks that it does not hold already."""
    text = _unlinked(" ".join(text.split()), shown, *given)
    return text + _marks((number for number in evidence if number not in numbers_in(text)), shown)


def _marks(numbers: Iterable[int], shown: Mapping[int, Quote]) -> str:
    return f" {mark(*(number for number in dict.fromkeys(numbers) if number in shown))}".rstrip()


def _unlinked(text: str, shown: Mapping[int, Quote], *given: str) -> str:
    """`given` is what else the model read, such as the question. An address from there is not invented either."""
    text = without_bounds(text)
    return without_invented_links(text, [*given, *(quote.quote for quote in shown.values())]).strip()

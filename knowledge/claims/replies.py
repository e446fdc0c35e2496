"""What a model replies when it writes, judges or mends claims, and how that is read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from engine.text.tidy import unfence
from knowledge.citations import Quote, mark
from knowledge.citations.marks import numbers_in, without_bounds
from knowledge.claims.drafts import Draft
from knowledge.claims.links import without_invented_links
from knowledge.claims.splitting import split


def guide(**hints: Any) -> Any:
    """These steer a model and stop one that rambles. A reply that oversteps a bound is still worth using."""
    return Field(json_schema_extra=hints)


Number = Annotated[int, guide(minimum=1)]


class Judged(BaseModel):
    claim: Number
    # Before the verdict, so that the model has compared the two by the time it gives one.
    reason: Annotated[str, guide(maxLength=300)]
    support: Literal["supported", "partial", "unsupported"]


class Verdicts(BaseModel):
    verdicts: Annotated[list[Judged], guide(minItems=1)]


class Mend(BaseModel):
    claim: Number
    text: str
    evidence: list[Number] = []


class Mends(BaseModel):
    mends: list[Mend]


def read_prose(question: str, markdown: str, shown: dict[int, Quote], *given: str) -> Draft:
    return Draft(question, shown, *split(_unlinked(unfence(markdown), shown, question, *given)))


def with_marks(text: str, evidence: Iterable[int], shown: Mapping[int, Quote], *given: str) -> str:
    """One claim on one line, followed by the marks that it does not hold already."""
    text = _unlinked(" ".join(text.split()), shown, *given)
    return text + marks_of((number for number in evidence if number not in numbers_in(text)), shown)


def marks_of(numbers: Iterable[int], shown: Mapping[int, Quote]) -> str:
    return f" {mark(*(number for number in dict.fromkeys(numbers) if number in shown))}".rstrip()


def _unlinked(text: str, shown: Mapping[int, Quote], *given: str) -> str:
    """`given` is what else the model read, such as the question. An address from there is not invented either."""
    text = without_bounds(text)
    return without_invented_links(text, [*given, *(quote.quote for quote in shown.values())]).strip()

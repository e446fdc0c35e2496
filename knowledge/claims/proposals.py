"""The check of figures in a text that may propose its own: a plan, or a flow's message."""

import re
from collections.abc import Iterable

from engine.prompts import Prompt, Range
from knowledge.citations import HOW_TO_CITE, Cited, labels, mark
from knowledge.citations.marks import MARK
from knowledge.claims.drafts import Draft
from knowledge.claims.figures import figures_in
from knowledge.claims.splitting import split
from knowledge.wording import wording_for

_REFERENCE = re.compile(rf"{MARK}|\[\d+\]")
_OWN = re.compile(rf" ?{labels.pattern('judgement')}")
_LABEL = re.compile(labels.pattern(*labels.KINDS))
# A line that is a heading, an item or a row, or that ends as a sentence does. No line of JSON or CSV is.
_PROSE = re.compile(
    r"^ *(?:#+ |[-*+] |\d+[.)] |\||\*\*)|(?:[.!?。！？।][”’)*_]*(?: ?\[[^\[\]]*\])*|\w (?:\[\d+\])+) *$", re.MULTILINE
)


def how_to_cite(goal: str) -> str:
    return (
        f"{HOW_TO_CITE} Put [{wording_for(goal).judgement}] after each sentence or row whose figures or dates are your "
        "own, or after the heading of a section of them. Any other figure that is not from the documents or from a "
        "person is shown as unsupported."
    )


def given_in(prompt: Prompt, by_models: Iterable[str] = ()) -> str:
    """What it holds, short of earlier messages and models' texts. A figure is no truer for having been said before."""
    own = {line for text in by_models for line in _lines(text)}
    parts = (part for role, parts in prompt.turns if role != "assistant" for part in parts)
    texts = (part if isinstance(part, str) else part.text for part in parts if not isinstance(part, Range))
    return "\n".join(line for text in texts for line in _lines(text) if line not in own)


def in_doubt(text: str) -> str:
    """The lines that have a label. The rest of a stored text have passed the check, or a person wrote them."""
    return "\n".join(filter(_LABEL.search, text.split("\n")))


def is_prose(text: str) -> bool:
    """Anything else may be for a program to read, and a label would break it."""
    return bool(_PROSE.search(text))


def without_judgements(text: str) -> str:
    return _OWN.sub("", text)


def with_doubts(goal: str, cited: Cited, given: str = "") -> Cited:
    """With a label after each sentence whose figures its quotes do not hold.

    One that cites nothing is held to what was `given`, if anything was.
    """
    if not (cited.quotes or (given and figures_in(cited.text))):
        return cited
    claims = split(cited.replace_markers(mark))
    draft = Draft(goal, dict(cited.quotes), *claims, must_cite=False, given=given, proposes=True)
    return Cited(draft.cited().numbered_as(cited), cited.quotes)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in _REFERENCE.sub("", text).split("\n")]

"""What is shown of an answer beside its text."""

from engine.errors import Conflict
from knowledge.answers.subjects import subject_for
from knowledge.citations.exports import Export
from knowledge.models import Answer
from knowledge.reading import Shelf
from knowledge.reading.coverage import Coverage
from knowledge.versions import urls_of
from knowledge.wording import wording_for


def coverage_of(answer: Answer) -> Coverage:
    return coverage_on(subject_for(answer).shelf(), answer)


def coverage_on(shelf: Shelf | None, answer: Answer) -> Coverage:
    """Empty until it is written, and for a question about work with no documents."""
    if shelf is None or answer.shares is None:
        return Coverage([])
    return Coverage.of(shelf.as_read(answer.shares), answer.shares)


def export_of(answer: Answer) -> Export:
    if answer.written is None:
        raise Conflict(f"There is no answer yet: it is {answer.run.status}.")
    wording = wording_for(answer.question)
    cited = coverage_of(answer).stated_after(answer.cited, wording)
    return Export(answer.question, cited, wording, urls_of(cited), [wording.cut] if answer.cut else [])

"""Finds runs by their words. Each kind of work registers where its result is kept."""

from collections.abc import Callable

from django.db.models import Q, QuerySet

from engine.models import Run
from engine.text.accents import any_spelling

_RESULTS: dict[str, Callable[[str], Q]] = {}


def register_result(kind: str, holds_word: Callable[[str], Q]) -> None:
    """`holds_word` is a condition on a run. It must look only at what everyone who may view the run can read."""
    _RESULTS[kind] = holds_word


def holds(field: str, word: str) -> Q:
    return Q(**{f"{field}__regex": any_spelling(word)})


def with_words(runs: QuerySet[Run], words: list[str], *, or_in_title: bool = False) -> QuerySet[Run]:
    """Those whose result, as it stands now, holds every word."""
    for word in dict.fromkeys(words):
        places = [Q(kind=kind) & holds_word(word) for kind, holds_word in _RESULTS.items()]
        runs = runs.filter(Q(*places, holds("title", word) if or_in_title else Q(), _connector=Q.OR))
    return runs

"""Changes to the sources that a session reads. Each reruns only the steps that it bears on."""

import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Unpack
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404

from engine.errors import Conflict
from engine.offered_models import find_model
from engine.slow import stop_if_abandoned
from engine.text.tokens import estimate_tokens
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from knowledge.models import Source
from knowledge.reading.shelf import Sentences, Shelf
from knowledge.search.indexing import index_sources
from knowledge.search.readiness import is_indexed
from research import limits
from research.access import RESEARCH
from research.actions.changes import Edited, Options, change_session
from research.models import Cell, ResearchSession
from research.sheet import Sheet
from web.access import Verb
from web.models import User

VECTOR_WAIT_SECONDS = 20


@dataclass(frozen=True)
class Arrivals:
    """Sources that may join a session, and which of them each step would read, by what it searched for."""

    source_ids: frozenset[str]
    read_by: dict[tuple[str, ...], set[str]]


def find_arrivals(*, session: ResearchSession, user: User, source_id: UUID | None = None) -> Arrivals:
    """The batch's new sources, or one that was taken out. Slow, so call it outside any transaction."""
    sheet = Sheet.load(RESEARCH.find(user, session.pk, Verb.EDIT).run)
    if source_id:
        _find_source(session, source_id)
    if not BATCHES.visible_to(sheet.run.owner_id).filter(pk=session.batch_id).exists():
        raise PermissionDenied("The batch is no longer shared with this research's owner.")
    joining = session.taken_out.filter(id=source_id) if source_id else sheet.new_sources()
    ids = frozenset(map(str, joining.values_list("id", flat=True)))
    if not ids:
        return Arrivals(ids, {})
    sources = Source.objects.filter(id__in=[*ids, *session.sources.values_list("id", flat=True)])
    index_sources(sources)
    shelf = Shelf(sheet.run.owner_id, session.batch_id, sources, "research")
    deadline = time.monotonic() + VECTOR_WAIT_SECONDS
    while not is_indexed(session.batch_id) and time.monotonic() < deadline:
        stop_if_abandoned()
        time.sleep(0.2)
    model = find_model(sheet.run.model_for(session.phase_models.get("step", "")))
    room = min(model.context - model.max_output, limits.READING_TOKENS) if model else limits.READING_TOKENS

    def read(goal: str, *searches: str) -> set[str]:
        passages = [*_within(shelf.for_goal(goal).passages, room), *shelf.look_up(searches).passages]
        return {quote.source_id for passage in passages for quote in passage.quotes()} & ids

    # By the goal that its findings answer: an edit may yet return to it.
    searched = {tuple(step.searches) for step in sheet.steps.values() if step.artifact}
    return Arrivals(ids, {queries: read(*queries) for queries in searched})


def take_in_sources(*, session: ResearchSession, user: User, arrivals: Arrivals, **options: Unpack[Options]) -> Edited:
    """Each step that would now read one of them runs again. One that arrived since waits for the next time."""
    change = partial(_take_in, arrivals=arrivals)
    return change_session(session, user, change, is_edit=False, **options)


def take_out_source(*, session: ResearchSession, user: User, source_id: UUID, **options: Unpack[Options]) -> Edited:
    """It stays in the batch, and what read it runs again without it."""

    def change(sheet: Sheet) -> Edited:
        own = sheet.session
        lock_batch(own.batch_id)
        source = _find_source(own, source_id)
        if own.taken_out.filter(id=source_id).exists():
            return Edited(changed=False)
        if not own.web_search and not own.sources.exclude(id=source_id).exists():
            raise Conflict("Research needs at least one source. Add another and refresh, then take this one out.")
        own.sources.remove(source)
        own.taken_out.add(source)
        return _outdate(sheet, [cell for cell in sheet.cells if cell.has_read(str(source_id))])

    return change_session(session, user, change, **options)


def _within(passages: Iterable[Sentences], tokens: int) -> Iterator[Sentences]:
    """Those of which a prompt with so much room could show any part."""
    for passage in passages:
        if tokens <= 0:
            return
        yield passage
        tokens -= sum(estimate_tokens(quote.quote) for quote in passage.quotes())


def _take_in(sheet: Sheet, arrivals: Arrivals) -> Edited:
    session = sheet.session
    sources = lock_batch(session.batch_id).sources.filter(id__in=arrivals.source_ids).exclude(sessions=session)
    if not (joining := list(sources.only("id", "batch"))):
        return Edited(changed=False)
    session.sources.add(*joining)
    session.taken_out.remove(*joining)
    session.indexed &= is_indexed(session.batch_id)
    new = {str(source.id) for source in joining}
    # Of findings that landed since the search, nothing is known.
    steps = [step for step in sheet.steps.values() if new & arrivals.read_by.get(tuple(step.searches), new)]
    return _outdate(sheet, steps)


def _outdate(sheet: Sheet, cells: Collection[Cell]) -> Edited:
    sheet.session.refreshes += 1
    sheet.session.save(update_fields=["refreshes", "indexed"])
    for cell in cells:
        cell.basis = ""
        cell.save(update_fields=["basis"])
    sheet.recalculate()
    return Edited()


def _find_source(session: ResearchSession, source_id: UUID) -> Source:
    return get_object_or_404(Source.objects.only("id"), batch=session.batch_id, id=source_id)

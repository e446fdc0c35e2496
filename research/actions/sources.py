"""Changes to the sources that a session reads. Each reruns only the steps that it bears on."""

import time
from collections.abc import Iterable, Iterator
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
from knowledge.citations import Quote
from knowledge.models import Source
from knowledge.reading.shelf import Sentences, Shelf, room_of
from knowledge.revisions import Revision
from knowledge.search.indexing import index_sources
from knowledge.search.readiness import is_indexed
from knowledge.search.steady import steadily
from research import limits
from research.access import RESEARCH
from research.actions.changes import Edited, Options, change_session
from research.models import ResearchSession, ResearchStep
from research.sheet import Sheet
from research.sheet.carrying import carry, has_read_changes
from research.sheet.refreshes import begin_refresh
from web.access import Verb
from web.models import User

VECTOR_WAIT_SECONDS = 20


@dataclass(frozen=True)
class Arrivals:
    """Sources and versions that may join a session."""

    source_ids: frozenset[str]
    revisions: dict[str, Revision]  # By the id of a replaced version that the session knows.
    read_by: dict[tuple[str, ...], list[Quote]]  # What a step would be shown of them, by what it searched for.


def refresh_research(*, session: ResearchSession, user: User, **options: Unpack[Options]) -> Edited:
    """It calls no model if nothing changed. Slow, so call it outside any transaction."""
    return take_in_sources(session=session, user=user, arrivals=find_arrivals(session=session, user=user), **options)


def find_arrivals(*, session: ResearchSession, user: User, source_id: UUID | None = None) -> Arrivals:
    """What the batch has gained, or one source that was taken out. Slow, so call it outside any transaction."""
    session = RESEARCH.find(user, session.pk, Verb.EDIT)
    return steadily(session.batch.sources, lambda: _arrivals(Sheet.load(session.run), source_id))


def _arrivals(sheet: Sheet, source_id: UUID | None) -> Arrivals:
    session, joining = sheet.session, sheet.new_sources()
    if source_id:
        joining = sheet.removed_sources().filter(lineage=_find_source(session, source_id).lineage)
    if not BATCHES.visible_to(sheet.run.owner_id).filter(pk=session.batch_id).exists():
        raise PermissionDenied("The batch is no longer shared with this research's owner.")
    ids = frozenset(map(str, joining.values_list("id", flat=True)))
    revisions = {} if source_id else _revisions(sheet)
    return Arrivals(ids, revisions, _readings(sheet, ids | {revision.new_id for revision in revisions.values()}))


def take_in_sources(*, session: ResearchSession, user: User, arrivals: Arrivals, **options: Unpack[Options]) -> Edited:
    """Each step runs again that read changed text, or would now read new text. What arrived since waits."""
    change = partial(_take_in, arrivals=arrivals)
    return change_session(session, user, change, is_edit=False, **options)


def take_out_source(*, session: ResearchSession, user: User, source_id: UUID, **options: Unpack[Options]) -> Edited:
    """It stays in the batch, and what read any version of it runs again without it."""

    def change(sheet: Sheet) -> Edited:
        own = sheet.session
        lock_batch(own.batch_id)
        lineage = _find_source(own, source_id).lineage
        if own.taken_out.filter(lineage=lineage).exists():
            return Edited(changed=False)
        if not own.web_search and not own.sources.exclude(lineage=lineage).exists():
            raise Conflict("Research needs at least one source. Add another and refresh, then take this one out.")
        own.sources.remove(*own.sources.filter(lineage=lineage).only("id", "batch"))
        own.taken_out.add(*own.batch.sources.filter(lineage=lineage).only("id", "batch"))
        sheet.note_other_sources()
        return Edited()

    return change_session(session, user, change, **options)


def _revisions(sheet: Sheet) -> dict[str, Revision]:
    own = sheet.session.sources.filter(replaced_at__isnull=False).values_list("id", flat=True)
    revisions = {}
    for old in Source.objects.filter(id__in=set(own).union(*map(sheet.unchecked, sheet.cells))).iterator(1):
        stop_if_abandoned()
        if new := Source.objects.filter(lineage=old.lineage).current().first():
            revisions[str(old.id)] = Revision(old, new)
    return revisions


def _readings(sheet: Sheet, ids: frozenset[str]) -> dict[tuple[str, ...], list[Quote]]:
    session = sheet.session
    if not ids:
        return {}
    sources = Source.objects.filter(id__in=[*ids, *session.sources.values_list("id", flat=True)])
    index_sources(sources)
    shelf = Shelf(sheet.run.owner_id, session.batch_id, sources, "research")
    deadline = time.monotonic() + VECTOR_WAIT_SECONDS
    while not is_indexed(session.batch_id) and time.monotonic() < deadline:
        stop_if_abandoned()
        time.sleep(0.2)
    model = find_model(sheet.run.model_for(session.phase_models.get("step", "")))
    room = room_of(model, limits.READING_TOKENS)

    def read(goal: str, *searches: str) -> list[Quote]:
        passages = [*_within(shelf.for_goal(goal, room).passages, room), *shelf.look_up(searches).passages]
        return [quote for passage in passages for quote in passage.quotes() if quote.source_id in ids]

    # By the goal that its findings answer: an edit may yet return to it.
    searched = {tuple(step.searches) for step in sheet.steps.values() if step.searches}
    return {queries: read(*queries) for queries in searched}


def _within(passages: Iterable[Sentences], tokens: int) -> Iterator[Sentences]:
    """Those of which a prompt with so much room could show any part."""
    for passage in passages:
        if tokens <= 0:
            return
        yield passage
        tokens -= sum(estimate_tokens(quote.quote) for quote in passage.quotes())


def _take_in(sheet: Sheet, arrivals: Arrivals) -> Edited:
    session = sheet.session
    versions = lock_batch(session.batch_id).versions.only("id", "batch", "title").order_by("id")
    arrived = versions.filter(id__in=arrivals.source_ids).exclude(sessions=session)
    # Another refresh may have taken in a later version since these were found.
    joining = list(arrived.exclude(replaced_at__isnull=False, lineage__in=session.sources.values("lineage")))
    behind = [cell for cell in sheet.cells if sheet.unchecked(cell) & arrivals.revisions.keys()]
    if not joining and not behind:
        return Edited(changed=False)
    lineages = versions.filter(id__in=[source.id for source in joining]).values("lineage")
    earlier = list(session.sources.filter(lineage__in=lineages).only("id", "batch"))
    new = {str(source.id) for source in joining}
    for step in sheet.steps.values():
        if step.artifact and _bears_on(step, new, arrivals):
            step.news += 1
            step.save(update_fields=["news"])
    begin_refresh(sheet, [source.title for source in joining])
    for cell in behind:
        carry(cell, arrivals.revisions)
    if behind and sheet.is_due(sheet.report):  # One that is being written quotes the old versions.
        sheet.report.requests += 1
        sheet.report.save(update_fields=["requests"])
    session.sources.remove(*earlier)
    session.sources.add(*joining)
    session.taken_out.remove(*session.taken_out.filter(lineage__in=lineages).only("id", "batch"))
    session.indexed &= is_indexed(session.batch_id)
    sheet.note_other_sources()
    return Edited()


def _bears_on(step: ResearchStep, joining: set[str], arrivals: Arrivals) -> bool:
    """A source is held against the version that the step itself saw. If it saw none, all of the source is new to it."""
    seen = [arrivals.revisions[key] for key in step.source_ids & arrivals.revisions.keys()]
    unseen = joining - step.source_ids - {revision.new_id for revision in seen}
    if step.has_table:
        return bool(seen or unseen)
    if any(has_read_changes(step, revision) for revision in seen):
        return True
    if step.notes.get("lacks") and unseen:  # It may say so only of sources that it has read whole.
        return True
    if (shown := arrivals.read_by.get(tuple(step.searches))) is None:  # Its findings landed since the search.
        return bool(seen or unseen)
    revisions = {revision.new_id: revision for revision in seen}
    return any(quote.source_id in unseen for quote in shown) or any(
        revisions[quote.source_id].adds(quote.start, quote.end) for quote in shown if quote.source_id in revisions
    )


def _find_source(session: ResearchSession, source_id: UUID) -> Source:
    return get_object_or_404(Source.objects.only("id", "lineage"), batch=session.batch_id, id=source_id)

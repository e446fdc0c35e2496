"""Batches and their sources.

A source is read whole, by a slow `read_` function and outside any transaction, before `add_source` writes anything.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.http import Http404

from engine.actions import command, lock_run
from engine.blobs import Packed, pack, store_blobs, sweep_blobs
from engine.errors import BadInput, Conflict, Refused, TooLarge
from engine.events import Warned, emit
from engine.models import Run, Status
from engine.slow import stop_if_abandoned
from engine.text.clean import clean
from engine.workflow import digest
from knowledge import limits
from knowledge.access import BATCHES, SOURCES, listed_sources
from knowledge.answers.actions import answers_cite
from knowledge.holding import unheld_among
from knowledge.models import Batch, Shard, Source
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.extract import check_size, extract, extract_archive
from knowledge.readers.fetch import fetch
from knowledge.readers.text import headings
from knowledge.search.indexing import shards_for, store_sources
from knowledge.search.kept import forget
from knowledge.search.shards import NewShard, Text
from knowledge.uses import USES, runs_reading
from web.access import Verb, may
from web.accounts.actions import before_deleting_user
from web.models import User

MOST_NAMED = 5
# Of a zip, in one transaction.
SOURCES_AT_ONCE, BYTES_AT_ONCE = 200, 2_000_000


@dataclass(frozen=True)
class Prepared:
    """The slow part of adding a source, done before its transaction."""

    original: Packed | None
    shards: list[NewShard] | None = None  # None leaves the indexing to a chore, or to the first search.


def create_batch(*, user: User, name: str, origin: str = "", index_ahead: bool = True) -> Batch:
    return Batch.objects.create(owner=user, name=name, origin=origin, index_ahead=index_ahead)


def rename_batch(*, batch: Batch, user: User, name: str) -> None:
    BATCHES.find(user, batch.id, Verb.EDIT)
    Batch.objects.filter(id=batch.id).update(name=name)


@transaction.atomic
def delete_batch(*, batch: Batch, user: User, force: bool = False) -> None:
    """With `force`, other people's runs do not keep it from being deleted."""
    BATCHES.find(user, batch.id, Verb.OWN)
    if force:
        _move_colleagues_off(batch, user)
    lock_batch(batch.id)
    if run := runs_reading(batch).filter(owner=user).first():
        raise Conflict(f"{_name(run, user)} uses this batch. Delete that first.")
    if runs := runs_reading(batch).select_related("owner").order_by("id"):
        raise _held_by_others(runs, user, "This batch is used by")
    # Without their text, which Django would otherwise load in order to delete it.
    batch.versions.only("id").delete()
    transaction.on_commit(partial(forget, batch.id))
    batch.delete()
    sweep_blobs(batch.owner_id)


@before_deleting_user
def _free_batches(user: User) -> None:
    for batch in BATCHES.owned_by(user):
        _move_colleagues_off(batch, None)


def _move_colleagues_off(batch: Batch, user: User | None) -> None:
    """Their runs hold their own copy of each quote. Each colleague gets an empty batch for them to read instead."""
    empty: dict[UUID, Batch] = {}
    for held in _locked(runs_reading(batch).exclude(owner=batch.owner_id)):
        if held.owner_id not in empty:
            empty[held.owner_id] = create_batch(user=held.owner, name=f"In place of {batch.name}"[:200])
        with command(held.id, user) as run:
            USES[run.kind].move(run, batch, empty[run.owner_id])
            gone = f"{batch.owner.username}'s batch “{batch.name}” was deleted. What was written keeps its quotes."
            emit(run, Warned(f"{gone} To go on with documents, add them to “{empty[run.owner_id].name}”."))


def read_text(text: str) -> Document:
    if not text.strip():
        raise BadInput("The text is empty.", field="text")
    if len(text) > limits.SOURCE_CHARACTERS:
        raise TooLarge(f"The text is longer than the limit of {limits.SOURCE_CHARACTERS:,} characters.")
    title, text = text.lstrip()[:80].splitlines()[0], clean(text)
    return Document(text, "text", title, sections=headings(text, is_markdown=False))


def read_upload(file: File) -> tuple[bytes, str]:
    """Its bytes and its name."""
    name = clean(file.name or "file")
    try:
        check_size(file.size)
    except Unreadable as error:
        raise TooLarge(f"Cannot read “{name}”. {error}") from error
    return file.read(), name


def read_file(data: bytes, name: str, *, user: User, encoding: str = "") -> Document:
    try:
        return extract(data, name, encoding=encoding, user=user.pk)
    except Unreadable as error:
        raise BadInput(str(error), field="file") from error


def read_url(url: str, *, user: User) -> Document:
    try:
        return fetch(url, allow=settings.FETCH_ALLOW, user=user.pk)
    except Unreadable as error:
        raise BadInput(str(error), field="url") from error


def prepare_source(*, batch: Batch, document: Document, title: str = "") -> Prepared:
    text = Text(document.text, document.page_starts, document.sections, _title(document, title))
    return Prepared(_original(document), shards_for(batch.owner_id, [text])[0] if batch.index_ahead else None)


def add_archive(
    *, batch: Batch, user: User, data: bytes, name: str, encoding: str = "", if_same_name: str = "add"
) -> tuple[list[Source], list[str]]:
    """A zip's documents, and why any was left out. Slow: they are stored as they are read, a few at a time."""
    BATCHES.find(user, batch.id, Verb.EDIT)
    added: dict[UUID, None] = {}
    refused, taken = [], []
    read: list[tuple[Source, Prepared]] = []
    size = 0

    def store() -> None:
        try:
            added.update(dict.fromkeys(source.id for source in _add(batch, read)))
        except TooLarge:
            for each in read:  # As many as fit.
                added[_add(batch, [each])[0].id] = None
        read.clear()

    try:
        for document in extract_archive(data, name, encoding=encoding, user=user.pk):
            if isinstance(document, Unreadable):
                refused.append(str(document))
                continue
            # Its title is its path, unless it has one of its own.
            old = None if if_same_name == "add" else namesake(batch, document, document.title)
            if old is None or old.id in added:
                prepared = prepare_source(batch=batch, document=document)
                read.append((_unsaved(batch, user, document, _title(document, "")), prepared))
                size += len(document.text) + len(document.original)
                if len(read) >= SOURCES_AT_ONCE or size >= BYTES_AT_ONCE or if_same_name != "add":
                    store()
                    size = 0
            elif if_same_name == "replace":
                added[replace_source(source=old, user=user, document=document).id] = None
            else:
                taken.append(old.title)
        store()
    except (Unreadable, TooLarge) as error:
        if not added and isinstance(error, TooLarge):
            raise
        refused.append(f"{error} The rest of “{name}” was not read." if added else str(error))
    if taken:
        raise name_taken(taken)
    if not added:
        more = f" So it is with {len(refused) - MOST_NAMED:,} more." if len(refused) > MOST_NAMED else ""
        raise BadInput(f"Nothing was added from “{name}”. {' '.join(refused[:MOST_NAMED])}{more}".strip(), field="file")
    stored = listed_sources(batch).in_bulk(added)
    return [stored[source_id] for source_id in added if source_id in stored], refused


def namesake(batch: Batch, document: Document, title: str = "") -> Source | None:
    """The source that this file would be a new version of. None if there is none, or if the batch has this very one."""
    if document.url or not document.filename:
        return None
    # Release 1.0 kept a file's name only as its title.
    named = batch.sources.filter(Q(filename=document.filename) | Q(filename="", title=document.filename), url="")
    if title:
        named = named.filter(title=_title(document, title))
    return None if with_bytes(named, document.original) else named.defer("text").order_by("id").last()


def with_bytes(sources: QuerySet[Source], data: bytes) -> Source | None:
    return sources.filter(original__sha256=sha256(data).hexdigest()).defer("text").first()


def name_taken(titles: list[str]) -> Conflict:
    shown = ", ".join(f"“{title}”" for title in titles[:MOST_NAMED]) + (" and more" if titles[MOST_NAMED:] else "")
    return Conflict(f"The batch already has {shown}, with other content.", code="same_name")


def _title(document: Document, title: str) -> str:
    return " ".join(clean(title or document.title).split())[: limits.TITLE_CHARACTERS]


def _original(document: Document) -> Packed | None:
    return pack(document.original) if document.original else None


def add_source(
    *, batch: Batch, user: User, document: Document, title: str = "", prepared: Prepared | None = None
) -> Source:
    """Adding the same source again gives the one that is there."""
    BATCHES.find(user, batch.id, Verb.EDIT)
    title, prepared = _title(document, title), prepared or Prepared(_original(document))
    return _add(batch, [(_unsaved(batch, user, document, title), prepared)])[0]


def replace_source(*, source: Source, user: User, document: Document, title: str = "") -> Source:
    """Gives the new version, or the current one if nothing differs. Slow, so call it outside any transaction."""
    SOURCES.find(user, source.id, Verb.EDIT)
    versions = source.batch.sources.filter(lineage=source.lineage)
    if (current := versions.first()) is None:
        raise Conflict(f"“{source.title}” was deleted.")
    if _holds(current, document) and _title(document, title or current.title) == current.title:
        return current
    has_new_name = document.original and document.title not in (source.filename, source.title)
    title = _title(document, title or ("" if has_new_name else source.title))
    new = _unsaved(source.batch, user, document, title)
    new.lineage, new.replaces = source.lineage, source
    prepared = prepare_source(batch=source.batch, document=document, title=title)
    with transaction.atomic():
        lock_batch(source.batch_id)
        # An old version needs no passages, so none are to be made for it.
        if not versions.filter(id=source.id).update(replaced_at=new.created_at, has_passages=True):
            raise Conflict(f"“{source.title}” has been replaced already. Replace its current version.", code="replaced")
        if _add(source.batch, [(new, prepared)])[0] is not new:
            raise Conflict(f"The batch already has this “{title}”, as a source of its own. Delete one of the two.")
        Shard.objects.filter(text_id=source.id).delete()
    _prune(new)
    return new


def _prune(source: Source) -> None:
    """Finding what is held reads all the work on the batch, so it is done only once in so many replacements."""
    replaced = Source.objects.filter(lineage=source.lineage).exclude(replaced_at=None).only("id", "batch")
    if (count := replaced.count()) <= limits.SPARE_VERSIONS or count % limits.SPARE_VERSIONS:
        return
    with transaction.atomic():
        reading = _lock_readers(source.batch)
        lock_batch(source.batch_id)
        unheld = unheld_among(replaced.order_by("-replaced_at")[limits.SPARE_VERSIONS :], reading)
        replaced.filter(id__in=[version.id for version in unheld]).delete()
        sweep_blobs(source.batch.owner_id)


def _holds(source: Source, document: Document) -> bool:
    """A web page's markup changes with each visit. A file's bytes count, since queries read a sheet's exact values."""
    if source.text != document.text:
        return False
    if document.url or not document.original:
        return document.url in ("", source.url)
    return with_bytes(Source.objects.filter(id=source.id), document.original) is not None


def refetch_sources(*, batch: Batch, user: User) -> tuple[list[Source], list[str]]:
    """Fetch its web pages again. Gives the new versions, and why any page stays as it was. Slow."""
    BATCHES.find(user, batch.id, Verb.EDIT)
    replaced, problems = [], []
    for source in batch.sources.exclude(url="").defer("text").order_by("id"):
        stop_if_abandoned()
        try:
            page = replace(read_url(source.url, user=user), url=source.url)
            # A search's excerpt has no original, and says in its title that it is one.
            new = replace_source(source=source, user=user, document=page, title=source.title if source.filename else "")
        except (Refused, Http404) as error:
            problems.append(f"“{source.title}” stays as it was. {error}".strip())
            continue
        if new.id != source.id:
            replaced.append(new)
    return replaced, problems


def _unsaved(batch: Batch, user: User, document: Document, title: str) -> Source:
    return Source(
        batch=batch,
        title=title,
        format=document.format,
        url=document.url,
        text=document.text,
        characters=len(document.text),
        page_starts=document.page_starts,
        sections=document.sections,
        encoding=document.encoding,
        warnings=document.warnings,
        filename=clean(document.filename or title)[-limits.TITLE_CHARACTERS :] if document.original else "",
        fingerprint=digest(title, document.url, document.text),
        added_by=user,
    )


@transaction.atomic
def _add(batch: Batch, new: Sequence[tuple[Source, Prepared]]) -> list[Source]:
    """Gives each, or the one that is there if the batch has it already."""
    sources = lock_batch(batch.id).sources
    there = sources.defer("text").filter(fingerprint__in=[source.fingerprint for source, _ in new])
    known = {source.fingerprint: source for source in there}
    adding = [(source, prepared) for source, prepared in new if known.setdefault(source.fingerprint, source) is source]
    held = sources.aggregate(count=Count("id"), size=Sum("characters", default=0))
    originals = store_blobs(batch.owner_id, [prepared.original for _, prepared in adding if prepared.original])
    for source, prepared in adding:
        held = {"count": held["count"] + 1, "size": held["size"] + source.characters}
        if held["count"] > limits.BATCH_SOURCES or held["size"] > limits.BATCH_CHARACTERS:
            raise TooLarge(
                f"“{source.title}” does not fit: a batch holds up to {limits.BATCH_SOURCES:,} sources "
                f"and {limits.BATCH_CHARACTERS:,} characters."
            )
        source.original_id = originals[prepared.original.sha256] if prepared.original else None
        source.has_passages = prepared.shards is not None
    Source.objects.bulk_create(source for source, _ in adding)
    if shards := {source.id: prepared.shards for source, prepared in adding if prepared.shards is not None}:
        store_sources(batch, shards)
    return [known[source.fingerprint] for source, _ in new]


@transaction.atomic
def delete_source(*, source: Source, user: User, force: bool = False) -> None:
    """The current version takes the earlier ones with it.

    With `force`, other people's citations do not keep it from being deleted. Each holds its own quote.
    """
    SOURCES.find(user, source.id, Verb.OWN)
    reading = _lock_readers(source.batch)
    batch = lock_batch(source.batch_id)
    is_current = batch.sources.filter(id=source.id).exists()
    versions = batch.versions.filter(Q(lineage=source.lineage) if is_current else Q(id=source.id)).only("id", "batch")
    citing = [run for run in reading if any(USES[run.kind].cites(run, v) or answers_cite(run, v) for v in versions)]
    if own := next((run for run in citing if run.owner_id == user.pk), None):
        use = USES[own.kind]
        remedy = use.remedy or f"Delete that {use.noun} first."
        raise Conflict(f"{_name(own, user)} cites “{source.title}”. {remedy}")
    if citing and not force:
        raise _held_by_others(citing, user, f"“{source.title}” is cited by")
    for held in citing:
        with command(held.id, user) as run:
            emit(run, Warned(f"The source “{source.title}” was deleted. What was written keeps its quotes."))
    for run in () if is_current else reading:
        USES[run.kind].hand_on(run, source)
    Shard.objects.filter(text_id=source.id).delete()
    versions.delete()
    sweep_blobs(batch.owner_id)


def _lock_readers(batch: Batch) -> list[Run]:
    """So that no step can commit a citation between a check and a deletion."""
    reading = list(_locked(runs_reading(batch)))
    list(_locked(Run.objects.filter(parent__in=reading, awaited=False).exclude(status=Status.COMPLETED)))
    return reading


def _locked(runs: QuerySet[Run]) -> Iterator[Run]:
    """Runs are locked before their batch, in the order that a web search takes them."""
    for run_id in runs.order_by("id").values_list("id", flat=True):
        with suppress(Run.DoesNotExist):
            yield lock_run(run_id)


def _name(run: Run, user: User) -> str:
    noun = USES[run.kind].noun
    if run.owner_id == user.pk:
        return f"The {noun} “{run.title}”"
    return f"{run.owner.username}'s {noun}" + (f" “{run.title}”" if may(user, Verb.VIEW, run) else "")


def _held_by_others(runs: Iterable[Run], user: User, lead: str) -> Conflict:
    names = list(dict.fromkeys(_name(run, user) for run in runs))
    shown = ", ".join(names[:MOST_NAMED]) + (" and more" if names[MOST_NAMED:] else "")
    way = "Delete it with force=true, and their work keeps its text and its quotes."
    return Conflict(f"{lead} {shown}. {way}", code="used_by_others")


def lock_batch(batch_id: UUID) -> Batch:
    """Holds the batch's list of sources still until the transaction ends."""
    batch = Batch.objects.select_for_update(no_key=True).filter(id=batch_id).first()
    if batch is None:
        raise Conflict("This batch was deleted.")
    return batch

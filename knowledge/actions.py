"""Batches and their sources.

A source is read whole, by a slow `read_` function and outside any transaction, before `add_source` writes anything.
"""

from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Count, Sum

from engine.actions import lock_run
from engine.errors import BadInput, Conflict, TooLarge
from engine.text.clean import clean
from engine.workflow import digest
from knowledge import limits
from knowledge.models import Batch, Source
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.extract import check_size, extract
from knowledge.readers.fetch import fetch
from knowledge.uses import USES, runs_reading
from web.models import User


def create_batch(*, user: User, name: str) -> Batch:
    return Batch.objects.create(owner=user, name=name)


def rename_batch(*, batch: Batch, name: str) -> None:
    batch.name = name
    batch.save(update_fields=["name"])


@transaction.atomic
def delete_batch(*, batch: Batch) -> None:
    lock_batch(batch.id)
    if run := runs_reading(batch).first():
        raise Conflict(f"The {USES[run.kind].noun} “{run.title}” uses this batch. Delete that first.")
    # Without their text, which Django would otherwise load in order to delete it.
    batch.sources.only("id").delete()
    batch.delete()


def read_text(text: str) -> Document:
    if not text.strip():
        raise BadInput("The text is empty.", field="text")
    if len(text) > limits.SOURCE_CHARACTERS:
        raise TooLarge(f"The text is longer than the limit of {limits.SOURCE_CHARACTERS:,} characters.")
    return Document(clean(text), "text", text.lstrip()[:80].splitlines()[0])


def read_file(file: File) -> Document:
    name = clean(file.name or "file")
    try:
        check_size(file.size)
    except Unreadable as error:
        raise TooLarge(f"Cannot read “{name}”. {error}") from error
    try:
        return extract(file.read(), name)
    except Unreadable as error:
        raise BadInput(str(error), field="file") from error


def read_url(url: str) -> Document:
    try:
        return fetch(url, allow=settings.FETCH_ALLOW)
    except Unreadable as error:
        raise BadInput(str(error), field="url") from error


def add_source(*, batch: Batch, document: Document, title: str = "") -> Source:
    """Adding the same source again gives the one that is there."""
    title = " ".join(clean(title or document.title).split())[: limits.TITLE_CHARACTERS]
    fingerprint = digest(title, document.url, document.text)
    with transaction.atomic():
        sources = lock_batch(batch.id).sources
        if existing := sources.defer("text").filter(fingerprint=fingerprint).first():
            return existing
        held = sources.aggregate(count=Count("id"), size=Sum("characters", default=0))
        if held["count"] >= limits.BATCH_SOURCES or held["size"] + len(document.text) > limits.BATCH_CHARACTERS:
            raise TooLarge(
                f"“{title}” does not fit: a batch holds up to {limits.BATCH_SOURCES:,} sources "
                f"and {limits.BATCH_CHARACTERS:,} characters."
            )
        return sources.create(
            title=title,
            format=document.format,
            url=document.url,
            text=document.text,
            characters=len(document.text),
            page_starts=document.page_starts,
            fingerprint=fingerprint,
        )


@transaction.atomic
def delete_source(*, source: Source) -> None:
    # Under each run's lock, so that no step can commit a citation between the check and the deletion.
    # Runs are locked before the batch, in the order a web search takes them.
    for run_id in runs_reading(source.batch).order_by("id").values_list("id", flat=True):
        run = lock_run(run_id)
        if (use := USES[run.kind]).cites(run, source):
            raise Conflict(f"The {use.noun} “{run.title}” cites “{source.title}”. Delete that {use.noun} first.")
    lock_batch(source.batch_id)
    source.delete()


def lock_batch(batch_id: UUID) -> Batch:
    """Holds the batch's list of sources still until the transaction ends."""
    batch = Batch.objects.select_for_update(no_key=True).filter(id=batch_id).first()
    if batch is None:
        raise Conflict("This batch was deleted.")
    return batch

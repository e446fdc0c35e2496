"""Each write locks its note, and is refused if it began from an older revision."""

from contextlib import suppress

from django.db import DatabaseError, transaction
from django.utils import timezone

from engine.revisions import lock_row
from knowledge.search.own import drop_text
from planning.access import NOTES
from planning.memory.indexing import index_notes
from planning.models import Note
from web.access import Verb
from web.models import User


def add_note(*, user: User, content: str, title: str = "") -> Note:
    note = Note.objects.create(owner=user, title=title, content=content)
    _index_soon(note)
    return note


@transaction.atomic
def change_note(
    *, note: Note, user: User, title: str | None = None, content: str | None = None, revision: int | None = None
) -> Note:
    """Only what is given changes. A lesson that a person has rewritten is no longer routine."""
    note = lock_row(NOTES.find(user, note.id, Verb.EDIT), revision)
    if title is not None:
        note.title = title
    if content not in (None, note.content):
        note.content, note.routine = content or "", False
    note.revision, note.updated_at, note.is_indexed = note.revision + 1, timezone.now(), False
    note.save(force_update=True)
    drop_text(note.id)
    _index_soon(note)
    return note


@transaction.atomic
def delete_note(*, note: Note, user: User, revision: int | None = None) -> None:
    note = lock_row(NOTES.find(user, note.id, Verb.OWN), revision)
    drop_text(note.id)
    note.delete()


def _index_soon(note: Note) -> None:
    """Should this not happen, the next plan sees to it."""

    def index() -> None:
        with suppress(DatabaseError):  # The note is saved, and its request must say so.
            index_notes(note.owner_id, [note.id])

    transaction.on_commit(index)

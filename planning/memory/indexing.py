"""Indexes each note and each plan's goal once. Slow if there are many, so call it outside any transaction."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from knowledge.search.indexing import shards_for
from knowledge.search.own import LONG_CHARACTERS, store_texts
from knowledge.search.shards import Text
from planning.access import PLANS, notes_of
from planning.models import Note, Plan, Stage

SEARCHED_GOAL = 4000  # Characters.
TEXTS_AT_ONCE = 500


def index_notes(owner_id: UUID, ids: Sequence[UUID] | None = None) -> None:
    waiting = notes_of(owner_id).filter(is_indexed=False, **({} if ids is None else {"id__in": ids})).order_by("id")
    while notes := list(waiting[:TEXTS_AT_ONCE]):
        # A title is searched on its own, or a lesson would rank lower the more the person had to say.
        made = shards_for(owner_id, [Text(note.content, lead=note.title) for note in notes])
        with transaction.atomic():
            locked = Note.objects.select_for_update(no_key=True).filter(id__in=[note.id for note in notes])
            still = set(locked.filter(is_indexed=False).order_by("id").values_list("id", "revision"))
            kept = {note.id: new for note, new in zip(notes, made, strict=True) if (note.id, note.revision) in still}
            if kept:
                store_texts(owner_id, kept, [note.id for note in notes if len(note.content) > LONG_CHARACTERS])
                Note.objects.filter(id__in=kept).update(is_indexed=True)


def index_goals(owner_id: UUID) -> None:
    waiting = PLANS.owned_by(owner_id).filter(stage=Stage.ACCEPTED, is_indexed=False).order_by("pk")
    while goals := dict(waiting.values_list("pk", "goal")[:TEXTS_AT_ONCE]):
        made = shards_for(owner_id, [Text("", lead=goal[:SEARCHED_GOAL]) for goal in goals.values()])
        with transaction.atomic():
            locked = Plan.objects.select_for_update(no_key=True).filter(pk__in=goals, is_indexed=False)
            if still := set(locked.order_by("pk").values_list("pk", flat=True)):
                store_texts(owner_id, {pk: new for pk, new in zip(goals, made, strict=True) if pk in still})
                Plan.objects.filter(pk__in=still).update(is_indexed=True)

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from planning.models import KIND, Note, Plan
from web.access import RUNS, Access
from web.finding import holds, register_result
from web.models import User

PLANS = Access(Plan, parent=("run", RUNS), load=lambda plans: plans.select_related("run"))
NOTES = Access(Note)
register_result(KIND, lambda word: holds("plan__current__content", word))
# To share a plan is not to share the projects and batches that its tasks work on.
RUNS.keep_apart_children_of(KIND)


def notes_of(user: User | UUID, *, origin: str = "", words: Iterable[str] = ()) -> QuerySet[Note]:
    """For lists: those of this origin whose title or content holds each word."""
    notes = NOTES.owned_by(user).filter(**({"origin": origin} if origin else {}))
    return notes.filter(*(holds("title", word) | holds("content", word) for word in words))

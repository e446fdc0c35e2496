from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet

from engine.workflow import follow_up_kinds
from knowledge.access import BATCHES
from planning.models import KIND, Note, Plan
from web.access import RUNS, Access
from web.finding import holds, register_result
from web.models import User

PLANS = Access(Plan, parent=("run", RUNS), load=lambda plans: plans.select_related("run"))
NOTES = Access(Note)
register_result(KIND, lambda word: holds("plan__current__content", word))


def _short_of_tasks(user: User | UUID | None) -> Q:
    """To share a plan is not to share the projects and batches that its tasks work on, so nor the runs that do.

    A task's change is opened by its project's shares. Its research is opened by the plan's, to readers of its batch.
    """
    opened = ~Q(root__kind=KIND) | Q(parent__kind=KIND, kind__in=follow_up_kinds())
    if user:
        batches = BATCHES.visible_to(user)
        for research in ("research", "parent__research", "parent__parent__research"):
            opened |= Q(**{f"{research}__batch__in": batches})
    return opened


RUNS.open_below = _short_of_tasks


def notes_of(user: User | UUID, *, origin: str = "", words: Iterable[str] = ()) -> QuerySet[Note]:
    """For lists: those of this origin whose title or content holds each word."""
    notes = NOTES.owned_by(user).filter(**({"origin": origin} if origin else {}))
    return notes.filter(*(holds("title", word) | holds("content", word) for word in words))

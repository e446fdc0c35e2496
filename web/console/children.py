from django.db.models import QuerySet

from engine.models import Run
from engine.workflow import follow_up_kinds


def started_by(run: Run) -> QuerySet[Run]:
    """The children that are part of its work, newest first."""
    return run.children.exclude(kind__in=follow_up_kinds()).order_by("-id")

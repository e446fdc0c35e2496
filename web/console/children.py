from django.db.models import QuerySet

from engine.models import Run

# A page shows these beside the question that each answers.
FOLLOW_UPS = ("answer", "suggestion")


def started_by(run: Run) -> QuerySet[Run]:
    """The children that are part of its work, newest first."""
    return run.children.exclude(kind__in=FOLLOW_UPS).order_by("-id")

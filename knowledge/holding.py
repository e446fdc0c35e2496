"""Which replaced versions no person and no run can reach by way of any work."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Q

from engine.models import Artifact, Run, Status, StepExecutionLog
from knowledge.citations import Cited
from knowledge.models import Answer, Source
from knowledge.uses import USES


def unheld_among(versions: Iterable[Source], reading: Sequence[Run]) -> list[Source]:
    """Call it with the locks of the runs that read their batch."""
    held = set(_named_by(reading)).union(*(USES[run.kind].holds(run) for run in reading))
    free = (version for version in versions if str(version.id) not in held)
    return [version for version in free if not any(USES[run.kind].cites(run, version) for run in reading)]


def _named_by(reading: Sequence[Run]) -> Iterator[str]:
    """What any version of any text cites, what an answer read, and all that unfinished work has been shown."""
    runs = Run.objects.filter(Q(id__in=[run.id for run in reading]) | Q(parent__in=reading))
    logs, answers = StepExecutionLog.objects.filter(run__in=runs), Answer.objects.filter(run__in=runs)
    unfinished = logs.exclude(run__status=Status.COMPLETED)
    for lists in (
        Artifact.objects.filter(run__in=runs).values_list("data__citations", flat=True),
        logs.filter(data__has_key="citations").values_list("data__citations", flat=True),
        unfinished.values_list("data__sentences", flat=True),
        answers.values_list("citations", flat=True),
    ):
        for citations in lists.iterator():
            yield from Cited.from_citations("", citations or ()).source_ids
    for ids in (
        *unfinished.values_list("data__read", flat=True),
        *answers.values_list("shares", flat=True),
        *answers.values_list("source_ids", flat=True),
    ):
        yield from ids or ()

"""What people said to a session while it played, and where that stands in its transcript."""

from bisect import bisect
from collections import defaultdict

from engine.models import StepExecutionLog
from flows.models import Session


def remarks_by_turn(session: Session) -> dict[int, list[StepExecutionLog]]:
    """By the turn that ended next, counted from 1."""
    found = defaultdict(list)
    if session.run.said:
        numbers = list(session.messages.values_list("number", flat=True))
        for remark in session.remarks.filter(number__lte=session.run.last_log):
            found[bisect(numbers, remark.number) + 1].append(remark)
    return found

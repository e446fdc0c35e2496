from engine.models import Run
from knowledge.scheduled import fetch_again
from research.actions import find_arrivals, take_in_sources
from research.models import KIND
from web.models import User
from web.schedules.jobs import REFRESHERS, Refresh, Refresher


def _prepare(run: Run, user: User) -> Refresh:
    session = run.research
    problems = fetch_again(session.batch, user)
    arrivals = find_arrivals(session=session, user=user)

    def apply() -> str:
        return "Its sources changed." if take_in_sources(session=session, user=user, arrivals=arrivals).changed else ""

    return Refresh(apply, problems)


def _sum_up(run: Run, changed: str) -> str:
    last = run.research.last_refresh
    return f"{last.data['summary']}." if last else changed


REFRESHERS[KIND] = Refresher(_prepare, sum_up=_sum_up)

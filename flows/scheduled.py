from engine.models import Run
from flows.access import FLOWS
from flows.actions import start_session
from flows.models import KIND
from web.access import Verb
from web.models import Schedule
from web.schedules.jobs import PLAYERS, Player


def _play(schedule: Schedule) -> Run:
    assert schedule.flow_id
    return start_session(
        user=schedule.owner,
        flow=FLOWS.find(schedule.owner, schedule.flow_id, Verb.VIEW),
        topic=schedule.topic,
        autoplay=True,
        batch_id=schedule.batch_id,
        model=schedule.model or None,
        budget=schedule.budget,
    ).run


PLAYERS[KIND] = Player(FLOWS, _play)

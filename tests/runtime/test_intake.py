"""Runs are claimed in batches, with a share for each owner."""

from collections import Counter

from engine import events
from engine.models import Run
from engine.runtime.intake import BATCH, OWNERS_SHARE, take_due


def queue(user, count):
    return [Run.objects.create(owner=user, kind="flow", status="queued").id for _ in range(count)]


def taken(intake):
    return [lease.run.id for lease in intake.leases]


def test_a_backlog_is_taken_oldest_first_and_a_newcomers_run_goes_before_it(new_local_api):
    hog, newcomer = new_local_api().user, new_local_api().user
    backlog, late = queue(hog, BATCH + 5), queue(newcomer, 1)
    first = take_due(500, [], Counter())
    assert (taken(first), first.more) == (backlog[:BATCH], True)
    second = take_due(3, taken(first), Counter({hog.id: BATCH}))
    assert (taken(second), second.more) == (late + backlog[BATCH : BATCH + 2], True)
    assert Run.objects.filter(owner=hog, status="running", epoch=1, lease_until__isnull=False).count() == BATCH + 2


def test_a_full_process_takes_only_each_owners_share_and_no_run_that_it_still_drives(new_local_api):
    served, newcomer = new_local_api().user, new_local_api().user
    queue(served, 3)
    held, *fresh = queue(newcomer, 5)
    intake = take_due(0, [held], Counter({served.id: OWNERS_SHARE}))
    assert (taken(intake), intake.driven) == (fresh[:OWNERS_SHARE], [held])


def test_a_run_that_cannot_be_claimed_keeps_no_other_waiting(user):
    broken, *sound = queue(user, 3)
    events.observers.append(events.Observer(lambda run, rows: run.id == broken, lambda run, rows: 1 / 0))
    try:
        assert taken(take_due(500, [], Counter())) == sound
    finally:
        events.observers.pop()
    assert (Run.objects.get(id=broken).status, Run.objects.get(id=sound[0]).last_seq) == ("queued", 1)


def test_a_backlog_of_just_one_batch_asks_for_no_second_claim(user):
    backlog = queue(user, BATCH)
    intake = take_due(500, [], Counter())
    assert (taken(intake), intake.more) == (backlog, False)

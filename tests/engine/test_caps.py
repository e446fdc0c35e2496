"""A user's monthly cap, and the usage that it counts."""

import threading
from datetime import timedelta

import pytest
from django.db.models.functions import Now

from engine import caps
from engine.ids import new_id
from engine.llm import Usage
from engine.models import MonthlyUsage, Reservation, Run, SpendingCap, StepExecutionLog
from engine.offered_models import find_model
from engine.store.usage import spent_this_month
from tests.support.client import at_once, eventually
from tests.support.flows import contents, play, start, straight
from tests.support.model_server import Answer

PRICED = "openai:priced"  # A tenth of a cent for a token in, and a fifth for one out.


def bill(model, tokens, **options):
    """The model writes so many tokens, or up to its limit. Gives the list of what each call cost."""
    costs = []

    def answer(request):
        read, written = len(request.text) // 4, min(tokens, request.body["max_tokens"])
        costs.append(read / 1000 + written / 500)
        finish = "stop" if written == tokens else "length"
        return Answer(**{"text": "text"} | options, usage=(read, written), finish=finish)

    model.script(answer)
    return costs


def begin(api, steps=1):
    return start(api, straight(steps), model=PRICED, autoplay=True)


def test_runs_pause_at_the_cap_which_deleting_them_does_not_lift(api, model):
    model.script(lambda request: Answer("text", usage=(200, 100)))  # $0.40 a call.
    cap = SpendingCap.objects.create(owner=api.user, dollars=0.8)
    first = play(api, straight(5), model=PRICED)
    assert (first["pause_reason"], first["usage"]["calls"]) == ("budget", 2)
    assert "cap of $0.80" in first["error"]
    api.delete(f"/api/runs/{first['id']}")
    [row] = MonthlyUsage.objects.filter(owner=api.user)
    assert (row.model, row.calls, row.input_tokens, row.output_tokens, row.cost) == (PRICED, 2, 400, 200, 0.8)

    second = play(api, straight(2), model=PRICED)
    assert (second["pause_reason"], second["usage"]["calls"]) == ("budget", 0)
    cap.dollars = 10
    cap.save()
    second = api.control(second, "resume", wait=60)
    assert (second["status"], second["error"]) == ("completed", None)


def test_last_months_spend_does_not_count(api, model):
    SpendingCap.objects.create(owner=api.user, dollars=5)
    MonthlyUsage.objects.create(owner=api.user, month="2020-01-01", model="x", subject_id=api.user.id, cost=100)
    assert play(api, straight(1), model=PRICED)["status"] == "completed"


@pytest.mark.parametrize(("cap", "status"), [(0.25, "paused"), (5, "completed")])
def test_runs_at_once_stay_under_the_cap_and_pause_only_if_it_cannot_pay(api, model, cap, status):
    costs = bill(model, 50, delay=0.05)
    SpendingCap.objects.create(owner=api.user, dollars=cap)
    runs = at_once(*[lambda: begin(api, 2)] * 8)
    assert {api.settle(run)["status"] for run in runs} == {status}
    assert 0 < sum(costs) <= cap and spent_this_month(api.user.id) == pytest.approx(sum(costs))
    assert not Reservation.objects.filter(owner=api.user).exists()


@pytest.mark.parametrize("reply", [{}, {"text": "", "reasoning": "Hm."}])
def test_a_reply_that_the_cap_cut_is_not_taken_for_the_answer(api, model, reply):
    costs = bill(model, 500, **reply)
    cap = SpendingCap.objects.create(owner=api.user, dollars=0.5)
    run = api.settle(begin(api), "paused")
    assert (contents(api, run), len(costs)) == ([], 1) and costs[0] <= 0.5
    bill(model, 500)
    cap.dollars = 2
    cap.save()
    api.control(run, "resume", wait=60)
    assert contents(api, run) == ["text"]


def test_a_model_with_no_price_is_not_called_under_a_cap(api, model):
    SpendingCap.objects.create(owner=api.user, dollars=100)
    run = play(api, straight(1))
    assert (run["pause_reason"], model.requests) == ("budget", []) and "openai:scripted has none" in run["error"]
    assert api.control(run, "resume", model=PRICED, wait=60)["status"] == "completed"


def test_a_call_that_waits_for_the_cap_is_not_sent_after_a_pause(api, model):
    bill(model, 5, hold=(hold := threading.Event()))
    SpendingCap.objects.create(owner=api.user, dollars=5)
    first = begin(api)
    eventually(lambda: model.requests)
    second = begin(api)
    eventually(lambda: api.run(second)["status"] == "running")
    assert api.control(second, "pause", wait=60)["pause_reason"] == "person"
    hold.set()
    api.settle(first, "completed")
    assert len(model.requests) == 1


@pytest.mark.parametrize("capped", [True, False])
@pytest.mark.parametrize("ending", ["delete", "cancel"])
def test_a_call_is_counted_though_its_run_ends_under_it(api, model, ending, capped):
    bill(model, 5, hold=threading.Event())
    if capped:
        SpendingCap.objects.create(owner=api.user, dollars=5)
    run = begin(api)
    [request] = eventually(lambda: model.requests)
    if ending == "delete":
        api.delete(f"/api/runs/{run['id']}")
    else:
        api.control(run, "cancel")
    [row] = eventually(lambda: list(MonthlyUsage.objects.filter(owner=api.user)))
    assert row.calls == 1 and row.cost >= len(request.text) // 4 / 1000
    eventually(lambda: not Reservation.objects.filter(owner=api.user).exists())


def test_a_call_that_was_committed_just_before_its_process_died_is_not_counted_again(user):
    run = Run.objects.create(owner=user, kind="flow", status="completed")
    log = StepExecutionLog.objects.create(run=run, number=1, outcome="succeeded")
    for call_id in (log.id, new_id()):
        row = caps.reservation_of(user.id, run.id, find_model(PRICED), 100, -60)
        row.id = call_id
        row.save(force_insert=True)
    while caps.count_lost_calls():
        pass
    assert spent_this_month(user.id) == pytest.approx(0.1)


def test_lost_calls_of_long_ago_are_not_kept(user):
    for days in (70, 0):
        row = caps.reservation_of(user.id, new_id(), find_model(PRICED), 100, -60)
        row.month = (row.month - timedelta(days=days)).replace(day=1)
        row.save(force_insert=True)
        while caps.count_lost_calls():
            pass
    assert [each.id for each in Reservation.objects.filter(owner=user)] == [row.id]
    assert sum(usage.calls for usage in MonthlyUsage.objects.filter(owner=user)) == 2


def test_a_process_that_was_only_held_up_replaces_the_estimate_once(user):
    SpendingCap.objects.create(owner=user, dollars=1)
    priced = find_model(PRICED)

    def reserve():
        return caps.reserve(user.id, user.id, priced, 100, range(1, 1000), 60)

    held = reserve()
    assert (held.output_tokens, held.dollars) == (450, pytest.approx(1))
    with pytest.raises(caps.CapReserved):
        reserve()
    Reservation.objects.filter(id=held.id).update(until=Now() - timedelta(seconds=1))
    while caps.count_lost_calls():
        pass
    assert (spent_this_month(user.id), reserve().output_tokens) == (pytest.approx(0.1), 400)
    for _ in range(2):
        caps.settle(user.id, user.id, priced, Usage(80, 10), held)
    row = MonthlyUsage.objects.get(owner=user)
    assert (row.calls, row.input_tokens, row.output_tokens, row.cost) == (1, 80, 10, pytest.approx(0.1))

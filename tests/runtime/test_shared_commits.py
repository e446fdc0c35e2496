"""Steps of several runs share a commit, and whatever keeps one out of it loses and doubles nothing."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest
from django.db import OperationalError, connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils.translation import gettext_lazy

from engine import events
from engine.llm import Usage
from engine.models import MonthlyUsage, Run, StepExecutionLog
from engine.runtime.leases import LeaseLost
from engine.runtime.shared_commits import commit_together
from engine.store.statements import lock
from tests.support.flows import contents, looping, start
from tests.support.leases import answered, lease_here


@pytest.fixture
def sessions(api):
    return [start(api, looping(3)) for _ in range(3)]


@pytest.fixture
def batch(sessions):
    """Each run has played two steps, and has a third to commit."""
    batch = []
    for number, lease in enumerate(map(lease_here, sessions)):
        for text in ("one", "two"):
            lease.commit(answered(lease, text))
        batch.append((lease, answered(lease, f"three of {number}")))
    assert all(lease.may_share(attempt) for lease, attempt in batch)
    return batch


def finish_alone(batch):
    for lease, attempt in batch:
        if not attempt.committed:
            lease.commit(attempt)


def assert_each_played_three(api, sessions):
    for number, session in enumerate(sessions):
        run = api.run(session)
        assert contents(api, session) == ["one", "two", f"three of {number}"]
        assert run["usage"]["calls"] == MonthlyUsage.objects.get(subject_id=run["id"]).calls == 3
        assert [event["seq"] for event in api.events(run)] == list(range(1, run["last_seq"] + 1))
        assert len(api.events(run, "step_completed")) == 3


def test_the_steps_are_stored_by_one_insert_and_each_run_gets_its_next(api, sessions, batch):
    with CaptureQueriesContext(connection) as queries:
        turns = commit_together(batch)
    assert sum("INSERT INTO engine_stepexecutionlog" in query["sql"] for query in queries) == 1
    assert [turn.start[0].step.title for turn in turns] == ["b"] * 3
    assert_each_played_three(api, sessions)


@pytest.mark.parametrize("text", ['"quoted" \\u0000 \\ %s %(x)s $1', "null", "😀 é\r\n\t\x1b\u2028", '{"a": [1]}'])
def test_a_reply_stays_text(api, sessions, batch, text):
    lease, attempt = batch[0]
    attempt.reply = replace(attempt.reply, text=text)
    assert commit_together([(lease, attempt)])[0]
    assert contents(api, sessions[0])[-1] == text


def test_a_run_that_met_a_command_is_left_out_and_obeys_it(api, sessions, batch):
    api.control(sessions[1], "pause")
    assert [bool(turn) for turn in commit_together(batch)] == [True, False, True]
    assert contents(api, sessions[1]) == ["one", "two"]
    finish_alone(batch)
    assert batch[1][0].advance(set(), {}, check=False, draining=False) is None
    assert api.run(sessions[1])["status"] == "paused"
    assert_each_played_three(api, sessions)


def test_a_run_that_was_taken_over_or_deleted_is_left_out(api, sessions, batch):
    Run.objects.filter(id=sessions[0]["id"]).update(epoch=F("epoch") + 1)
    api.control(sessions[1], "cancel")
    api.delete(f"/api/runs/{sessions[1]['id']}")
    assert [bool(turn) for turn in commit_together(batch)] == [False, False, True]
    for lease, attempt in batch[:2]:
        with pytest.raises(LeaseLost):
            lease.commit(attempt)
    assert contents(api, sessions[0]) == ["one", "two"]


def test_a_locked_run_holds_up_no_other_on_postgresql(api, sessions, batch):
    locked, done = Event(), Event()

    def hold():
        with transaction.atomic():
            lock(batch[0][0].run.id)
            locked.set()
            # SQLite has one lock for all runs, so there the commit waits.
            done.wait(30 if connection.vendor == "postgresql" else 0.1)
        connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(hold)
        locked.wait(30)
        turns = commit_together(batch)
        done.set()
    assert [bool(turn) for turn in turns] == [connection.vendor == "sqlite", True, True]
    finish_alone(batch)
    assert_each_played_three(api, sessions)


def test_a_save_that_touches_the_database_waits_for_the_lock(api, sessions, batch):
    lease, _ = batch[0]
    [step] = lease._next

    def save(result):
        Run.objects.filter(id=lease.run.id).update(title="Written with no lock")
        step.save(result)

    lease._next = [replace(step, save=save)]
    assert [bool(turn) for turn in commit_together(batch)] == [False, True, True]
    assert api.run(sessions[0])["title"] == "Tea"
    finish_alone(batch)
    assert_each_played_three(api, sessions)


def test_a_commit_whose_answer_was_lost_is_not_made_twice(api, sessions, batch, monkeypatch):
    def lose(*rings):
        raise OperationalError("connection lost")

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr("engine.store.commit.doorbell.ring", lose)
        commit_together(batch)
    assert len(contents(api, sessions[0])) == 3
    finish_alone(batch)
    assert_each_played_three(api, sessions)


def test_an_observer_is_told_in_the_steps_own_transaction(api, sessions, batch):
    events.observers.append(events.Observer(lambda run, rows: run is batch[2][0].run, lambda run, rows: 1 / 0))
    try:
        with pytest.raises(ZeroDivisionError):
            commit_together(batch)
    finally:
        events.observers.pop()
    assert [len(contents(api, session)) for session in sessions] == [2, 2, 2]
    finish_alone(batch)
    assert_each_played_three(api, sessions)


@pytest.mark.parametrize("commit", [commit_together, finish_alone])
def test_values_are_stored_as_their_columns_types(batch, commit):
    lease, attempt = batch[0]
    log_id = attempt.log.id
    attempt.usage, lease.run.budget_cost, lease.run.priced_cost = Usage(12.0, 1), math.inf, 0.1 + 0.2
    vars(attempt.log).update(id=str(log_id), title=gettext_lazy("Lazy"))
    commit(batch[:1])
    log, run = StepExecutionLog.objects.get(id=log_id), Run.objects.get(id=lease.run.id)
    assert (log.title, log.input_tokens) == ("Lazy", 12)
    assert (run.budget_cost, run.priced_cost, run.input_tokens) == (math.inf, 0.1 + 0.2, 14)
    Run.objects.filter(id=run.id).update(budget_cost=None)  # No request can set that one, and no answer can hold it.

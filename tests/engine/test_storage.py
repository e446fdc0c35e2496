"""Exact prompts, the bytes they take, and the queries of a step. Some tests drive a claim from this process."""

import json

import pytest
from django.db import DatabaseError, OperationalError, connection
from django.test.utils import CaptureQueriesContext

from engine.llm.types import Usage
from engine.models import Blob, Event, Run, StepExecutionLog
from engine.runtime.leases import LeaseLost, extend_leases
from engine.store.stored_prompts import sent_prompt
from engine.store.usage import counting, summed
from flows.workflow.briefing import TOPIC
from tests.support.client import eventually
from tests.support.flows import contents, looping, messages, play, start, straight
from tests.support.leases import answered, lease_here


def kilobyte(request):
    return f"{request.number} " + "".join(f"{request.number * 7919 + n:x} " for n in range(200))[:1000]


@pytest.mark.parametrize("scope", ["all", "last_round", {"last": 3}, {"roles": ["b"]}, "none"])
@pytest.mark.parametrize("name", ["openai:small", "anthropic:scripted"])
def test_the_stored_prompt_is_what_was_sent(api, model, scope, name):
    model.script(kilobyte)
    session = play(api, looping(5, context_scope=scope), model=name, topic="{{ USER }} {% x %} <b>&\n" * 20)
    assert [api.prompt(session, step) for step in api.steps(session)] == [r.messages for r in model.requests]
    assert "{{ USER }} {% x %} <b>&" in model.requests[0].text


def test_a_stored_prompt_knows_which_texts_it_shortened(api, model):
    session = play(api, straight(1), model="openai:small", topic="Tea. " * 2000)
    prompt = sent_prompt(StepExecutionLog.objects.get(run_id=session["id"]))
    assert prompt.shortened == {TOPIC} and prompt.then("user", "More").cuts(TOPIC)
    assert [message.role for message in prompt.messages()] == ["system", "user"]


def test_a_long_session_is_fitted_and_the_log_says_what_was_left_out(api, model):
    model.script(kilobyte)
    session = play(api, looping(6), model="openai:small")
    last = model.requests[-1].text
    assert len(last) < 1536 * 3.5 and "Topic: Tea" in last and kilobyte(model.requests[-2]).strip() in last
    shown = [kilobyte(request).strip() in last for request in model.requests[:-1]]
    assert shown == sorted(shown)
    assert api.steps(session)[-1]["omitted"] == [f"the first {shown.count(False)} messages"]


def test_a_message_too_long_for_the_context_is_shown_in_part(api, model):
    model.reply("start " + "word " * 3000 + "finish")
    session = play(api, straight(2), model="openai:small")
    assert "finish" in model.requests[1].text and "start" not in model.requests[1].text
    assert api.prompt(session, api.steps(session)[1]) == model.requests[1].messages


def stored_bytes(api, session):
    rows = [
        *StepExecutionLog.objects.filter(run=session["id"]).values(),
        *Event.objects.filter(run=session["id"]).values(),
    ]
    return len(json.dumps(rows, default=str)) + sum(blob.size for blob in Blob.objects.filter(owner=api.user))


def test_ten_times_the_turns_take_about_ten_times_the_bytes(new_api, model):
    model.script(kilobyte)
    sizes = []
    for passes in (5, 50):
        api = new_api()
        sizes.append(stored_bytes(api, play(api, looping(passes))))
    assert 8 < sizes[1] / sizes[0] < 10.5


def test_nul_and_lone_surrogates_are_stored(api, model):
    model.reply("a\x00b\ud800c")
    session = play(api, straight(2), topic="x\x00y\udfffz")
    assert (session["status"], session["topic"]) == ("completed", "x\ufffdy\ufffdz")
    assert contents(api, session)[0] == "a\ufffdb\ufffdc"
    assert api.get("/api/runs?q=x%00y")["results"][0]["id"] == session["id"]


def test_blobs_are_shared_and_swept_with_their_last_user(api):
    first, second = (play(api, straight(2), topic="long topic " * 100) for _ in range(2))
    blobs = Blob.objects.filter(owner=api.user, size__gt=1000)
    assert blobs.count() == 1
    api.delete(f"/api/runs/{first['id']}")
    assert "long topic " * 99 in api.prompt(second, api.steps(second)[0])[1]["content"]
    api.delete(f"/api/runs/{second['id']}")
    assert not Blob.objects.filter(owner=api.user).exists()


@pytest.mark.slow
def test_a_step_makes_the_same_queries_at_step_10_and_step_1000(api):
    lease, counts = lease_here(start(api, looping(501))), {}
    for number in range(1, 1001):
        extend_leases([lease.run.id])
        with CaptureQueriesContext(connection) as queries:
            lease.commit(answered(lease))
        counts[number] = len(queries)
        connection.queries_log.clear()
    # Once a second, a step also reads its owner's cap and webhooks.
    assert min(counts[n] for n in range(10, 20)) == min(counts[n] for n in range(990, 1000)) <= 7


def test_a_failure_at_any_write_of_a_commit_can_be_retried_and_never_miscounts(api):
    session = start(api, looping(3))
    lease, failures = lease_here(session), 0
    for position in range(6):
        attempt, countdown = answered(lease), iter(range(position, -9, -1))

        def fail(execute, *arguments, countdown=countdown):
            if next(countdown) == 0:
                raise OperationalError("injected")
            return execute(*arguments)

        try:
            with connection.execute_wrapper(fail):
                lease.commit(attempt)
        except DatabaseError:
            failures += 1
            lease.commit(attempt)
    assert lease.advance(set(), {}, check=False, draining=False) is None
    assert failures >= 2
    assert [(m["step_order"], m["loop_iteration"]) for m in messages(api, session)] == [
        (order, number) for number in (1, 2, 3) for order in (1, 2)
    ]
    run = api.run(session)
    assert run["usage"]["calls"] == 6
    assert [event["seq"] for event in api.events(run)] == list(range(1, run["last_seq"] + 1))


def test_a_commit_whose_answer_was_lost_is_not_made_twice(api, monkeypatch):
    session = start(api, looping(2))
    lease = lease_here(session)
    attempt, commit = answered(lease), connection.commit

    def commit_and_drop():
        commit()
        raise OperationalError("connection lost")

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(connection, "commit", commit_and_drop)
        lease.commit(attempt)
    lease.commit(attempt)
    assert (len(api.steps(session)), api.run(session)["usage"]["calls"]) == (1, 1)


def test_a_driver_whose_lease_was_taken_cannot_commit(api):
    session = start(api, straight(2))
    lease = lease_here(session)
    attempt = answered(lease)
    Run.objects.filter(id=session["id"]).update(lease_until="2000-01-01T00:00Z")
    api.settle(session, "completed")
    with pytest.raises(LeaseLost):
        lease.commit(attempt)
    assert contents(api, session) == ["Reply 1", "Reply 2"]


BREAK_EVENTS = {
    "sqlite": (
        "CREATE TRIGGER broken BEFORE INSERT ON engine_event WHEN NEW.type = 'loop_continue' "
        "BEGIN SELECT RAISE(ABORT, 'injected'); END",
        "DROP TRIGGER broken",
    ),
    "postgresql": (
        "ALTER TABLE engine_event ADD CONSTRAINT broken CHECK (type <> 'loop_continue') NOT VALID",
        "ALTER TABLE engine_event DROP CONSTRAINT broken",
    ),
}


def test_the_server_retries_a_database_error_without_calling_the_model_again(api, model, server):
    breaks, mends = BREAK_EVENTS[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(breaks)
        try:
            session = start(api, looping(2), autoplay=True)
            eventually(lambda: any("database error" in x and session["id"] in x for x in server.output.splitlines()))
        finally:
            cursor.execute(mends)
    api.settle(session, "completed")
    assert contents(api, session) == [f"Reply {number}" for number in range(1, 5)]
    assert [event["executed_loops"] for event in api.events(session, "loop_continue", "loop_break")] == [1, 2]


def test_calls_that_share_a_commit_are_charged_as_one_row_for_each_model():
    rows = [counting(None, None, model, Usage(10, 2), 0.5) for model in "aba"]
    totals = [(row["model"], row["calls"], row["input_tokens"], row["cost"]) for row in summed(rows)]
    assert totals == [("a", 2, 20, 1.0), ("b", 1, 10, 0.5)]

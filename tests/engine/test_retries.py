"""What the engine does about each kind of model fault."""

import json
from datetime import timedelta

import pytest

from engine.models import PendingStep
from engine.store.clock import clock
from tests.support.client import eventually
from tests.support.deployment import free_port
from tests.support.flows import contents, messages, play, start, straight
from tests.support.leases import answered, lease_here
from tests.support.model_server import Answer, Refusal
from tests.support.toy import outcomes, results, start_toy


@pytest.mark.parametrize(
    "fault",
    [
        Answer("half", finish=None),
        Answer("half", error={"message": "overloaded"}),
        Answer("half", drop=True),
        Refusal(503),
    ],
)
def test_a_passing_fault_is_retried_and_partial_text_is_never_used(api, model, fault):
    model.reply(fault, "whole")
    session = play(api, straight(1))
    assert (contents(api, session), outcomes(api, session)) == (["whole"], ["failed", "succeeded"])
    assert [event["attempt"] for event in api.events(session, "retry_scheduled")] == [1]


def test_retries_run_out_with_the_cause(api, model):
    model.script(lambda request: Refusal(500, "out of coffee"))
    session = play(api, straight(1))
    assert session["status"] == "failed" and "out of coffee" in session["error"]
    assert (len(model.requests), session["usage"]["calls"]) == (6, 0)


@pytest.mark.slow
def test_a_backoff_holds_no_driver_and_survives_a_restart(deploy, model):
    server = deploy()
    api = server.api()
    model.reply(Refusal(429, headers={"Retry-After": "9"}))
    session = start(api, straight(1), autoplay=True)
    [retry] = eventually(lambda: api.events(session, "retry_scheduled"))
    assert retry["delay"] == 9
    eventually(lambda: api.run(session)["status"] == "queued")
    server.restart()
    api.settle(session, "completed")
    assert model.requests[1].at - model.requests[0].at >= 9


def test_no_model_reachable_says_what_to_set(deploy):
    api = deploy(OPENAI_BASE_URL=f"http://127.0.0.1:{free_port()}/v1").api()
    session = play(api, straight(1))
    assert session["status"] == "failed" and "OPENAI_BASE_URL" in session["error"]


def test_a_refused_key_fails_at_once_and_appears_nowhere(api, model, server):
    model.reply(Refusal(401, "Incorrect API key provided: sk-scripted-key"))
    session = play(api, straight(1))
    assert (session["status"], len(model.requests)) == ("failed", 1)
    assert "sk-scripted-key" not in json.dumps([session, api.events(session), api.steps(session), server.output])


def test_prose_that_was_cut_off_is_kept_and_marked(api, model):
    model.reply(Answer("It was a dark and", finish="length"))
    [message] = messages(api, play(api, straight(1)))
    assert (message["content"], message["cut"]) == ("It was a dark and", True)


def test_reasoning_is_kept_apart_and_missing_usage_is_marked(api, model):
    model.reply(Answer("answer", reasoning="thought", usage=None))
    session = play(api, straight(2))
    step = api.get(f"/api/runs/{session['id']}/steps/{api.steps(session)[0]['id']}")
    assert (step["output"], step["reasoning"], step["usage_estimated"]) == ("answer", "thought", True)
    assert session["usage"]["estimated"] and "thought" not in model.requests[1].text


@pytest.mark.parametrize("bad", ["No JSON here.", {"other": 1}, Answer('{"score": 1', finish="length")])
def test_a_bad_structured_reply_is_repaired_in_a_step_of_its_own(api, model, bad):
    model.reply(bad, 'Here:\n```json\n{"score": 7}\n```')
    run = start_toy(api, {"a": {"schema": True}}, wait=60)
    assert (results(api, run), outcomes(api, run)) == ({"a": "score=7"}, ["invalid", "succeeded"])
    assert '"score"' in model.requests[0].text
    assert [message["role"] for message in model.requests[1].messages] == ["system", "user", "assistant", "user"]
    assert api.prompt(run, api.steps(run)[1]) == model.requests[1].messages


def test_repairs_are_bounded_and_a_retry_starts_afresh(api, model):
    model.reply(*["unfit"] * 5)
    run = start_toy(api, {"a": {}}, wait=60)
    assert run["status"] == "failed" and "not in the form that was asked for" in run["error"]
    assert "That does not fit." in model.requests[1].text and "That does not fit." not in run["error"]
    assert run["usage"]["calls"] == len(model.requests) == 4
    assert api.control(run, "retry", wait=60)["status"] == "completed"
    assert len(model.requests[4].messages) == 2


@pytest.mark.parametrize("words", ["This model's maximum context length is 4096 tokens.", "context length exceeded"])
def test_an_overflow_is_fitted_smaller_and_sent_again(api, model, words):
    overflow = Refusal(400, {"error": {"message": words, "code": "context_length_exceeded"}})
    model.script(lambda request: overflow if len(request.text) > 12_000 else "fits")
    run = start_toy(api, {"a": {"notes": "word " * 6000}}, wait=60)
    assert results(api, run) == {"a": "fits"}
    assert "characters of the notes" in api.steps(run)[-1]["omitted"][0]


def test_a_prompt_that_cannot_fit_fails_with_advice(api, model):
    run = start_toy(api, {"a": {"goal": "word " * 3000}}, wait=60, model="openai:small")
    assert "larger context" in run["error"] and not model.requests


def test_a_try_that_falls_due_in_the_middle_of_a_turn_is_not_forgotten(api, monkeypatch):
    lease = lease_here(start(api, straight(1)))
    step, now = answered(lease).step, clock.now()
    due = now + timedelta(seconds=0.5)
    lease._pending[step.key] = PendingStep(key=step.key, next_try_at=due)
    monkeypatch.setattr(clock, "now", (now + timedelta(seconds=seconds) for seconds in range(9)).__next__)
    turn = lease.advance({"another"}, {}, check=False, draining=False)
    monkeypatch.undo()
    assert turn.start or turn.retry_at == due

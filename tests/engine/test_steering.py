"""A person's word to a run that is at work."""

import random
import time
from threading import Event

from tests.support.client import at_once, eventually
from tests.support.model_server import Answer
from tests.support.tools import calling
from tests.support.toy import errand, outcomes, results, start_toy

CHAIN = {"a": {}, "b": {"after": ["a"]}, "c": {"after": ["b"]}}


def test_every_later_prompt_has_it_and_the_call_in_flight_is_kept(api, model):
    model.reply(Answer("A", hold=(hold := Event())))
    run = start_toy(api, CHAIN)
    model.wait_for(1)
    api.say(run, "Write in <b>French</b>.")
    hold.set()
    api.settle(run, "completed")
    assert [request.text.count("Write in <b>French</b>.") for request in model.requests] == [0, 1, 1]
    word, *rest = api.steps(run)
    assert (word["kind"], word["labels"]["author"], results(api, run)["a"]) == ("steer", api.user.username, "A")
    assert api.prompt(run, rest[-1])[-1]["content"] == model.requests[-1].messages[-1]["content"]
    assert "completed" in api.say(run, "More.", expect=409)["error"]["message"]


def test_interrupt_aborts_the_call_in_flight(api, model):
    model.reply(Answer("Lost", hold=Event()), "Kept")
    run = start_toy(api, {"a": {}})
    model.wait_for(1)
    api.say(run, "Stop, and be brief.", interrupt=True)
    api.settle(run, "completed")
    assert "be brief" in model.requests[1].text and results(api, run) == {"a": "Kept"}
    assert outcomes(api, run) == ["succeeded", "superseded", "succeeded"]


def test_if_no_prompt_follows_the_model_is_called_once_more(api, model):
    for start in (lambda: start_toy(api, {"a": {}}), lambda: errand(api, wait=None)):
        asked = len(model.requests)
        model.reply(Answer("First.", hold=(hold := Event())), "Second.")
        run = start()
        model.wait_for(asked + 1)
        api.say(run, "And the moon?")
        hold.set()
        api.settle(run, "completed")
        assert [message["role"] for message in model.requests[-1].messages] == ["system", "user", "assistant", "user"]
        assert "And the moon?" in model.requests[-1].text and api.steps(run)[-1]["output"] == "Second."


def test_a_word_that_is_accepted_is_never_lost_to_a_run_that_is_just_ending(api, model):
    rng = random.Random(1)
    for number in range(16):
        model.reply(Answer("Done.", hold=(hold := Event())))
        asked, run = len(model.requests), start_toy(api, {"a": {}})
        model.wait_for(asked + 1)

        def say(run=run, number=number):
            time.sleep(rng.random() * 0.1 * (number % 2))
            return api.http.post(f"/api/runs/{run['id']}/messages", json={"text": f"Word {number}."}).status_code

        # The first word is surely in time.
        refused = {201: False, 409: True}[at_once(say, hold.set)[0] if number else say()]
        assert number or not refused
        hold.set()
        api.settle(run, "completed")
        assert (f"Word {number}." in model.requests[-1].text) != refused


def test_at_a_gate_it_leaves_the_gate_and_waits_for_the_next_prompt(api, model):
    run = start_toy(api, {"a": {}}, approval=True, wait=60)
    assert api.say(run, "Shorter.")["gate"] == run["gate"]
    api.decide(run, "adjust", feedback="Again.")
    assert "Shorter." in model.requests[1].text


def test_it_reaches_the_children_at_work_and_those_still_to_start(api, model):
    hold = Event()
    model.reply(calling(("delegate", {"text": "one"}), ("delegate", {"text": "two"})), Answer("One.", hold=hold))
    run = errand(api, wait=None)
    model.wait_for(2)
    api.say(run, "Use metres.")
    hold.set()
    api.settle(run, "completed")
    assert ["Use metres." in request.text for request in model.requests] == [False, False, True, True, True]


def test_only_someone_with_edit_may_speak_and_not_beyond_the_models_room(api, outsider, model):
    run = start_toy(api, {"a": {}}, approval=True, wait=60, model="openai:small")
    outsider.say(run, "Hello.", expect=404)
    api.share(run, outsider, "decide")
    outsider.say(run, "Hello.", expect=403)
    api.share(run, outsider, "edit")
    outsider.say(run, "Hello.")
    assert eventually(lambda: api.events(run, "step_completed")[-1]["by"] == outsider.user.username)
    assert "more briefly" in api.say(run, "word " * 1000, expect=400)["error"]["message"]
    api.say(run, " ", expect=400)


def test_a_child_on_a_smaller_model_is_not_given_more_than_it_has_room_for(api, model):
    small = {"child": True, "model": "openai:small"}
    model.reply(Answer("Done.", hold=(hold := Event())))
    run = start_toy(api, {"a": small})
    model.wait_for(1)
    assert "openai:small has room" in api.say(run, "word " * 1000, expect=400)["error"]["message"]
    hold.set()
    assert [step["kind"] for step in api.steps(api.settle(run, "completed"))] == ["message"]

    model.reply(Answer("Done.", hold=(hold := Event())))
    run = start_toy(api, {"a": {}, "b": small | {"after": ["a"]}})
    model.wait_for(2)
    api.say(run, "word " * 1000)
    hold.set()
    assert "openai:small has room" in results(api, api.settle(run, "completed"))["b"]

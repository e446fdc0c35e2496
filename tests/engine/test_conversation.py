"""The engine's conversation, as the toy's errand uses it."""

import json
import os
import re
from itertools import pairwise

import pytest

from tests.support.model_server import Refusal
from tests.support.tools import calling
from tests.support.toy import errand, results


def shout(text):
    return calling(("shout", {"text": text}))


def test_calls_are_made_in_order_and_bad_ones_are_answered_with_their_fault(api, model):
    model.reply(calling(("shout", {"text": "a"}), ("whisper", {}), ("shout", {"text": 1})), "Done.")
    run = errand(api)
    first, second, third = model.requests[1].tool_results
    assert first == "A" and "no such tool. You have shout, delegate" in second and "do not fit" in third
    assert (run["status"], results(api, run)["answer"]) == ("completed", "Done.")


def test_the_whole_calls_of_a_reply_that_was_cut_off_are_made(api, model):
    model.reply(calling(("shout", {"text": "a"}), ("shout", '{"text": "b'), finish="length"), "Done.")
    errand(api)
    assert model.requests[1].tool_results[0] == "A" and "cut off" in model.requests[1].tool_results[1]


def test_a_long_result_is_stored_whole_and_read_a_part_at_a_time(api, model):
    text, parts = "".join(f"line {number} of a long result\n" for number in range(1, 3001)), []

    def read_on(request):
        parts.append(request.tool_results[-1] if request.tool_results else request.text)
        found = re.search(r'call `more` with "result": (\d+), "start": (\d+)', parts[-1])
        return calling(("more", {"result": int(found[1]), "start": int(found[2])})) if found else "Done."

    model.reply(shout(text))
    model.script(read_on)
    run = errand(api)
    assert api.steps(run)[1]["output"] == text.upper() and run["status"] == "completed"
    assert re.search(r"\[Lines 1 to [\d,]+ of 3,000\.", parts[0]) and len(parts) > 2
    assert re.findall(r"^LINE (\d+) ", "\n".join(parts), re.MULTILINE) == [str(n) for n in range(1, 3001)]


def test_a_model_that_repeats_itself_is_told_once_and_then_the_run_pauses(api, model):
    model.script(lambda request: "Done." if "try another way" in request.text else shout("a"))
    run = errand(api)
    assert (run["status"], run["pause_reason"]) == ("paused", "stuck") and run in api.all("/api/runs?inbox=true")
    assert ["just these calls before" in request.text for request in model.requests] == [False, False, True]
    assert api.control(run, "resume", wait=60)["status"] == "completed"


@pytest.mark.slow
def test_300_calls_through_compactions_hold_the_request_and_every_word_from_a_person(api, model):
    said, started = [], []

    def work(request):
        if request.number % 40 == 0:
            said.append((request.number, f"Mind rule {request.number}."))
            api.say(started[0], said[-1][1])
        return shout(f"item {request.number} " * 60) if request.number <= 300 else "Done."

    model.script(work)
    started.append(errand(api, "sort the whole archive", wait=None))
    run = api.settle(started[0], "paused")
    assert (run["pause_reason"], len(model.requests)) == ("budget", 200) and "no budget" in run["error"]
    assert api.control(run, "resume", wait=60)["status"] == "completed"

    for request in model.requests:
        assert "sort the whole archive" in request.text
        assert [request.text.count(text) for number, text in said] == [request.number > number for number, _ in said]
    sent = [json.dumps([request.body["tools"], request.messages]) for request in model.requests]
    repeated = sum(len(os.path.commonprefix(pair)) for pair in pairwise(sent))  # noqa: RUF071
    kinds = [step["kind"] for step in api.steps(run)]
    print(f"{repeated / sum(map(len, sent)):.1%} repeated, {kinds.count('compaction')} compactions")
    assert repeated / sum(map(len, sent)) >= 0.9 and kinds.count("tool_call") == 300 and kinds.count("compaction") >= 3
    assert "earlier turns in this work are left out" in model.requests[-1].text


def test_with_a_budget_it_is_the_only_limit(api, model):
    model.script(lambda request: shout(str(request.number)))
    run = errand(api, budget={"calls": 205})
    assert (run["pause_reason"], run["usage"]["calls"]) == ("budget", 205)


def test_a_model_whose_server_refuses_tools_gets_them_in_words(deploy, model):
    def answer(request):
        if request.tools:
            return Refusal(400, "gemma does not support tools")
        if "The result of shout:\nA" in request.text:
            return "Done."
        return 'First this.\nCALL shout {"text": "a"}\nCALL shout {"text": \nIt gave B.'

    model.script(answer)
    api = deploy().api()  # It remembers the refusal.
    assert results(api, errand(api))["answer"] == "Done."
    _, first, second = model.requests
    assert "shout: Gives the text in capitals." in first.messages[0]["content"]
    assert [message["role"] for message in second.messages] == ["system", "user", "assistant", "user"]
    assert "must be one JSON object" in second.text and "It gave B." not in second.text

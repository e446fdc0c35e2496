"""A role's prompts grow at their end."""

import json
from itertools import pairwise, takewhile
from operator import eq

import pytest

from tests.support.flows import looping, play, start, step


def long_reply(request):
    return f"Reply {request.number}. " + "Some words of a reply. " * 12


@pytest.mark.parametrize("stepped", [False, True])
def test_each_prompt_is_the_roles_last_with_more_and_reads_back_exactly(api, model, stepped):
    session = (start if stepped else play)(api, looping(4))
    for _ in range(8 * stepped):
        step(api, session)
    sent = [request.messages for request in model.requests]
    assert all(later[: len(earlier)] == earlier for earlier, later in zip(sent, sent[2:], strict=False))
    assert [(turn["role"], turn["content"]) for turn in sent[2][2:]] == [
        ("assistant", "Reply 1"),
        ("user", "b: Reply 2\n\n---\n\nYour turn, a. Take your turn."),
    ]
    assert [api.prompt(session, log) for log in api.steps(session)] == sent


def test_only_a_prompt_that_may_be_sent_again_is_marked_for_caching(api, model):
    play(api, [{"speaker": name} for name in "aba"], model="anthropic:scripted")
    assert ["cache_control" in str(request.body) for request in model.requests[:2]] == [True, False]


def test_a_full_context_is_compacted_seldom_and_by_a_lot(api, model):
    model.script(long_reply)
    session = play(api, looping(30), model="openai:small")
    own = [request.messages for request in model.requests[::2]]
    fresh = [index for index in range(1, 30) if own[index][: len(own[index - 1])] != own[index - 1]]
    assert 2 <= len(fresh) <= 8
    assert all(f"Reply {2 * index}." in own[index][-1]["content"] for index in range(1, 30))
    last = model.requests[-1].text
    dropped = sum(f"Reply {number}." not in last for number in range(1, 60))
    assert api.steps(session)[-1]["omitted"] == [f"the first {dropped} messages"]


def test_a_scope_still_hides_what_an_earlier_prompt_held(api, model):
    play(api, [{"speaker": "a"}, {"speaker": "b"}, {"speaker": "a", "context_scope": "none"}, {"speaker": "a"}])
    assert "Reply" not in model.requests[2].text
    assert all(f"Reply {number}" in model.requests[3].text for number in (1, 2, 3))


def test_a_topic_that_is_cut_is_warned_about_once_for_each_role(api):
    session = start(api, looping(2), topic="Many words. " * 2000, model="openai:small")
    for _ in range(4):
        step(api, session)
    warnings = [event["message"] for event in api.events(session, "warning")]
    assert len(warnings) == 2 and "The topic is too long for openai:small, so a saw only its start" in warnings[0]


def test_twenty_turns_of_a_role_are_mostly_a_prefix_that_was_sent_before(api, model):
    model.script(lambda request: long_reply(request) * 3)
    play(api, looping(20))
    for own in (model.requests[::2], model.requests[1::2]):
        sent = [json.dumps(request.messages).encode() for request in own]
        repeated = sum(len(list(takewhile(bool, map(eq, *pair)))) for pair in pairwise(sent))
        print(f"{repeated / sum(map(len, sent[1:])):.1%}")
        assert repeated / sum(map(len, sent[1:])) >= 0.85

from threading import Event

import pytest

from tests.support.client import at_once, eventually
from tests.support.flows import ROLES, contents, flow_of, looping, messages, play, start, step, straight
from tests.support.model_server import Answer, Refusal

THREE = [*ROLES, {"name": "c", "prompt": "You are C."}]
WITH_HUMAN = [ROLES[0], {"name": "b", "human": True}]


@pytest.mark.parametrize(
    ("scope", "shown"),
    [
        ("all", [1, 2, 3, 4, 5]),
        ("none", []),
        ("last_message", [5]),
        ("last_round", [3, 4, 5]),
        ({"last": 2}, [4, 5]),
        ({"last": 0}, []),
        ({"last": 9}, [1, 2, 3, 4, 5]),
        ({"roles": ["b"]}, [2, 4]),
        ({"roles": ["a", "c"]}, [1, 3, 5]),
    ],
)
def test_context_scope(api, model, scope, shown):
    steps = [{"speaker": name} for name in "ababc"] + [{"speaker": "a", "context_scope": scope}]
    play(api, steps, roles=THREE)
    prompt = model.requests[-1].text
    assert [number for number in range(1, 6) if f"Reply {number}" in prompt] == shown
    assert "Tea" in prompt


def test_the_prompt_has_the_role_target_and_task_in_alternating_turns(api, model):
    steps = [
        {"speaker": "a"},
        {"speaker": "b", "instruction": "Rhyme."},
        {"speaker": "c", "target": "a", "task_type": "ask"},
    ]
    play(api, steps, roles=THREE)
    assert [[message["role"] for message in request.messages] for request in model.requests] == [["system", "user"]] * 3
    system, user = (message["content"] for message in model.requests[2].messages)
    assert system.startswith("You are C.") and "You are A." not in system
    assert "a: Reply 1\n\nb: Reply 2" in user and "Address a. Ask the one question" in user
    assert model.requests[1].text.endswith("Rhyme.")


def test_a_role_can_have_its_own_model(api, model):
    play(api, looping(1), roles=[ROLES[0], {"name": "b", "model": "openai:priced"}])
    assert [request.model for request in model.requests] == ["scripted", "priced"]


def test_two_steps_at_once_never_play_the_same_step(api, model):
    model.script(lambda request: Answer(f"Reply {request.number}", delay=0.02))
    session, played = start(api, looping(5)), []
    while api.run(session)["status"] != "completed":
        answers = at_once(*[lambda: api.http.post(f"/api/sessions/{session['id']}/run-next-step")] * 3)
        assert {answer.status_code for answer in answers} <= {200, 409}
        played += [answer.json()["execution_info"]["executed_steps_count"] for answer in answers if answer.is_success]
    assert sorted(played) == list(range(1, 11)) and len(model.requests) == 10


def test_a_playing_session_cannot_be_stepped(api, model):
    model.reply(Answer("held", hold=Event()))
    assert "is playing" in step(api, start(api, straight(2), autoplay=True), expect=409)["error"]["message"]


def test_a_step_that_fails_says_why_and_is_retried_as_one_step(api, model):
    model.reply(Refusal(401))
    session = start(api, straight(3))
    assert "OPENAI_API_KEY" in step(api, session, expect=409)["error"]["message"]
    assert api.control(session, "retry", wait=60)["status"] == "paused"
    assert len(messages(api, session)) == 1


def test_a_step_beyond_the_budget_says_so(api):
    assert step(api, start(api, straight(1), budget={"calls": 0}), expect=409)["error"]["code"] == "budget_spent"


def test_a_step_that_outlasts_the_wait_goes_on(api, model):
    hold = Event()
    model.reply(Answer("late", hold=hold))
    session = start(api, straight(2))
    assert step(api, session, wait=0.2, expect=202)["message"] is None
    hold.set()
    eventually(lambda: contents(api, session) == ["late"])


def test_stepping_through_human_turns(api, model):
    session = start(api, [{"speaker": name} for name in "baba"], roles=WITH_HUMAN)
    turn = step(api, session, expect=200)
    assert (turn["message"], turn["gate"]["kind"], turn["gate"]["content"]["speaker"]) == (None, "turn", "b")
    assert list(api.decide(turn, text=" ", expect=400)["error"]["fields"]) == ["text"]
    assert api.decide(turn, text="  Hello\n")["status"] == "paused"
    assert step(api, session)["message"]["content"] == "Reply 1"
    turn = step(api, session, expect=200)
    assert turn["message"] is None
    assert api.decide(turn, text="Again")["status"] == "paused"
    assert step(api, session)["execution_info"]["is_finished"]
    assert contents(api, session) == ["  Hello\n", "Reply 1", "Again", "Reply 2"]
    assert "b: Again" in model.requests[1].text


def test_a_person_can_end_a_loop_on_autoplay(api):
    steps = looping(9)
    steps[1]["logic_config"]["exit_condition"] = {"type": "contains", "text": "DONE"}
    session = api.decide(play(api, steps, cast={"b": "human"}), text="More")
    assert session["gate"]["content"]["loop_iteration"] == 2
    session = api.decide(session, text="DONE")
    assert (session["status"], session["usage"]["calls"]) == ("completed", 2)
    assert [message["result_type"] for message in messages(api, session)] == [None, "loop_continue", None, "loop_break"]


def test_cast_takes_a_persona_from_the_users_own_library(api, outsider, model):
    pirate = api.post("/api/roles", {"name": "Pirate", "prompt": "You say arr."})
    assert messages(api, play(api, looping(1), cast={"a": pirate["id"]}))[0]["speaker"] == "a"
    assert "You say arr." in model.requests[0].text and "You are A." not in model.requests[0].text
    for cast, field in [({"a": pirate["id"]}, "cast.a"), ({"z": "human"}, "cast.z"), ({"a": "robot"}, "cast.a")]:
        assert list(start(outsider, looping(1), cast=cast, expect=400)["error"]["fields"]) == [field]


def test_a_session_keeps_the_flow_that_it_started_with(api):
    session = start(api, straight(3))
    api.put(f"/api/flows/{session['flow_id']}", flow_of(straight(1)))
    step(api, session)
    api.delete(f"/api/flows/{session['flow_id']}")
    assert api.control(session, "resume", wait=60)["executed_steps_count"] == 3


def branch(api, session, message, **fields):
    return api.post(
        f"/api/sessions/{session['id']}/branch", {"message_id": message["id"], **fields}, wait=60, expect=201
    )


def test_a_branch_keeps_loop_counts_and_outlives_its_origin(api, model):
    model.reply("Reply 1", Refusal(503))
    origin = play(api, looping(3), topic="A long topic. " * 30)
    before = messages(api, origin)
    copy = branch(api, origin, before[2], content="Rewritten")
    assert (copy["status"], copy["origin_id"], copy["usage"]["calls"]) == ("paused", origin["id"], 0)
    assert messages(api, origin) == before
    api.delete(f"/api/runs/{origin['id']}")
    assert step(api, copy)["execution_info"]["flow_logic_applied"]["executed_loops"] == 2
    assert "a: Rewritten" in model.requests[-1].text and before[2]["content"] not in model.requests[-1].text
    api.control(copy, "resume", wait=60)
    assert [message["loop_iteration"] for message in messages(api, copy)] == [1, 1, 2, 2, 3, 3]
    steps = api.steps(copy)
    assert [api.prompt(copy, steps[n]) for n in (1, 5)] == [model.requests[n].messages for n in (2, -1)]
    assert [event["output"] for event in api.events(copy, "step_completed")] == contents(api, copy)


def test_a_rewritten_message_is_judged_by_the_exit_condition(api):
    steps = [*looping(3), {"order": 3, "speaker": "a"}]
    steps[1]["logic_config"]["exit_condition"] = {"type": "contains", "text": "APPROVED"}
    origin = play(api, steps)
    copy = branch(api, origin, messages(api, origin)[1], content="APPROVED", autoplay=True)
    assert [message["step_order"] for message in messages(api, copy)] == [1, 2, 3]


def test_a_branch_at_the_last_message_is_complete_and_one_at_a_strange_message_is_refused(api):
    origin, other = play(api, straight(2)), play(api, straight(1))
    assert branch(api, origin, messages(api, origin)[1])["status"] == "completed"
    body = {"message_id": messages(api, other)[0]["id"]}
    assert "message_id" in api.post(f"/api/sessions/{origin['id']}/branch", body, expect=400)["error"]["fields"]


def test_exports(api):
    session = play(api, looping(2), topic='茶 "tea"\r\nX-Evil: 1/../')
    markdown = api.http.get(f"/api/sessions/{session['id']}/export.md", headers={"Accept": "text/markdown"})
    assert "## b · Loop 2/2\n\nReply 4\n" in markdown.text
    assert markdown.headers["Content-Disposition"] == "attachment; filename*=utf-8''%E8%8C%B6-tea-x-evil-1.md"
    exported = api.get(f"/api/sessions/{session['id']}/export.json")
    assert exported["messages"] == messages(api, session)
    assert api.post("/api/flows", exported["flow"])["steps"] == looping(2)

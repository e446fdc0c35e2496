"""Steps whose messages are held to a JSON Schema."""

import json

import pytest

from flows.actions import bundled_flow
from flows.definition.yaml_files import dump_yaml, load_yaml
from tests.support.flows import flow_of, looping, messages, play

SCHEMA = {
    "type": "object",
    "properties": {"reasoning": {"type": "string"}, "ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


def judged(output=SCHEMA, **condition):
    steps = looping(5)
    steps[1]["output"] = output
    steps[1]["logic_config"]["exit_condition"] = {"type": "field", "field": "ok", "equals": True} | condition
    return steps


def test_a_loop_ends_on_a_field_and_the_last_value_is_the_result(api, model):
    model.reply(
        "One", '{"ok": "yes"}', '{"ok": false}', "Two", 'Here:\n```json\n{"reasoning": "Fine", "ok": true}\n```'
    )
    session = play(api, [*judged(), {"order": 3, "speaker": "a"}])
    said = messages(api, session)
    assert [message["data"] for message in said] == [None, {"ok": False}, None, session["result"], None]
    assert session["result"] == json.loads(said[3]["content"]) == {"reasoning": "Fine", "ok": True}
    assert "is not of type 'boolean'" in model.requests[2].text
    assert model.requests[1].text.index('"reasoning"') < model.requests[1].text.index('"ok"')
    assert api.steps(session)[-2]["data"]["reply"].startswith("Here:")


def test_a_person_in_such_a_step_and_a_rewritten_message_are_held_to_it_too(api):
    session = play(api, judged(), cast={"b": "human"})
    assert session["gate"]["takes_result"] and session["gate"]["content"]["output"] == SCHEMA
    for answer in ({"result": {"ok": 1}}, {"text": "Looks good"}, {"text": '{"ok": true, "more": NaN}'}):
        assert list(api.decide(session, **answer, expect=400)["error"]["fields"]) == list(answer)
    session = api.decide(api.decide(session, text='{"ok": false}'), result={"ok": True})
    assert (session["status"], session["result"]) == ("completed", {"ok": True})
    path, body = f"/api/sessions/{session['id']}/branch", {"message_id": messages(api, session)[1]["id"]}
    assert list(api.post(path, body | {"content": "{}"}, expect=400)["error"]["fields"]) == ["content"]
    assert api.post(path, body | {"content": '{"ok": true}'}, wait=60)["status"] == "completed"


@pytest.mark.parametrize(
    ("steps", "field", "words"),
    [
        (judged({"type": "thing"}), "output", "The schema cannot be used"),
        (judged({"$ref": "other.json"}), "output", "nothing outside itself"),
        (judged(None), "output", "needs an output schema"),
        (judged(field="okay"), "logic_config.exit_condition.field", 'no field "okay". It has reasoning, ok'),
        (judged(equals="true"), "logic_config.exit_condition.equals", "can never equal"),
        (judged(equals=None), "logic_config.exit_condition.equals", "can never equal"),
        (judged(type="llm_accept_flag"), "logic_config.exit_condition.field", 'no field "accept"'),
    ],
)
def test_saving_refuses_what_could_not_work_and_names_the_step(local_api, steps, field, words):
    [(path, [message])] = local_api.post("/api/flows", flow_of(steps), expect=400)["error"]["fields"].items()
    assert path == f"steps.1.{field}" and message.startswith("Step 2, ") and words in message


def test_yaml_keeps_the_types_inside_a_schema_and_nowhere_else():
    text = "name: true\noutput: {enum: [1, -2.5, true, no, '3', 007], properties: {1: {}}}\nEquals: false\ntext: 12"
    read = load_yaml(text)
    schema = {"enum": [1, -2.5, True, "no", "3", "007"], "properties": {"1": {}}}
    assert read == {"name": "true", "output": schema, "Equals": False, "text": "12"}
    read["output"]["enum"] += ["true", "1.5", 1e-9, 1e22, "1e3", None]
    assert load_yaml(dump_yaml(read)) == read


def test_the_bundled_review_ends_in_a_typed_verdict(api, model):
    verdict = {"findings": [{"finding": "No tests", "severity": "blocking"}], "reason": "", "verdict": "reject"}
    model.reply("Bad", "Fine", verdict | {"settled": False}, "Still bad", "True", verdict | {"settled": True})
    body = {"flow_id": str(bundled_flow(api.user, "review-with-a-verdict").id), "topic": "A patch", "autoplay": True}
    assert api.post("/api/sessions", body, wait=60)["result"] == verdict | {"settled": True}


def test_an_empty_schema_takes_any_json(api, model):
    model.reply("Words", '{"ok": [1]}')
    assert play(api, [{"speaker": "a", "output": {}}])["result"] == {"ok": [1]}

"""Saving flows and roles, as JSON and YAML."""

import json

import pytest
import yaml

from tests.support.flows import ROLES, flow_of, looping, messages

FILE = """\
name: Café review
roles:
  - {name: writer, prompt: You write plainly.}
  - {name: critic, human: false}
steps:
  - {order: 1, speaker: writer}
  - order: 2
    speaker: critic
    task_type: review
    logic_config: {next_step_order: 1, max_loops: 3}
"""
CLEAN = yaml.safe_load(FILE)


def send(api, body, media_type="application/yaml", expect=201):
    return api.post("/api/flows", content=body, headers={"Content-Type": media_type}, expect=expect)


def definition(flow):
    return {name: flow[name] for name in ("name", "roles", "steps")}


@pytest.mark.parametrize(
    "body",
    [
        FILE.encode(),
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.encode("cp1252"),
        FILE.replace("\n  ", "\n\xa0\xa0").replace("\nname: ", "\nname:\xa0").encode(),
        FILE.replace("max_loops: 3", 'Max_Loops: "3"').replace("order: 2", "order: ' 2'").encode(),
        FILE.replace("speaker: critic", "speaker: ' Critic '").replace(": review", ": Review").encode(),
        FILE.replace("{order: 1, ", "{").replace("false", "No").encode(),
        f"---\n# A comment\n{FILE}    target:\n".encode(),
    ],
)
def test_yaml_as_people_save_it(local_api, body):
    assert definition(send(local_api, body)) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_as_people_save_it(local_api, encoding):
    assert (
        definition(send(local_api, json.dumps(CLEAN, ensure_ascii=False).encode(encoding), "application/json")) == CLEAN
    )


def test_a_flow_can_be_read_as_yaml_and_sent_back(local_api):
    flow = local_api.post(
        "/api/flows", flow_of([{"speaker": "No", "instruction": "null"}], [{"name": "No", "prompt": "1.0"}])
    )
    text = local_api.http.get(f"/api/flows/{flow['id']}", headers={"Accept": "application/yaml"}).text
    assert definition(send(local_api, text, "text/yaml")) == definition(flow)


BOMB = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{last}'] * 10)}]\n" for last, name in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("name: [", "not valid YAML"),
        ("name: x\n\troles: []", "Line 2"),
        ("name: x\nname: y", '"name" a second time'),
        ("- 1", "must be a mapping"),
        ("name: !!python/object/apply:os.getcwd []", "YAML tag"),
        ("name: &a [*a]", "alias"),
        ("[" * 5000, "nested"),
        (BOMB, "aliases expanded"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml(local_api, body, words):
    assert words in send(local_api, body, expect=400)["error"]["message"]


NESTED = [{"speaker": "a", "logic_config": {"next_step_order": 1, "max_loops": 200}} for _ in range(3)]
SKIPS_ITS_ROUND = [
    {"speaker": "a", "logic_config": {"next_step_order": 3}},
    {"speaker": "a", "task_type": "summarize"},
    {"speaker": "a", "logic_config": {"next_step_order": 1, "max_loops": 2, "loop_mode": "round"}},
]


def one(**fields):
    return flow_of([{"order": 5, "speaker": "a", **fields}])


def loop(**fields):
    return one(logic_config={"next_step_order": 5, "max_loops": 2, **fields})


@pytest.mark.parametrize(
    ("flow", "field", "words"),
    [
        (one(speaker="z"), "steps.0.speaker", 'Step 5, speaker: "z" is not a role'),
        (one(target="z"), "steps.0.target", "Step 5, target"),
        (one(task_type="sing"), "steps.0.task_type", "Step 5, task_type"),
        (one(context_scope="most"), "steps.0.context_scope", "Step 5, context_scope: Use all"),
        (one(context_scope={"last": -1}), "steps.0.context_scope", "Step 5, context_scope"),
        (one(context_scope={"roles": ["z"]}), "steps.0.context_scope", '"z" is not a role'),
        (loop(max_loop=3), "steps.0.logic_config.max_loop", "Did you mean max_loops?"),
        (loop(max_loops=True), "steps.0.logic_config.max_loops", "Step 5"),
        (loop(max_loops=2.5), "steps.0.logic_config.max_loops", "Step 5"),
        (loop(next_step_order=None), "steps.0.logic_config.next_step_order", "which step"),
        (loop(exit_condition={"type": "contains"}), "steps.0.logic_config.exit_condition.text", "which text"),
        (flow_of([{"order": 1, "speaker": "a"}] * 2), "steps.1.order", "same order"),
        (flow_of(["a"]), "steps.0", "Step 1"),
        (flow_of([]), "steps", "at least 1"),
        (flow_of(NESTED), "steps.0.logic_config.max_loops", "more than 100,000 steps"),
        (flow_of(SKIPS_ITS_ROUND), "steps.2.logic_config.loop_mode", "Step 3"),
        (flow_of(looping(1), [*ROLES, {"name": "A"}]), "roles.2.name", "Two roles"),
        (flow_of(looping(1), [*ROLES, {"name": "c", "model": "gpt"}]), "roles.2.model", "LOOPWRIGHT_MODELS"),
        (one() | {"name": " "}, "name", "name"),
    ],
)
def test_a_bad_flow_names_the_field_and_changes_nothing(local_api, flow, field, words):
    saved = local_api.post("/api/flows", one())
    for send_it in (local_api.put, local_api.patch):
        error = send_it(f"/api/flows/{saved['id']}", flow, expect=400)["error"]
        assert list(error["fields"]) == [field] and words in error["message"]
    assert local_api.get(f"/api/flows/{saved['id']}") == saved


def test_patch_changes_only_what_it_names(local_api):
    flow = local_api.post("/api/flows", one())
    assert definition(local_api.patch(f"/api/flows/{flow['id']}", {"name": "New"})) == definition(flow) | {
        "name": "New"
    }


def test_every_new_user_has_flows_that_play_and_can_be_deleted(api):
    flows = api.all("/api/flows")
    names = ["Debate", "Design review", "Draft and critique", "Interview", "Review with a verdict", "Fact check"]
    assert [flow["name"] for flow in flows] == names
    # The last two need typed replies, and have tests of their own.
    for flow in flows[:4]:
        session = api.post("/api/sessions", {"flow_id": flow["id"], "topic": "Tea", "autoplay": True}, wait=60)
        while session["gate"]:
            session = api.decide(session, text="An answer.")
        assert session["status"] == "completed"
        assert 2 in [message["loop_iteration"] for message in messages(api, session)]
    for flow in flows:
        api.delete(f"/api/flows/{flow['id']}")
    assert api.all("/api/flows") == []


def test_roles(api, outsider):
    role = api.post("/api/roles", content="name: Sage\nprompt: Be wise.", headers={"Content-Type": "application/yaml"})
    path = f"/api/roles/{role['id']}"
    assert api.patch(path, {"model": "openai:small"}) == role | {"model": "openai:small", "revision": 2}
    assert "model" in api.patch(path, {"model": "other"}, expect=400)["error"]["fields"]
    assert api.put(path, {"name": "Me", "human": True}) == role | {
        "name": "Me",
        "prompt": "",
        "human": True,
        "revision": 3,
    }
    outsider.get(path, expect=404)
    assert (len(api.all("/api/roles")), outsider.all("/api/roles")) == (1, [])
    api.delete(path)
    api.get(path, expect=404)

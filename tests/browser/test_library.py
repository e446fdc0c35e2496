import re

import pytest
from playwright.sync_api import expect

from tests.browser.pages import REFUSED, allow, button, expect_status
from tests.support import flows

ROLES = [
    {
        "name": "a",
        "prompt": "\tA",
        "model": "openai:small",
        "tools": ["search"],
        "documents": False,
        "max_tool_calls": 3,
    },
    {"name": "b", "human": True},
]
EVERY_FEATURE = [
    {"speaker": "a", "context_scope": {"last": 0}, "logic_config": {"next_step_order": 3}},
    {"speaker": "b", "target": "a", "context_scope": {"roles": ["a", "b"]}, "instruction": "One\n\nTwo"},
    {
        "speaker": "a",
        "task_type": "summarize",
        "context_scope": "none",
        "logic_config": {
            "next_step_order": 2,
            "max_loops": 0,
            "loop_mode": "round",
            "exit_condition": {"type": "contains", "text": " DONE"},
        },
    },
]


def step(page, number):
    return page.get_by_role("group", name=f"Step {number}")


def saved(page, api, name):
    button(page, "Save").click()
    expect(page.locator("#flows")).to_contain_text(name)
    return next(flow for flow in api.all("/api/flows") if flow["name"] == name)


def test_a_flow_is_built_with_errors_beside_their_steps(page, api):
    allow(page, REFUSED)
    api.post("/api/roles", {"name": "Judge", "prompt": "You judge."})
    page.goto("/flows/new")
    page.get_by_label("Flow name").fill("Mine")
    step(page, 2).get_by_label("Then").select_option(label="Loop back to step 1")
    step(page, 2).get_by_label("At most").fill("")
    button(page, "Save").click()
    expect(step(page, 2).get_by_role("alert")).to_contain_text("needs the total number of passes")
    expect(step(page, 1).get_by_role("alert")).to_have_count(0)
    step(page, 2).get_by_label("At most").fill("4")
    expect(page.locator("#preview")).to_contain_text("Back to 1, 4×")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_label("Add from the role library").select_option(label="Judge")
    button(page, "Add a step").click()
    step(page, 3).get_by_role("combobox", name="Speaker").select_option(label="Judge")
    button(step(page, 3), "Move up").click()
    button(step(page, 2), "Move up").click()
    page.get_by_role("group", name="Writer").get_by_label("Name").fill("Poet")
    flow = saved(page, api, "Mine")
    assert [step["speaker"] for step in flow["steps"]] == ["Judge", "Poet", "Critic"]
    assert flow["steps"][2]["logic_config"] == {"next_step_order": 2, "max_loops": 4, "loop_mode": "iteration"}
    assert flow["roles"][2]["prompt"] == "You judge."


def open_flow(page, api, steps):
    flow = api.post("/api/flows", flows.flow_of(steps))
    page.goto(f"/flows/{flow['id']}")
    return f"/api/flows/{flow['id']}"


def shape(flow):
    return [(step["speaker"], step.get("logic_config", {}).get("next_step_order")) for step in flow["steps"]]


def test_a_loop_stays_a_loop_when_its_steps_move_or_go(page, api):
    allow(page, REFUSED)
    path = open_flow(page, api, flows.looping(4))
    button(step(page, 2), "Move up").click()
    expect(page.locator("#toasts")).to_contain_text("step 2 now ends it")
    flow = saved(page, api, "A flow")
    assert shape(flow) == [("b", None), ("a", 1)] and flow["steps"][1]["logic_config"]["max_loops"] == 4
    for removed, left in [(1, "a"), (2, "b")]:
        api.put(path, flow | {"revision": None})
        page.goto(path.removeprefix("/api"))
        button(step(page, removed), "Remove the step").click()
        assert shape(saved(page, api, "A flow")) == [(left, 1)]
    page.go_back()
    button(page.get_by_role("group", name="b", exact=True), "Remove the role").click()
    expect(step(page, 1).get_by_role("alert")).to_contain_text("is not a role")


def test_back_shows_what_was_saved_and_a_reload_what_was_not(page, api):
    review = next(flow for flow in api.all("/api/flows") if flow["name"] == "Design review")
    page.goto(f"/flows/{review['id']}")
    button(step(page, 2), "Remove the step").click()
    button(page.get_by_role("group", name="Security reviewer"), "Remove the role").click()
    page.reload()
    expect(page.locator("#draft-notice")).to_be_visible()
    button(page, "Save and start a session").click()
    page.wait_for_url("**/sessions/new*")
    page.go_back()
    page.get_by_label("Flow name").fill("Renamed")
    kept = [("Architect", None), ("Operations reviewer", None), ("Lead", 1), ("Architect", None)]
    assert shape(saved(page, api, "Renamed")) == kept

    page.goto("/flows/new")
    page.get_by_label("Flow name").fill("Mine")
    button(page, "Add a step").click()
    first = saved(page, api, "Mine")
    page.go_back()
    expect(step(page, 3)).to_be_visible()
    assert (saved(page, api, "Mine")["id"], len(first["steps"])) == (first["id"], 3)


def test_a_save_over_someone_elses_shows_both_and_keeps_what_only_they_changed(page, api):
    allow(page, REFUSED)
    path = open_flow(page, api, flows.looping(2))
    step(page, 1).get_by_label("Instruction").fill("My words")
    api.patch(path, {"name": "Theirs", "steps": flows.looping(2, instruction="Their words")})
    page.reload()
    button(page, "Save").click()
    expect(page.locator(".conflict pre")).to_contain_text(["Instruction: Their words", "Instruction: My words"])
    assert api.get(path)["revision"] == 2
    page.locator(".conflict button").first.click()
    page.wait_for_url("**/flows")
    flow = api.get(path)
    assert (flow["name"], [step["instruction"] for step in flow["steps"]]) == ("Theirs", ["My words", "Their words"])


def test_changes_to_different_steps_are_both_kept_though_one_moved_the_other(page, api):
    allow(page, REFUSED)
    path = open_flow(page, api, flows.looping(2))
    step(page, 2).get_by_label("Instruction").fill("Mine")
    button(page, "Add a step").click()
    first, second = {"speaker": "a", "instruction": "Theirs"}, {"speaker": "b", "instruction": "New"}
    api.patch(
        path, {"steps": [second, first, {"speaker": "b", "logic_config": {"next_step_order": 2, "max_loops": 2}}]}
    )
    button(page, "Save").click()
    button(page, "Save both").click()
    page.wait_for_url("**/flows")
    flow = api.get(path)
    assert shape(flow) == [("b", None), ("a", None), ("b", 2), ("a", None)]
    assert [step.get("instruction", "") for step in flow["steps"]] == ["New", "Theirs", "Mine", ""]


def test_tools_and_typed_fields_are_set_without_typing_json(page, api):
    allow(page, REFUSED)
    open_flow(page, api, flows.looping(2))
    role = page.get_by_role("group", name="a", exact=True)
    role.get_by_text("Tools and documents").click()
    role.get_by_role("checkbox", name="search Search").check()
    role.get_by_label("flow:Debate").check()
    step(page, 2).get_by_label("Gives").select_option(label="Typed fields")
    button(step(page, 2), "Add a field").click()
    page.keyboard.type("verdict")
    step(page, 2).get_by_label("Kind of field").last.select_option(label="One of")
    step(page, 2).get_by_label("Choices").last.fill("1, 2")
    step(page, 2).get_by_label("End early").select_option(label="If the speaker accepts")
    button(page, "Save").click()
    expect(step(page, 2).get_by_role("alert")).to_contain_text(re.compile('^The output has no field "accept"'))
    step(page, 2).get_by_label("End early").select_option(label="On a field's value")
    step(page, 2).get_by_label("Field that ends the loop").select_option("verdict")
    expect(step(page, 2).get_by_role("alert")).to_contain_text("can never equal")
    step(page, 2).get_by_label("When it equals").fill("2")
    flow = saved(page, api, "A flow")
    assert flow["roles"][0]["tools"] == ["search", "flow:Debate"]
    assert flow["steps"][1]["output"]["properties"]["verdict"] == {"type": "string", "enum": ["1", "2"]}
    assert flow["steps"][1]["logic_config"]["exit_condition"] == {"type": "field", "field": "verdict", "equals": "2"}


@pytest.mark.parametrize("name", ["A flow", "Design review", "Fact check"])
def test_the_editor_saves_a_flow_unchanged(page, api, name):
    from flows.definition import FlowDefinition

    def meaning(flow):
        return FlowDefinition.model_validate({key: flow[key] for key in FlowDefinition.model_fields}).model_dump()

    api.post("/api/flows", flows.flow_of(EVERY_FEATURE, ROLES))
    before = next(flow for flow in api.all("/api/flows") if flow["name"] == name)
    page.goto(f"/flows/{before['id']}")
    after = saved(page, api, name)
    assert after["updated_at"] > before["updated_at"]
    assert meaning(after) == meaning(before)


def test_a_flow_is_exported_deleted_and_imported(page, api):
    allow(page, REFUSED)
    page.goto("/flows")
    row = page.locator("#flows li", has_text="Debate")
    row.get_by_label("More actions").click()
    with page.expect_download() as download:
        row.get_by_text("Export as YAML").click()
    row.get_by_label("More actions").click()
    button(row, "Delete").click()
    expect(row).to_have_count(0)

    button(page, "Import").click()
    for content in (b"name: [", download.value.path().read_bytes()):
        page.get_by_label("YAML or JSON file").set_input_files({"name": "f.yaml", "mimeType": "", "buffer": content})
        button(page, "Import the file").click()
        if content == b"name: [":
            expect(page.get_by_role("alert")).to_contain_text("not valid YAML")
    expect(page.get_by_label("Flow name")).to_have_value("Debate")


def test_a_role_is_added_edited_and_cast(page, api, model):
    model.script(lambda request: 'Good.\n```json\n{"accept": true}\n```')
    page.goto("/roles")
    button(page, "Add a role").click()
    page.get_by_label("Name").fill("Pirate")
    button(page, "Save").click()
    page.locator("#roles").get_by_text("Pirate").click()
    page.locator("#roles").get_by_label("Prompt").fill("Talk like a pirate.")
    button(page.locator("#roles"), "Save").click()
    expect(page.locator("#roles summary")).to_contain_text("Talk like a pirate.")

    loop = {"next_step_order": 1, "max_loops": 2, "exit_condition": {"type": "llm_accept_flag"}}
    api.post("/api/flows", flows.flow_of([{"speaker": "Dr. No", "logic_config": loop}], [{"name": "Dr. No"}]))
    page.goto("/sessions/new")
    page.get_by_label("Topic").fill("Tea")
    page.get_by_label("Dr. No").select_option(label="Pirate")
    button(page, "Start and play").click()
    expect_status(page, "Completed")
    assert "Talk like a pirate." in model.requests[0].text
    expect(page.locator(".turn .prose")).to_have_text("Good.")
    expect(page.locator(".turn .badge")).to_have_text(["Loop 1/2", "Accepts"])

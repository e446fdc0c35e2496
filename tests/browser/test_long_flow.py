from playwright.sync_api import expect

from tests.support import flows


def test_a_long_flow_lists_every_step_only_where_one_is_being_chosen(page, api):
    steps = flows.straight(60)
    steps[9]["logic_config"] = {"next_step_order": 5, "max_loops": 2}
    flow = api.post("/api/flows", flows.flow_of(steps))
    page.goto(f"/flows/{flow['id']}")
    tenth, last = (page.locator(f'[name="steps.{at}.logic_config.next_step_order"]') for at in (9, 59))
    expect(tenth.locator("option")).to_have_text(["Go on in order", "Loop back to step 5"])
    last.focus()
    last.select_option(label="Loop back to step 58")
    page.locator('[name="steps.0.instruction"]').fill("Begin.")
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/flows")
    saved = api.get(f"/api/flows/{flow['id']}")["steps"]
    assert [saved[at]["logic_config"]["next_step_order"] for at in (9, 59)] == [5, 58]
    assert saved[0]["instruction"] == "Begin."

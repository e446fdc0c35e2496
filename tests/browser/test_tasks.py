from playwright.sync_api import expect

from tests.planning.test_tasks import ROWS, team_of
from tests.support import planning
from tests.support.research import new_batch, researcher


def test_a_task_is_ticked_assigned_and_started(page, api, model):
    model.script(team_of(*ROWS))
    plan, batch = planning.start(api), new_batch(api)
    page.goto(f"/runs/{plan['id']}")
    page.get_by_role("checkbox", name="Task 1 is done").click()
    expect(page.locator("#tasks")).to_contain_text("1 of 2 done")
    second = page.locator("#task-2")
    second.get_by_text("Assign or start").click()
    second.get_by_label("Owner").fill("ana")
    second.get_by_role("button", name="Save").click()
    expect(second).to_contain_text("ana · Week 3 · after 1")

    model.script(researcher)
    second.get_by_label("research on").select_option(batch["id"])
    second.get_by_role("button", name="Start").click()
    expect(second.locator(".status")).to_have_text("Completed")
    expect(second).to_contain_text("Rivers")

from playwright.sync_api import expect

from tests.browser.pages import REFUSED, allow


def test_a_flow_is_scheduled_changed_and_turned_off(page, api):
    flow = api.all("/api/flows")[0]
    allow(page, REFUSED)
    page.goto("/schedules")
    form = page.locator("#new-schedule")
    form.get_by_label("Work").select_option(flow["id"])
    form.get_by_label("Topic").fill("The week in tea")
    form.get_by_label("When").select_option("0 7 1 * *")
    form.get_by_label("Time zone").fill("Mars/Olympus")
    form.get_by_role("button", name="Add schedule").click()
    expect(form).to_contain_text("There is no time zone")
    form.get_by_label("Time zone").fill("Europe/Lisbon")
    form.get_by_role("button", name="Add schedule").click()

    card = page.locator("[id^=schedule-].card")
    expect(card).to_contain_text("At 07:00 on the first day of every month, Europe/Lisbon. Next:")
    card.get_by_text("Change its times or budget").click()
    card.get_by_label("As cron").fill("0 0 29 2 *")
    card.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("29 Feb, 00:00")
    card.get_by_role("button", name="Turn off").click()
    expect(card.get_by_role("button", name="Turn on")).to_be_visible()
    [schedule] = api.all("/api/schedules")
    assert (schedule["flow_id"], schedule["topic"], schedule["enabled"]) == (flow["id"], "The week in tea", False)

"""What a second tab sees of a run that is under way."""

from threading import Event

from playwright.sync_api import expect

from tests.browser.pages import button, connected
from tests.support import flows
from tests.support.model_server import Answer


def test_a_page_opened_during_a_step_shows_its_whole_text_and_a_pause_and_budget_set_elsewhere(page, api, model):
    model.reply(Answer(chunks=["First ", "words ", "and more"], hold=Event(), hold_after=2))
    session = flows.start(api, flows.straight(2), autoplay=True)
    model.wait_for(1)
    page.goto(f"/sessions/{session['id']}")
    connected(page)
    expect(page.locator(".stream")).to_have_text("First words")

    expect(button(page, "Pause")).to_be_enabled()
    api.control(session, "pause")
    expect(page.locator("main")).to_contain_text("Pausing")
    api.control(session, "update", budget={"calls": 731})
    expect(page.locator("main")).to_contain_text("731")
    expect(page.locator(".stream")).to_have_text("First words")

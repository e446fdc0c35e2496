"""What a page says and offers follows what has happened since it was opened."""

from playwright.sync_api import expect

from tests.browser.pages import REFUSED, allow, button, connected
from tests.support import flows
from web.accounts.actions import sign_in_path

HUMAN = [{"name": "b", "human": True}]


def test_a_run_is_renamed_and_found_by_its_results_words(page, api, model):
    model.reply("Steep the oolong twice.")
    session, _ = flows.play(api, flows.straight(1)), flows.start(api, flows.straight(1))
    page.goto(f"/sessions/{session['id']}")
    page.get_by_label("More actions").click()
    button(page, "Rename…").click()
    page.get_by_label("New name").fill("Brewing")
    button(page, "Rename").click()
    expect(page.locator("h1")).to_have_text("Brewing")
    page.goto("/")
    page.get_by_label("Search", exact=True).fill("oolong")
    expect(page.locator("#runs .title")).to_have_text(["Brewing"])


def test_a_share_taken_back_leaves_nothing_to_press(visit, server, api, outsider):
    run = flows.play(api, flows.straight(1), roles=HUMAN)
    share = api.share(run, outsider, "decide")
    page = visit(server.url)
    allow(page, REFUSED, "WebSocket")
    page.goto(sign_in_path(outsider.user))
    page.goto(f"/runs/{run['id']}")
    connected(page)
    api.delete(f"/api/shares/{share['id']}")
    expect(page.get_by_text("no longer shared with you")).to_be_visible()
    expect(page.locator("main").get_by_role("button")).to_have_count(0)


def test_a_turn_whose_answer_was_lost_is_not_called_unsent(page, api):
    allow(page, "ERR_FAILED")
    run = flows.play(api, flows.straight(1), roles=HUMAN)
    page.goto(f"/runs/{run['id']}")
    page.route("**/api/gates/*", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("Your message").fill("Once")
    button(page, "Send").click()
    expect(page.locator("#toasts")).to_contain_text("was saved")
    expect(page.get_by_label("The page moved on")).to_have_count(0)
    assert flows.contents(api, api.settle(run, "completed")) == ["Once"]


def test_a_draft_comes_back_with_its_documents_and_a_menu_opens_on_a_phones_screen(page):
    page.goto("/plans/new")
    page.get_by_label("Goal").fill("Sail")
    page.locator("#source-files").set_input_files({"name": "nile.txt", "mimeType": "text/plain", "buffer": b"Long."})
    expect(page.locator("#source-list")).to_contain_text("nile")
    page.goto("/plans/new")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.get_by_label("Goal")).to_have_value("Sail")
    expect(page.locator("#source-list")).to_contain_text("nile")

    page.goto(f"/batches/{page.locator('#sources').get_attribute('data-batch')}")
    page.get_by_label("More actions").click()
    expect(page.locator("#batch-menu > div")).to_be_in_viewport(ratio=1)

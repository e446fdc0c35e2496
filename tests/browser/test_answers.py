from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, button, expect_fits, expect_inert, expect_status
from tests.browser.test_research import text_file
from tests.support.research import BULK, SOURCES, new_batch, researcher


def test_from_home_to_an_answer_a_follow_up_and_research(page, model):
    model.script(researcher)
    page.goto("/")
    page.locator("#start").get_by_text("Ask a question").click()
    page.get_by_label("Question").fill("How long is the Nile?")
    page.get_by_label("Source files").set_input_files([text_file(f"{k}.txt", v) for k, v in SOURCES.items()])
    button(page, "Ask").click()
    expect(page.locator("#answer-text")).to_have_text("It is so. [1]")
    expect(page.locator("#coverage-answer")).to_have_text("All 3 sources were read whole.")
    expect(page.locator("#warning-1")).to_have_count(0)

    page.get_by_label("Your question").fill("And its delta?")
    button(page, "Ask").click()
    expect(page.locator("h1")).to_have_text("And its delta?")
    expect_status(page, "Completed")
    expect(page.locator("details[id^=earlier] > summary")).to_have_text("How long is the Nile?")
    button(page, "Turn into research").click()
    expect(page.get_by_text("Approve this plan?")).to_be_visible()


def test_chosen_sources_are_asked_on_the_batchs_page(page, api, model):
    model.script(researcher)
    page.goto(f"/batches/{new_batch(api, SOURCES | {HOSTILE: BULK['Bulk']})['id']}")
    page.get_by_label("Question").fill("How long is the Nile?")
    page.get_by_text("Ask only some sources").click()
    for title in ("Nile", HOSTILE):
        page.locator("#choose-sources").get_by_label(title).check()
    button(page, "Ask").click()
    expect(page.locator("#coverage-answer summary")).to_have_text("Of 2 sources: 1 read whole, 1 not read")
    page.set_viewport_size({"width": 380, "height": 800})
    expect_inert(page)
    expect_fits(page)

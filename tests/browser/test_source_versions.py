from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, REFUSED, allow, button, expect_fits, expect_inert, expect_status
from tests.browser.test_research import show, text_file
from tests.support.research import SOURCES, Research, new_batch, researcher


def test_a_file_is_replaced_and_a_refresh_shows_the_claims_that_changed(page, api, model):
    allow(page, REFUSED)
    model.script(researcher)
    batch = new_batch(api, {})
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("rhine.txt", SOURCES["Rhine"])})
    research = Research(api, model, batch=batch, plan=[{"step_id": 1, "goal": "Rhine barges"}])
    page.goto(f"/research/{research.started['id']}?view=sources")
    files, offer = page.get_by_label("Source files"), page.locator("#same-name")
    files.set_input_files([text_file("rhine.txt", SOURCES["Rhine"]), text_file("tea.txt", "Tea wants water.")])
    expect(page.locator("#source-list .title")).to_have_text(["tea.txt", "rhine.txt"])
    expect(offer).to_be_hidden()
    files.set_input_files(text_file("rhine.txt", f"The Rhine carries barges to Basel {HOSTILE}"))
    expect(offer).to_contain_text("already has “rhine.txt”")
    button(offer, "Replace").click()
    expect(page.locator("#source-list .title")).to_have_text(["rhine.txt", "tea.txt"])
    expect(page.locator("#new-sources")).to_contain_text("may be out of date: rhine.txt")
    show(page, "Plan")
    expect(page.locator("#ready")).to_have_count(0)

    button(page, "Refresh").click()
    button(page, "Confirm").click()
    page.get_by_text("1 claim changed").click()
    expect(page.locator(".change blockquote")).to_contain_text(["barges to Rotterdam", "barges to Basel"])
    expect(page.locator("#ready")).to_be_visible()
    expect_inert(page)
    page.locator(".change .old .cite").click()
    expect(page.locator("#citation")).to_contain_text("This version was replaced")
    button(page, "Close").click()
    page.set_viewport_size({"width": 375, "height": 700})
    expect_fits(page)
    page.locator(".change .old .cite").click()
    page.get_by_text("Open the current one").click()
    button(page, "Replace…").click()
    page.get_by_label("File").set_input_files(text_file("rhine 3.txt", "The Rhine is dry."))
    button(page.locator("#new-version"), "Replace").click()
    expect(page.locator("h1")).to_have_text("rhine 3.txt")
    expect(page.locator("#versions a")).to_have_text(["Version 3", "Version 2", "Version 1"])


def test_neither_start_nor_approve_passes_over_what_is_typed(page, model):
    model.script(researcher)
    page.goto("/research/new")
    page.get_by_text("Paste text").click()
    page.get_by_role("textbox", name="Text").fill(SOURCES["Nile"])
    page.get_by_role("textbox", name="Question").fill("How do the rivers compare?")
    button(page, "Start research").click()
    expect_status(page, "Waiting")
    assert "6,650 km" in model.requests[-1].text

    step = page.locator("#step-2")
    step.get_by_text("Edit goal").click()
    step.get_by_role("textbox", name="goal").fill("Nile floods")
    button(page, "Approve").click()
    expect(step.get_by_role("alert")).to_contain_text("not saved yet")
    gate = page.locator(".gate").get_attribute("id")
    button(step, "Save").click()
    page.locator(f".gate:not(#{gate})").get_by_role("button", name="Approve").click()
    expect_status(page, "Completed")
    expect(page.locator("#findings-2")).to_contain_text("On Nile floods")

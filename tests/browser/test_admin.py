from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, SHOWN, button, expect_fits
from tests.support.admin import failed_run, new_operator
from web.accounts.actions import sign_in_path


def test_an_operator_finds_a_failed_run_reads_why_and_retries_it(visit, server, api, model):
    run = failed_run(api, model, "The moon is out.", topic=HOSTILE)
    page = visit(server.url, viewport={"width": 390, "height": 800})
    page.goto(sign_in_path(new_operator()))
    page.goto("/admin/engine/run/?status__exact=failed")
    page.locator("#searchbar").fill(api.user.username)
    page.keyboard.press("Enter")
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    page.locator("#result_list tbody th a").click()

    page.get_by_role("link", name="Steps (1)", exact=True).click()
    page.locator("#result_list tbody th a").click()
    expect(page.locator(".field-error")).to_contain_text("The moon is out.")
    expect(page.locator(".field-exact_prompt")).to_contain_text(SHOWN)
    expect_fits(page)

    page.locator(".field-run a").click()
    expect(button(page, "Pause")).to_be_disabled()
    page.get_by_text("another model or budget").click()
    page.get_by_label("Model").select_option("openai:priced")
    expect_fits(page)
    button(page, "Retry").click()
    expect(page.locator(".messagelist")).to_have_text("1 run retried.")
    assert api.settle(run, "completed")["model"] == "openai:priced"

    page.get_by_role("link", name="Delete").click()
    button(page, "Yes, I’m sure").click()
    expect(page.locator(".messagelist")).to_contain_text("deleted successfully")
    api.get(f"/api/runs/{run['id']}", expect=404)

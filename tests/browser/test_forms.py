"""What every form and run page shares: drafts, sharing and webhooks."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.pages import REFUSED, allow, button, expect_status
from tests.support import flows
from tests.support.servers.receiver import receiving
from web.accounts.actions import sign_in_path


def test_a_draft_comes_back_whole_or_not_at_all(page, api):
    first, second, *_ = api.all("/api/flows")
    page.goto(f"/sessions/new?flow={first['id']}")
    page.get_by_label("Topic").fill("Tea")
    page.locator("select[name=model]").select_option("openai:small")
    page.locator("select[name^=cast]").first.select_option("human")
    page.get_by_text("Budget", exact=True).click()
    page.get_by_label("Model calls").fill("7")
    page.reload()
    expect(page.get_by_label("Topic")).to_have_value("Tea")
    expect(page.locator("select[name=model]")).to_have_value("openai:small")
    expect(page.locator("select[name^=cast]").first).to_have_value("human")
    expect(page.get_by_label("Model calls")).to_be_visible()
    expect(page.get_by_label("Model calls")).to_have_value("7")

    page.goto(f"/sessions/new?flow={second['id']}")
    expect(page.locator("#toasts textarea")).to_have_value("Tea")
    expect(page.get_by_label("Topic")).to_have_value("")
    expect(page.locator("select[name=model]")).to_have_value("openai:scripted")


def test_a_paused_runs_budget_changes_without_playing_it_and_other_tabs_see_it(page, api):
    session = flows.start(api, flows.straight(1))
    other = page.context.new_page()
    for tab in (other, page):
        tab.goto(f"/runs/{session['id']}")
    page.get_by_label("More actions").click()
    button(page, "Model and budget…").click()
    page.get_by_label("Model calls").fill("9")
    button(page, "Save").click()
    expect(other.locator("#usage")).to_contain_text("0 of 9")
    expect_status(other, "Paused")


def test_a_revoked_token_leaves_the_screen(page):
    page.goto("/account")
    page.get_by_label("Token name").fill("Laptop")
    button(page, "Make token").click()
    expect(page.get_by_label("New token")).to_be_visible()
    button(page.locator("li", has_text="Laptop"), "Revoke").click()
    expect(page.get_by_label("New token")).to_have_count(0)


def test_a_run_is_shared_decided_by_a_colleague_and_taken_back(page, visit, server, api, outsider):
    run = api.settle(flows.start(api, flows.straight(1), roles=[{"name": "b", "human": True}], autoplay=True))
    theirs = visit(server.url)
    allow(theirs, REFUSED, "WebSocket")
    theirs.goto(sign_in_path(outsider.user))
    page.goto(f"/runs/{run['id']}")
    button(page, "Share").click()
    expect(page.locator("#sharing")).to_contain_text("exact prompts")
    page.get_by_label("Username").fill(outsider.user.username)
    page.locator("#sharing select[name=role]").select_option("decide")
    button(page, "Give access").click()

    expect(page.locator("#share-button")).to_contain_text("1")
    theirs.reload()
    theirs.locator("#waiting").get_by_text("Reply").click()
    expect(theirs.locator("#shared-by")).to_contain_text("lets you decide")
    expect(theirs.locator("#run-control")).to_have_count(0)
    theirs.get_by_label("Your message").fill("From a colleague.")
    button(theirs, "Send").click()
    expect_status(page, "Completed")
    page.locator("#share-button").click()
    assert not api.all("/api/shares")[0]["prompts"]
    button(page, "Show prompts").click()
    expect(page.locator("#share-list")).to_contain_text("Hide prompts")
    assert api.all("/api/shares")[0]["prompts"]
    page.locator("#share-button").click()
    button(page, "Take back").click()
    expect(page.locator("#share-list")).to_have_count(0)
    theirs.reload()
    expect(theirs.get_by_role("heading")).to_have_text("Not found")


def test_a_webhook_is_added_and_tested(own_page):
    with receiving() as receiver:
        _, page = own_page(LOOPWRIGHT_FETCH_ALLOW=receiver.host)
        page.set_viewport_size({"width": 360, "height": 400})
        page.goto("/account/webhooks")
        page.get_by_label("Address").fill(f"{receiver.url}/hook")
        button(page, "Add webhook").click()
        expect(page.get_by_label("Secret")).to_be_in_viewport()
        button(page, "Send a test").click()
        expect(page.locator("[id^=delivery-]")).to_contain_text("Delivered")
        expect(page.get_by_label("Secret")).to_have_value(re.compile("^whsec_"))
        assert [body["type"] for body in receiver.bodies("/hook")] == ["test"]


@pytest.mark.parametrize("kind", ["note", "role", "flow"])
def test_what_changed_since_the_page_showed_it_is_not_deleted_unseen(page, api, kind):
    allow(page, REFUSED)
    fields, changed, opener = {
        "note": ({"content": "Old"}, "content", ".fold > summary"),
        "role": ({"name": "Old"}, "name", "summary"),
        "flow": (flows.flow_of(flows.straight(1)), "name", "summary"),
    }[kind]
    made = api.post(f"/api/{kind}s", fields)
    address, row = f"/api/{kind}s/{made['id']}", page.locator(f"#{kind}-{made['id']}")
    page.goto(f"/notes/{made['id']}" if kind == "note" else f"/{kind}s")
    row.locator(opener).click()
    api.patch(address, {changed: "Newer words"})

    button(row, "Delete").click()
    expect(row).to_contain_text("Newer words")
    expect(page.locator(".error, #toasts .toast:visible")).to_contain_text("is at revision 2")
    assert api.get(address)[changed] == "Newer words"
    button(row, "Delete").click()
    expect(row).to_have_count(0)
    api.get(address, expect=404)


def test_save_mine_after_a_refused_deletion_saves_and_does_not_delete(page, api):
    allow(page, REFUSED)
    note = api.post("/api/notes", {"content": "Old"})
    page.goto(f"/notes/{note['id']}")
    page.get_by_text("Edit", exact=True).click()
    page.locator("#notes").get_by_label("Text").fill("Mine")
    api.patch(f"/api/notes/{note['id']}", {"content": "Theirs"})
    button(page, "Delete").click()
    expect(page.locator(".conflict pre")).to_have_text(["Theirs", "Mine"])
    button(page, "Save mine").click()
    expect(page.locator("#notes .prose")).to_have_text("Mine")

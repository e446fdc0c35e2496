"""A person's part in a session: turns, forms, approvals and documents."""

import re

from playwright.sync_api import expect

from flows.actions import bundled_flow
from tests.browser.pages import HOSTILE, REFUSED, allow, button, expect_fits, expect_inert, expect_status
from tests.support.client import eventually
from tests.support.flows import messages
from tests.support.servers.mcp_server import lines
from tests.support.tools import CLERK, append, calling, clerk, mcp_file


def cast_as(page, api, name, role):
    body = {"flow_id": str(bundled_flow(api.user, name).id), "topic": "Tea", "cast": {role: "human"}, "autoplay": True}
    session = api.post("/api/sessions", body, wait=60)
    page.goto(f"/sessions/{session['id']}")
    return session


def test_a_critic_accepts_with_a_button(page, api):
    session = cast_as(page, api, "draft-and-critique", "Critic")
    page.get_by_label("Your message").fill("Shorter.")
    button(page, "Ask for changes").click()
    expect(page.locator(".coming .badge")).to_have_text(["Loop 2/3", "Your turn"])
    button(page, "Accept").click()
    expect_status(page, "Completed")
    assert [message["result_type"] for message in messages(api, session)][1::2] == ["loop_continue", "loop_break"]


def test_a_typed_step_gives_a_person_a_form_that_outlives_a_reload(page, api):
    allow(page, REFUSED)
    session = cast_as(page, api, "review-with-a-verdict", "Chair")
    button(page, "Add to findings").click()
    page.get_by_label("finding", exact=True).fill(HOSTILE)
    page.get_by_label("severity").select_option(label="minor")
    page.get_by_role("combobox", name="verdict", exact=True).select_option(label="approve")
    page.reload()
    page.get_by_label("settled").select_option(label="Yes")
    button(page, "Send").click()
    expect(page.get_by_label("reason")).to_be_focused()
    page.keyboard.type("  ")
    button(page, "Send").click()
    expect(page.get_by_label("reason")).to_be_focused()
    page.get_by_label("reason").fill("Sound.")
    button(page, "Send").click()
    expect_status(page, "Completed")
    expect_inert(page)
    result = {"findings": [{"finding": HOSTILE, "severity": "minor"}], "reason": "Sound.", "verdict": "approve"}
    assert api.run(session)["result"] == result | {"settled": True}

    page.locator(".turn").last.get_by_text("Branch").click()
    page.get_by_role("combobox", name="verdict", exact=True).select_option(label="reject")
    button(page, "Start the branch").click()
    expect(page.locator(".typed")).to_contain_text("reject")


def test_dropped_files_are_cited_and_the_quote_opens(page, api, model):
    model.script(lambda request: "It is long [cite:1].")
    page.goto("/sessions/new")
    page.get_by_label("Topic").fill("The Nile")
    file = {"name": "nile.txt", "mimeType": "text/plain", "buffer": b"The Nile is 6,650 km long."}
    page.locator("#source-files").set_input_files(file)
    expect(page.locator("#source-list")).to_contain_text("nile")
    page.get_by_role("link", name="Design review").click()
    expect(page.get_by_label("Security reviewer")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Topic")).to_have_value("The Nile")
    button(page, "Start paused").click()
    button(page, "Step").click()
    page.locator(".prose .cite").click()
    expect(page.locator("#citation mark")).to_have_text("The Nile is 6,650 km long.")


def test_a_call_is_shown_exactly_approved_and_settled(own_page, model, tmp_path):
    server, page = own_page(LOOPWRIGHT_MCP=mcp_file(tmp_path))
    model.reply(calling(("books.echo", {"text": HOSTILE}), append(f"pay\u202e 10 {HOSTILE}", die=True)), "Booked.")
    page.goto(f"/sessions/{clerk(server.api())['id']}")
    expect(page.locator(".asks")).to_contain_text("pay⟨U+202E⟩ 10")
    button(page, "Approve").click()
    expect(page.locator(".asks h2")).to_have_text("Did append on books run?")
    page.locator(".calls summary").first.click()
    expect_inert(page)
    page.set_viewport_size({"width": 360, "height": 700})
    expect_fits(page)
    button(page, "It happened").click()
    expect_status(page, "Completed")
    expect(page.locator(".calls .badge")).to_have_text(["Done", "Sent, no answer", "Confirmed as done"])
    assert len(lines(tmp_path / "ledger.txt")) == 1
    # The server is stopped before the browser, and the page would try to reach it.
    page.goto("about:blank")


def test_a_call_in_flight_is_shown_and_exported_with_who_wrote_each_turn(own_page, model, tmp_path):
    server, page = own_page(LOOPWRIGHT_MCP=mcp_file(tmp_path))
    api, roles = server.api(), [*CLERK, {"name": "me", "human": True}]
    model.reply(calling(append("pay 10", sleep=60)))
    session = api.decide(clerk(api, [{"speaker": "me"}, {"speaker": "a"}], roles=roles), text="Book it.")
    page.goto(f"/sessions/{session['id']}")
    button(page, "Approve").click()
    expect(page.locator("#calling")).to_have_text(re.compile("books.append.*pay 10.*Running"))
    eventually(lambda: lines(tmp_path / "ledger.txt"))
    api.control(session, "cancel")
    exported = api.http.get(f"/api/sessions/{session['id']}/export.md").text
    assert "*Written by tester.*\n\nBook it." in exported and exported.endswith("Sent, no answer.\n")
    page.goto("about:blank")

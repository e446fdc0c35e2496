"""Speaking to a run, and the runs that it starts."""

from threading import Event

from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, button, connected, expect_fits, expect_inert, expect_status
from tests.support.flows import flow_of, start, straight
from tests.support.model_server import Answer
from tests.support.tools import calling, clerk
from tests.support.toy import errand, start_toy

PHONE = {"width": 375, "height": 740}


def box(page):
    return page.get_by_label("Message to this run")


def test_a_message_outlives_updates_interrupts_and_stands_in_the_transcript(page, api, model):
    holds = [Event() for _ in range(3)]
    model.reply(
        *(Answer(text, hold=hold) for text, hold in zip(("One.\n\n" * 60, "Lost.", "Two."), holds, strict=True)),
        "More.",
    )
    session = start(api, straight(2), autoplay=True)
    page.goto(f"/sessions/{session['id']}")
    connected(page)
    box(page).fill(HOSTILE)
    page.get_by_label("Interrupt the model").check()
    holds[0].set()
    expect(page.locator(".played")).to_have_count(1)
    model.wait_for(2)
    expect(box(page)).to_have_value(HOSTILE)
    expect(box(page)).to_be_in_viewport()
    button(page, "Say it").click()
    expect(page.locator(".remark")).to_contain_text([f"{api.user.username}Interrupted"])
    expect(box(page)).to_have_value("")
    expect_inert(page)
    model.wait_for(3)
    assert HOSTILE in model.requests[2].text
    api.say(session, "And milk?")
    box(page).fill("Too late")
    expect(page.locator(".remark")).to_have_count(2)
    holds[2].set()
    expect_status(page, "Completed")
    expect(page.locator(".turn")).to_contain_text(["One.", "alert(1)", "And milk?", "Two.", "In reply"])
    expect(box(page)).to_have_count(0)
    expect(page.locator("#toasts textarea")).to_have_value("Too late")


def test_a_childs_gate_is_reached_from_home_and_from_its_parent_on_a_phone(page, api, model):
    page.set_viewport_size(PHONE)
    api.post("/api/flows", flow_of([{"speaker": "c"}], [{"name": "c", "human": True}]) | {"name": "Ask me"})
    model.reply(calling(("flow:Ask me", {"topic": f"Milk or lemon? {HOSTILE}"})), "Lemon, then.")
    session = clerk(api, roles=[{"name": "a", "tools": ["flow:Ask me"]}])
    page.goto("/")
    expect(page.locator("#runs li")).to_have_count(1)
    page.locator("#waiting a").click()
    expect(page.locator("h1")).to_contain_text("Milk or lemon?")
    expect(page.locator("#run-control, #run-delete, [name='budget.calls']")).to_have_count(0)
    expect_fits(page)
    page.locator("#parent").click()
    expect(page.locator("#children .status")).to_have_text("Waiting")
    expect_inert(page)
    expect_fits(page)
    page.get_by_role("link", name="Reply", exact=True).click()
    page.get_by_label("Your message").fill("Lemon.")
    button(page, "Send").click()
    expect_status(page, "Completed")
    page.locator("#parent").click()
    expect(page.locator(".played")).to_contain_text("Lemon, then.")
    expect(page.locator("#children .status")).to_have_text("Completed")
    page.goto(f"/runs/{session['id']}/children")
    expect(page.locator("#all-children a")).to_have_count(1)


def test_a_stuck_run_says_why_and_a_late_message_shows_its_reply(page, api, model):
    model.reply(*[calling(("shout", {"text": "a"}))] * 3, "Done.")
    errand(api)
    page.goto("/")
    page.locator("#waiting a", has_text="keeps making the same calls").click()
    expect_status(page, "Stuck")
    expect(page.locator("#run-pause")).to_contain_text("Tell it what to do")
    box(page).fill("Stop shouting.")
    box(page).press("Control+Enter")
    expect(page.locator(".remarks li")).to_contain_text([api.user.username])
    button(page, "Resume").click()
    expect_status(page, "Completed")

    model.reply(Answer("First.", hold=(hold := Event())), "It is **round**.")
    run = start_toy(api, {"a": {}})
    model.wait_for(5)
    page.goto(f"/runs/{run['id']}")
    api.say(run, "And the moon?")
    hold.set()
    expect(page.locator(".remarks li")).to_contain_text(["And the moon?", "It is round."])

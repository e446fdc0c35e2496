import threading

from playwright.sync_api import expect

from tests.browser.pages import (
    HOSTILE,
    OUTAGE,
    REFUSED,
    allow,
    button,
    connected,
    expect_fits,
    expect_inert,
    expect_status,
)
from tests.support import flows
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal

WITH_A_PERSON = [{"name": "a"}, {"name": "b", "human": True}]


def watch(page, session):
    page.goto(f"/sessions/{session['id']}")
    connected(page)


def turns(page):
    return page.locator(".turn.played .prose")


def numbered(request):
    return f"Reply {request.number}"


def test_a_session_is_started_stepped_played_and_branched(page, api, model):
    hold = threading.Event()
    first = Answer(chunks=["First ", "**words**"], hold=hold, hold_after=1)
    model.script(lambda request: first if request.number == 1 else numbered(request))
    api.post("/api/flows", flows.flow_of(flows.looping(2)))
    page.locator("#start").get_by_text("New session").click()
    page.get_by_label("Topic").fill("Tea")
    page.get_by_role("link", name="Debate").click()
    expect(page.locator("aside h2").last).to_contain_text("Debate")
    page.get_by_role("link", name="A flow", exact=True).click()
    expect(page.locator("aside h2").last).to_contain_text("A flow")
    button(page, "Start paused").click()
    connected(page)

    button(page, "Step").click()
    expect(page.locator(".stream")).to_have_text("First")
    expect(page.locator(".coming")).to_contain_text("Loop 1/2")
    hold.set()
    expect(turns(page).locator("strong")).to_have_text("words")
    expect_status(page, "Paused")
    expect(page.locator(".diagram [aria-current] b")).to_have_text("b")

    page.get_by_text("Details").click()
    expect(page.locator(".step-log")).to_contain_text("You are A.")
    button(page, "Play").click()
    expect_status(page, "Completed")
    expect(turns(page)).to_have_text(["First words", "Reply 2", "Reply 3", "Reply 4"])
    expect(page.locator(".turn .badge")).to_have_text(["Loop 1/2", "Loop 1/2", "Loop 2/2", "Loop 2/2"])
    expect(page.locator(".step-log")).to_be_visible()

    second = page.locator(".turn").nth(1)
    second.get_by_text("Details").click()
    expect(second.locator(".step-log")).to_contain_text("back to step 1")
    second.get_by_text("Branch", exact=True).click()
    second.get_by_label("Message").fill("My own words")
    button(page, "Start the branch").click()
    expect(turns(page)).to_have_text(["First words", "My own words", "Reply 5", "Reply 6"])


def test_a_session_goes_on_through_a_reload_and_a_restart(own_page, model):
    deployment, page = own_page()
    allow(page, OUTAGE)
    stalled = Answer(chunks=["Lost ", "words"], hold=threading.Event(), hold_after=1)
    model.script(lambda request: stalled if request.number == 2 else numbered(request))
    watch(page, flows.start(deployment.api(), flows.looping(2)))
    button(page, "Play").click()
    expect(page.locator(".stream")).to_have_text("Lost")
    page.reload()
    expect(turns(page)).to_have_text(["Reply 1"])
    expect_status(page, "Running")

    deployment.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    deployment.start()
    expect_status(page, "Completed")
    expect(turns(page)).to_have_text(["Reply 1", "Reply 3", "Reply 4", "Reply 5"])
    expect(page.get_by_text("Reconnecting")).to_be_hidden()


def test_a_typed_turn_survives_events_a_reload_and_a_lost_answer(page, api, model):
    allow(page, "ERR_FAILED")
    model.script(numbered)
    session = flows.play(api, flows.looping(2), roles=WITH_A_PERSON)
    watch(page, session)
    box = page.get_by_label("Your message")
    box.fill("Half a thought")
    api.control(session, "resume", budget={"calls": 77})
    page.evaluate("import('/static/web/js/page.js').then((page) => page.refresh())")
    expect(page.locator("#usage")).to_contain_text("of 77")
    expect(box).to_be_focused()
    page.reload()
    expect(box).to_have_value("Half a thought")

    page.route("**/api/gates/*", lambda route: route.abort(), times=1)
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    box.press("Control+Enter")
    expect(turns(page)).to_have_text(["Reply 1", "Half a thought", "Reply 2"])
    expect(box).to_have_value("")
    expect(page.get_by_text("The page moved on")).to_have_count(0)


def test_text_is_rescued_when_its_gate_is_answered_elsewhere(page, api, model):
    model.script(numbered)
    session = flows.play(api, flows.looping(1), roles=WITH_A_PERSON)
    watch(page, session)
    page.get_by_label("Your message").fill("Too late")
    api.decide(session, text="From a program")
    expect_status(page, "Completed")
    expect(page.get_by_label("The page moved on")).to_have_value("Too late")


def test_a_spent_budget_is_raised_and_a_failure_is_retried_with_another_model(page, api, model):
    allow(page, REFUSED)
    model.script(lambda request: Refusal(401) if (request.number, request.model) == (2, "scripted") else "Fine")
    watch(page, flows.play(api, flows.straight(2), budget={"calls": 1}))
    expect_status(page, "Budget spent")
    button(page, "Raise budget").click()
    page.get_by_label("Model calls").fill("9")
    page.get_by_label("Dollars").fill("1")
    button(page, "Save and resume").click()
    expect(page.locator(".field", has_text="Dollars")).to_contain_text("needs a price")
    page.get_by_label("Dollars").fill("")
    button(page, "Save and resume").click()
    expect_status(page, "Failed")

    button(page, "Retry with another model…").click()
    page.locator("[name=model]").select_option("openai:small")
    button(page, "Save and retry").click()
    expect_status(page, "Completed")
    expect(page.locator("#usage")).to_contain_text("openai:small")
    expect(page.locator("#usage")).to_contain_text("of 9")


def test_a_retry_replaces_a_roles_failed_model_unless_it_is_told_to_keep_it(page, api, model):
    model.reply(Refusal(401), "Fine", Refusal(401), "Fine")
    watch(page, flows.play(api, [{"speaker": "a"}] * 2, roles=[{"name": "a", "model": "openai:small"}]))
    button(page, "Retry with another model…").click()
    page.get_by_label("In place of openai:small").select_option(label="Keep it")
    button(page, "Save and retry").click()
    expect(turns(page)).to_have_count(1)
    button(page, "Retry with another model…").click()
    button(page, "Save and retry").click()
    expect_status(page, "Completed")
    assert [request.model for request in model.requests] == ["small", "small", "small", "scripted"]


def test_pause_cancel_and_delete(page, api, model):
    hold = threading.Event()
    model.script(lambda request: Answer("Slow", hold=hold, hold_after=1))
    session = flows.start(api, flows.straight(3))
    watch(page, session)
    button(page, "Play").click()
    expect(page.locator(".stream")).to_have_text("S")
    button(page, "Pause").click()
    expect_status(page, "Pausing")
    hold.set()
    expect_status(page, "Paused")
    page.get_by_label("More actions").click()
    button(page, "Cancel run").click()
    expect_status(page, "Cancelled")
    expect(turns(page)).to_have_count(1)
    page.get_by_label("More actions").click()
    button(page, "Delete").click()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_a_page_that_deletes_its_run_does_not_ask_for_it_again(page, api):
    session, sent = flows.start(api, flows.straight(1)), []
    watch(page, session)
    page.route(f"**/api/runs/{session['id']}", lambda route: sent.append(route))
    page.get_by_label("More actions").click()
    button(page, "Delete").dispatch_event("click")
    # Playwright runs the route's handler only during a call to the page.
    eventually(lambda: page.title() and sent)
    # The socket closes before the answer arrives.
    answer = sent[0].fetch()
    expect(page.locator("html[data-connected]")).to_have_count(0)
    page.wait_for_timeout(500)
    expect(page.get_by_text("This was deleted")).to_be_hidden()
    sent[0].fulfill(response=answer)
    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_a_page_stays_live_after_a_delete_that_failed(page, api):
    allow(page, "ERR_FAILED")
    session = flows.start(api, flows.straight(1))
    watch(page, session)
    page.route(f"**/api/runs/{session['id']}", lambda route: route.abort())
    page.get_by_label("More actions").click()
    button(page, "Delete").click()
    expect(page.locator("#toasts .toast:visible")).to_have_count(1)
    api.control(session, "cancel")
    expect_status(page, "Cancelled")


def test_a_page_says_when_its_run_is_deleted(page, api):
    allow(page, REFUSED)
    session = flows.start(api, flows.straight(1))
    watch(page, session)
    api.delete(f"/api/runs/{session['id']}")
    expect(page.get_by_text("This was deleted")).to_be_visible()


def test_a_long_session_is_paged_and_leaves_the_reader_in_place(page, api, model):
    hold = threading.Event()
    model.script(lambda request: Answer(numbered(request), hold=hold if request.number == 61 else None))
    session = flows.start(api, flows.looping(35), autoplay=True)
    watch(page, session)
    expect(page.locator("#coming-60")).to_be_attached()
    page.goto("/")
    watch(page, session)
    expect(page.locator("#coming-60")).to_be_in_viewport()
    expect(turns(page)).to_have_count(50)
    reading = page.get_by_text("Reply 30", exact=True)
    reading.scroll_into_view_if_needed()
    before = reading.bounding_box()
    hold.set()
    expect_status(page, "Completed")
    expect(turns(page)).to_have_count(60)
    assert reading.bounding_box() == before
    page.get_by_role("link", name="10 earlier turns").click()
    expect(turns(page).first).to_have_text("Reply 1")


def test_every_text_of_a_session_stays_text_and_fits_a_phone(page, api, model):
    hold = threading.Event()
    model.script(lambda request: Answer(chunks=[HOSTILE, "w" * 300], hold=hold, hold_after=1))
    name = HOSTILE
    api.post("/api/roles", {"name": name, "prompt": HOSTILE})
    loop = {"next_step_order": 1, "max_loops": 1, "exit_condition": {"type": "contains", "text": HOSTILE}}
    steps = [{"speaker": name, "target": name, "instruction": HOSTILE, "logic_config": loop}]
    flow = {"name": name, "description": HOSTILE, "roles": [{"name": name, "prompt": HOSTILE}], "steps": steps}
    flow = api.post("/api/flows", flow)
    session = api.post("/api/sessions", {"flow_id": flow["id"], "topic": HOSTILE})
    page.set_viewport_size({"width": 375, "height": 700})
    watch(page, session)
    button(page, "Play").click()
    expect(page.locator(".stream")).to_have_text(HOSTILE)
    hold.set()
    page.get_by_text("Details").click()
    page.get_by_text("Branch", exact=True).click()
    expect(page.get_by_label("Message")).to_have_value(HOSTILE + "w" * 300)
    expect(page.locator(".step-log")).to_contain_text(HOSTILE)
    expect_inert(page)
    expect_fits(page)
    pages = ["/", "/sessions", "/sessions/new", "/flows", f"/flows/{flow['id']}", "/roles"]
    for path in [*pages, f"/runs/{session['id']}/steps"]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<script>")
        assert page.locator("main img").count() == 0
        expect_fits(page)


def test_a_refused_question_about_a_session_is_retried_on_another_model(page, api, model):
    session = flows.play(api, flows.straight(2))
    page.goto(f"/sessions/{session['id']}")
    model.reply(Refusal(400, "Out of ink."), "They agreed.")
    page.get_by_label("Your question").fill("Who won?")
    button(page, "Ask").click()
    page.get_by_label("Model for the answer").select_option("openai:priced")
    button(page, "Retry").click()
    expect(page.locator("#answers .prose")).to_have_text("They agreed.")
    assert model.requests[-1].model == "priced"

from playwright.sync_api import expect

from tests.browser.pages import HOSTILE, REFUSED, allow, button, connected, expect_inert, expect_status
from tests.support import flows
from tests.support.client import Api

PASSWORD = "a long enough phrase"


def test_home_shows_what_waits_and_follows_statuses_while_searching(page, api):
    flows.start(api, flows.straight(1), topic="Coffee")
    session = flows.start(api, flows.straight(1), roles=[{"name": "b", "human": True}], topic="Green tea")
    expect(page.locator("#runs .title")).to_have_text(["Green tea", "Coffee"])
    connected(page)
    page.keyboard.press("/")
    page.keyboard.type("tea gr")
    expect(page.locator("#runs .title")).to_have_text(["Green tea"])
    api.control(session, "resume")
    expect(page.locator("#runs .status")).to_have_text("Waiting")
    expect(page).to_have_title("(1) Home · Loopwright")
    expect(page.get_by_label("Search")).to_be_focused()
    expect(page.get_by_label("Search")).to_have_value("tea gr")
    page.locator("#waiting").get_by_text("Reply").click()
    expect_status(page, "Waiting")


def test_a_start_whose_answer_is_lost_makes_one_run(page, api):
    allow(page, "ERR_FAILED")
    page.goto("/sessions/new")
    page.get_by_label("Topic").fill("Tea")
    page.route("**/api/sessions", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Start paused").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    assert len(api.all("/api/runs")) == 1
    button(page, "Start paused").click()
    expect_status(page, "Paused")
    assert len(api.all("/api/runs")) == 1


def test_a_password_is_set_used_and_changed(page, api):
    allow(page, REFUSED)
    page.get_by_role("link", name="Set a password").click()
    page.get_by_label("New password").fill("short")
    page.get_by_label("Repeat it").fill("short")
    button(page, "Set password").click()
    expect(page.get_by_role("alert")).to_contain_text("too short")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("Repeat it").fill(PASSWORD)
    button(page, "Set password").click()
    expect(page.get_by_label("Current password")).to_be_visible()

    page.get_by_label("Account menu").click()
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    page.goto("/account")
    page.get_by_label("Username").fill(api.user.username)
    page.get_by_label("Password").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()

    page.get_by_label("Current password").fill("wrong")
    page.get_by_label("New password").fill(f"{PASSWORD} 2")
    page.get_by_label("Repeat it").fill(f"{PASSWORD} 2")
    button(page, "Change password").click()
    expect(page.locator("#old-password")).to_contain_text("incorrectly")
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("Keep my API tokens").check()
    button(page, "Change password").click()
    expect(page.get_by_text("Your password is set.")).to_be_visible()
    api.user.refresh_from_db()
    assert api.user.check_password(f"{PASSWORD} 2")
    api.get("/api/runs")


def test_a_token_is_shown_once_and_revoked(page, server):
    page.goto("/account")
    page.get_by_label("Token name").fill(HOSTILE[:100])
    button(page, "Make token").click()
    row = page.locator("#tokens li", has_text="<script>")
    expect(row).to_be_visible()
    secret = page.get_by_label("New token").input_value()
    program = Api(server.url, secret)
    program.get("/api/runs")
    page.reload()
    assert secret not in page.content()
    expect_inert(page)
    button(row, "Revoke").click()
    expect(row).to_have_count(0)
    program.get("/api/runs", expect=401)


def test_signing_out_elsewhere_stops_a_live_page(page):
    connected(page)
    other = page.context.new_page()
    other.goto("/account")
    other.get_by_label("Account menu").click()
    button(other, "Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()


def test_the_starter_notice_follows_the_model_picker(own_page):
    from engine.llm.specs import STARTER

    _, page = own_page(LOOPWRIGHT_MODELS=f"{STARTER},openai:scripted", HF_HUB_OFFLINE=1)
    notice = page.get_by_text("The starter model is tiny")
    expect(notice).to_be_visible()
    page.goto("/sessions/new")
    expect(notice).to_be_visible()
    page.locator("[name=model]").select_option("openai:scripted")
    expect(notice).to_be_hidden()


def test_the_policy_stops_inline_script_and_lets_the_admin_and_the_api_reference_work(page, api):
    type(api.user).objects.filter(id=api.user.id).update(is_staff=True, is_superuser=True)
    allow(page, "inline script")
    inject = "document.head.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
    for path, text in [("/", "Your runs"), ("/admin/", "Log out"), ("/api/docs", "/api/runs")]:
        page.goto(path)
        expect(page.get_by_text(text).first).to_be_visible()
        assert page.evaluate(f"{inject}, window.ran") is None

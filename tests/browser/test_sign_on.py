from playwright.sync_api import expect

from tests.support.sign_on import provider, set_claims


def authorize(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_an_invited_person_links_single_sign_on_and_comes_back_by_it(deploy, visit):
    with provider() as start:
        server = start(deploy(start=False))
        set_claims(server, "u-1", preferred_username="tester")
        page = visit(server.url)
        page.goto(server.run("invite").stdout.strip())
        page.get_by_label("Username").fill("ana")
        for label in ("Password", "Repeat it"):
            page.get_by_label(label).fill("a long enough phrase")
        page.get_by_role("button", name="Make my account").click()
        page.wait_for_url(f"{server.url}/")
        page.goto("/account")
        page.get_by_role("button", name="Link single sign-on").click()
        authorize(page, "u-1")
        expect(page.locator("#sign-on")).to_contain_text("is linked")

        page.context.clear_cookies()
        page.goto("/account")
        page.get_by_role("link", name="Continue with single sign-on").click()
        authorize(page, "u-1")
        expect(page.get_by_text("Signed in as ana").first).to_be_attached()
        assert page.url == f"{server.url}/account"

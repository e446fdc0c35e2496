"""Real Chromium against a real server. A test fails on any script error, console error or policy violation."""

import shutil

import pytest
from playwright.sync_api import Locator, Page, expect, sync_playwright

from tests.browser.pages import Visitor

expect.set_options(timeout=45_000)

ACTIONS = {
    Locator: ("click", "fill", "press", "focus", "check", "uncheck", "set_checked", "select_option", "set_input_files"),
    Page: ("goto", "reload", "go_back"),
}


def come_to_rest(page):
    # A form that leads to another page stays busy until that page arrives.
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    page.wait_for_load_state()


def at_a_persons_pace(action):
    def act(subject, *arguments, **options):
        page = subject.page if isinstance(subject, Locator) else subject
        come_to_rest(page)
        result = action(subject, *arguments, **options)
        come_to_rest(page)
        return result

    return act


@pytest.fixture(autouse=True)
def paced(monkeypatch):
    """Playwright would act before a page's scripts had run, or while a form's answer was on its way.

    To look at a page in between, use `dispatch_event("click")`.
    """
    for kind, names in ACTIONS.items():
        for name in names:
            monkeypatch.setattr(kind, name, at_a_persons_pace(getattr(kind, name)))


@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH.")
    # Not for the whole session: while Playwright runs, its event loop keeps async tests from starting theirs.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """`visit(url, **options)` gives a page in a browser profile of its own, not signed in. See `Visitor`."""
    visitors = []

    def make(url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1].page

    yield make
    problems = [problem for visitor in visitors for problem in visitor.close()]
    assert not problems


@pytest.fixture
def page(visit, server, api):
    """A page of the shared server, signed in as `api.user`."""
    from web.accounts.actions import sign_in_path

    page = visit(server.url)
    page.goto(sign_in_path(api.user))
    return page


@pytest.fixture
def own_page(visit, deploy):
    """`own_page(**variables)` gives a server that the test may restart, and a page signed in to it as `tester`."""

    def make(**variables):
        deployment = deploy(**variables)
        script = "from web.accounts.actions import *; print(sign_in_path(ensure_user('tester')))"
        page = visit(deployment.url)
        page.goto(deployment.run("shell", "--no-imports", "-c", script).stdout.strip())
        return deployment, page

    return make

"""Real Chromium against a real server. A test fails on any script error, console error or policy violation."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import Visitor

expect.set_options(timeout=20_000)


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

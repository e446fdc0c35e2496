"""What browser tests share."""

import re

from playwright.sync_api import expect

# Text that would run, or load something, if a page let it through. Its addresses are the test server's own.
HOSTILE = "<script>alert(1)</script><img src=/x onerror=alert(2)> ![i](/y.png) [l](javascript:alert(3)) \"'</textarea>"
SHOWN = "<script>alert(1)</script>"

# Chromium logs these itself, and a page cannot keep it from doing so.
REFUSED = r"status of (400|401|403|404|409|413|429)"
OUTAGE = r"ERR_CONNECTION_|ERR_EMPTY_RESPONSE|ERR_SOCKET_NOT_CONNECTED|WebSocket connection to .* failed"


class Visitor:
    """Accepts confirmations, and records whatever went wrong that the test did not `allow`."""

    def __init__(self, browser, url, **options):
        self.context = browser.new_context(base_url=url, **{"viewport": {"width": 1280, "height": 860}} | options)
        self.context.set_default_timeout(45_000)
        self.problems = []
        self.context.on("console", self._hear)
        self.context.on("weberror", lambda error: self.problems.append(str(error.error)))
        self.context.on("dialog", self._answer)
        self.page = self.context.new_page()
        self.page.allowed = []

    def _hear(self, message):
        if message.type == "error":
            self.problems.append(f"{message.text} at {message.location['url']}")

    def _answer(self, dialog):
        if dialog.type == "alert":
            self.problems.append(f"A script ran: alert({dialog.message})")
        dialog.accept()

    def close(self):
        self.context.close()
        return [text for text in self.problems if not any(re.search(pattern, text) for pattern in self.page.allowed)]


def allow(page, *patterns):
    page.allowed.extend(patterns)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def expect_status(page, label):
    expect(page.locator("#run-head > .status")).to_have_text(label)


def connected(page):
    """Wait for the page's socket. Tokens that are sent before it opens are not replayed."""
    expect(page.locator("html[data-connected]")).to_be_attached()


def expect_inert(page):
    """HOSTILE is on the page as text, and as nothing else."""
    expect(page.locator("main")).to_contain_text(SHOWN)
    assert page.locator("main :is(script:not([type='application/json']), img, [href^=javascript])").count() == 0


def expect_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0

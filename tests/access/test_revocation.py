"""A stream lasts only as long as what it was opened with."""

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.client import Socket
from tests.support.flows import start, straight
from tests.support.routes import browser_of
from web.accounts.actions import tokens_of

PASSWORD = {"new_password1": "a long new phrase", "new_password2": "a long new phrase"}


def deactivate(user):
    user.is_active = False
    user.save()


@pytest.mark.parametrize("cause", ["revoked token", "deactivated user", "sign-out", "password changed elsewhere"])
def test_sockets_and_event_streams_end(api, outsider, server, cause):
    run, untouched = start(api, straight(1)), start(outsider, straight(1))
    browser, elsewhere = browser_of(server.url, api.user), browser_of(server.url, api.user)
    client, revoke = {
        "revoked token": (api, lambda: browser.post(f"/account/tokens/{tokens_of(api.user).get().token_key}/revoke")),
        "deactivated user": (api, lambda: deactivate(api.user)),
        "sign-out": (browser, lambda: browser.post("/sign-out", expect=302)),
        "password changed elsewhere": (browser, lambda: elsewhere.post("/account/password", PASSWORD)),
    }[cause]
    credential = {name: value for name, value in client.http.headers.items() if name in ("authorization", "cookie")}
    options = {"additional_headers": credential, "origin": server.url}
    events, accept = f"/api/runs/{run['id']}/events", {"Accept": "text/event-stream"}
    with (
        outsider.watch(untouched) as bystander,
        Socket(f"ws://127.0.0.1:{server.port}/ws/runs/{run['id']}", **options) as of_run,
        Socket(f"ws://127.0.0.1:{server.port}/ws/runs", **options) as of_all,
        client.http.stream("GET", events, headers=accept, timeout=httpx.Timeout(12)) as stream,
    ):
        lines = stream.iter_lines()
        assert next(lines) == "id: 1"
        revoke()
        for socket in (of_run, of_all):
            with pytest.raises(ConnectionClosed, match="4403"):
                socket.until("nothing")
        list(lines)  # It would time out if the stream stayed open.
        outsider.control(untouched, "cancel")
        bystander.until("status", status="cancelled")
    client.get(events, expect=401)

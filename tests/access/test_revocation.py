"""A stream lasts only as long as what it was opened with, and a token as long as the password."""

import httpx
import pytest
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.test import Client
from websockets.exceptions import ConnectionClosed

from tests.support.client import Socket
from tests.support.flows import start, straight
from tests.support.in_process import in_process_api
from tests.support.routes import browser_of
from web.accounts.actions import create_token, tokens_of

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


def test_a_new_password_revokes_the_tokens_unless_their_user_keeps_them(user, new_local_api, settings, monkeypatch):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # The real one takes a second.
    old, operator = {"old_password": PASSWORD["new_password1"]}, new_local_api().user
    operator.is_staff = operator.is_superuser = True
    operator.save()

    def post(who, path, status, *form, **options):
        who.refresh_from_db()
        browser = Client(SERVER_NAME="localhost")
        browser.force_login(who, "django.contrib.auth.backends.ModelBackend")
        assert browser.post(path, *form, **options).status_code == status

    def change(**fields):
        post(user, "/account/password", 200, PASSWORD | fields, content_type="application/json")

    def reset_in_the_admin():
        post(
            operator,
            f"/admin/web/user/{user.id}/password/",
            302,
            dict.fromkeys(("password1", "password2"), "q8#kd02mz"),
        )

    def reset_by_the_command():
        monkeypatch.setattr("getpass.getpass", lambda prompt: "another long phrase")
        call_command("changepassword", user.username)

    def sign_in_with_an_old_hash():
        user.password = make_password("tea", salt="short")
        user.save()
        assert user.check_password("tea") and "$short$" not in user.password

    for act, status in [
        (change, 200),  # The first password.
        (lambda: change(**old, keep_tokens=True), 200),
        (lambda: change(**old), 401),
        (reset_in_the_admin, 401),
        (reset_by_the_command, 401),
        (sign_in_with_an_old_hash, 200),
    ]:
        client = in_process_api(create_token(user=user))
        act()
        client.get("/api/runs", expect=status)
    assert tokens_of(user).count() == tokens_of(operator).count() == 1

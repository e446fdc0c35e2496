"""What the pages answer, where no browser is needed to see it."""

import re
from uuid import uuid4

import httpx
import pytest

from tests.support import flows, planning

PASSWORD = "a long enough phrase"


def sign_in(server, username, password, path="/sign-in", **headers):
    with httpx.Client(base_url=server.url, headers=headers, verify=False) as client:
        client.get(path)
        form = {"username": username, "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
        return client.post(path, data=form)


@pytest.fixture
def signed_in(server):
    from web.accounts.actions import sign_in_path

    with httpx.Client(base_url=server.url, verify=False) as client:

        def become(user):
            client.cookies.clear()
            client.get(sign_in_path(user))
            client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
            return client

        yield become


def test_failed_sign_ins_lock_one_name_in_the_admin_too(server, api, outsider):
    for user in (api.user, outsider.user):
        user.is_staff = True
        user.set_password(PASSWORD)
        user.save()
    name = api.user.username
    # With no proxy configured, the header is the client's own claim.
    tries = [sign_in(server, name, "wrong", "/admin/login/", **{"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(5)]
    assert [answer.status_code for answer in tries] == [200, 200, 200, 200, 429]
    for path in ("/sign-in", "/admin/login/"):
        answer = sign_in(server, name, PASSWORD, path)
        assert (answer.status_code, "Wait 10 minutes" in answer.text) == (429, True)
    assert sign_in(server, outsider.user.username, PASSWORD).status_code == 302


@pytest.mark.parametrize(
    ("public_url", "peer", "forwarded", "expected"),
    [
        ("", "127.0.0.1", "192.0.2.1", "127.0.0.1"),
        ("https://a.example", "172.17.0.1", "198.51.100.9, 192.0.2.1", "192.0.2.1"),
        ("http://a.example", "127.0.0.1", "192.0.2.1", "192.0.2.1"),
        ("http://a.example", "192.168.0.5", "192.0.2.1", "192.168.0.5"),
        ("https://a.example", "127.0.0.1", "nonsense", "127.0.0.1"),
        ("https://a.example", "::1", "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::"),
        ("", "::ffff:192.0.2.1", "", "192.0.2.1"),
    ],
)
def test_whose_address_a_sign_in_counts_against(public_url, peer, forwarded, expected):
    from django.test import RequestFactory, override_settings

    from web.security import client_address

    with override_settings(PUBLIC_URL=public_url):
        assert client_address(RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)) == expected


def test_pages_are_their_owners_alone_and_take_any_query(signed_in, api, outsider, model):
    model.script(planning.team)
    plan = planning.start(api)
    model.script(lambda request: "Hello")
    session = flows.play(api, flows.looping(1))
    turn, note = flows.messages(api, session)[0]["id"], api.all("/api/notes")[0]["id"]
    theater, flow, run = f"/sessions/{session['id']}", f"/flows/{session['flow_id']}", f"/runs/{session['id']}"
    private = [theater, f"{theater}/turns/{turn}", f"{theater}/turns/{turn}/branch", run, f"{run}/steps"]
    private += [f"{run}/steps/{turn}", flow, f"{flow}/copy", f"{flow}/export.yaml", f"/notes/{note}"]
    private += [f"/plans/{plan['id']}", f"/plans/{plan['id']}/iterations/1"]
    lists = ["/", "/sessions", "/sessions/new", "/flows", "/roles", "/plans", "/plans/new", "/notes", "/account"]

    client = signed_in(api.user)
    for path in private + lists:
        for value in ("\0²", "9" * 30):
            for names in (["since", "flow", "version", "view", "status"], ["page", "q", "kind", "origin"]):
                answer = client.get(path, params=dict.fromkeys(names, value), follow_redirects=True)
                assert answer.status_code == 200, (path, names, value)
    client = signed_in(outsider.user)
    assert {client.get(path).status_code for path in private} == {404}
    for path in lists:
        assert not re.search(f"{session['id']}|{session['flow_id']}|{plan['id']}|{note}", client.get(path).text)
    client.cookies.clear()
    assert all(client.get(path).headers["location"].startswith("/sign-in?next=") for path in private + lists)


def test_account_actions_take_neither_a_token_nor_another_sites_form(signed_in, api, outsider):
    client = signed_in(outsider.user)
    assert client.post(f"/account/tokens/{api.token[:15]}/revoke").status_code == 404
    assert client.post("/account/tokens", content="[").status_code == 400
    del client.cookies["sessionid"]
    assert client.post("/account/tokens", json={"name": "x"}, headers=api.headers).status_code == 401
    refused = signed_in(api.user).post("/account/tokens", json={"name": "x"}, headers={"X-CSRFToken": ""})
    assert (refused.status_code, "The form was not accepted" in refused.text) == (403, True)


def test_a_live_page_makes_no_more_queries_as_it_grows(api, model):
    from django.db import connection
    from django.test import RequestFactory
    from django.test.utils import CaptureQueriesContext
    from django.urls import resolve

    def queries(path):
        request, match = RequestFactory().get(path), resolve(path)
        request.user = api.user
        with CaptureQueriesContext(connection) as captured:
            assert match.func(request, **match.kwargs).status_code == 200
        return len(captured)

    def after(size):
        model.script(planning.team)
        plan = planning.at_checkpoint(api, 9)
        for number in range(1, size):
            planning.decide(api, plan, number)
        model.script(lambda request: "Hello")
        session = flows.play(api, flows.looping(size))
        return [queries(path) for path in ("/", f"/sessions/{session['id']}", f"/plans/{plan['id']}")]

    assert after(2) == after(4)


def test_errors_are_pages_under_the_policy(api):
    answer = api.http.get(f"/{uuid4()}")
    assert (answer.status_code, "Go to Home" in answer.text) == (404, True)
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_a_patch_is_read_by_its_hunk_counts():
    from web.console.diffs import read_patch

    rows = read_patch("--- a/x\n+++ b/x\n@@ -4,2 +4,2 @@\n--- a red car\n+-- a blue car\n same\n\\ No newline\n")
    assert [(row.kind, row.old, row.new) for row in rows[3:]] == [
        ("removed", 4, None),
        ("added", None, 4),
        ("same", 5, 5),
        ("meta", None, None),
    ]
    assert rows[4].parts == [("-- a ", False), ("blue", True), (" car", False)]

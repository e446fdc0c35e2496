"""Every route and websocket of the URL configuration, as nobody and as another user."""

from collections import defaultdict

import pytest
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from websockets.exceptions import InvalidStatus

from tests.support.client import Api, Socket
from tests.support.routes import GROUP, browser_of, routes, sign_in
from web.live.websockets import websocket_urlpatterns

PUBLIC = {"/sign-in", "/sign-out", "/favicon.ico", "/api/schema", "/api/docs", "/admin/login/"}
PUBLIC |= {"/sign-on", "/sign-on/back", "/invitations/{token}"}  # tests/web/test_joining.py has their refusals.
SIGN_IN_LINK = "/sign-in/{user_id}/{token}"
PRIVATE = [route for route in routes() if route.path not in {*PUBLIC, SIGN_IN_LINK}]
ADMIN = [route for route in PRIVATE if route.path.startswith("/admin/")]
PRODUCT = [route for route in PRIVATE if route not in ADMIN]


# What some pages need in their query before they show anything.
PLACE = {"path": "a.py", "start": 0, "end": 8}


def send(client, method, path, body=None):
    return client.http.request(method, path, json=None if method == "GET" else body or {}, params=PLACE)


def names_an_object(route, belongings):
    return bool(set(route.parameters) & belongings.ids.keys())


def everything_of(owner):
    """What the owner reads at each route of the API."""
    paths = [r.fill(owner.values(r.path)) for r in PRODUCT if r.is_api and "GET" in r.methods]
    answers = {path: owner.api.http.get(path) for path in paths}
    return {path: answer.text for path, answer in answers.items() if "json" in answer.headers["Content-Type"]}


@pytest.mark.slow
def test_the_owner_reaches_every_route_that_the_others_are_tried_on(owner, server):
    """So a refusal in the other tests is about who asks, and not about a wrong id."""
    browser = browser_of(server.url, owner.api.user)
    assert len(PRODUCT) > 80
    for route in sorted(PRODUCT, key=lambda route: "GET" not in route.methods):
        path = route.fill(owner.values(route.path))
        if names_an_object(route, owner):
            statuses = (send(browser, method, path).status_code for method in route.methods)
            assert next(status for status in statuses if status != 405) in (200, 201, 302, 400, 409), route.path


def test_nobody_gets_in(owner, server):
    before = everything_of(owner)
    for visitor in (browser_of(server.url), Api(server.url, "0" * 64)):
        for route in PRODUCT:
            for method in route.methods:
                answer = send(visitor, method, route.fill(owner.values(route.path)))
                sent_to_sign_in = answer.headers.get("Location", "").startswith("/sign-in?")
                refusals = (401,) if route.is_api else (401, 403, 405)
                assert sent_to_sign_in or answer.status_code in refusals, (method, route.path, answer.status_code)
        link = visitor.http.get(SIGN_IN_LINK.format(**owner.values(SIGN_IN_LINK)))
        assert link.status_code == 403 and not link.cookies
    assert everything_of(owner) == before


def test_another_sites_form_cannot_write_with_the_owners_cookie(owner, server):
    browser = browser_of(server.url, owner.api.user, csrf=False)
    for route in PRODUCT:
        for method in set(route.methods) - {"GET"}:
            assert send(browser, method, route.fill(owner.values(route.path))).status_code == 403, (method, route.path)


@pytest.mark.slow
def test_another_user_finds_nothing_and_changes_nothing(owner, other, server):
    before, browser = everything_of(owner), browser_of(server.url, other.api.user)
    for route in PRODUCT:
        theirs, own = owner.values(route.path), other.values(route.path)
        # Each of the owner's ids beside the visitor's own, and then all of them.
        foreign = [name for name in route.parameters if name in owner.ids]
        paths = {route.fill(own | {name: theirs[name]}) for name in foreign} | {route.fill(theirs)}
        for visitor in (other.api, browser) if route.is_api else (browser,):
            for path in paths if foreign else ():
                statuses = {send(visitor, method, path).status_code for method in route.methods}
                assert statuses - {405} == {404}, (path, route.path, statuses)
        if "GET" in route.methods:
            query = {name.removesuffix(end): value for name, value in theirs.items() for end in ("", "_id")}
            query |= dict.fromkeys(("against", "parent", "version"), theirs["generation_id"])
            for params in (PLACE, PLACE | query):
                answer = browser.http.get(route.fill(own), params=params)
                assert answer.status_code < 500 and owner.marker not in answer.text, route.path
    assert everything_of(owner) == before


def bodies(ids):
    """A valid body for each operation that takes an id in it."""
    selection = {"phase_key": "phase3_step_1", "selected_range": {"start": 0, "end": 4}, "dry_run": True}
    selection |= {"selected_text": "Nile", "replacement_text": "Rhine"}
    played = {"name": "Played", "flow_id": ids["flow_id"], "topic": "{title}"}
    iterate = {"parent_generation_id": ids["generation_id"], "modification_prompt": "Add a test"}
    return [
        ("POST", "/api/sessions", {"flow_id": ids["flow_id"], "topic": "Tea", "cast": {"a": ids["role_id"]}}),
        ("POST", "/api/sessions", {"flow_id": ids["flow_id"], "topic": "Tea", "batch_id": ids["batch_id"]}),
        ("POST", "/api/sessions/{session_id}/branch", {"message_id": ids["message_id"]}),
        ("POST", "/api/schedules", {"cron": "0 0 29 2 *", "refresh": ids["research_id"]}),
        (
            "POST",
            "/api/schedules",
            {"cron": "0 0 29 2 *", "flow_id": ids["flow_id"], "topic": "Tea", "batch_id": ids["batch_id"]},
        ),
        ("POST", "/api/shares", {"kind": "run", "id": ids["run_id"], "group": GROUP, "role": "view"}),
        ("POST", "/api/plan", {"goal": "Tea", "selected_notes": [ids["note_id"]], "selected_plans": [ids["plan_id"]]}),
        ("POST", "/api/plan", {"goal": "Tea", "batch_id": ids["batch_id"]}),
        ("POST", "/api/plan/{plan_id}/tasks/{number}/start", {name: ids[name] for name in ("project_id", "batch_id")}),
        ("POST", "/api/approve", {"session_id": ids["plan_id"], "gate_id": ids["gate_id"], "decision": "reject"}),
        ("POST", "/api/checkpoint-approval", {"session_id": ids["plan_id"], "checkpoint": 1, "decision": "finish"}),
        ("POST", "/api/generations", {"prompt": "A shop", "project_id": ids["project_id"], "budget": {"calls": 0}}),
        ("POST", "/api/generations/iterate", iterate),
        ("POST", "/api/generations/iterate", iterate | {"batch_id": ids["batch_id"]}),
        ("POST", "/generations/iterate", iterate),
        ("POST", "/api/generations/ask", {"parent_generation_id": ids["generation_id"], "question": "Why?"}),
        ("POST", "/api/generations/{generation_id}/merge", {"onto": ids["generation_id"]}),
        ("POST", "/api/generations/{generation_id}/revert", {"onto": ids["generation_id"]}),
        ("POST", "/api/generations/{generation_id}/review", {"against": ids["generation_id"]}),
        ("PATCH", "/api/projects/{project_id}", {"active_generation_id": ids["generation_id"]}),
        ("POST", "/api/batches/{batch_id}/ask", {"question": "Why?", "after": ids["answer_id"]}),
        ("POST", "/api/batches/{batch_id}/ask", {"question": "Why?", "source_ids": [ids["source_id"]]}),
        ("POST", "/api/tables", {"batch_id": ids["batch_id"], "columns": [{"name": "Law", "ask": "Law?"}]}),
        ("PATCH", "/api/tables/{table_id}", {"revision": 1, "columns": [played], "dry_run": True}),
        ("POST", "/api/research", {"batch_id": ids["batch_id"], "question": "Why?"}),
        ("POST", "/api/research/editor/apply", selection | {"session_id": ids["research_id"]}),
        ("POST", "/api/research/editor/apply", selection | {"batch_id": ids["batch_id"]}),
    ]


@pytest.mark.slow
def test_another_users_id_in_a_body_is_answered_like_one_that_does_not_exist(owner, other):
    before, unknown = everything_of(owner), "00000000-0000-7000-8000-000000000000"
    for name in owner.ids:
        cases = [bodies(other.ids | {name: value}) for value in (other.ids[name], owner.ids[name], unknown)]
        for (method, path, own), (*_, foreign), (*_, missing) in zip(*cases, strict=True):
            if own != foreign:
                answers = [
                    send(other.api, method, path.format(**other.values(path)), body) for body in (foreign, missing)
                ]
                assert answers[0].status_code in (400, 404, 409), (path, name)
                assert answers[0].text.replace(owner.ids[name], unknown) == answers[1].text, (path, name)
    assert everything_of(owner) == before
    # With the sender's own ids each body is taken. Some change what others need, which therefore come first.
    for method, path, body in sorted(bodies(other.ids), key=lambda case: case[1] in ("/api/plan", "/api/research")):
        # The plan is past its proposal, and a version holds its own changes.
        expected = (409,) if path.endswith(("/api/approve", "/merge", "/review")) else (200, 201)
        assert send(other.api, method, path.format(**other.values(path)), body).status_code in expected, path


def test_those_bodies_have_every_id_that_the_schema_takes(api):
    schema = api.get("/api/schema", headers={"Accept": "application/json"})
    covered = {(path, field) for _, path, body in bodies(defaultdict(str)) for field in body}
    taken = {
        (path, field)
        for path, operations in schema["paths"].items()
        for operation in operations.values()
        if (body := operation.get("requestBody"))
        for name in [body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
        for field, shape in schema["components"]["schemas"][name]["properties"].items()
        if "uuid" in str(shape)
    }
    assert len(taken) > 10 and taken <= covered


def admin_path(route, owner):
    model = getattr(getattr(route.view, "model_admin", None), "model", apps.get_model("engine.Run"))
    row = model.objects.order_by("pk").values_list("pk", flat=True).last() if hasattr(model, "objects") else None
    values = {"object_id": row or 1, "id": owner.ids["user_id"], "app_label": "engine", "url": "nowhere/"}
    return route.fill(owner.ids | values | {"content_type_id": ContentType.objects.get_for_model(model).pk})


@pytest.mark.slow
def test_the_admin_is_for_staff_with_permissions(owner, new_api, server):
    user, staff = new_api().user, new_api().user
    staff.is_staff = True
    staff.save()
    visitors, unprivileged = [browser_of(server.url), browser_of(server.url, user)], browser_of(server.url, staff)
    assert len(ADMIN) > 100
    for route in ADMIN:
        path = admin_path(route, owner)
        for visitor, method in zip(visitors, ("POST", "GET"), strict=True):
            place = send(visitor, method, path).headers.get("Location", "")
            assert place.startswith("/admin/login/") or (path, place) == ("/admin/logout/", "/admin/"), path
        answer = unprivileged.http.get(path)
        assert answer.status_code < 500 and owner.marker not in answer.text, path
        assert not (hasattr(route.view, "model_admin") and answer.is_success), path


@pytest.mark.parametrize("route", list(routes(websocket_urlpatterns)), ids=lambda route: route.path)
def test_a_socket_opens_for_its_owner_alone(route, api, outsider, server):
    run = api.post("/api/sessions", {"flow_id": api.all("/api/flows")[0]["id"], "topic": "Tea"})
    url = f"ws://127.0.0.1:{server.port}{route.fill({'run_id': run['id']})}"

    def opens(headers, origin=server.url):
        try:
            with Socket(url, additional_headers=headers, origin=origin):
                return True
        except InvalidStatus:
            return False

    is_a_stream = route.path.startswith("/ws/")
    cookie = {"Cookie": sign_in(api.user)}
    assert opens(api.headers) == opens(cookie) == is_a_stream
    assert not (opens({}) or opens({"Authorization": f"Bearer {'0' * 64}"}) or opens(cookie, "http://other.test"))
    assert (
        opens(outsider.headers) == opens({"Cookie": sign_in(outsider.user)}) == (is_a_stream and not route.parameters)
    )

"""Every route of the API, with each scope of token."""

import re
from importlib import import_module

import pytest
from django.apps import apps
from knox.models import AuthToken

from planning.models import Task
from tests.projects import client as projects
from tests.projects.workspace import calls, edit
from tests.support import planning
from tests.support.client import Api
from tests.support.routes import routes
from web.accounts.actions import create_token
from web.accounts.scopes import WORK_ROUTES
from web.models import Scope

ROUTES = [route for route in routes() if route.is_api and route.path not in ("/api/schema", "/api/docs", "/metrics")]


def pattern_of(route):
    return re.sub(r"\{\w+\}", "*", route.path).removeprefix("/")


def test_each_route_that_work_may_post_to_exists():
    assert {pattern_of(route) for route in ROUTES if "POST" in route.methods} >= WORK_ROUTES


@pytest.mark.slow
@pytest.mark.parametrize("scope", [Scope.READ, Scope.WORK])
def test_a_scope_reads_everything_and_writes_only_what_it_lists(owner, server, scope):
    narrow = Api(server.url, create_token(user=owner.api.user, scope=scope))
    for route in ROUTES:
        path = route.fill(owner.values(route.path))
        for method in route.methods:
            answer = narrow.http.request(method, path, json=None if method == "GET" else {"budget": "none"})
            is_listed = scope == Scope.WORK and method == "POST" and pattern_of(route) in WORK_ROUTES
            assert (answer.status_code == 403) == (method != "GET" and not is_listed), (method, route.path)
            assert answer.status_code != 403 or f"`{scope}`" in answer.json()["error"]["message"]
    assert owner.api.get(f"/api/plan/{owner.ids['plan_id']}")["gate"]["id"] == owner.ids["gate_id"]


def test_work_adds_a_file_but_replaces_none(api, server):
    path = f"/api/batches/{api.post('/api/batches', {'name': 'Rivers'})['id']}/sources"
    work = Api(server.url, create_token(user=api.user, scope=Scope.WORK))
    for text, if_same_name, status in [(b"It is long.", "refuse", 201), (b"It is short.", "replace", 403)]:
        answer = work.http.post(path, files={"file": ("nile.txt", text)}, data={"if_same_name": if_same_name})
        assert answer.status_code == status
    assert [source["characters"] for source in api.all(path)] == [len("It is long.")]


@pytest.mark.parametrize("way", ["request", "task", "message"])
def test_code_that_work_asks_for_waits_for_a_person(api, model, server, way):
    work = Api(server.url, create_token(user=api.user, scope=Scope.WORK))
    first = projects.create(api, {"a.py": "ovens = 0\n"})
    if way == "task":
        model.script(planning.team)
        plan = planning.start(api)
        Task.objects.create(plan_id=plan["id"], number=99, title="Buy an oven")
    model.reply(calls(edit("a.py", "0", "1")), "Bought one.")
    if way == "request":
        run = projects.iterate(work, first, "Buy an oven", None, review=False)
    elif way == "task":
        task = work.post(f"/api/plan/{plan['id']}/tasks/99/start", {"project_id": first["project_id"]})
        run = {"id": task["run_id"]}
    else:
        run = projects.iterate(api, first, "Tidy up", "paused", budget={"calls": 0})
        work.post(f"/api/runs/{run['id']}/messages", {"text": "Buy an oven."})
        api.control(run, "resume", budget={"calls": None})
    waiting = api.settle(run, "waiting")
    assert (waiting["gate"]["kind"], projects.active_id(api, first)) == ("review", first["id"])
    api.decide(waiting, "approve")
    assert projects.active_id(api, first) == run["id"]


def test_the_command_makes_a_token_of_a_scope(server):
    api = Api(server.url, server.run("token", "reader", "--scope", "read").stdout.strip())
    api.get("/api/runs")
    api.post("/api/batches", {"name": "Rivers"}, expect=403)


def test_a_token_with_no_scope_opens_nothing_and_the_upgrade_gives_one_to_each_that_was_released(local_api, client):
    def status(secret):
        headers = {"Authorization": f"Bearer {secret}"}
        return client.post("/api/batches", {"name": "Rivers"}, "application/json", headers=headers).status_code

    _, unnamed = AuthToken.objects.create(user=local_api.user)
    narrow = create_token(user=local_api.user, scope=Scope.READ)
    assert (status(unnamed), status(narrow)) == (401, 403)
    import_module("web.migrations.0006_a_scope_for_each_token").give_scopes(apps, None)
    assert (status(unnamed), status(narrow)) == (201, 403)

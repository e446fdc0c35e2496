import pytest
from django.contrib import admin
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from projects.models import FileChange, Generation, Project
from tests.projects.client import active_id, create, edit_by_hand, files
from tests.projects.editing import SHOP


@pytest.fixture
def ask(api):
    """Calls a view of a model's admin as a superuser."""
    api.user.is_staff = api.user.is_superuser = True

    def call(model, view, *arguments, post=None, **query):
        request = RequestFactory().post("/", post) if post else RequestFactory().get("/", query)
        request.user, request._dont_enforce_csrf_checks = api.user, True
        request._messages = CookieStorage(request)
        response = getattr(admin.site.get_model_admin(model), view)(request, *map(str, arguments))
        return response.render() if hasattr(response, "render") else response

    return call


@pytest.mark.parametrize("model", [Project, Generation, FileChange])
def test_a_list_is_searched_in_a_fixed_number_of_queries(api, ask, model):
    name, counts = f"<b>{api.user.username}", []
    for _ in range(3):
        first = create(api, SHOP, name)
        api.post(f"/api/generations/{first['id']}/files", {"files": {"README.md": None}})
        with CaptureQueriesContext(connection) as queries:
            page = ask(model, "changelist_view", q=name)
        counts.append(len(queries))
    assert counts[0] == counts[2] <= 4
    assert f">&lt;b&gt;{api.user.username}<" in page.content.decode()
    assert ask(model, "change_view", page.context_data["cl"].result_list[0].pk).status_code == 200


def test_a_file_s_text_is_shown_unless_it_is_secret(api, ask):
    first = create(api, {"a.txt": "<plain>", ".env": "KEY=hunter2"})
    pages = [ask(FileChange, "change_view", row.pk).text for row in FileChange.objects.filter(generation=first["id"])]
    assert "&lt;plain&gt;" in "".join(pages)
    assert "hunter2" not in "".join(pages)


def test_an_operator_rolls_back_and_deletes_through_the_actions(api, ask):
    first = create(api, SHOP)
    api.post(f"/api/generations/{first['id']}/files", {"files": {"a": ""}})
    ask(Generation, "changelist_view", post={"action": "make_active", "_selected_action": first["id"]})
    assert active_id(api, first) == first["id"]
    ask(Project, "delete_view", first["project_id"], post={"post": "yes"})
    assert api.all("/api/runs") == []


def test_an_operator_sets_the_checks_and_merges(api, ask):
    first = create(api, SHOP)
    form = {"name": "shop", "command": "make test", "runner": "client", "timeout": "9"}
    ask(Project, "change_view", first["project_id"], post=form)
    checks = api.get(f"/api/projects/{first['project_id']}")["checks"]
    assert checks == {"command": "make test", "runner": "client", "timeout": 9}
    assert "no sandbox" in ask(Project, "change_view", first["project_id"], post=form | {"runner": "sandbox"}).text
    ask(Project, "change_view", first["project_id"], post=form | {"command": ""})
    assert api.get(f"/api/projects/{first['project_id']}")["checks"] is None

    _, branch = (edit_by_hand(api, first, {name: "x\n"}) for name in "ab")
    ask(Generation, "changelist_view", post={"action": "merge", "_selected_action": branch["id"]})
    assert files(api, {"id": active_id(api, first)}).keys() == {*SHOP, "a", "b"}

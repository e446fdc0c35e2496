"""What must hold for each model, those added later too."""

import pytest
from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.db import connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from knox.models import AuthToken

from engine.models import DatabaseCopy, StepExecutionLog
from knowledge.models import Batch, SearchIndex, Shard
from tests.support.admin import address, fill_every_table, new_operator, text_of
from web.models import TokenName, User

OURS = [
    model for model in apps.get_models() if model._meta.app_label in ("engine", "web", "knowledge", *settings.WORK_APPS)
]
EDITABLE = {"web.User", "web.Invitation", "flows.Flow", "flows.Role", "planning.Note", "projects.Project"}

each_model = pytest.mark.parametrize("table", [*OURS, AuthToken], ids=lambda model: model._meta.label)
_owners = []


@pytest.fixture(autouse=True)
def two_users_with_everything(new_api, model):
    while len(_owners) < 2:
        api = new_api()
        fill_every_table(api, model)
        _owners.append(api.user)


def request_by(user):
    request = RequestFactory().get("/", HTTP_HOST="localhost")
    request.user = user
    return request


def list_queries(table):
    request = request_by(new_operator())
    with CaptureQueriesContext(connection) as queries:
        response = admin.site.get_model_admin(table).changelist_view(request).render()
    return len(queries), len(response.context_data["cl"].result_list)


def test_every_model_is_registered_with_a_search():
    assert [table for table in OURS if not admin.site.is_registered(table)] == []
    assert [table for table in OURS if not admin.site.get_model_admin(table).search_fields] == []


@each_model
def test_a_list_makes_as_many_queries_for_many_rows_as_for_one(table, monkeypatch):
    queries, rows = list_queries(table)
    assert rows > 1, "fill_every_table must add a row to this table."
    monkeypatch.setattr(admin.site.get_model_admin(table), "list_per_page", 1)
    assert list_queries(table) == (queries, 1)
    assert queries <= 5


@each_model
@pytest.mark.slow
def test_lists_searches_filters_and_rows_open_and_keep_text_as_text(table, operator):
    model_admin, request = admin.site.get_model_admin(table), request_by(operator.user)
    listing = model_admin.get_changelist_instance(request)
    queries = ["", "?q=<script>", f"?q={_owners[0].id}"]
    queries += [list(spec.choices(listing))[-1]["query_string"] for spec in listing.filter_specs]
    paths = [address(table) + query for query in queries]
    for row in listing.result_list[:5]:
        paths.append(address(table, row.pk))
        if model_admin.has_delete_permission(request, row):
            paths.append(address(table, row.pk, "delete"))
    for path in paths:
        response = operator.http.get(path, follow_redirects=False)
        assert response.status_code == 200, path
        assert "<script>" not in response.text and "<img src=/x" not in response.text, path


def test_only_what_an_action_validates_can_be_written(operator):
    for table in [*OURS, AuthToken]:
        if table._meta.label not in EDITABLE:
            operator.post(f"{address(table)}add/", expect=403)
            row = admin.site.get_model_admin(table).get_queryset(request_by(operator.user)).first()
            operator.post(address(table, row.pk), expect=403, status="completed")


def test_staff_who_may_only_view_can_open_editable_rows(staff):
    tables = [apps.get_model(label) for label in EDITABLE]
    viewer = staff(*(f"view_{table._meta.model_name}" for table in tables))
    for table in tables:
        assert 'name="_save"' not in viewer.get(address(table, table.objects.first().pk))


def test_deleting_a_user_takes_all_that_they_own_and_nothing_else(api, model, operator):
    # Other tests' batches may still be getting their index.
    uncounted = (User, TokenName, DatabaseCopy, SearchIndex, Shard)
    before = {table: table.objects.count() for table in OURS if table not in uncounted}
    fill_every_table(api, model)
    batches = list(Batch.objects.filter(owner=api.user).values_list("id", flat=True))
    assert Shard.objects.filter(index__in=batches)
    logs = StepExecutionLog.objects.filter(run__owner=api.user).count()

    assert f"Step execution logs: {logs}" in text_of(operator.get(address(User, api.user.pk, "delete")))
    assert "deleted successfully" in operator.post(address(User, api.user.pk, "delete"), post="yes")

    assert {table: table.objects.count() for table in before} == before
    assert not SearchIndex.objects.filter(id__in=batches)
    api.get("/api/runs", expect=401)

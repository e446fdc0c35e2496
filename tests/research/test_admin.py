import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from knowledge.models import Batch, Source
from research.models import Report, ResearchSession, ResearchStep
from tests.support.research import new_batch


@pytest.fixture
def staff(new_api):
    user = new_api().user
    user.is_staff = user.is_superuser = True
    user.save()
    client = Client(headers={"host": "localhost"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def address(model):
    return f"/admin/research/{model._meta.model_name}/"


def test_every_page_opens_and_lists_take_fixed_queries(api, research, start, staff):
    def queries(model, search):
        with CaptureQueriesContext(connection) as made:
            response = staff.get(address(model), {"q": search})
        assert response.status_code == 200
        return len(made), response.context_data["cl"].result_count

    start(batch=new_batch(api, {"Delta": "The Nile has a delta."}))
    batch, session = research.batch["id"], research.started["id"]
    for model, one in {
        Batch: batch,
        Source: batch,
        ResearchSession: session,
        ResearchStep: session,
        Report: session,
    }.items():
        (for_few, few), (for_many, many) = queries(model, one), queries(model, "rivers")
        assert for_few == for_many and 0 < few < many
        assert staff.get(f"{address(model)}{model.objects.last().pk}/change/").status_code == 200


def test_an_operator_refreshes_a_research(api, research, staff):
    old = research.step(2)["citations"][0]["source_id"]
    api.put(f"/api/sources/{old}", {"text": "The Rhine barges carry coal."})
    lineage = Source.objects.get(id=old).lineage
    assert staff.get(address(Source), {"lineage": lineage}).context_data["cl"].result_count == 2
    assert (
        staff.post(address(Batch), {"action": "refetch", "_selected_action": research.batch["id"]}).status_code == 302
    )
    staff.post(address(ResearchSession), {"action": "refresh", "_selected_action": research.started["id"]})
    assert "coal" in research.settle()["steps"][1]["citations"][0]["quote"]


def test_buttons_call_the_real_actions(api, research, staff):
    step = ResearchStep.objects.get(session=research.started["id"], step_id=2)
    staff.post(address(ResearchStep), {"action": "rerun", "_selected_action": step.pk})
    assert research.settle()["steps"][1]["version"] == 2

    sources = Source.objects.filter(batch=research.batch["id"])
    staff.post(address(Source), {"action": "delete_selected", "_selected_action": [s.pk for s in sources], "post": "1"})
    assert sorted(sources.values_list("title", flat=True)) == ["Nile", "Rhine"]


def test_a_user_is_deleted_with_their_research(api, research):
    api.user.delete()
    assert not Source.objects.filter(batch=research.batch["id"]).exists()

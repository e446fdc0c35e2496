"""Generations that the first release left unfinished, in the states that its dump lacks."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from engine.models import Run, StepExecutionLog
from projects.models import Generation
from tests.projects.client import ask, create, edit_by_hand, encoded, files, iterate, zipped
from tests.projects.editing import SHOP, change, whole
from tests.projects.test_context import FEE, LARGE
from tests.projects.test_generate import TEXTS, generate, script
from tests.support.model_server import Refusal


def as_released(run, **fields):
    """Without what that release did not store."""
    Run.objects.filter(pk=run["id"]).update(workflow_version=1)
    Generation.objects.filter(pk=run["id"]).update(progress={}, author=None, **fields)
    StepExecutionLog.objects.filter(run=run["id"]).update(data=None)


@pytest.mark.parametrize("decision", ["approve", "adjust"])
def test_one_at_a_removal_gate(api, model, decision):
    model.reply("DELETE shop/cart.py", change("README.md", "Shop", "Store"))
    run = iterate(api, create(api, SHOP), "Tidy up", "waiting")
    as_released(run)
    run = api.decide(run, decision, feedback="Keep the cart.")
    assert (run["version"], "shop/cart.py" in files(api, run)) == (2, decision == "adjust")


def test_one_that_has_asked_to_read(api, model):
    model.reply("READ jobs/group6/job97.py", Refusal(401), FEE)
    run = iterate(api, create(api, LARGE), "Double the overdue fee", "failed")
    as_released(run)
    assert api.control(run, "retry", wait=60)["version"] == 2
    assert LARGE["jobs/group6/job97.py"] in model.requests[-1].text


def test_a_new_project_in_its_last_repair(api, model):
    script(model, app="```\nsave('a'\n```", repair=Refusal(401))
    run = generate(api, "failed")
    as_released(run, rounds=2, feedback=["The reply holds no edit."])
    script(model, repair=whole("app.py", TEXTS["app.py"]))
    run = api.control(run, "retry", wait=60)
    assert (run["version"], files(api, run)) == (1, encoded(TEXTS))
    assert "app.py, line 1" in model.requests[-1].text


def test_a_checkout_that_was_last_sent_by_an_earlier_release(api, model):
    project = api.post("/api/projects", {"name": "shop", "files": SHOP, "checkout": "key"})
    sent = {"dump.sql": "hunter2\n", "gone.txt": "Gone\n"}
    version = edit_by_hand(api, {"id": project["active_generation_id"]}, sent, message="Changes made in the checkout")
    model.reply(whole("taken_back.py", "A = 1\n"), "Fine.")
    version = api.decide(iterate(api, version, "Add a file", "waiting", review=True), "approve")
    version = edit_by_hand(api, version, {"console.txt": "Kept\n"})
    import_module("projects.migrations.0007_checkout_state").mark_the_terminals(apps, connection.schema_editor())

    fields = {"remove": '["gone.txt", "taken_back.py", "console.txt"]', "untracked": '["dump.sql"]'}
    synced = api.post(f"/api/generations/{version['id']}/checkout", data=fields, files={"archive": zipped({})})

    assert files(api, synced["generation"]).keys() == {*SHOP, "dump.sql", "console.txt"}
    ask(api, synced["generation"], "What is this?")
    assert "hunter2" not in model.requests[-1].text

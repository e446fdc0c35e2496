"""Generations that the first release left unfinished, in the states that its dump lacks."""

import pytest

from engine.models import Run, StepExecutionLog
from projects.models import Generation
from tests.projects.client import create, encoded, files, iterate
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

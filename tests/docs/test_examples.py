"""The manual's examples run as they are printed."""

import os
import re
import subprocess
import sys
from threading import Event

import pytest

from tests.projects.editing import change
from tests.support import flows, planning
from tests.support.client import eventually
from tests.support.deployment import ROOT
from tests.support.model_server import Answer
from tests.support.research import researcher

pytestmark = pytest.mark.once


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)[1]


def environment(api):
    return {"PATH": os.environ["PATH"], "URL": api.url, "TOKEN": api.token}


@pytest.fixture
def run_example(api, tmp_path):
    """Runs a page's first shell example, and gives what it printed."""

    def run(page, language="(?:ba)?sh"):
        command = ["bash", "-euo", "pipefail", "-c", example(page, language)]
        done = subprocess.run(command, env=environment(api), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_flows(run_example, model):
    model.reply("Go.", "Too short.", "Sleep there.", "SOLD", "Sleep there!", "SOLD", "Yours it is.")
    output = run_example("flows.md")
    assert "poet 1: Go.\nclient 1: Too short.\npoet 2: Sleep there.\nclient 2: SOLD\npoet : Sleep there!\n" in output
    assert re.search(r"Wake up elsewhere\..*SOLD.*Yours it is\.", output, re.DOTALL)


def test_answers(run_example, model):
    model.reply("It is 6,650 km long. [cite:1]", "Every summer. [cite:2]")
    output = run_example("answers.md", "bash")
    assert '"read": 1' in output and output.endswith("Every summer. [1]\n")


def test_planning(run_example, model, tmp_path):
    model.script(planning.team)
    assert run_example("planning.md").endswith('"completed"\n')
    assert "# The plan" in (tmp_path / "plan.md").read_text()
    last_prompt = planning.asked(model, "planner")[-1]
    assert "Close on Mondays." in last_prompt and "must not borrow" in last_prompt


def test_projects(run_example, model, api):
    model.reply(change("util.py", "text.lower()", "text.lower().replace(' ', '-')"), "Tabs stay.")
    output = run_example("projects.md")
    assert "Tabs stay." in output
    assert '"version": 2' in output and "+    return text.lower().replace(' ', '-')\n" in output
    assert [project["name"] for project in api.all("/api/projects")] == ["copy", "shop"]


def test_research(run_example, model):
    model.script(researcher)
    output = run_example("research.md")
    assert '"stale_steps":[1,3]' in output
    assert "On When does the Nile flood?" in output and "- [1] “The Nile is 6,650 km long.”" in output
    assert '"support": "supported"' in output and "It is so. [1]\n" in output


def test_the_websocket_client_prints_each_step_once_across_a_restart(deploy, model, tmp_path):
    server, printed = deploy(), tmp_path / "printed"
    model.reply("One.", Answer("Lost.", hold=Event()), "Two.")
    session = flows.start(server.api(), flows.straight(2), autoplay=True)
    command = [sys.executable, "-c", example("api.md", "python"), session["id"]]
    with printed.open("w") as output:
        client = subprocess.Popen(command, env=environment(server), stdout=output)
    try:
        eventually(printed.read_text)
        model.wait_for(2)
        server.restart()
        assert client.wait(60) == 0
    finally:
        client.kill()
    assert printed.read_text() == "b: One.\na: Two.\nThe run is completed.\n"

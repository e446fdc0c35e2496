"""A draft is tested and repaired, by the client's runner and by the sandbox."""

import pytest

from tests.projects.client import PLAIN, active_id, ask, create, edit_by_hand, files, iterate, read, report
from tests.projects.editing import change, whole
from tests.projects.notes import DESIGN, generate, script
from tests.projects.prices import (
    BREAKING,
    FAILURE,
    PRICES,
    REPAIRED,
    REQUEST,
    SLOW_TESTS,
    is_testing,
    repairing,
)
from tests.projects.test_branches import merge
from tests.support.client import eventually

CLIENT = {"command": "python -m unittest", "runner": "client"}


def failing_draft(api, before=0, project=PRICES, output=FAILURE):
    """Once the parent has been tested, and the draft has failed."""
    parent = create(api, project)
    api.patch(f"/api/projects/{parent['project_id']}", {"checks": CLIENT})
    run = iterate(api, parent, REQUEST, "waiting")
    assert run["gate"]["content"]["generation_id"] == parent["id"]
    run = report(api, run, before, FAILURE if before else "OK")
    assert run["gate"]["content"].items() >= {"generation_id": run["id"], "command": CLIENT["command"]}.items()
    return report(api, run, 1, output)


def test_a_failure_is_repaired_from_its_output_and_no_secret_goes_with_it(api, model):
    model.script(repairing)
    run = failing_draft(api, project=PRICES | {".env": "KEY=hunter2\n"}, output=f"\x1b[31m{FAILURE}\x1b[0m hunter2")
    assert "It passed before your edits." in model.requests[1].text and "hunter2" not in model.requests[1].text
    assert read(api, run, "prices.py") == REPAIRED.encode()
    for result in ({"output": ""}, {"exit_code": "0"}, {"exit_code": True}, {"exit_code": 0, "output": 1}, [0]):
        api.decide(run, result=result, expect=400)
    run = report(api, run, 0, "OK")
    passed = {
        "status": "passed",
        "exit_code": 0,
        "output": "OK",
        "rounds": 1,
        "failed_before": False,
        "parent_failed": False,
    }
    assert run["checks"] == passed | {"command": CLIENT["command"]}
    assert (run["version"], run["message"]) == (2, "It rounds to cents again.")
    assert [step["kind"] for step in api.steps(run)] == ["check", "message", "check", "message", "check"]

    model.reply(whole("a.txt", "a\n"))
    assert iterate(api, run, "Add a note", checks=None)["checks"] is None


def test_after_three_repairs_a_person_adjusts_or_keeps_it(api, model):
    model.reply(BREAKING, *(whole(f"{number}.py", "x = 1\n") for number in range(7)))
    run = failing_draft(api)
    for _ in range(3):
        run = report(api, run, 1, FAILURE)
    content = run["gate"]["content"]
    assert (run["gate"]["kind"], content["output"], run["checks"]["rounds"]) == ("checks_failed", FAILURE, 3)
    assert "+def gross(net, rate=0.2):" in content["diff"] and len(model.requests) == 4

    run = api.decide(run, "adjust", feedback="Round it.")
    assert "Round it." in model.requests[4].messages[-1]["content"]
    while run["gate"]["kind"] == "check":
        run = report(api, run, 1, FAILURE)
    run = api.decide(run, "approve")
    assert (run["version"], run["checks"]["status"]) == (2, "failed")


def test_an_old_failure_is_told_from_a_new_one(api, model):
    model.reply(BREAKING, "That test failed before, and is no part of the request.")
    run = failing_draft(api, before=1)
    assert "in just the same way before your edits" in model.requests[1].text
    assert (run["gate"]["kind"], run["checks"]["failed_before"]) == ("checks_failed", True)
    assert api.decide(run, "reject")["status"] == "rejected"


def test_a_new_failure_beside_an_old_one_is_not_called_old(api, model):
    model.reply(BREAKING, "I cannot mend it.")
    run = failing_draft(api, before=1, output=f"{FAILURE}\nTypeError: no rate")
    assert model.requests[0].messages[1]["content"].startswith(f"Before any change, `{CLIENT['command']}` fails")
    assert (run["checks"]["failed_before"], run["checks"]["parent_failed"]) == (False, True)


def test_a_command_that_cannot_run_costs_no_repair_and_can_be_corrected(api, model):
    model.reply(BREAKING)
    run = iterate(api, create(api, PRICES), REQUEST, "waiting", checks=CLIENT)
    run = report(api, report(api, run, 127, "python: not found"), 127, "python: not found")
    assert (run["gate"]["kind"], run["checks"]["status"], len(model.requests)) == ("checks_failed", "error", 1)
    corrected = {"checks": CLIENT | {"command": "python3 -m unittest"}}
    run = api.patch(f"/api/generations/{run['id']}", corrected, wait=60)
    assert run["gate"]["content"]["command"] == "python3 -m unittest"
    assert (report(api, run, 0)["version"], len(model.requests)) == (2, 1)
    api.patch(f"/api/generations/{run['id']}", corrected, expect=409)


@pytest.mark.parametrize(
    "repair",
    [
        change("test_prices.py", "1.19)", "1.188)"),
        change("test_prices.py", "    def test_cents", "    @unittest.skip('x')\n    def test_cents"),
        "DELETE test_prices.py",
        whole("pytest.ini", "[pytest]\naddopts = -k 'not cents'\n"),
    ],
    ids=["edit", "skip", "removal", "settings"],
)
def test_a_repair_that_weakens_the_checks_waits_whatever_may_be_removed(api, model, repair):
    model.reply(BREAKING, repair)
    parent = create(api, PRICES)
    run = iterate(api, parent, REQUEST, "waiting", checks=CLIENT, may_remove=["test_prices.py"])
    run = report(api, report(api, report(api, run, 0), 1, FAILURE), 0)
    assert [loss["kind"] for loss in run["gate"]["content"]["losses"]] == ["checks"]
    assert active_id(api, run) == parent["id"]


def test_a_new_project_is_tested_with_the_command_that_its_design_proposes(api, model):
    design = DESIGN | {"test_command": "pytest -q", "files": [*DESIGN["files"], {"path": "lib/__init__.py"}]}
    script(model, design=design, repair=change("app.py", "save('a')", "save('b')"))
    run = generate(api, "waiting", checks={"runner": "client"})
    assert run["gate"]["content"]["command"] == "pytest -q"
    readme = model.requests[-1].text
    assert "save('a')" in readme and len(model.requests) == 5, "An empty __init__.py costs no call."
    run = report(api, report(api, run, 1, "E  expected b"), 0)
    assert "E  expected b" in model.requests[-1].text
    assert (run["version"], run["checks"]["rounds"], files(api, run)["lib/__init__.py"]) == (1, 1, b"")
    assert api.get(f"/api/projects/{run['project_id']}")["checks"] == {"command": "pytest -q", "runner": "client"}


def test_nothing_runs_on_a_server_with_no_sandbox(api, model):
    parent = create(api, PRICES)
    refusal = api.patch(f"/api/projects/{parent['project_id']}", {"checks": SLOW_TESTS}, expect=400)
    assert "LOOPWRIGHT_SANDBOX" in refusal["error"]["message"]
    model.reply("RUN python -m unittest", BREAKING)
    report(api, iterate(api, parent, REQUEST, "waiting", checks=CLIENT, model=PLAIN), 0)
    assert "RUN command" not in model.requests[0].text and "No command can be run" in model.requests[1].text


@pytest.mark.slow
def test_the_sandbox_repairs_through_kill_9_and_lets_the_model_run_commands(deploy, model):
    server = deploy(LOOPWRIGHT_SANDBOX="bubblewrap")
    api = server.api()
    model.script(repairing)
    run = iterate(api, create(api, PRICES | {".env": "KEY=hunter2\n"}), REQUEST, None, checks=SLOW_TESTS)
    eventually(lambda: model.requests and is_testing(server))
    server.kill()
    assert len(model.requests) == 1
    run = server.start().api().get(f"/api/generations/{run['id']}", wait=90)
    assert (run["status"], run["checks"]["status"], run["checks"]["rounds"]) == ("completed", "passed", 1)
    assert read(api, run, "prices.py") == REPAIRED.encode() and len(model.requests) == 2
    steps = [(step["step_id"], step["result_type"]) for step in api.steps(run) if step["kind"] == "check"]
    assert steps == [("test-parent", "passed"), ("test", "failed"), ("test", "passed")]

    api.patch(f"/api/projects/{run['project_id']}", {"checks": SLOW_TESTS | {"command": "true"}})
    probe = "RUN python3 -c 'import prices; print(prices.gross(10, 0.5))'; rm prices.py; cat .env"
    model.reply(probe, "Fifteen.", "RUN ls", change("prices.py", "0.2", "0.25"))
    assert ask(api, run, "What is 10 at 50%?")["answer"] == "Fifteen."
    assert "15.0" in model.requests[3].messages[-1]["content"] and "hunter2" not in model.requests[3].text
    assert iterate(api, run, "Raise the rate")["changes"]["modified"] == ["prices.py"]
    assert "prices.py" in model.requests[5].messages[-1]["content"]


@pytest.mark.slow
def test_the_sandbox_tests_a_merge_and_names_the_cause_of_a_crowd(deploy, model):
    api = deploy(LOOPWRIGHT_SANDBOX="bubblewrap").api()
    first = create(api, PRICES)
    main = edit_by_hand(api, first, {"shop.py": "import prices\n"})
    harmless = edit_by_hand(api, first, {"notes.txt": "a\n"})
    clashing = edit_by_hand(api, first, {"prices.py": "def gross(net):\n    return net + net * 0.2\n"})
    checks = {"command": "python3 -c 'import shop' && python3 -m unittest", "runner": "sandbox"}

    run = api.settle(merge(api, clashing, checks=checks), "waiting")
    assert (run["gate"]["kind"], run["checks"]["failed_before"]) == ("checks_failed", False)
    assert FAILURE in run["checks"]["output"] and active_id(api, run) == main["id"]

    # A small allowance makes the kernel refuse a thread long before the sandbox would count a crowd.
    crowd = "import threading as t, time\nfor _ in range(900): t.Thread(target=time.sleep, args=[9], daemon=1).start()"
    crowded = checks | {"command": f"prlimit --nproc=30 python3 -c '{crowd}'"}
    run = api.settle(merge(api, harmless, checks=crowded), "waiting")
    assert "too many processes and threads" in run["checks"]["output"].split("\n")[-1]

    run = api.settle(merge(api, harmless, checks=checks), "completed")
    assert (run["checks"]["status"], active_id(api, run), model.requests) == ("passed", run["id"], [])
    assert files(api, run).keys() == {*PRICES, "shop.py", "notes.txt"}

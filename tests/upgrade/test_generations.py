"""Generations that earlier releases left. `drafts.py` says how each was stopped."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from tests.projects.client import ask, edit_by_hand, files, iterate, zipped
from tests.projects.editing import SHOP, whole
from tests.support import stories
from tests.support.servers.databases import POSTGRES
from tests.upgrade import dumps
from tests.upgrade.checks import answer_to
from tests.upgrade.drafts import needs

DUMPS = sorted(dumps.FOLDER.glob(f"*-{'postgresql' if POSTGRES else 'sqlite'}-drafts.json.gz"))

# The gates that each has yet to pass, its model calls, and what the first of those must be shown.
LEFT = {
    "removal": ("removal", 0),
    "review": ("review review", 1, "shop/basket.py", "One more file."),
    "adjusted": ("review", 1, "Keep the cart."),
    "adjusted draft": ("removal", 1, "Keep the cart."),
    "second look-up": ("", 1, "def task_7_0():\n    return 0", "an okapi"),
    "last repair of a new project": ("", 1, "app.py, line 1"),
    "question": ("question", 1, "Which colour?", "The person answers: Still here."),
    "check": ("check", 0),
    "check of the parent": ("check check review", 1, "E  a walrus", "It passed before"),
    "checks_failed": ("checks_failed", 0),
    "adjusted after a failure": ("check review", 1, "and says: Feed it."),
    "look-up in a repair": ("check review", 1, "E  a walrus", "shop/cart.py:3:TAX = 0.2"),
    "refused repair": ("check review", 1, "E  a walrus", "is not in README.md"),
    "adjusted after a repair": ("check review", 1, "Call it a market."),
    "reminded": ("", 1, "leaves out two"),
    "merge": ("check checks_failed", 0),
    "dependencies": ("dependencies", 0),
    "accepted dependencies": ("checks_failed", 3, "fails with exit code 1"),
}
REPAIRS = {"check of the parent": 1, "checks_failed": 3, "adjusted after a failure": 1, "refused repair": 2, "merge": 0}


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.name)
@pytest.mark.slow
def test_each_goes_on_from_its_gate_or_its_failed_call(path, deploy, model, tmp_path):
    dump, deployment = dumps.read(path), deploy(start=False, empty=True, **needs(tmp_path))
    dumps.load(dump, deployment)
    model.script(stories.answer)
    api, found, ended = deployment.start().api(), {}, {}
    api.say(dump["shown"]["review"], "One more file.")
    for name, run in dump["shown"].items():
        before, gates = len(model.requests), []
        if run["status"] == "failed":
            api.control(run, "retry")
        while (run := api.settle(run))["status"] == "waiting":
            gates.append(run["gate"]["kind"])
            assert len(gates) < 9, (name, gates)
            api.decide(run, **answer_to(run["gate"]))
        assert run["status"] == "completed", (name, run["error"])
        first = "".join(request.text for request in model.requests[before : before + 1])
        found[name] = (
            " ".join(gates),
            len(model.requests) - before,
            *(text for text in LEFT[name][2:] if text in first),
        )
        ended[name] = api.get(f"/api/generations/{run['id']}")
        assert first.count("E  a walrus") < 2 or name == "adjusted after a failure", "A failure was told twice."

    assert found == {name: LEFT[name] for name in found}
    assert ended["review"]["changes"]["renamed"] == [{"from": "shop/cart.py", "to": "shop/basket.py"}]
    assert all(ended[name]["checks"]["rounds"] == REPAIRS[name] for name in REPAIRS.keys() & ended.keys())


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

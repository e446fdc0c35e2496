"""An edit runs only what depends on it."""

import threading

from tests.support.model_server import Answer
from tests.support.research import new_batch
from tests.support.tables import FEE, LAW, SOURCES, Table, filler, questions_in

ECHO = {"name": "Echo", "ask": "Law? ({Fee})"}


def asked(model):
    """The topics asked about since the last look."""
    topics = sorted(topic + rest for request in model.requests for _, topic, rest, _ in questions_in(request))
    model.requests.clear()
    return topics


def test_a_column_runs_with_those_that_name_it_and_a_preview_runs_nothing(api, model):
    table = Table(api, LAW, FEE, ECHO)
    assert table.column("Echo") == ["Spain (1200)", "Peru (40)", None] and len(asked(model)) == 9

    changed = [LAW, FEE | {"ask": "Renews?", "type": "boolean"}, ECHO]
    preview = table.edit(*changed, dry_run=True)["preview"]
    assert (preview["cells"], preview["calls"], table["revision"], asked(model)) == (6, 6, 1, [])
    assert table.edit(*changed)["preview"] == preview
    # The memo's fee is absent as before, so its echo needs no call.
    assert asked(model) == ["Law ((not stated))", "Law (true)", "Renews", "Renews", "Renews"]

    table.edit(changed[2], changed[1] | {"name": "Cost"}, table["columns"][0] | {"name": "Country"})
    assert (asked(model), table["columns"][0]["ask"]) == ([], "Law? ({Cost})")
    assert table.column("Country") == ["Spain", "Peru", None]

    assert table.edit(LAW, revision=1, expect=409)["error"]["code"] == "stale_revision"
    assert "circle" in table.edit(FEE | {"ask": "{Echo}"}, ECHO, expect=400)["error"]["message"]
    assert "{Fees}" in table.edit(LAW | {"ask": "{Fees}"}, expect=400)["error"]["message"]


def test_a_persons_value_goes_stale_and_is_never_replaced(api, model):
    table = Table(api, LAW, FEE, ECHO)
    asked(model)
    assert api.patch(f"{table.path}/rows/1", {"cells": {"Fee": "a lot"}}, expect=400)["error"]["fields"]["cells.Fee"]
    cell = table.pin(1, cells={"Fee": 99})["cells"]["Fee"]
    assert (cell["value"], cell["pinned"], cell["author_name"], cell["citations"]) == (99, True, api.user.username, [])
    assert table.settle().column("Echo")[0] == "Spain (99)" and asked(model) == ["Law (99)"]

    lease = table.rows()[0]["source_id"]
    api.put(f"/api/sources/{lease}", {"text": "Law: Italy.\n\nFee: 5 euros."})
    api.post(f"/api/batches/{table['batch_id']}/sources", {"title": "New", "text": "Law: Chad."})
    preview = table.post("refresh")["preview"]
    assert (preview["added"], preview["replaced"], preview["cells"]) == (1, 1, 5)
    assert asked(model) == ["Fee", "Law", "Law", "Law ((not stated))", "Law (99)"]
    assert (table.column("Fee")[0], table.column("Fee", "status")[0]) == (99, "stale")
    assert table.column("Law") == ["Italy", "Peru", None, "Chad"]
    assert table.edit(LAW, dry_run=True)["preview"]["pins_lost"] == 1

    table.pin(1, unpin=["Fee"])
    assert table.settle().column("Echo")[0] == "Italy (5)"


def test_an_edit_during_a_call_keeps_the_answers_that_still_hold(api, model):
    held = threading.Event()
    model.script(lambda request: Answer(filler(request), hold=held))
    table = Table(api, LAW, FEE, {"name": "Renews", "ask": "Renews?"}, sources={"Lease": SOURCES["Lease"]}, wait=0)
    model.wait_for(1)
    table.edit(LAW, FEE | {"type": "text"}, {"name": "Renews", "ask": "Renews?"}, wait=0)
    table.pin(1, cells={"Renews": "never"})
    held.set()
    [row] = table.settle().rows()
    assert [cell["value"] for cell in row["cells"].values()] == ["Spain", "1200 euros a month", "never"]
    assert asked(model) == ["Fee", "Fee", "Law", "Renews"]


def test_a_pilot_waits_with_the_cost_of_the_rest_and_runs_again_after_an_edit(api, model):
    assert api.decide(Table(api, LAW, pilot=2).data, "reject")["status"] == "rejected"
    model.requests.clear()
    table = Table(api, LAW, pilot=1)
    assert (table["status"], table["gate"]["kind"]) == ("waiting", "pilot")
    assert table["gate"]["content"].items() >= {"rows": 2, "calls": 2, "estimated_cost": None}.items()
    table.edit(LAW, FEE)
    assert table.column("Fee", "status") == ["found", "pending", "pending"]
    table.pin(1, cells={"Law": "Catalonia"})
    assert api.decide(table.data, "approve")["status"] == "completed"
    assert (table.column("Law"), len(model.requests)) == (["Catalonia", "Peru", None], 4)


def test_a_source_with_a_row_is_deleted_only_after_it(api, model):
    table = Table(api, LAW)
    source = f"/api/sources/{table.rows()[0]['source_id']}"
    assert "Remove its row" in api.delete(source, expect=409)["error"]["message"]
    api.delete(f"{table.path}/rows/1")
    api.delete(source)
    api.get(f"{table.path}/rows/{10**30}", expect=404)
    assert table.post("refresh")["progress"]["rows"] == 2
    api.delete(f"/api/runs/{table['id']}")
    api.delete(f"/api/batches/{table['batch_id']}")


def test_a_colleague_reads_or_edits_as_the_share_allows(api, outsider, model):
    table = Table(api, LAW, batch_id=new_batch(api, SOURCES)["id"])
    share = api.share(table.data, outsider)
    assert outsider.all(f"{table.path}/rows") == table.rows()
    outsider.patch(f"{table.path}/rows/1", {"cells": {"Law": "Mine"}}, expect=403)
    api.delete(f"/api/shares/{share['id']}")
    api.share(table.data, outsider, "edit")
    outsider.patch(f"{table.path}/rows/1", {"cells": {"Law": "Mine"}})
    assert table.column("Law", "author_name")[0] == outsider.user.username
    private = {"name": "Played", "flow_id": api.all("/api/flows")[0]["id"], "topic": "{Law}"}
    outsider.patch(table.path, {"revision": 1, "columns": [LAW, private]}, expect=400)

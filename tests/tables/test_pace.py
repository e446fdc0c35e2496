"""A table among other work: at a rate limit, beside its owner's runs, and as a part of another run."""

import threading

import pytest

from engine.actions import command, start_child
from engine.models import Run
from engine.workflow import Child, load_workflow
from tests.support import flows
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal
from tests.support.research import new_batch
from tests.support.tables import FEE, LAW, OPENING, SOURCES, Table, filler

ROWS = [{"Country": number} for number in range(120)]


def test_it_widens_to_its_most_and_its_owners_other_work_goes_on(api, model):
    held = threading.Event()

    def answer(request):
        if not request.text.startswith(OPENING):
            return "Hello"
        return Answer(filler(request), hold=held if request.number > 40 else None)

    model.script(answer)
    table = Table(api, LAW, rows=ROWS, wait=0)
    model.wait_for(40 + 32)
    assert flows.play(api, flows.straight(2))["status"] == "completed"
    assert len(model.requests) == 40 + 32 + 2
    held.set()
    assert table.settle()["usage"]["calls"] == len(ROWS)


@pytest.mark.slow
def test_at_a_rate_limit_it_sends_nothing_until_the_wait_is_over(api, model):
    model.script(lambda request: Refusal(429, "Slow down.", {"Retry-After": 600}))
    table = Table(api, LAW, rows=ROWS, wait=0)
    eventually(lambda: api.events(table.data, "retry_scheduled") and api.run(table.data)["status"] == "queued")
    assert len(model.requests) == 4
    api.control(table.data, "cancel")

    model.reset()
    model.script(lambda request: Refusal(429, "No time is named.") if request.number <= 30 else filler(request))
    api.control(table.data, "retry")
    assert table.settle()["progress"]["cells"]["absent"] == len(ROWS)


def test_as_a_child_it_gives_its_rows_and_takes_an_earlier_ones_cells(api, model):
    batch, parent = new_batch(api, SOURCES), Table(api, LAW, rows=ROWS[:1])

    def child(key, **inputs):
        with command(parent["id"]) as run:
            started = start_child(run, key, Child("table", key, {"batch_id": batch["id"], **inputs}))
        return api.settle({"id": started.id}, "completed")

    first = child("first", columns=[LAW])
    changed = api.all(f"/api/batches/{batch['id']}/sources")[0]
    api.put(f"/api/sources/{changed['id']}", {"text": "Law: Italy."})
    assert child("same", columns=[LAW | {"name": "Renamed"}], after=first["id"])["usage"]["calls"] == 1
    text, data = load_workflow(Run.objects.get(id=child("more", columns=[LAW, FEE], after=first["id"])["id"])).result()
    assert "| Loan | Peru | 40 |" in text and "| Lease | Italy | (absent) |" in text
    assert data["rows"][0]["cells"]["Law"]["citations"][0]["quote"] == "Law: Peru."
    api.post(f"/api/tables/{first['id']}/refresh", expect=409)

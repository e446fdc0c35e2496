"""Runs that start runs."""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now

from engine.actions import command, control_run
from engine.artifacts import add_artifact
from engine.models import Run
from engine.runtime.intake import due
from engine.runtime.leases import Lease, LeaseLost
from engine.store import news
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal
from tests.support.tools import calling
from tests.support.toy import by_goal, children, edit_toy, errand, fan, results, start_toy

ASKS = {"kind": "toy", "inputs": {"parts": {"a": {"goal": "a"}}, "approval": True}}


def delegate(text):
    return calling(("delegate", {"text": text}))


def statuses(api, run):
    return [child["status"] for child in children(api, run)]


def test_a_childs_result_and_usage_reach_its_parent_and_lists_leave_it_out(api, model):
    model.reply(delegate("count"), delegate("deeper"), "Three.", "It is three.", "Done.")
    run = errand(api, model="openai:priced")
    (child,) = children(api, run)
    (grandchild,) = children(api, child)
    assert model.requests[-1].tool_results == ["It is three."] and results(api, run)["answer"] == "Done."
    assert [each["usage"]["calls"] for each in (run, child, grandchild)] == [5, 3, 1]
    own = sum(step["cost"] or 0 for each in (run, child, grandchild) for step in api.steps(each))
    assert abs(run["usage"]["cost"] - own) < 1e-6 and child["parent_id"] == run["id"]
    assert [listed["id"] for listed in api.all("/api/runs")] == [run["id"]]
    told = [(event["type"], event.get("status")) for event in api.events(run, "child_started", "child_changed")]
    assert told == [("child_started", None), ("child_changed", "completed")]

    api.delete(f"/api/runs/{child['id']}", expect=409)
    api.delete(f"/api/runs/{run['id']}")
    api.get(f"/api/runs/{grandchild['id']}", expect=404)


def test_a_child_that_fails_or_cannot_start_is_a_result(api, model):
    model.reply(delegate("a"), Refusal(400, "No."), "It failed.")
    assert errand(api)["status"] == "completed" and "ended as failed" in model.requests[-1].tool_results[0]
    model.script(lambda request: request.tool_results[0] if request.tool_results else delegate("again"))
    assert "only 3 deep" in results(api, errand(api))["answer"]


def test_a_parent_runs_while_a_child_works_and_waits_when_only_gates_are_left(api, model):
    model.reply("First.", Answer("Second.", hold=(hold := Event())))
    run = fan(api, 2, wait=None, **ASKS)
    eventually(lambda: sorted(statuses(api, run)) == ["running", "waiting"])
    assert api.get(f"/api/runs/{run['id']}", wait=0.5)["status"] == "running"
    hold.set()
    for child in children(api, run):
        run = api.settle(run, "waiting")
        assert run["gate"]["run_id"] == child["id"] and api.all("/api/runs?inbox=true") == [run]
        api.decide(run, "approve")
    api.settle(run, "completed")


def test_a_share_of_the_parent_opens_its_children_and_their_gates_for_as_long(api, outsider, model):
    run = fan(api, 1, **ASKS)
    (child,) = children(api, run)
    outsider.get(f"/api/runs/{child['id']}", expect=404)
    outsider.get(f"/api/runs?parent={run['id']}", expect=404)
    api.share(run, outsider, "view")
    outsider.decide(run, "approve", expect=403)
    share = api.share(run, outsider, "decide")
    assert outsider.decide(run, "approve")["status"] == "completed" and len(children(outsider, run)) == 1
    api.delete(f"/api/shares/{share['id']}")
    outsider.get(f"/api/runs/{child['id']}", expect=404)


def test_pause_cancel_and_retry_come_from_the_parent_and_no_finished_step_is_lost(api, model):
    hold = Event()
    model.script(lambda request: "Done." if request.tool_results else calling(("shout", {"text": "a"}), hold=hold))
    run = fan(api, 3, wait=None, window=2)
    model.wait_for(2)
    api.control(children(api, run)[0], "pause", expect=409)
    api.control(run, "pause")
    hold.set()
    assert api.settle(run, "paused")["pause_reason"] == "person" and statuses(api, run) == ["paused"] * 2
    api.control(run, "cancel")
    assert statuses(api, run) == ["cancelled"] * 2 and len(model.requests) == 2
    assert api.control(run, "retry", wait=60)["status"] == "completed"
    assert statuses(api, run) == ["completed"] * 3 and len(model.requests) == 6


def test_a_child_that_is_cancelled_by_itself_is_a_result(api, model):
    run = fan(api, 1, **ASKS)
    api.control(children(api, run)[0], "cancel")
    assert api.settle(run, "completed") and api.steps(run)[0]["output"].startswith("cancelled")


def test_children_share_the_parents_budget(api, model):
    model.script(lambda request: Answer("Done.", delay=0.2))
    run = fan(api, 12, budget={"calls": 5})
    assert (run["status"], run["pause_reason"], run["usage"]["calls"]) == ("paused", "budget", 5)
    api.control(children(api, run)[-1], "update", budget={"calls": 100}, expect=400)
    run = api.control(run, "resume", budget={"calls": 12}, wait=60)
    assert (run["status"], len(model.requests)) == ("completed", 12)


def test_together_they_pass_a_budget_of_tokens_by_no_more_than_a_reply_each(api, model):
    model.script(lambda request: Answer("Done.", delay=0.2))
    run = fan(api, 20, inputs={"goal": "word " * 800}, budget={"tokens": 3500})
    assert run["pause_reason"] == "budget" and 1000 < run["usage"]["input_tokens"] <= 3500


def test_each_of_many_children_runs_once(api, model):
    model.script(by_goal())
    run = fan(api, 40)
    assert sorted(step["output"] for step in api.steps(run)) == sorted(f"completed: item{n} done" for n in range(40))
    assert (run["usage"]["calls"], len(model.requests)) == (40, 40)


def test_news_that_a_kill_left_untold_is_swept(api, model, monkeypatch):
    run = fan(api, 1, **ASKS)
    # As if this process died just after the child's commit.
    monkeypatch.setattr(news, "tell", lambda parent_id: None)
    control_run(run=Run.objects.get(parent=run["id"]), user=api.user, action="cancel")
    eventually(lambda: api.run(run)["status"] == "completed")


def test_resuming_reaches_a_child_that_is_queued(api, model):
    model.reply(Refusal(429, headers={"retry-after": "600"}))
    run = fan(api, 1, wait=None)
    model.wait_for(1)
    eventually(lambda: statuses(api, run) == ["queued"])
    assert api.control(run, "resume")["status"] == "running"


def test_a_larger_budget_reaches_those_that_paused_while_others_still_work(api, model):
    model.reply(Answer("Slow.", hold=(hold := Event())))
    run = fan(api, 1, wait=None, kind="fan", inputs={"count": 2}, budget={"calls": 1})
    (child,) = eventually(lambda: children(api, run))
    eventually(lambda: sorted(statuses(api, child)) == ["paused", "running"])
    api.control(run, "update", budget={"calls": 2})
    hold.set()
    assert api.settle(run, "completed")["usage"]["calls"] == 2


def test_deleting_waits_for_a_commit_of_a_child(api, model):
    run = fan(api, 1, kind="fan", inputs={"count": 1, **ASKS})
    with ThreadPoolExecutor() as pool, command(Run.objects.get(root=run["id"], kind="toy").id) as grandchild:
        add_artifact(grandchild, "late", "")
        deleted = pool.submit(api.http.delete, f"/api/runs/{run['id']}")
        wait([deleted], timeout=0.5)
    assert deleted.result().status_code == 204 and not Run.objects.filter(root=run["id"])


def test_a_new_model_reaches_the_children_that_have_not_ended(api, model):
    model.script(lambda request: "Done." if request.model == "small" else Refusal(429, headers={"retry-after": "600"}))
    run = fan(api, 1, wait=None, kind="fan", inputs={"count": 2})
    model.wait_for(2)
    api.control(run, "update", model="openai:small")
    api.settle(run, "completed", wait=20)


def test_a_driver_that_has_left_a_run_to_its_children_holds_it_no_more(api, model):
    model.reply(Answer("Never.", hold=Event()))
    run = Run.objects.get(id=fan(api, 1, wait=None)["id"])
    eventually(Run.objects.filter(id=run.id, parked=True).exists)
    # As when it tries again, because the answer to that commit was lost.
    with pytest.raises(LeaseLost):
        Lease(Run.objects.get(id=run.id)).advance(set(), {}, check=True, draining=False)


def test_looking_for_due_runs_reads_none_of_those_that_have_ended(db):
    if connection.vendor == "postgresql":
        # It would rather read a small table whole.
        connection.cursor().execute("SET LOCAL enable_seqscan = off")
    assert "run_by_status" in Run.objects.filter(due()).order_by("status_at").explain()


def test_a_parent_renews_its_lease_whenever_it_has_its_lock(api, model):
    """The supervisor passes over a locked row, and busy children keep their parent's locked."""
    model.reply(Answer("Never.", hold=Event()))
    row = Run.objects.filter(id=fan(api, 1, wait=None)["id"])
    eventually(row.filter(parked=True).exists)
    with transaction.atomic():
        row.update(parked=False, lease_until="2000-01-01T00:00Z")
        Lease(row.get()).advance({"another"}, {}, check=True, draining=False)
        assert row.filter(lease_until__gt=Now()).exists()


def test_a_child_whose_step_is_edited_away_is_cancelled_and_goes_on_if_the_edit_is_undone(api, model):
    model.reply(Answer("Lost.", hold=Event()), Answer("Lost too.", hold=Event()))
    run = start_toy(api, {"a": {"goal": "first", "child": True}})
    model.wait_for(1)
    edit_toy(api, run, a={"goal": "second", "child": True})
    model.wait_for(2)
    api.say(run, "Use metres.")
    edit_toy(api, run, a={"goal": "first", "child": True})
    api.settle(run, "completed")
    assert statuses(api, run) == ["completed", "cancelled"]
    assert "first" in model.requests[-1].text and "Use metres." in model.requests[-1].text

import threading

import pytest

from tests.support.client import at_once, eventually
from tests.support.model_server import Answer, Refusal
from tests.support.research import BULK, add_text, asked, assert_exact, hold_calls, researcher


def rerun_events(research):
    types = ("step_stale", "step_unchanged", "step_rerun_started", "step_rerun_completed", "step_rerun_failed")
    return [(event["type"], event["step_id"]) for event in research.events(*types)]


def test_an_edit_reruns_the_step_its_dependents_and_the_report(api, research):
    answer = research.edit(1, goal="Nile floods")
    assert (answer["revision"], answer["status"]) == (1, "completed")
    assert answer["metadata"] == {
        "step_rerun_required": True,
        "step_rerun_status": "completed",
        "step_rerun_error": None,
        "step_id": 1,
        "old_goal": "Nile length",
        "new_goal": "Nile floods",
        "stale_steps": [1, 3],
        "flagged_steps": [],
        "report_rerun_required": True,
        "report_flagged": False,
        "estimated_calls": 3,
        "report_calls": 1,
        "look_up_calls": 40,
        "dry_run": False,
    }
    assert research.calls() == ["Nile delta", "Nile floods", "report"]
    run = research.get()
    assert [(step["version"], step["rerun_status"]) for step in run["steps"]] == [
        (2, "completed"),
        (1, None),
        (2, "completed"),
    ]
    assert (run["revision"], run["report"]["version"], run["report"]["stale"]) == (1, 2, False)
    assert rerun_events(research) == [("step_stale", 1), ("step_stale", 3)] + [
        (f"step_rerun_{what}", step_id) for step_id in (1, 3) for what in ("started", "completed")
    ]
    history = [artifact["content"] for artifact in api.artifacts(run) if artifact["name"] == "findings_1"]
    assert research.started["steps"][0]["findings"] in history and len(history) == 2


def test_old_results_stay_readable_while_the_rerun_runs(api, research, model):
    hold = hold_calls(model)
    assert research.edit(1, goal="Nile floods", wait=0)["metadata"]["step_rerun_status"] == "queued"
    model.wait_for(5)
    run = research.get()
    assert [(step["status"], step["stale"], step["rerun_status"]) for step in run["steps"]] == [
        ("running", True, "running"),
        ("completed", False, None),
        ("stale", True, "queued"),
    ]
    assert run["steps"][0]["findings"] == research.started["steps"][0]["findings"]
    assert (run["report"]["stale"], run["report"]["content"]) == (True, research.started["report"]["content"])
    assert "out of date" in api.http.get(f"{research.path}/export.md").text
    hold.set()
    research.settle()


def test_identical_findings_stop_the_rerun(research):
    research.edit(1, goal="Nile length!")
    assert research.calls() == ["Nile length!"]
    run = research.get()
    assert ([step["version"] for step in run["steps"]], run["report"]["version"]) == ([2, 1, 1], 1)
    assert not run["report"]["stale"] and rerun_events(research)[-1] == ("step_unchanged", 3)


def test_a_dry_run_and_an_edit_that_changes_nothing_leave_no_trace(research):
    before = research.get()
    metadata = research.edit(1, goal="Nile floods", dry_run=True)["metadata"]
    assert (metadata["stale_steps"], metadata["estimated_calls"], metadata["step_rerun_status"]) == ([1, 3], 3, None)
    assert research.edit(1, goal=" Nile length ")["metadata"]["step_rerun_required"] is False
    assert research.get() == before


@pytest.mark.parametrize(
    ("step_id", "fields", "status"),
    [
        (1, {"goal": "A", "revision": 5}, 409),
        (1, {"goal": "A", "depends_on": [3]}, 400),
        (1, {"depends_on": [1]}, 400),
        (1, {"findings": "A", "depends_on": [9]}, 400),
        (1, {"goal": "A", "findings": " "}, 400),
        (1, {"goal": " "}, 400),
        (1, {}, 400),
    ],
)
def test_a_refused_edit_changes_nothing(research, step_id, fields, status):
    research.edit(step_id, expect=status, **fields)
    assert research.get() == research.started


def test_an_unknown_step_is_named(research):
    assert research.edit(9, goal="A", expect=404)["error"]["message"] == "This research has no step 9."


def test_of_two_edits_of_one_revision_one_wins(api, research):
    def edit(goal):
        return lambda: api.http.patch(f"{research.path}/steps/1", json={"revision": 0, "goal": goal}).status_code

    assert sorted(at_once(edit("Nile A"), edit("Nile B"))) == [200, 409]
    assert research.settle()["revision"] == 1


def test_five_quick_edits_of_a_running_step_end_on_the_last(api, research, model):
    hold = hold_calls(model)
    for number in range(5):
        research.edit(2, goal=f"Rhine {number}", wait=0)
        model.wait_for(5 + number)
    eventually(lambda: [asked(r) for r in model.requests if r.aborted] == [f"Rhine {n}" for n in range(4)])
    hold.set()
    step = research.settle()["steps"][1]
    assert step["version"] == 2 and "On Rhine 4," in step["findings"]
    assert [log["outcome"] for log in api.steps(research.started)].count("superseded") == 4


def test_undoing_an_edit_before_its_rerun_lands_keeps_the_old_results(research, model):
    hold_calls(model)
    research.edit(1, goal="Nile floods", wait=0)
    assert research.edit(1, goal="Nile length")["metadata"]["estimated_calls"] == 0
    assert research.settle()["report"] == research.started["report"]


def test_several_steps_change_at_once(api, research):
    steps = [{"step_id": 1, "depends_on": [3]}, {"step_id": 3, "depends_on": []}]
    assert api.patch(f"{research.path}/steps", {"revision": 0, "steps": steps}, wait=60)["revision"] == 1
    assert research.calls() == ["Nile delta", "Nile length", "report"]


def test_steps_are_added_and_dropped(api, research):
    assert research.post("steps", goal="Sourdough", depends_on=[2])["metadata"]["stale_steps"] == [4]
    assert research.calls() == ["Sourdough", "report"]
    api.delete(f"{research.path}/steps/2", expect=409)
    api.delete(f"{research.path}/steps/4?revision=0", expect=409)
    api.delete(f"{research.path}/steps/4?revision=1", wait=60)
    assert research.calls() == ["report"]
    assert research.get()["report"]["content"] == research.started["report"]["content"]


def test_the_report_can_be_left_stale(research):
    research.edit(2, goal="Rhine source", regenerate_report=False)
    assert research.calls() == ["Rhine source"]
    assert research.settle()["report"]["stale"]
    research.post("report/rerun")
    assert research.calls() == ["report"]


def test_a_persons_findings_are_pinned_and_flagged(api, research):
    mine = "  The delta is sinking. [1]\n"
    research.edit(3, findings=mine)
    assert research.calls() == ["report"]
    assert_exact(api, research.step(3))

    assert research.edit(1, goal="Nile floods")["metadata"]["flagged_steps"] == [3]
    research.edit(3, goal="Nile mouth")
    assert research.calls() == ["Nile floods", "report"]
    step = research.step(3)
    assert (step["findings"], step["pinned"], step["stale"], step["rerun_status"]) == (mine, True, True, None)

    research.post("steps/3/rerun")
    assert research.calls() == ["Nile mouth", "report"]
    assert (research.step(3)["pinned"], research.step(3)["version"]) == (False, 3)


def test_steps_that_are_read_and_sent_back_are_not_pinned(api, research):
    steps = research.get()["steps"]
    steps[0]["goal"] = "Nile floods"
    answer = api.patch(f"{research.path}/steps", {"revision": 0, "steps": steps}, wait=60)
    assert answer["metadata"]["stale_steps"] == [1, 3]
    assert research.calls() == ["Nile delta", "Nile floods", "report"]
    assert [(step["pinned"], step["version"]) for step in research.get()["steps"]] == [
        (False, 2),
        (False, 1),
        (False, 2),
    ]

    research.edit(2, findings=steps[1]["findings"])
    assert research.step(2)["pinned"]


def test_text_that_was_begun_before_a_rerun_keeps_its_own_quotes(api, research):
    seen = research.get()
    research.edit(1, goal="Sourdough")
    assert research.step(1)["citations"] != seen["steps"][0]["citations"]

    research.edit(1, goal="Sourdough water", findings=seen["steps"][0]["findings"], version=1)
    assert not research.step(1)["pinned"]

    report = {"revision": 2, "content": seen["report"]["content"] + " Mine.", "version": 1}
    assert research.get()["report"]["citations"] != seen["report"]["citations"]
    api.patch(f"{research.path}/report", report)
    assert research.get()["report"]["citations"] == seen["report"]["citations"]

    research.edit(1, findings="Mine. [1]", version=1)
    assert research.step(1)["citations"] == seen["steps"][0]["citations"]
    research.edit(1, findings="Mine. [1]", version=9, expect=400)


def test_a_marker_inside_a_link_title_does_not_break_the_html_export(api, research):
    content = 'Seen [1]. [a](https://example.invalid "> [1]")'
    api.patch(f"{research.path}/report", {"revision": research.get()["revision"], "content": content})
    assert api.http.get(f"{research.path}/export.html").text.partition("<h2>")[0].count('href="#ref-1"') == 1


def test_findings_written_during_a_call_are_not_overwritten(research, model):
    hold = hold_calls(model)
    research.post("steps/2/rerun", wait=0)
    model.wait_for(5)
    research.edit(2, findings="Mine.", wait=0)
    hold.set()
    assert research.settle()["steps"][1]["findings"] == "Mine."


def test_a_persons_report_yields_only_to_its_own_rerun(api, research):
    api.patch(f"{research.path}/report", {"revision": 0, "content": "Barges matter. [2]"})
    assert research.settle()["report"]["stale"] is False
    research.edit(2, goal="Rhine source")
    research.post("steps/1/rerun")
    assert research.calls() == ["Nile length", "Rhine source"]
    report = research.get()["report"]
    assert (report["content"], report["pinned"], report["stale"]) == ("Barges matter. [2]", True, True)
    assert_exact(api, report)
    research.post("report/rerun")
    assert research.get()["report"]["pinned"] is False and research.calls() == ["report"]


@pytest.mark.parametrize("way", ["retry", "rerun"])
def test_a_failed_rerun_says_why_keeps_the_edit_and_can_be_retried(api, research, model, way):
    model.reply(Refusal(400, "Out of ink."))
    answer = research.edit(1, goal="Nile floods")
    assert (answer["status"], answer["metadata"]["step_rerun_status"]) == ("failed", "failed")
    step = research.step(1)
    for error in (
        answer["metadata"]["step_rerun_error"],
        step["error"],
        research.events("step_rerun_failed")[0]["error"],
    ):
        assert "Out of ink." in error
    assert (step["goal"], step["status"], step["version"]) == ("Nile floods", "failed", 1)
    assert research.edit(1, goal="Nile floods", wait=0)["metadata"]["step_rerun_status"] == "failed"
    research.post("steps/1/rerun") if way == "rerun" else api.control(research.started, "retry")
    assert research.settle()["steps"][0]["rerun_status"] == "completed"


def test_a_failed_step_can_be_rerun_while_another_still_runs(start, model):
    hold = threading.Event()
    model.script(
        lambda request: Refusal(400) if asked(request) == "Nile length" else Answer(researcher(request), hold=hold)
    )
    research = start(wait=0)
    eventually(lambda: research.step(1)["status"] == "failed")
    model.script(researcher)
    research.post("steps/1/rerun", wait=0)
    eventually(lambda: research.step(3)["status"] == "completed")
    hold.set()
    research.settle()


def test_refresh_reruns_only_the_steps_that_would_read_a_new_source(api, searched):
    research = searched
    add_text(api, research.batch, "Tea", "Green tea wants cool water.")
    assert research.get()["sources_changed"]
    assert research.post("refresh")["metadata"]["estimated_calls"] == 0
    assert [source["title"] for source in research.get()["unused_sources"]] == ["Bread", *BULK, "Tea"]

    add_text(api, research.batch, "Barges", "Rhine barges carry coal.")
    research.edit(2, goal="Rhine barges!")
    assert "coal" not in research.model.requests[-1].text
    assert research.post("refresh", dry_run=True)["metadata"]["stale_steps"] == [2]
    assert research.calls() == ["Rhine barges!"] and research.get()["sources_changed"]
    research.post("refresh")
    assert research.calls() == ["Rhine barges!", "report"] and not research.get()["sources_changed"]
    assert research.step(2)["citations"][0]["quote"] == "Rhine barges carry coal."


def test_refresh_flags_pinned_findings(api, searched):
    research = searched
    research.edit(2, findings="Mine.")
    add_text(api, research.batch, "Barges", "Rhine barges carry coal.")
    metadata = research.post("refresh")["metadata"]
    assert (metadata["flagged_steps"], metadata["estimated_calls"], research.step(2)["findings"]) == ([2], 0, "Mine.")

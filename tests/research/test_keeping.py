"""No edit is lost, and nothing runs that was not asked for."""

import itertools
import random

import pytest

from tests.support.client import at_once
from tests.support.model_server import Refusal
from tests.support.research import assert_exact, hold_calls, researcher

MINE = "Barges matter. [2]"


def write_report(research, content=MINE):
    return research.api.patch(
        f"{research.path}/report", {"revision": research.get()["revision"], "content": content}, wait=60
    )


@pytest.mark.parametrize("route", ["report/rerun", "steps/2/rerun"])
def test_pinned_text_outlives_a_rerun_that_is_cancelled(api, research, model, route):
    research.edit(2, findings="Mine.")
    write_report(research)
    hold_calls(model)
    research.post(route, wait=0)
    run = api.control(research.started, "cancel")
    assert [(cell["pinned"], cell["stale"]) for cell in (run["steps"][1], run["report"])] == [(True, False)] * 2
    model.script(researcher)
    assert research.edit(1, goal="Nile floods", dry_run=True)["metadata"]["report_flagged"]
    research.edit(1, goal="Nile floods")
    run = research.settle()
    assert (run["steps"][1]["findings"], run["report"]["content"], run["report"]["stale"]) == ("Mine.", MINE, True)


def test_after_a_failed_rerun_nothing_says_that_the_steps_changed_and_a_retry_goes_on(api, research, model):
    write_report(research)
    model.reply(Refusal(400, "Out of ink."))
    research.post("report/rerun")
    report = research.get()["report"]
    assert (report["pinned"], report["stale"], report["rerun_status"]) == (True, False, "failed")
    assert "out of date" not in api.http.get(f"{research.path}/export.md").text
    assert api.control(research.started, "retry", wait=60)["report"]["pinned"] is False


def test_saving_the_report_restarts_no_cancelled_run(api, research, model):
    hold_calls(model)
    research.edit(1, goal="Nile floods", wait=0)
    api.control(research.started, "cancel")
    answer = write_report(research)
    assert (answer["status"], answer["metadata"]["estimated_calls"]) == ("cancelled", 0)
    assert research.get()["report"]["content"] == MINE


def test_an_earlier_version_is_restored_with_its_own_quotes(api, research):
    first = research.started
    research.edit(1, goal="Sourdough")
    assert research.post("steps/1/restore", version=1, dry_run=True)["metadata"]["stale_steps"] == [3]
    research.post("steps/1/restore", version=1)
    research.post("report/restore", version=1)
    run = research.get()
    for now, then, name in (
        (run["steps"][0], first["steps"][0], "findings"),
        (run["report"], first["report"], "content"),
    ):
        assert (now[name], now["citations"], now["pinned"]) == (then[name], then["citations"], True)
    research.post("report/restore", version=99, expect=400)
    research.post("report/restore", version=1, revision=0, expect=409)


def test_a_source_is_taken_out_and_put_back(api, searched):
    research = searched
    rhine = research.step(2)["citations"][0]["source_id"]
    path = f"{research.path}/sources/{rhine}"
    assert "Take the source out" in api.delete(f"/api/sources/{rhine}", expect=409)["error"]["message"]
    assert api.delete(f"{path}?dry_run=true")["metadata"]["stale_steps"] == [2]
    assert research.get() == research.started
    api.delete(path, wait=60)
    run = research.get()
    assert research.calls() == ["report"] and [step["version"] for step in run["steps"]] == [1, 2, 1]
    assert (run["removed_sources"], run["sources_changed"]) == ([{"id": rhine, "title": "Rhine"}], False)
    assert rhine not in str(run["report"]) and research.post("refresh")["metadata"]["stale_steps"] == []

    api.post(path, {}, wait=60)
    assert research.calls() == ["Rhine barges", "report"]
    assert research.get()["report"]["content"] == research.started["report"]["content"]
    api.delete(path, wait=60)
    api.delete(f"/api/sources/{rhine}")


def test_feedback_with_approve_is_kept_and_warned_about(api, start):
    research = start(plan=None)
    api.decide(research.started, "approve", feedback="Look at trade.")
    assert "no model reads it" in research.events("warning")[0]["message"]
    assert research.events("gate_decided")[0]["feedback"] == "Look at trade."


def test_a_colleagues_edit_bears_their_name(api, research, outsider):
    share = {"kind": "run", "id": research.started["id"], "user": outsider.user.username, "role": "edit"}
    api.post("/api/shares", share)
    outsider.patch(f"{research.path}/report", {"revision": 0, "content": MINE})
    assert research.get()["report"]["author_name"] == research.events("research_edited")[0]["by"] == share["user"]
    assert outsider.get(research.path)["report"]["citations"][0]["quote"] == "The Rhine carries barges to Rotterdam."


@pytest.mark.slow
def test_every_pair_of_writes_at_once_loses_nothing(api, research):
    """Of two that name one revision, one wins. Any write that is answered with 200 is in the history."""
    chance, path, http = random.Random(1), research.path, api.http
    bread = research.started["coverage"][-1]["source_id"]

    def writes(revision, word):
        at = {"revision": revision}
        insert = {"selected_range": {"start": 0, "end": 0}, "selected_text": "", "replacement_text": f"{word} "}
        return {
            "goal": ("PATCH", f"{path}/steps/2", at | {"goal": f"Rhine {word}"}),
            "findings": ("PATCH", f"{path}/steps/2", at | {"findings": word}),
            "report": ("PATCH", f"{path}/report", at | {"content": word}),
            "selection": (
                "POST",
                "/api/research/editor/apply",
                at | insert | {"session_id": research.started["id"], "phase_key": "phase4"},
            ),
            "restore": ("POST", f"{path}/report/restore", at | {"version": 1}),
            "rerun": ("POST", f"{path}/steps/2/rerun", {}),
            "source": (chance.choice(["POST", "DELETE"]), f"{path}/sources/{bread}", {}),
        }

    pairs = list(itertools.combinations_with_replacement(writes(0, ""), 2))
    chance.shuffle(pairs)
    kept = []
    for number, pair in enumerate(pairs):
        revision, words = research.get()["revision"], [f"W{number}{side}." for side in "ab"]
        sent = [writes(revision, word)[name] for name, word in zip(pair, words, strict=True)]
        codes = at_once(*(lambda w=w: http.request(w[0], w[1], json=w[2]).status_code for w in sent))
        named = [code for code, (*_, body) in zip(codes, sent, strict=True) if "revision" in body]
        assert set(codes) <= {200, 409} and 200 in codes and (len(named) < 2 or sorted(named) == [200, 409]), pair
        kept += [(word, code == 200) for word, code, w in zip(words, codes, sent, strict=True) if word in str(w[2])]
    run = research.settle()
    history = str([artifact["content"] for artifact in api.artifacts(run)])
    assert [(word, word in history) for word, _ in kept] == kept
    assert_exact(api, run["report"])

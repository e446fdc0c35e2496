"""A source is replaced: the research says so, and a refresh reruns what read changed text, and nothing else."""

import io
import random
import re
import zipfile

import pytest

from tests.research.test_guarantees import contents
from tests.support.research import asked, assert_exact, new_batch, researcher

PLAN = [{"step_id": 1, "goal": "toll"}, {"step_id": 2, "goal": "locks"}]
TOLL, LOCKS = "The toll is 12 euros.", "There are 9 locks."


def handbook(toll=TOLL, locks=LOCKS, preface=""):
    """Too long to be shown whole. Each step finds one paragraph of it."""
    padding = [f"Paragraph {n} tells of weather, wind and water along one stretch. " * 12 for n in range(200)]
    middle = "And so it has been for many years, as everyone who travels here knows. " * 8
    parts = [preface, *padding[:60], f"{middle}{toll} {middle}", *padding[60:], f"{middle}{locks} {middle}"]
    return "\n\n".join(parts)


def quoter(request):
    """It repeats each sentence that holds a word of its goal."""
    if (what := asked(request)) in ("report", "answer"):
        return researcher(request)
    lines = sorted(re.findall(r"^\[cite:(\d+)\] (.*)", request.text, re.MULTILINE), key=lambda line: line[1])
    found = [(int(n), text) for n, text in lines if any(word in text for word in what.strip("!").split())]
    return {"claims": [{"text": text, "evidence": [number]} for number, text in found]}


@pytest.fixture
def canal(api, start, model):
    model.script(quoter)
    research = start(batch=new_batch(api, {"Handbook": handbook()}), plan=PLAN)
    research.calls()
    return research


def replace(research, text):
    [source] = research.api.all(f"/api/batches/{research.batch['id']}/sources")
    return research.api.put(f"/api/sources/{source['id']}", {"text": text})


def says_replaced(research):
    """Of each export."""
    files = [research.api.http.get(f"{research.path}/export.{kind}").content for kind in ("md", "html", "docx")]
    files[-1] = zipfile.ZipFile(io.BytesIO(files[-1])).read("word/document.xml")
    return {b"have been replaced" in file for file in files}


def test_only_the_step_that_read_changed_text_runs_again_and_the_claims_are_compared(api, canal):
    assert says_replaced(canal) == {False}
    new = replace(canal, handbook(toll="The toll is 14 euros.", preface="Second edition."))
    run = canal.get()
    assert (run["sources_changed"], run["report"]["stale"], says_replaced(canal)) == (True, True, {True})
    assert run["replaced_sources"] == [{"id": new["replaces"], "title": "Handbook"}]
    assert canal.post("refresh", dry_run=True)["metadata"]["stale_steps"] == [1]
    assert canal.get() == run

    canal.post("refresh")
    run = canal.get()
    assert canal.calls() == ["report", "toll"] and [step["version"] for step in run["steps"]] == [2, 1]
    assert (run["sources_changed"], run["report"]["stale"], says_replaced(canal)) == (False, False, {False})
    for cell in (*run["steps"], run["report"]):
        assert {citation["source_id"] for citation in cell["citations"]} == {new["id"]}
        assert_exact(api, cell)
    [change] = run["last_refresh"]["claims"]
    quotes = [(quote["source_id"], quote["quote"]) for side in ("old", "new") for quote in change[side]["citations"]]
    assert quotes == [(new["replaces"], TOLL), (new["id"], "The toll is 14 euros.")]
    [event] = canal.events("research_refreshed")
    assert (event["summary"], event["claims_changed"]) == ("1 claim changed", 1) and TOLL in event["content"]

    canal.post("refresh")
    assert canal.get() == run and canal.calls() == []


def test_a_change_that_nothing_read_calls_no_model_and_frees_the_old_version(api, canal):
    new = replace(canal, handbook(preface="Second edition."))
    canal.post("refresh")
    run = canal.get()
    assert canal.calls() == [] and (run["report"]["stale"], run["report"]["version"]) == (False, 1)
    assert run["last_refresh"]["summary"] == "No claims changed"
    api.delete(f"/api/sources/{new['replaces']}", expect=204)
    assert_exact(api, run["report"])

    # What comes out the same still stops there.
    canal.post("steps/1/rerun")
    assert canal.calls() == ["toll"]

    replace(canal, handbook(preface="Old locks are free.\n\nSecond edition."))
    canal.post("refresh")
    assert canal.calls() == ["locks", "report"]
    assert [change["old"] for change in canal.get()["last_refresh"]["claims"]] == [None]


@pytest.mark.slow
def test_an_edit_before_the_refresh_reads_the_new_version_and_pinned_findings_say_what_they_cite(api, canal):
    canal.edit(2, findings="- Nine of them. [1]")
    replace(canal, handbook("The toll is 14 euros.", "There are 10 locks."))
    canal.edit(1, goal="toll!")
    assert "14 euros" in canal.step(1)["findings"]
    canal.calls()
    metadata = canal.post("refresh")["metadata"]
    run = canal.get()
    assert (metadata["flagged_steps"], canal.calls(), run["sources_changed"]) == ([2], [], False)
    assert run["steps"][1]["citations"][0]["quote"] == LOCKS and says_replaced(canal) == {True}


def test_a_step_that_found_nothing_in_one_version_runs_again_when_the_text_is_back(canal):
    replace(canal, handbook(toll=""))
    canal.post("steps/1/rerun")
    assert canal.step(1)["citations"] == []
    replace(canal, handbook())
    canal.post("refresh")
    assert [citation["quote"] for citation in canal.step(1)["citations"]] == [TOLL]


def test_a_source_that_was_taken_out_stays_out_in_its_next_version(api, research):
    rhine = research.step(2)["citations"][0]["source_id"]
    api.delete(f"{research.path}/sources/{rhine}", wait=60)
    new = api.put(f"/api/sources/{rhine}", {"text": "The Rhine barges carry coal."})
    assert not research.get()["sources_changed"]
    api.delete(f"/api/sources/{rhine}")
    run = research.get()
    assert (run["sources_changed"], run["removed_sources"]) == (False, [{"id": new["id"], "title": "Rhine"}])
    research.post(f"sources/{new['id']}")
    assert research.get()["removed_sources"] == [] and new["id"] in str(research.step(2)["citations"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_random_changes_to_a_long_source_end_where_a_fresh_run_does(api, start, model, seed):
    """Most leave some step as it is, with its quotes moved."""
    chance, words, paragraphs = random.Random(seed), ["toll", "locks", "weir", "ferry"], handbook().split("\n\n")
    model.script(quoter)
    plan = [{"step_id": number, "goal": word} for number, word in enumerate(words, 1)]
    research = start(batch=new_batch(api, {"Handbook": handbook()}), plan=plan)
    for turn in range(6):
        at = chance.choice([n for n, text in enumerate(paragraphs) if any(map(text.count, words))] + [3, 90, 150])
        sentence = f"The {chance.choice([*words, 'bank'])} was seen in {1900 + turn}."
        paragraphs[at : at + 1] = chance.choice([[], [f"{paragraphs[at]} {sentence}"], [sentence, paragraphs[at]]])
        replace(research, "\n\n".join(paragraphs))
        if chance.random() < 0.3:
            research.post(f"steps/{chance.randint(1, 4)}/rerun", wait=chance.choice([0, 60]))
        if chance.random() < 0.6:
            research.post("refresh", wait=chance.choice([0, 60]))
    research.settle()
    research.post("refresh")
    edited = research.settle()
    assert contents(edited) == contents(start(batch=research.batch, plan=plan).settle())

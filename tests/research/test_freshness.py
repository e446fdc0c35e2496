"""A text is up to date only if it was made from the inputs as they are."""

import pytest

from knowledge.citations import Cited, Quote
from research.sheet.pasted import with_pasted
from tests.research.test_keeping import write_report
from tests.support.model_server import Answer
from tests.support.research import asked, number_of, researcher


def is_fresh(research):
    report, export = research.get()["report"], research.api.http.get(f"{research.path}/export.md").text
    assert report["stale"] == ("out of date" in export)
    return not report["stale"]


@pytest.mark.parametrize(("sent", "pinned"), [("version", False), ("inputs", False), ("inputs", True)])
def test_a_report_that_is_saved_over_a_rerun_is_stale_until_it_is_edited_again(api, research, sent, pinned):
    if pinned:
        write_report(research)
    seen = research.get()["report"]
    research.edit(2, goal="Sourdough")
    for began, fresh in ((seen, False), (None, True)):
        run = research.get()
        body = {"revision": run["revision"], "content": "Mine.", sent: (began or run["report"])[sent]}
        api.patch(f"{research.path}/report", body)
        assert is_fresh(research) == fresh


def test_findings_are_restored_with_their_goal_and_a_report_is_as_fresh_as_its_inputs(research):
    research.edit(2, goal="Sourdough")
    research.post("report/restore", version=1)
    assert not is_fresh(research)
    assert research.post("steps/2/restore", version=1)["metadata"]["new_goal"] == "Rhine barges"
    assert (research.step(2)["goal"], research.step(2)["stale"], is_fresh(research)) == ("Rhine barges", False, True)


def test_a_report_that_was_cut_short_is_so_until_its_end_is_changed(api, start, model):
    model.script(lambda request: Answer(researcher(request), "length" if asked(request) == "report" else "stop"))
    research = start()
    model.script(researcher)
    research.post("report/rerun")
    research.post("report/restore", version=1)
    for change, cut in ((str, True), ("Mine. {}".format, True), ("{} The end.".format, False)):
        assert research.get()["report"]["cut"]
        write_report(research, change(research.get()["report"]["content"]))
        assert research.get()["report"]["cut"] == cut


def test_what_cites_a_source_that_was_taken_out_is_stale_and_putting_it_back_undoes_all(api, research):
    research.edit(2, findings=research.step(2)["findings"])
    before = research.get()
    path = f"{research.path}/sources/{before['steps'][1]['citations'][0]['source_id']}"
    api.delete(path, wait=60)
    assert "[unsupported]" in research.get()["report"]["content"] and research.step(2)["stale"]
    api.post(path, {}, wait=60)
    assert (research.get()["report"]["content"], research.step(2)["stale"]) == (before["report"]["content"], False)

    api.delete(path, wait=60)
    research.post("report/restore", version=1)
    assert not is_fresh(research)
    write_report(research, before["report"]["content"] + " Mine.")
    assert not is_fresh(research)
    write_report(research, "Mine.")
    assert is_fresh(research)


def test_a_restored_version_that_cited_a_deleted_source_is_stale(api, research):
    rhine = research.step(2)["citations"][0]["source_id"]
    api.delete(f"{research.path}/sources/{rhine}", wait=60)
    api.delete(f"/api/sources/{rhine}")
    research.post("steps/2/restore", version=1)
    step = research.step(2)
    assert (step["stale"], step["citations"], step["claims"][0]["markers"]) == (True, [], [])


def test_a_new_step_has_nothing_of_a_dropped_one(api, research):
    research.edit(3, findings="Of the dropped step.")
    api.delete(f"{research.path}/steps/3", wait=60)
    assert research.post("steps", goal="Sourdough")["metadata"]["step_id"] == 3
    assert research.step(3)["version"] == 1
    research.post("steps/3/restore", version=2, expect=400)


def test_findings_that_are_pasted_into_the_report_keep_their_quotes(research):
    step = research.step(2)
    write_report(research, f"{research.get()['report']['content']}\n\n{step['findings']}")
    report = research.get()["report"]
    [marker] = report["claims"][-1]["markers"]
    assert report["citations"][marker - 1] | {"marker": 1} == step["citations"][0]


def test_a_marker_that_names_its_text_keeps_that_quote_in_any_words(research):
    own = research.get()["report"]["citations"][0]
    write_report(research, "Mine. [1] Boats, in short. [step 2: 1][step 2 v1: 1] See [step 2: 9] and `[step 2: 1]`.")
    report = research.get()["report"]
    assert report["content"] == r"Mine. [1] Boats, in short. [2][2] See \[9\] and `[step 2: 1]`."
    assert report["citations"] == [own, research.step(2)["citations"][0] | {"marker": 2}]
    assert "step 7" in research.edit(1, findings="Boats. [step 7: 1]", expect=400)["error"]["message"]


@pytest.mark.parametrize(
    ("typed", "stored", "cites"),
    [
        ("The Nile is very long. [1] Mine. [1]", None, "N"),
        (
            "The Nile is long. [1]\n- Barges go to Rotterdam. [1]",
            "The Nile is long. [1]\n- Barges go to Rotterdam. [2]",
            "NB",
        ),
        ("Many barges go to Rotterdam [1].", "Many barges go to Rotterdam [2].", "B"),
        ("Rotterdam is where its barges end up. [1]", "Rotterdam is where its barges end up. [2]", "B"),
        ("Unlike Rotterdam, the Nile has a long delta. [1]", None, "N"),
        ("It rises in the Alps. [2][3]", None, "AS"),
        ("It rises in the Alps. [2] See argv[2].", "It rises in the Alps. [3] See argv[2].", "A"),
        ("`Barges go to Rotterdam. [1]`", None, ""),
        ("驳船开往鹿特丹。[1]", "驳船开往鹿特丹。[2]", "C"),
    ],
)
def test_a_marker_cites_what_it_did_where_its_sentence_came_from(typed, stored, cites):
    def cited(text, quotes):
        return Cited(text, {marker: Quote("id", "", None, quote, 0, 1) for marker, quote in enumerate(quotes, 1)})

    others = [
        cited("- Barges go to Rotterdam. [1]\n- It rises in the Alps. [2][3]", "BAS"),
        cited("驳船开往鹿特丹。[1]", "C"),
    ]
    pasted = with_pasted(cited("The Nile is long. [1]", "N"), typed, others)
    assert (pasted.text, "".join(row["quote"] for row in pasted.citations)) == (stored or typed, cites)


def test_a_source_that_was_taken_out_reaches_no_later_answer(api, research, model):
    """Neither through an earlier answer, nor through pinned texts that cite it."""
    model.script(lambda request: f"They go to Rotterdam. [cite:{number_of(request, 'Rotterdam')}]")
    research.post("ask", question="Where do barges go?")
    model.script(researcher)
    rhine = research.step(2)["citations"][0]["source_id"]
    research.edit(2, findings="- They go to Rotterdam. [1]")
    write_report(research, research.get()["report"]["content"])
    api.delete(f"{research.path}/sources/{rhine}", wait=60)
    run = research.post("ask", question="And the barges?")
    assert asked(model.requests[-1]) == "answer" and "Rotterdam" not in model.requests[-1].text
    assert rhine not in str(run["answers"][-1]["citations"])

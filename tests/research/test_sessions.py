import re
from functools import partial

import pytest

from engine.models import Run
from knowledge.citations import Cited, Evidence
from knowledge.reading import Reading
from knowledge.search.index import Passage
from knowledge.search.shards import Text, pieces_of
from research.writing.prompts import with_findings
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal
from tests.support.research import BULK, PLAN, SOURCES, Research, asked, assert_exact, hold_calls, new_batch, researcher

ONE_STEP = [{"step_id": 1, "goal": "Nile length", "depends_on": None}]


def test_a_report_with_exact_citations(api, research):
    run = research.get()
    assert [(step["status"], step["version"], step["rerun_status"]) for step in run["steps"]] == [
        ("completed", 1, None)
    ] * 3
    assert [citation["source_title"] for citation in run["report"]["citations"]] == ["Nile", "Rhine"]
    for cell in (run["report"], *run["steps"]):
        assert_exact(api, cell)
    assert run["unused_sources"] == [] and [source["read"] for source in run["coverage"]] == [1, 1, 1]
    assert research.events("report_ready")[0]["content"] == run["report"]["content"]


def test_independent_steps_run_together_and_a_dependent_sees_their_findings(start, model):
    hold = hold_calls(model)
    research = start(wait=0)
    assert sorted(map(asked, model.wait_for(2))) == ["Nile length", "Rhine barges"]
    assert [step["status"] for step in research.get()["steps"]] == ["running", "running", "pending"]
    hold.set()
    findings = research.settle()["steps"][0]["findings"]
    assert asked(model.requests[2]) == "Nile delta"
    assert findings.replace("[1]", "[cite:1]") in model.requests[2].text and "On Rhine" not in model.requests[2].text


def test_the_plan_is_sent_back_edited_and_approved(api, start, model):
    research = start(plan=None)
    first = research.started
    assert (first["gate"]["kind"], len(first["gate"]["content"]["steps"])) == ("research_plan", 3)
    second = api.decide(first, "adjust", feedback="Add the floods.")
    assert "Add the floods." in model.requests[-1].text

    assert research.edit(1, goal="Nile floods")["metadata"]["step_rerun_required"] is False
    research.edit(1, findings="Too early.", expect=409)
    research.edit(1, depends_on=[3], dry_run=True, expect=400)
    api.decide(second, "approve", expect=409)
    third = research.settle("waiting")
    assert third["gate"]["content"]["steps"][0]["goal"] == "Nile floods"
    assert research.calls() == ["plan", "plan"]
    assert api.decide(third, "approve")["status"] == "completed"
    assert research.calls() == ["Nile delta", "Nile floods", "Rhine barges", "report"]
    assert research.events("step_stale", "step_rerun_started") == []


def test_a_rejected_plan_is_asked_again_after_an_edit(api, start):
    research = start(plan=None)
    assert api.decide(research.started, "reject")["status"] == "rejected"
    assert research.edit(2, goal="Rhine source")["status"] == "waiting"


def test_a_muddled_proposal_is_tidied(start, model):
    steps = [(7, "Nile length", [7, 9]), (8, "Nile  length", []), (9, "Rhine barges", [8, 44])]
    model.reply({"steps": [dict(zip(("step_id", "goal", "depends_on"), step, strict=True)) for step in steps]})
    run = start(plan=None, auto_approve=True).settle()
    assert [(step["step_id"], step["depends_on"]) for step in run["steps"]] == [(1, []), (2, [1])]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"plan": [{"step_id": 1, "goal": "A", "depends_on": [2]}]}, "not in the plan"),
        ({"plan": [*ONE_STEP, *ONE_STEP]}, "Two steps"),
        ({"plan": [PLAN[0] | {"depends_on": [3]}, PLAN[2]]}, "cycle"),
        ({"web_search": True}, "LOOPWRIGHT_SEARXNG_URL"),
        ({}, "no sources"),
    ],
)
def test_bad_starts(api, fields, cause):
    body = {"batch_id": new_batch(api, {})["id"], "question": "Why?"} | fields
    assert cause in api.post("/api/research", body, expect=400)["error"]["message"]
    assert api.all("/api/research") == []


@pytest.mark.parametrize(
    ("question", "sentence"),
    [("Why?", "Not found in what was read: "), ("为什么？", "已读内容中未找到：")],
)
def test_a_goal_that_matches_nothing_is_named_and_cites_nothing(api, start, model, question, sentence):
    model.script(lambda request: "It is long [cite:1]." if asked(request) == "report" else researcher(request))
    plan = [*ONE_STEP, {"step_id": 2, "goal": "What is the mass of a quasar?"}]
    research = start(question=question, plan=plan, batch=new_batch(api, SOURCES | BULK))
    run = research.settle()
    assert run["report"]["content"].endswith(f"{sentence}What is the mass of a quasar?")
    assert run["steps"][1]["citations"] == []
    assert research.calls() == ["Nile length", "report"]


def test_nothing_found_at_all_takes_no_call(api, start):
    run = start(plan=[{"step_id": 1, "goal": "Quasars"}], batch=new_batch(api, SOURCES | BULK)).settle()
    assert (run["report"]["content"], run["usage"]["calls"]) == ("Not found in what was read: Quasars", 0)


def test_invented_evidence_and_links_are_not_references(api, start, model):
    claims = [{"text": "It is long.", "evidence": [2]}, {"text": "It is green.", "evidence": [77]}]
    # The report is shown one sentence, so the number 2 means nothing there.
    model.reply({"claims": claims}, "Long [cite:1]. Green [cite:2]. See [this](https://made.up).")
    research = start(plan=ONE_STEP)
    run = research.settle()
    assert run["steps"][0]["findings"] == "- It is long. [1]\n- It is green. [unsupported]"
    assert run["report"]["content"] == "Long [1]. Green. [unsupported] See this. [unsupported]"
    assert [citation["quote"] for citation in run["report"]["citations"]] == ["The Nile floods every summer."]


def test_a_report_that_cites_nothing_or_is_cut_says_so(api, start, model):
    model.script(lambda request: Answer("Rivers are", "length") if asked(request) == "report" else researcher(request))
    research = start()
    report = research.settle()["report"]
    assert report["content"].startswith("Rivers are [unsupported]\n\n## Findings\n\n- On Nile length")
    assert report["cut"] and len(report["citations"]) == 2
    assert_exact(api, report)
    assert "cut short" in api.http.get(f"{research.path}/export.md").text


def test_one_failed_step_fails_the_run_and_retry_goes_on_from_it(api, start, model):
    model.script(
        lambda request: Refusal(400, "No barges.") if asked(request) == "Rhine barges" else researcher(request)
    )
    research = start()
    run = research.settle("failed")
    assert "No barges." in run["error"] and "No barges." in run["steps"][1]["error"]
    assert ([step["status"] for step in run["steps"]], run["report"]) == (["completed", "failed", "completed"], None)
    api.get(f"{research.path}/export.md", expect=409)
    research.calls()
    model.script(researcher)
    assert api.control(run, "retry", wait=60)["status"] == "completed"
    assert research.calls() == ["Rhine barges", "report"]


def test_a_source_deleted_during_a_call_is_not_cited(api, start, model):
    hold = hold_calls(model)
    research = start(plan=ONE_STEP, wait=0)
    eventually(lambda: model.requests)
    nile = api.all(f"/api/batches/{research.batch['id']}/sources")[0]
    api.delete(f"/api/sources/{nile['id']}")
    hold.set()
    assert research.settle()["steps"][0]["findings"].endswith("[unsupported]")


@pytest.mark.parametrize("room", [600, 900, 1500, 100_000])
def test_only_numbers_that_fit_the_prompt_can_be_cited(room):
    text = "\n\n".join(f"The Nile rose {n} cubits.[{n}] 尼罗河涨了。" * 20 for n in range(30))
    passages = [Passage.of("id", "Nile", piece) for piece in pieces_of(Text(text, ()))][:12]
    quotes = dict(enumerate(passages[-1].quotes(), 1))
    findings = {"Step 1": Cited("\n".join(f"- It rose again. [{n}]" for n in quotes), quotes)}
    reading = Reading(Run(), logs=[])
    context, documents = {"question": "Why?", "goal": "Nile"}, partial(Evidence.show_all, passages=passages)
    prompt = with_findings("research/step", context, reading, findings, room, documents)
    marks = set(map(int, re.findall(r"\[cite:(\d+)\]", prompt.messages()[1].content)))
    assert marks == set(prompt.notes.quotes) == set(reading.shown(prompt)) != set()
    assert prompt.tokens <= room
    assert bool(prompt.omitted) == (room < 100_000)


def test_a_small_context_gets_whole_claims_and_a_warning(start, model):
    claims = [{"text": f"The Nile rose at gauge G{n} that year.", "evidence": [1]} for n in range(150)]
    model.reply({"claims": claims})
    research = start(plan=ONE_STEP, model="openai:small")
    shown = re.findall(r"^- .*", model.requests[-1].messages[1]["content"], re.MULTILINE)
    assert 0 < len(shown) < 150 and all(line.endswith("that year. [cite:1]") for line in shown)
    assert "did not fit" in research.events("warning")[0]["message"]


def test_coverage_names_each_source_once_though_other_research_reads_it_too(api, model):
    model.script(researcher)
    first = Research(api, model)
    alone = first.get()["coverage"]
    Research(api, model, batch=first.batch)
    assert first.get()["coverage"] == alone and len(alone) == 3

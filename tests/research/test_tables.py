"""A step that is for each source."""

import io
import re
import zipfile

import pytest

from knowledge.wording import ENGLISH
from research.writing.grids import Grid
from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.support.research import Research, add_text, asked, assert_exact, new_batch, researcher
from tests.support.tables import FEE, LAW, SOURCES, filler, questions_in

RENEWS = {"name": "Renews", "ask": "Renews?", "type": "boolean"}
TERMS = {"step_id": 1, "goal": "The terms", "columns": [LAW, FEE, RENEWS]}
COUNT = {"step_id": 2, "goal": "Count them", "depends_on": [1]}
QUERY = "SELECT count(*) FILTER (Renews) AS renew, count(*) AS sources, sum(Fee) AS fees FROM step_1"


def counter(request):
    what = asked(request)
    if what == "row":
        return filler(request)
    if what == "plan":
        return {"steps": [TERMS | {"depends_on": []}, COUNT]}
    if what != COUNT["goal"]:
        return researcher(request)
    if not request.tool_results:
        return Answer(tool_calls=[("sql", {"query": QUERY})])
    number, *figures = re.search(r"\[cite:(\d+)\].*\n(\d+) \| (\d+) \| (\d+)", request.tool_results[0]).groups()
    return {"claims": [{"text": "Just {} of {} renew, for {}.".format(*figures), "evidence": [int(number)]}]}


@pytest.fixture
def start(api, model):
    model.script(counter)
    return lambda sources=SOURCES, **fields: Research(api, model, batch=new_batch(api, sources), **fields)


def cells_asked(model, since):
    rows = [request for request in model.requests[since:] if asked(request) == "row"]
    return sorted(question[1] for request in rows for question in questions_in(request))


def test_a_planned_table_is_in_the_report_and_a_later_step_counts_it(api, start):
    research = start(plan=None, question="Which of them renew?")
    gate = research.started["gate"]
    assert [column["name"] for column in gate["content"]["steps"][0]["columns"]] == ["Law", "Fee", "Renews"]
    run = api.post(f"/api/gates/{gate['id']}", {"decision": "approve"}, wait=60)
    table, report = run["steps"][0], run["report"]
    assert table["findings"].splitlines() == [
        "| Source | Law | Fee | Renews |",
        "| --- | --- | --- | --- |",
        "| Lease | Spain [1] | 1200 [2] | yes [3] |",
        "| Loan | Peru [4] | 40 [5] | *not stated* |",
        "| Memo | *not stated* | *not stated* | *not stated* |",
    ]
    assert_exact(api, table)
    assert len(api.all(f"/api/tables/{table['table_id']}/rows")) == 3
    assert "Just 1 of 3 renew, for 1240. [1]\n\n## The terms\n\n| Source |" in report["content"]
    assert "| Loan | Peru [5] | 40 [6] |" in report["content"] and "unsupported" not in report["content"]
    assert (report["citations"][0]["query"], report["citations"][4]["quote"]) == (QUERY, "Law: Peru.")

    def export(extension):
        return api.http.get(f"{research.path}/export.{extension}").raise_for_status()

    assert "- [1] Step 1, SQL" in export("md").text and "- [2][3][4] Lease" in export("md").text
    assert re.search(r"<td[^>]*>Peru", export("html").text)
    word = zipfile.ZipFile(io.BytesIO(export("docx").content))
    assert b"<w:tbl>" in word.read("word/document.xml") and b"Law: Peru." in word.read("word/footnotes.xml")


def test_a_change_asks_only_for_the_cells_that_it_changes(api, start, model):
    research = start(plan=[TERMS])
    assert [source["read"] for source in research.started["coverage"]] == [1, 1, 1]
    sources = {source["title"]: source["id"] for source in api.all(f"/api/batches/{research.batch['id']}/sources")}

    def check(change, cells, rows):
        since = len(model.requests)
        assert change()["metadata"]["estimated_calls"] == rows + 1
        assert cells_asked(model, since) == cells
        return research.get()["report"]["content"]

    assert "## Terms" in check(lambda: research.edit(1, goal="Terms"), [], 0)
    columns = [LAW | {"ask": "Law? here"}, FEE | {"name": "Price"}]
    assert "| Law | Price |\n" in check(lambda: research.edit(1, columns=columns), ["Law"] * 3, 3)
    add_text(api, research.batch, "Odd | `one` [1] `", "Law: `Chad [cite:9].\n\nFee: 7 francs.")
    api.http.put(f"/api/sources/{sources['Memo']}", json={"text": "Law: Fiji."}).raise_for_status()
    report = check(lambda: research.post("refresh"), ["Fee", "Fee", "Law", "Law"], 2)
    assert "| Memo | Fiji here [" in report and re.search(r"Chad \(cite:9\) here \[\d\] \| 7 \[\d\] \|", report)
    assert research.get()["last_refresh"]["summary"] == "3 claims changed"
    take_out = f"{research.path}/sources/{sources['Loan']}?wait=60"
    assert "Peru" not in check(lambda: api.http.delete(take_out).json(), [], 0)
    check(lambda: research.post("steps/1/rerun"), ["Fee"] * 3 + ["Law"] * 3, 3)


def test_failed_cells_are_said_and_a_rerun_asks_for_them_alone(start, model):
    def unquoted(request):
        if asked(request) == "row" and "Peru" in request.text:
            return {"answers": [{"question": int(n), "cite": [], "value": "9"} for n, *_ in questions_in(request)]}
        return counter(request)

    model.script(unquoted)
    research = start(plan=[TERMS, COUNT])
    count = research.started["steps"][1]
    assert "| Loan | *could not be answered* |" in research.started["report"]["content"]
    assert "1 of 3" in count["findings"]
    assert "Fee is also NULL in rows that could not be answered: 1." in count["citations"][0]["quote"]
    model.script(counter)
    since = len(model.requests)
    research.post("steps/1/rerun")
    assert cells_asked(model, since) == ["Fee", "Law", "Renews"] and "1240" in research.step(2)["findings"]


def test_a_long_table_is_shown_in_part_and_kept_whole():
    rows = [{"title": "A", "cells": {"Law": {"status": "absent", "value": None}}}] * 250
    grid = Grid([LAW], rows, ENGLISH)
    text = grid.written()[0].text
    assert text.count("| A |") == 200 and text.endswith("These are the first 200 of 250 rows.")
    assert len(grid.kept()["rows"]) == 250


def test_old_versions_go_unless_some_work_holds_them(api, start):
    research = start({"Lease": "Law: Spain.", "Memo": "Nothing."}, plan=[TERMS])
    ids = [source["source_id"] for source in research.started["coverage"]]
    versions = {key: [key] for key in ids}
    for number in range(1, 21):
        for each, text in zip(versions.values(), ("Law: Chad{}.", "Still nothing{}."), strict=True):
            each.append(api.http.put(f"/api/sources/{each[-1]}", json={"text": text.format("!" * number)}).json()["id"])
        if number == 3:
            research.post("refresh")
    for each in versions.values():
        kept = [number for number, key in enumerate(each) if api.http.get(f"/api/sources/{key}").is_success]
        assert kept == [0, 3, *range(10, 21)]
    research.post("refresh")
    research.post("steps/1/restore", version=1)
    assert_exact(api, research.step(1))
    assert research.step(1)["citations"][0]["quote"] == "Law: Spain."


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"columns": [LAW, LAW]}, "Two columns are named"),
        ({"columns": [LAW | {"ask": "Is it {Cheap}?"}]}, "names {Cheap}"),
        ({"columns": [LAW | {"type": "choice"}]}, "needs choices"),
        ({"depends_on": [2]}, "depends on no other"),
    ],
)
def test_faulty_columns_are_refused_before_anything_runs(local_api, fields, cause):
    plan = [TERMS | fields, {"step_id": 2, "goal": "Other"}]
    body = {"batch_id": new_batch(local_api, SOURCES)["id"], "question": "Which?", "plan": plan}
    assert cause in local_api.post("/api/research", body, expect=400)["error"]["message"]


@pytest.mark.slow
def test_a_kill_a_cancel_and_an_edit_in_mid_table_lose_no_cell(deploy, model):
    def slow_loan(request):
        return Answer(counter(request), delay=600 if "Peru" in request.text else 0)

    deployment = deploy()
    api = deployment.api()
    model.script(slow_loan)
    research = Research(api, model, batch=new_batch(api, SOURCES), plan=[TERMS, COUNT], wait=0)
    model.wait_for(3)
    table_id = research.events("child_started")[0]["child_id"]
    eventually(lambda: api.get(f"/api/tables/{table_id}")["progress"]["rows_left"] == 1)
    deployment.kill()
    deployment.start()
    api.post(f"/api/runs/{research.started['id']}/control", {"action": "cancel"})
    model.script(counter)
    research.edit(1, goal="Terms")
    assert "Just 1 of 3 renew, for 1240." in research.settle()["report"]["content"]
    assert sum(asked(request) == "row" and "Peru" not in request.text for request in model.requests) == 2

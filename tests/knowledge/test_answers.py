"""Asking a batch."""

import pytest

from tests.support.research import add_text, assert_exact, new_batch, number_of, researcher
from tests.support.routes import browser_of


def answerer(request):
    if not request.text.startswith("You are the answerer"):
        return researcher(request)
    words = "6,650 km" if "] The Nile is 6,650" in request.text else "carries barges"
    return f"It says {words}. [cite:{number_of(request, words)}] Nothing is said of fish. [gap in the sources]"


@pytest.fixture
def batch(api, model):
    model.script(answerer)
    batch = new_batch(api)
    return batch | {"ids": {row["title"]: row["id"] for row in api.all(f"/api/batches/{batch['id']}/sources")}}


def ask(api, batch, question="How long is the Nile?", expect=201, **fields):
    return api.post(f"/api/batches/{batch['id']}/ask", {"question": question} | fields, expect=expect, wait=60)


def test_a_question_gets_one_cited_answer_in_one_call(api, batch, server):
    answer = ask(api, batch)
    assert (answer["kind"], answer["status"], answer["usage"]["calls"]) == ("answer", "completed", 1)
    assert answer["content"] == "It says 6,650 km. [1] Nothing is said of fish. [gap in the sources]"
    assert [claim["kind"] for claim in answer["claims"]] == ["fact", "gap"]
    assert_exact(api, answer)
    assert answer["coverage"] == [{"source_id": pk, "title": title, "read": 1} for title, pk in batch["ids"].items()]
    add_text(api, batch, "Later", "Fish swim in the Nile.")
    assert api.get(f"/api/answers/{answer['id']}") == answer
    assert [run["id"] for run in api.all("/api/answers")] == [answer["id"]]
    assert (
        "All 3 sources were read whole." in browser_of(server.url, api.user).http.get(f"/answers/{answer['id']}").text
    )
    for path in (f"/api/sources/{batch['ids']['Nile']}", f"/api/batches/{batch['id']}"):
        assert "The answer “How long is the Nile?”" in api.delete(path, expect=409)["error"]["message"]


def test_a_follow_up_has_the_earlier_answer_and_keeps_its_sources(api, batch, model):
    first = ask(api, batch, source_ids=[batch["ids"]["Nile"]], verify=True)
    second = ask(api, batch, "And in winter?", after=first["id"])
    prompt = next(request.text for request in model.requests if "And in winter?" in request.text)
    assert "Your answer to “How long is the Nile?”:\nIt says 6,650 km. [cite:1]" in prompt and "Rhine" not in prompt
    assert (second["after"], second["source_ids"], second["verify"]) == (first["id"], first["source_ids"], True)
    assert second["claims"][0]["support"] == "supported" and [row["title"] for row in second["coverage"]] == ["Nile"]

    research = api.post(f"/api/answers/{second['id']}/research", {}, expect=201, wait=60)
    assert (research["question"], research["status"]) == ("How long is the Nile?\nAnd in winter?", "waiting")
    assert [row["title"] for row in research["removed_sources"]] == ["Rhine", "Bread"]

    ask(api, batch, "And barges?", after=second["id"], source_ids=[batch["ids"]["Rhine"]], verify=False)
    assert "6,650" not in model.requests[-1].text


def test_what_cannot_be_asked(api, outsider, batch):
    other = new_batch(api, {})
    assert "no sources" in ask(api, other, expect=400)["error"]["message"]
    foreign = add_text(api, other, "Tea", "Tea is hot.")["id"]
    for ids in ([], [foreign], [batch["ids"]["Nile"], foreign]):
        assert "source_ids" in ask(api, batch, source_ids=ids, expect=400)["error"]["fields"]
    paused = ask(api, batch, budget={"calls": 0})
    assert paused["content"] is None and paused["coverage"] == []
    api.get(f"/api/answers/{paused['id']}/export.md", expect=409)
    ask(api, batch, after=paused["id"], expect=409)
    assert "after" in ask(api, other, after=paused["id"], expect=400)["error"]["fields"]
    ask(outsider, new_batch(outsider), after=paused["id"], expect=404)

"""The conventions of the API, and the routes that all runs share."""

from threading import Event

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support.client import Api, at_once
from tests.support.flows import flow_of, play, start, step, straight
from tests.support.model_server import Answer
from tests.support.toy import start_toy


def test_lists_filter_and_page(api, outsider):
    sessions = [start(api, straight(1), topic=f"Topic {word}") for word in ("one", "two 100%", "three")]
    toy = start_toy(api, {"a": {}}, wait=60)

    def ids(query):
        return [run["id"] for run in api.get(f"/api/runs/?{query}")["results"]]

    assert ids("kind=toy") == ids("status=completed") == [toy["id"]]
    assert ids("q=TWO+topic") == ids("q=%25") == [sessions[1]["id"]]
    first = api.get("/api/runs?kind=flow&limit=2")
    second = api.get(first["next"])
    assert [run["id"] for run in first["results"] + second["results"]] == [run["id"] for run in sessions[::-1]]
    assert second["next"] is None and outsider.all("/api/runs") == []


def test_a_list_makes_the_same_queries_however_long(api):
    counts = []
    for _ in range(2):
        for _ in range(3):
            start_toy(api, {"a": {}}, approval=True, wait=60)
        with CaptureQueriesContext(connection) as queries:
            runs = Client(headers=api.headers, SERVER_NAME="localhost").get("/api/runs").json()["results"]
        assert all(run["gate"] for run in runs)
        counts.append(len(queries))
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize("query", ["limit=0", "limit=x", "status=gone", "cursor=x", "wait=601", "wait=nan", "wait=-1"])
def test_a_bad_parameter_is_named(api, query):
    assert list(api.get(f"/api/runs?{query}", expect=400)["error"]["fields"]) == [query.partition("=")[0]]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("{", 400, "not valid JSON"),
        ("[]", 400, "JSON object"),
        ('{"topic": NaN}', 400, "NaN"),
        ("[" * 100_000, 400, "nested"),
        ('{"a":' * 50 + "1" + "}" * 50, 400, "nested"),
        ("{}", 400, "flow_id: This field is required."),
        (" " * 11 * 2**20, 413, "10 MB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_body(api, body, status, words):
    answer = api.post("/api/sessions", content=body, headers={"Content-Type": "application/json"}, expect=status)
    assert words in answer["error"]["message"]


def test_errors_have_one_shape(api, server):
    assert Api(server.url, None).get("/api/runs", expect=401)["error"]["code"] == "not_authenticated"
    assert Api(server.url, "wrong").get("/api/runs", expect=401)["error"]["code"] == "authentication_failed"
    assert api.get("/api/runs/not-an-id", expect=404)["error"]["code"] == "not_found"
    assert api.put("/api/runs", {}, expect=405)["error"]["code"] == "method_not_allowed"
    assert "LOOPWRIGHT_MODELS" in start(api, straight(1), model="gpt", expect=400)["error"]["fields"]["model"][0]


def test_models_schema_and_health(api):
    models = api.get("/api/models")["results"]
    assert [(m["id"], m["default"], m["price"]) for m in models[:2]] == [
        ("openai:scripted", True, None),
        ("openai:priced", False, [1000, 2000]),
    ]
    assert "/api/runs/{run_id}/control" in api.http.get("/api/schema").text
    assert api.http.get("/api/docs").is_success and api.get("/healthz") == {"status": "ok"}


def test_many_waits_hold_no_connection(api, model):
    hold = Event()
    model.reply(Answer("late", hold=hold))
    session = start(api, straight(1), autoplay=True)

    def release():
        assert api.settle(session, wait=1.5)["status"] == "running"
        assert play(api, straight(1))["status"] == "completed"
        hold.set()

    model.wait_for(1)
    *runs, _ = at_once(*[lambda: api.settle(session)] * 30, release)
    assert {run["status"] for run in runs} == {"completed"}


def test_an_idempotency_key_gives_one_effect_and_the_same_answer(api, outsider):
    body = {"flow_id": api.post("/api/flows", flow_of(straight(3)))["id"], "topic": "Tea"}
    key = {"Idempotency-Key": "first"}
    answers = at_once(*[lambda: api.post("/api/sessions", body, headers=key, expect=201)] * 6)
    assert answers == [answers[0]] * 6 and len(api.all("/api/runs")) == 1
    assert (
        api.post("/api/sessions", body | {"topic": "Coffee"}, headers=key, expect=409)["error"]["code"]
        == "idempotency_key"
    )
    outsider.post("/api/sessions", body, headers=key, expect=404)

    played = step(api, answers[0], headers={"Idempotency-Key": "second"})
    step(api, answers[0])
    assert step(api, answers[0], headers={"Idempotency-Key": "second"}) == played
    assert api.run(answers[0])["executed_steps_count"] == 2


def test_a_refused_request_leaves_its_key_free_and_a_repeated_decision_is_no_conflict(api):
    run = start_toy(api, {"a": {}}, approval=True, wait=60)
    path, key = f"/api/gates/{run['gate']['id']}", {"Idempotency-Key": "decide"}
    api.post(path, {"decision": "adjust"}, headers=key, expect=400)
    for _ in range(2):
        assert api.post(path, {"decision": "approve"}, headers=key, wait=60)["status"] == "completed"

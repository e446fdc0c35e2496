"""The OpenAPI schema is current, and the server keeps to it."""

import os
import random

import pytest
import schemathesis
import yaml
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support import flows, planning
from tests.support.deployment import ROOT
from tests.support.model_server import Answer
from tests.support.routes import GROUP, routes
from tests.support.servers.receiver import receiving

COMMITTED = ROOT / "docs" / "openapi.yaml"
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("TEST_SCHEMA_EXAMPLES", 4))  # Of valid and of invalid requests, for each operation.


@pytest.fixture
def document(api):
    return api.get("/api/schema", headers={"Accept": "application/json"})


@pytest.mark.once
@pytest.mark.slow
def test_the_committed_schema_is_current_and_made_without_warnings(deploy):
    server = deploy(start=False, DJANGO_SETTINGS_MODULE="config.settings")
    done = server.run("spectacular", "--validate", "--fail-on-warn")
    assert done.returncode == 0, done.stderr
    is_current = yaml.safe_load(done.stdout) == yaml.safe_load(COMMITTED.read_text("utf-8"))
    assert is_current, "Run: python manage.py spectacular --file docs/openapi.yaml"


@pytest.mark.once
def test_every_route_is_in_it_with_its_errors(document):
    served = {(route.path, method.lower()) for route in routes() if route.is_api for method in route.methods}
    operations = {(path, method): item[method] for path, item in document["paths"].items() for method in item}
    assert {path for path, _ in served - operations.keys()} == {"/api/schema", "/api/docs", "/generations/iterate"}
    for (path, method), operation in operations.items():
        assert operation["operationId"].isidentifier() and {"400", "401", "503"} <= operation["responses"].keys()
        parameters = [parameter["name"] for parameter in operation.get("parameters", [])]
        assert ("Idempotency-Key" in parameters) == (method == "post"), path


def test_events_have_exactly_the_fields_that_it_gives(owner, model, document):
    api, schemas = owner.api, document["components"]["schemas"]
    planning.decide(api, {"id": owner.ids["plan_id"]}, 1, "finish")
    api.post(f"/api/research/{owner.ids['research_id']}/steps/1/rerun", {}, wait=60)
    model.script(lambda request: Answer("one two three", chunks=3, interval=0.08))
    session = flows.start(api, flows.looping(2))
    with api.watch(session) as socket, api.watch() as statuses:
        api.control(session, "resume")
        socket.until("status", status="completed")
        status = statuses.next()
    events = socket.seen + [event for run in api.all("/api/runs") for event in api.events(run)]
    assert len({event["type"] for event in events}) >= 20
    names = schemas["Event"]["discriminator"]["mapping"]
    for name, event in [("RunStatusEvent", status), *((names[e["type"]].rpartition("/")[2], e) for e in events)]:
        Draft202012Validator(schemas[name] | {"additionalProperties": False}).validate(event)


@pytest.mark.timeout(100 * EXAMPLES)
@pytest.mark.slow
def test_generated_requests_meet_no_server_error_and_no_mismatch(owner, document, server):
    schema, rng, succeeded = schemathesis.openapi.from_dict(document), random.Random(0), set()
    operations = [result.ok() for result in schema.get_all_operations()]
    # Deleting comes last, and changing just before, so that the other operations have something to work on.
    order = ["get", "post", "put", "patch", "delete"]
    for operation in sorted(operations, key=lambda operation: order.index(operation.method.lower())):
        values = owner.values(operation.path)
        values["parent_generation_id"] = values["active_generation_id"] = values["generation_id"]
        values |= {"model": None, "revision": owner.api.get(f"/api/research/{owner.ids['research_id']}")["revision"]}

        for mode in GenerationMode:

            @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode), st.just(values))
            def send(case, values):
                # Random ids would meet nothing but 404s.
                for part in (case.path_parameters, case.body):
                    if isinstance(part, dict) and rng.random() < 0.85:
                        part.update({name: values[name] for name in part.keys() & values.keys()})
                # The server must never be made to fetch anything.
                if isinstance(case.body, dict):
                    case.body.pop("url", None)
                    case.body.pop("web_search", None)
                elif case.path.endswith("/sources"):
                    case.body = {}
                response = case.call(base_url=server.url, headers=owner.api.headers, timeout=60)
                case.validate_response(response, checks=CHECKS)
                if response.status_code < 300:
                    succeeded.add(case.operation.label)

            send()
    assert len(succeeded) > 0.7 * len(operations), {operation.label for operation in operations} - succeeded


def answer_as_described(document, api, label, values, body=None):
    method, path = label.split()
    answer = api.http.request(method, path.format(**values), json=body)
    described = document["paths"][path][method.lower()]["responses"].get(str(answer.status_code))
    assert answer.is_success and described, (label, answer.text)
    shape = described["content"][answer.headers["Content-Type"].partition(";")[0]]["schema"]
    content = answer.json() if "application/json" in described["content"] else answer.text
    Draft202012Validator(shape | {"components": document["components"]}).validate(content)
    return content


def test_answers_that_generated_requests_seldom_get_are_as_described(owner, document):
    api, ids = owner.api, owner.ids
    api.user.is_staff = True
    api.user.save()
    first = api.get(f"/api/generations/{ids['generation_id']}")["parent_generation_id"]
    branch = api.post(f"/api/generations/{first}/files", {"files": {"b.py": "b = 1\n"}})
    report = api.get(f"/api/research/{ids['research_id']}/documents/phase4")["content"]
    selection = {"phase_key": "phase4", "selected_range": {"start": 0, "end": 8}, "selected_text": report[:8]}
    for label, body in {
        "GET /metrics": None,
        "POST /api/shares": {"kind": "batch", "id": ids["batch_id"], "group": GROUP, "role": "view"},
        "POST /api/generations/{generation_id}/merge": {"onto": branch["id"]},
        "POST /api/generations/{generation_id}/revert": {"onto": ids["generation_id"]},
        "POST /api/research/{session_id}/suggest": selection | {"instruction": "Be plain."},
        "POST /api/batches/{batch_id}/sources": {"text": "The Amazon is wide."},
    }.items():
        answer_as_described(document, api, label, owner.values(label), body)


def test_a_new_webhook_is_as_described(local_api, settings):
    document = local_api.get("/api/schema", headers={"Accept": "application/json"})
    with receiving() as receiver:
        settings.FETCH_ALLOW = [receiver.host]
        body = {"url": receiver.url, "events": ["status.failed"]}
        assert answer_as_described(document, local_api, "POST /api/webhooks", {}, body)["secret"]

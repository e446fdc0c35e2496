"""Every operation of the schema: a request that succeeds, the same past each limit, and generated ones."""

import os
from copy import deepcopy
from datetime import timedelta
from itertools import count, cycle

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from engine.models import BUSY, Run
from tests.access.samples import SAMPLES, Sample, research_of
from tests.support.client import eventually
from tests.support.in_process import in_process_api
from tests.support.routes import routes
from tests.support.servers.receiver import receiving
from web.api.serializers import MAX_TEXT

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("TEST_SCHEMA_EXAMPLES", 4))  # Of valid and of invalid requests, for each operation.
TOO_MANY = 60_000
# These may fill the body, and docs/limits.md says how large that may be.
AS_LARGE_AS_THE_BODY = {("text", str), ("rows", str), ("untracked", list), ("remove", list)}
AS_LARGE_AS_THE_BODY |= {("untracked", str), ("remove", str)}


@pytest.mark.once
def test_every_write_has_a_sample():
    served = {
        f"{method} {route.path}" for route in routes() if route.path.startswith("/api/") for method in route.methods
    }
    lacking = {label for label in served - SAMPLES.keys() if not label.startswith("GET ")}
    assert lacking == set(), "Give each a request in tests/access/samples.py."
    assert SAMPLES.keys() <= served


def unbounded(shape, document, path=()):
    """The paths to the texts, lists and maps for which the schema states no bound, each with its type."""
    if "$ref" in shape:
        shape = document["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
    for choice in (*shape.get("oneOf", ()), *shape.get("anyOf", ()), *shape.get("allOf", ())):
        yield from unbounded(choice, document, path)
    types = shape.get("type", ())
    if "string" in types and not shape.keys() & {"maxLength", "enum", "const", "format"}:
        yield path, str
    if "array" in types:
        if "maxItems" not in shape:
            yield path, list
        yield from unbounded(shape.get("items", {}), document, (*path, 0))
    if isinstance(shape.get("additionalProperties"), dict):
        yield path, dict
    for name, inner in shape.get("properties", {}).items():
        yield from unbounded(inner, document, (*path, name))


def blown_up(value, path, kind):
    """With something too large at that path. What is there already is repeated, so that only its size is wrong."""
    if not path and kind is str:
        return "x" * (MAX_TEXT + 1)
    if not path and kind is list:
        return (value or ["x"])[:1] * TOO_MANY
    if not path:
        return {str(number): next(iter((value or {}).values()), "x") for number in range(TOO_MANY)}
    if path[0] == 0:
        return [blown_up(value[0] if value else None, path[1:], kind)]
    return (value or {}) | {path[0]: blown_up((value or {}).get(path[0]), path[1:], kind)}


def send_sample(operation, sample, owner, described, document):
    ids = owner.values(operation.path) | sample.ids
    # Only this process may reach the test's receiver.
    api = in_process_api(owner.api.token) if operation.label == "POST /api/webhooks" else owner.api

    def send(body):
        path = operation.path.format(**ids)
        return api.http.request(operation.method, path, json=body, files=sample.files, params=sample.query)

    if sample.body:
        for path, kind in unbounded(described["requestBody"]["content"]["application/json"]["schema"], document):
            if (path[0], kind) not in AS_LARGE_AS_THE_BODY:
                status = send(blown_up(sample.body, path, kind)).status_code
                assert status in (400, 413), f"{operation.label} takes {path} of any size."
    answer = send(sample.body)
    assert answer.is_success, (operation.label, answer.text)
    answer.request.read()
    answer.elapsed = timedelta()  # Schemathesis reads both, and a client in this process has not set it.
    case = operation.Case(path_parameters={name: ids[name] for name in ids if f"{{{name}}}" in operation.path})
    case.validate_response(answer, checks=CHECKS)
    if operation.method.upper() != "GET":
        eventually(lambda: not Run.objects.filter(owner=owner.api.user, status__in=BUSY).exists(), timeout=120)


def takes_more_than_ids(described):
    parameters = described.get("parameters", ())
    return "requestBody" in described or any(parameter["schema"].get("format") != "uuid" for parameter in parameters)


def send_generated(operation, sample, owner):
    """Random ids would meet nothing but 404s, and random fields little but 400s. So each request has real ids, and
    every other one is the sample, with what was generated for its other fields. Gives the statuses."""
    places, body = owner.values(operation.path) | sample.ids, sample.body or {}
    ids = {name: value for name, value in places.items() if name.endswith("_id") and isinstance(value, str)}
    ids |= dict.fromkeys(("parent_generation_id", "active_generation_id", "onto", "against"), ids["generation_id"])
    ids |= {"model": None} | {name: value for name, value in body.items() if name.endswith("id")}
    if "revision" in body and "research" in operation.path:
        body = body | {"revision": research_of(owner)["revision"]}
    turns, statuses = cycle([True, False]), set()

    def send(case):
        as_sample = next(turns)
        for part, real in ((case.path_parameters, places if as_sample else ids), (case.body, ids)):
            if isinstance(part, dict):
                part.update({name: real[name] for name in part.keys() & real.keys()})
        if isinstance(case.body, dict):
            if as_sample:
                case.body.update(deepcopy(body))
                case.headers = {}  # A generated Idempotency-Key has often been used before.
            # The server must never be made to fetch anything.
            case.body.pop("url", None)
            case.body.pop("web_search", None)
        elif "/sources" in case.path and case.method in ("POST", "PUT"):
            case.body = {}
        answer = case.call(base_url=owner.api.url, headers=owner.api.headers, timeout=60)
        case.validate_response(answer, checks=CHECKS)
        statuses.add(answer.status_code)

    few = settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    for mode in GenerationMode:
        few(given(operation.as_strategy(generation_mode=mode))(send))()
    return statuses


@pytest.mark.timeout(200 * EXAMPLES)
@pytest.mark.slow
def test_each_operation_succeeds_keeps_its_limits_and_answers_as_described(owner, model, document, settings):
    found = (result.ok() for result in schemathesis.openapi.from_dict(document).get_all_operations())
    operations, later = {operation.label: operation for operation in found}, {}
    owner.api.user.is_staff = True  # For the metrics.
    owner.api.user.save()
    with receiving() as receiver:
        settings.FETCH_ALLOW = [receiver.host]
        owner.model, owner.receiver, owner.count = model, receiver, count()
        for label in [*sorted(operations.keys() - SAMPLES.keys()), *SAMPLES]:
            operation, make = operations[label], SAMPLES.get(label, lambda owner: Sample())
            described, sample = document["paths"][operation.path][operation.method.lower()], make(owner)
            send_sample(operation, sample, owner, described, document)
            if takes_more_than_ids(described):
                later[label] = make(owner) if label.startswith("DELETE ") else sample
    # Only now, since these leave things in any state.
    for label, sample in later.items():
        assert send_generated(operations[label], sample, owner) != {404}, label

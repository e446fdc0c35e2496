"""The OpenAPI schema is current and whole. `test_operations.py` holds the server to it."""

import pytest
import yaml
from jsonschema import Draft202012Validator

from tests.support import flows, planning
from tests.support.deployment import ROOT
from tests.support.model_server import Answer
from tests.support.routes import routes

COMMITTED = ROOT / "docs" / "openapi.yaml"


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

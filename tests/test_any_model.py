"""Work completes on a model that knows nothing of our prompts."""

import pytest

from tests.support import planning
from tests.support.research import Research

PROSE = "The Nile floods every summer."


def instance(schema, definitions):
    if "$ref" in schema:
        return instance(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: instance(inner, definitions) for name, inner in schema["properties"].items()}
    if schema["type"] == "array":
        return [instance(schema["items"], definitions)] * 2
    return {"string": PROSE, "integer": 1}[schema["type"]]


def stranger(request):
    """Prose for a text call, and for a JSON call an instance of the schema that was sent."""
    if "response_format" not in request.body:
        return PROSE
    schema = request.body["response_format"]["json_schema"]["schema"]
    return instance(schema, schema.get("$defs", {}))


@pytest.fixture(autouse=True)
def _script(model):
    model.script(stranger)


def test_a_plan(api):
    plan = planning.decide(api, planning.at_checkpoint(api, 2, 2), 1)
    assert (plan["status"], plan["plan_content"], plan["usage"]["calls"]) == ("completed", PROSE, 9)


def test_research_still_cites_its_evidence(api, model):
    run = api.decide(Research(api, model, plan=None).started, "approve")
    assert run["status"] == "completed"
    assert [citation["source_title"] for citation in run["report"]["citations"]] == ["Nile"]

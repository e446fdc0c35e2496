"""Schemas that people write, as opposed to pydantic models."""

import json

import pytest

from engine import llm
from engine.llm.replies import validation
from engine.llm.replies.schemas import local_grammar, wire_schema

VERDICT = {
    "type": "object",
    "properties": {"ready": {"type": "boolean"}, "title": {"type": "string"}},
    "required": ["ready"],
}
NAMES = {"type": "array", "items": {"type": "string"}}
PORTABLE = [
    {"type": "object", "properties": {"any": True, "none": False, "$ref": {"type": ["string", "null"]}}},
    {
        "type": "object",
        "properties": {"next": {"$ref": "#"}},
        "$schema": "https://json-schema.org/draft/2020-12/schema",
    },
]
TOO_OPEN = [
    {},
    NAMES,
    {"enum": ["yes", "no"]},
    {"type": "object", "properties": {"a": {"$ref": "#/definitions/a"}}, "definitions": {"a": NAMES}},
    {"type": "array", "items": [{"type": "string"}], "$schema": "http://json-schema.org/draft-07/schema#"},
    {"type": "object", "properties": {"a": {"const": {"$ref": "elsewhere"}}}, "required": ["b"]},
]


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ('{"ready": false}', VERDICT, {"ready": False}),
        ('So:\n```json\n{"ready": true,}\n```\nLike {"x": 1}.', VERDICT, {"ready": True}),
        ('Was {"ready": true}, now {"ready": false}', VERDICT, {"ready": False}),
        ('Here:\r\n```json\r\n["a"]\r\n```', NAMES, ["a"]),
        (' "no"\n', {"enum": ["yes", "no"]}, "no"),
        ("null", {}, None),
    ],
)
def test_the_value_is_found(text, schema, value):
    assert llm.parse_reply(text, schema) == value


@pytest.mark.parametrize(
    ("text", "schema", "says"),
    [
        ('{"ready": "yes"}', VERDICT, "ready: 'yes' is not of type 'boolean'"),
        ('Was {"ready": true}, now {"ready": "no"}', VERDICT, "ready: 'no'"),
        ('[{"ready": true}]', VERDICT, "is not of type 'object'"),
        ('See {"x": 1}', VERDICT | {"required": []}, "no complete JSON"),
        ('["a", 1]', NAMES, "1: 1 is not of type"),
        ("NaN", {"type": "number"}, "not JSON"),
        ('"b"', {"pattern": "^a"}, "does not match"),
    ],
)
def test_a_misfit_goes_back_with_its_place(text, schema, says):
    with pytest.raises(llm.NeedsRepair, match=says):
        llm.parse_reply(text, schema)


@pytest.mark.parametrize(
    ("schema", "says"),
    [
        ([], "JSON object"),
        ({"type": "text"}, "type: 'text' is not valid"),
        ({"pattern": "("}, "pattern:"),
        ({"maximum": float("inf")}, "JSON does not have"),
        ({"$schema": []}, "schema must be"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "nothing outside itself"),
        ({"properties": {"a": {"$ref": "#/$defs/b"}}}, "does not have"),
        ({"type": "object", "properties": {"a": {"$ref": "#/type"}}}, "no schema"),
        ({"$ref": "#/x", "x": {"properties": {"a": {"$ref": "other.json"}}}}, "no schema"),
        ({"$ref": "#"}, "without end"),
        ({"patternProperties": {"a": {}}}, "patternProperties is not supported"),
    ],
)
def test_a_bad_schema_is_refused_with_the_cause(schema, says):
    assert says in llm.schema_problem(schema)


@pytest.mark.parametrize("schema", [*PORTABLE, *TOO_OPEN])
def test_an_unusual_schema_can_be_asked_for(schema):
    assert llm.schema_problem(schema) is None
    assert json.loads(llm.schema_instruction(schema).partition("\n")[2]) == schema
    assert json.loads(local_grammar(schema, 300)).get("type") == schema.get("type")


@pytest.mark.parametrize("schema", TOO_OPEN)
def test_a_schema_that_providers_refuse_is_kept_off_the_wire(schema):
    assert wire_schema(schema, 0) is None


@pytest.mark.parametrize("schema", PORTABLE)
def test_an_unusual_object_goes_on_the_wire_closed(schema):
    closed = {"type": "object", "properties": schema["properties"], "required": [], "additionalProperties": False}
    assert wire_schema(schema, 0).schema == closed


@pytest.mark.parametrize(
    ("value", "step", "fits"),
    [
        *((value, 0.01, True) for value in (19.99, 0.07, -4.35, 20, 1e300, "text", True)),
        (0.3, 0.1, True),
        (3e-07, 1e-07, True),
        (19.995, 0.01, False),
        (0.30000000000000004, 0.1, False),
        (10**30 + 1, 2.0, False),
    ],
)
def test_a_multiple_is_reckoned_in_decimal(value, step, fits):
    assert llm.value_problems(value, {"multipleOf": step}) == [f"the value: {value} is not a multiple of {step}"][fits:]


def test_an_optional_key_stays_optional_on_the_wire():
    held = wire_schema(VERDICT, 0)
    assert (held.schema["required"], held.strict) == (["ready"], False)
    assert wire_schema(VERDICT | {"required": ["ready", "title"]}, 0).strict


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(validation, "MAX_SECONDS", 0.1)
    with pytest.raises(llm.GiveUp, match="Simplify"):
        llm.value_problems("a" * 60 + "!", {"pattern": "^(a|aa)+$"})

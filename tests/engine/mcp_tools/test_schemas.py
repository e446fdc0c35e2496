"""Schemas that providers refuse are declared in a looser form, which hides no argument."""

import json
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

from engine.tools import mcp
from tests.support.servers.model_rules import anthropic_schemas, openai_schemas

pytestmark = pytest.mark.once

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def form(**arguments):
    return {"type": "object", "properties": arguments, "required": list(arguments), "additionalProperties": False}


def declared(schema):
    return mcp.McpTool("books", "find", "Find.", schema, True, "").declaration


def refusals(schema):
    request = SimpleNamespace(body={"tools": [{"parameters": schema}]})
    return [*openai_schemas(request), *anthropic_schemas(request)]


# A schema, calls that its server takes, and calls that the looser form still refuses.
CASES = {
    "one of two arguments": (
        {"properties": {"a": TEXT, "b": TEXT}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
        [{"a": "x"}, {"b": "x"}],
        [{"a": 1}],
    ),
    "a tagged union": (
        {"oneOf": [form(kind={"const": "id"}, value=NUMBER), form(kind={"const": "name"}, value=TEXT, near=TEXT)]},
        [{"kind": "id", "value": 1}, {"kind": "name", "value": "x", "near": "y"}],
        [{"kind": "other", "value": 1}, {"kind": "id"}],
    ),
    "parts by reference": (
        {"allOf": [{"$ref": "#/$defs/A"}, {"anyOf": [{"$ref": "#"}, form(b=NUMBER)]}], "$defs": {"A": form(a=TEXT)}},
        [{"a": "x", "b": 1}],
        [{"b": 1}, {"a": "x", "b": "y"}],
    ),
    "a reference at the top": (
        {"$ref": "#/definitions/A", "definitions": {"A": form(a=TEXT)}},
        [{"a": "x"}],
        [{}],
    ),
    "references into a part that moves": (
        {
            "anyOf": [
                form(a=form(n=NUMBER, m={"$ref": "#/anyOf/0/properties/a/properties/n"})),
                form(b={"$ref": "#/anyOf/0/properties/a"}),
            ]
        },
        [{"a": {"n": 1, "m": 2}}, {"b": {"n": 1, "m": 2}}],
        [{"b": {"n": 1, "m": "x"}}],
    ),
    "a condition": (
        {"not": {"required": ["a", "b"]}, "if": {"required": ["a"]}, "then": form(a=TEXT), "else": form(b=NUMBER)},
        [{"a": "x"}, {"b": 1}],
        [{"b": "x"}],
    ),
    "arrays of older drafts": (
        form(tags={"type": "array"}, point={"type": "array", "items": [NUMBER, TEXT]}),
        [{"tags": [1, "x"], "point": [1, "x"]}],
        [{"tags": [], "point": ["x", 1]}],
    ),
    "keywords that are wrong": (
        {
            "required": None,
            "properties": {
                "a": TEXT | {"required": True, "pattern": r"^\p{L}+$"},
                "b": {"type": "any"},
                "c": {"$ref": "other.json"},
                "d": "string",
            },
        },
        [{"a": "é", "b": 1, "c": 1, "d": "x"}],
        [{"a": 1}],
    ),
}


@pytest.mark.parametrize(("schema", "good", "bad"), CASES.values(), ids=CASES)
def test_it_is_accepted_and_takes_every_call_that_the_server_does(schema, good, bad):
    before, looser = json.dumps(schema), declared(schema).parameters
    assert refusals(schema) and not refusals(looser)
    assert set(looser["properties"]) == {name for call in good for name in call}
    assert [call for call in good + bad if Draft202012Validator(looser).is_valid(call)] == good
    assert json.dumps(schema) == before


def test_what_leaves_the_schema_is_in_the_description():
    tool = declared(form(**{"$filter": TEXT, "top": NUMBER}) | {"not": {"required": ["all"]}})
    assert not refusals(tool.parameters) and Draft202012Validator(tool.parameters).is_valid({"$filter": "x", "top": 1})
    assert json.loads(tool.description.partition("this schema: ")[2]) == {
        "not": {"required": ["all"]},
        "properties": {"$filter": TEXT},
        "required": ["$filter"],
    }


def test_an_ordinary_schema_stays_as_it_is():
    schema = form(items={"anyOf": [{"$ref": "#/$defs/A"}, TEXT]}, enum={"default": {"type": "array"}})
    schema["$defs"] = {"A": form(next={"$ref": "#/$defs/A"})}
    tool = declared(schema)
    assert (json.dumps(tool.parameters), tool.description) == (json.dumps(schema), "Find.")

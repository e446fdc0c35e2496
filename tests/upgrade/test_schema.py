"""The API's schema holds each release's routes and fields, so a client made from an old one keeps working."""

import gzip

import pytest
import yaml

from tests.support.deployment import ROOT
from tests.upgrade.dumps import FOLDER

PROSE = {"description", "summary", "title", "tags"}
LOWER_BOUNDS, UPPER_BOUNDS = {"minimum", "minLength", "minItems"}, {"maximum", "maxLength", "maxItems"}
REALLY_SENT = {
    ("paths", route, method, "responses", status, "content", "application/json", "schema", "properties", name)
    for route, method, status, name in [
        ("/api/batches/{batch_id}/sources", "post", "201", "sources"),
        ("/api/batches/{batch_id}/sources", "post", "201", "refused"),
        ("/api/batches/{batch_id}", "get", "200", "sources"),
    ]
}


def load(text):
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def spelt_out(part, document, within=()):
    """With each reference replaced by what it names, since a component's name is no part of a request or an answer."""
    if isinstance(part, list):
        return [spelt_out(item, document, within) for item in part]
    if not isinstance(part, dict):
        return part
    if isinstance(reference := part.get("$ref"), str):
        _, _, section, name = reference.split("/")
        named = {} if name in within else spelt_out(document["components"][section][name], document, (*within, name))
        return named | spelt_out({key: value for key, value in part.items() if key != "$ref"}, document, within)
    part = {key: spelt_out(value, document, within) for key, value in part.items() if key != "discriminator"}
    # Two more spellings of the same thing.
    if len(part.get("allOf", ())) == 1:
        part = part.pop("allOf")[0] | part
    if (choices := part.get("anyOf")) and all(choice.keys() == {"const"} for choice in choices):
        part["enum"] = [choice["const"] for choice in part.pop("anyOf")]
    return part


def promises(document):
    """The routes, and the events that no route names."""
    events = {name: schema for name, schema in document["components"]["schemas"].items() if name.endswith("Event")}
    return spelt_out({"paths": document["paths"], "events": events}, document)


def breaks(old, new, path=()):
    """Where `new` takes away from `old`."""
    sent = "parameters" in path or "requestBody" in path
    if isinstance(old, dict) and isinstance(new, dict):
        is_keyword = path[-1:] != ("properties",)
        for name, value in old.items():
            if is_keyword and name in PROSE:
                continue
            if is_keyword and sent and name in {"required", *LOWER_BOUNDS, *UPPER_BOUNDS}:
                continue
            yield from breaks(value, new[name], (*path, name)) if name in new else [(*path, name)]
        if is_keyword and sent:
            yield from ((*path, name) for name, value in new.items() if is_stricter(name, old.get(name), value))
    elif isinstance(old, list) and isinstance(new, list):
        yield from ((*path, str(item)) for item in old if all(any(breaks(item, other, path)) for other in new))
        if path[-1] == "parameters":
            known = {parameter["name"] for parameter in old}
            yield from ((*path, p["name"]) for p in new if p.get("required") and p["name"] not in known)
    elif old != new and not (sent and isinstance(new, list) and old in new):
        yield path


def is_stricter(name, old, new):
    if name == "required":
        return not set(new) <= set(old or ()) if isinstance(new, list) else new and not old
    if name in LOWER_BOUNDS | UPPER_BOUNDS:
        return old is None or (new > old if name in LOWER_BOUNDS else new < old)
    return False


def is_in_the_changelog(path):
    # Every source was said to have these two, but only the answer to adding a zip ever did.
    is_of_a_source = path[1].startswith(("/api/batches", "/api/sources")) and path[-1] in ("sources", "refused")
    # These two were said to answer 204, and always answered 200 with what the edit reruns.
    is_a_research_edit = path[1].startswith("/api/research/") and path[2:] == ("delete", "responses", "204")
    return is_a_research_edit or (is_of_a_source and path not in REALLY_SENT)


@pytest.mark.parametrize("released", sorted(FOLDER.glob("*-openapi.yaml.gz")), ids=lambda path: path.name)
def test_todays_schema_holds_a_released_one(released):
    today = load((ROOT / "docs" / "openapi.yaml").read_text("utf-8"))
    found = breaks(promises(load(gzip.decompress(released.read_bytes()))), promises(today))
    assert [path for path in found if not is_in_the_changelog(path)] == []


FIELD = {"type": "string", "maxLength": 9, "enum": ["a", "b"]}


@pytest.mark.parametrize(
    ("name", "new", "broken"),
    [
        ("responses", {"properties": {"title": FIELD, "more": FIELD}, "required": ["title", "more"]}, False),
        ("responses", {"properties": {}, "required": ["title"]}, True),
        ("responses", {"properties": {"title": FIELD}}, True),
        ("responses", {"properties": {"title": FIELD | {"type": ["string", "null"]}}, "required": ["title"]}, True),
        ("requestBody", {"properties": {"title": FIELD | {"maxLength": 10, "type": ["string", "null"]}}}, False),
        ("requestBody", {"properties": {"title": FIELD | {"maxLength": 8}}}, True),
        ("requestBody", {"properties": {"title": FIELD | {"enum": ["a"]}}}, True),
        ("requestBody", {"properties": {"title": FIELD, "more": FIELD}, "required": ["more"]}, True),
    ],
)
def test_what_counts_as_a_break(name, new, broken):
    assert any(breaks({name: {"properties": {"title": FIELD}, "required": ["title"]}}, {name: new})) == broken


@pytest.mark.parametrize(("fields", "broken"), [({"title": FIELD}, False), ({"name": FIELD}, True)])
def test_a_component_may_change_its_name_but_not_its_fields(fields, broken):
    def document(name, properties):
        answer = {"responses": {"$ref": f"#/components/schemas/{name}"}}
        return {"paths": {"/things": answer}, "components": {"schemas": {name: {"properties": properties}}}}

    assert any(breaks(promises(document("Old", {"title": FIELD})), promises(document("New", fields)))) == broken

"""The API's schema holds all that each release's did, so a client made from an old one keeps working."""

import gzip

import pytest
import yaml

from tests.support.deployment import ROOT
from tests.upgrade.dumps import FOLDER

PROSE = {"description", "summary", "title", "info"}
LOWER_BOUNDS, UPPER_BOUNDS = {"minimum", "minLength", "minItems"}, {"maximum", "maxLength", "maxItems"}


def load(text):
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def breaks(old, new, path=()):
    """Where `new` takes away from `old`. A component whose name ends in Request is what a client sends."""
    sent = "parameters" in path or "requestBody" in path or any(str(part).endswith("Request") for part in path)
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


@pytest.mark.parametrize("released", sorted(FOLDER.glob("*-openapi.yaml.gz")), ids=lambda path: path.name)
def test_todays_schema_holds_a_released_one(released):
    today = load((ROOT / "docs" / "openapi.yaml").read_text("utf-8"))
    assert list(breaks(load(gzip.decompress(released.read_bytes())), today)) == []


FIELD = {"type": "string", "maxLength": 9, "enum": ["a", "b"]}


@pytest.mark.parametrize(
    ("name", "new", "broken"),
    [
        ("Thing", {"properties": {"title": FIELD, "more": FIELD}, "required": ["title", "more"]}, False),
        ("Thing", {"properties": {}, "required": ["title"]}, True),
        ("Thing", {"properties": {"title": FIELD}}, True),
        ("Thing", {"properties": {"title": FIELD | {"type": ["string", "null"]}}, "required": ["title"]}, True),
        ("ThingRequest", {"properties": {"title": FIELD | {"maxLength": 10, "type": ["string", "null"]}}}, False),
        ("ThingRequest", {"properties": {"title": FIELD | {"maxLength": 8}}}, True),
        ("ThingRequest", {"properties": {"title": FIELD | {"enum": ["a"]}}}, True),
        ("ThingRequest", {"properties": {"title": FIELD, "more": FIELD}, "required": ["more"]}, True),
    ],
)
def test_what_counts_as_a_break(name, new, broken):
    assert any(breaks({name: {"properties": {"title": FIELD}, "required": ["title"]}}, {name: new})) == broken

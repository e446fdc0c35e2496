"""Mending gives the values that the model wrote, or sends the reply back."""

import json
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from engine.llm import NeedsRepair, parse_reply


class Pair(BaseModel):
    a: Any = None
    b: Any = None


OPEN = {"type": "object"}
SCHEMAS = [Pair, OPEN, OPEN | {"properties": {"a": {}, "b": {}}}]
seeded = settings(derandomize=True, deadline=None, max_examples=250, database=None)


@pytest.mark.parametrize(
    "written",
    [
        *("2.5 million", "120 * 3", "120 // 3", "120 /* 3", "1,000", "1 000", "1_000", "1.234,5", "3/4", "50%", "$5"),
        *("007", "0x1F", "1e", ".5", "5-10", "12:30", "2026-01-02", "[1 2]", "[1\n-2]", "[1, ...]", "[,]", "[1,,2]"),
        *(r'"C:\Data\new\totals.txt"', r"'C:\new'", r'"\d+\t"', r'"C:\"', r'"it\'s"', '"a" + "b"', '["a"\n"b"]'),
        *('"a "b" c"', '"5" nail"', '"print("}")"', '"see "// this"', "'it's'", "yes", "maybe not", "undefined", ""),
    ],
)
@pytest.mark.parametrize("form", ['{"a": %s}', '{"b": 1, "a": %s\n}', 'As in {"a": 1, "b": 1}:\n\n{"a": %s, "b": 2}'])
def test_a_value_that_is_not_json_goes_back(written, form):
    for schema in SCHEMAS:
        with pytest.raises(NeedsRepair, match="no complete JSON"):
            parse_reply(form % written, schema)


@pytest.mark.parametrize(
    "text", ['{"a": 12', '{"a": "x"\n\n, "b": 2', '{"a": {"c": 1}}, "b": 2}', '{"a": 1}\n{"a": [2']
)
def test_a_part_of_an_object_does_not_pass_for_the_whole(text):
    for schema in SCHEMAS:
        with pytest.raises(NeedsRepair, match="do not pair up"):
            parse_reply(text, schema)


def test_the_model_is_shown_the_place():
    with pytest.raises(NeedsRepair, match=r'near `.*"a": 2\.5 million}`'):
        parse_reply('{"b": "%s", "a": 2.5 million}' % ("word " * 50), Pair)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{“a”: “it's”, b: None}", {"a": "it's", "b": None}),
        (r"""{'a': 'it\'s "so"', 'b': ''}""", {"a": 'it\'s "so"', "b": ""}),
        ('{"a": [{"b": 1}\n{"b": 2e3}], /* "c": 1 */}', {"a": [{"b": 1}, {"b": 2000.0}]}),
        ('{"a": "x, ] // True\n  b: y",}', {"a": "x, ] // True\n  b: y"}),
    ],
)
def test_punctuation_is_mended(text, value):
    assert parse_reply(text, OPEN) == value


texts = st.lists(st.sampled_from([*"\"'\\{}[],:/*#\n\t nté“”1", "True", "//", '", "', "C:\\new"]), max_size=6).map(
    "".join
)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    texts | numbers | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


def sloppy(value, pick):
    """The value, written with slips that leave no doubt about it."""
    if isinstance(value, list | dict):
        if isinstance(value, dict):
            items = [pick(['"%s"', "'%s'", "%s"]) % key + f": {sloppy(item, pick)}" for key, item in value.items()]
            form, joint = "{%s}", pick([", ", "\n", ", // next\n", ", /* next */"])
        else:
            items, form, joint = [sloppy(item, pick) for item in value], "[%s]", pick([",", ", // next\n"])
        return form % (joint.join(items) + (pick(["", ",", ",\n"]) if items else ""))
    if isinstance(value, str) and set(value) & set("\\\n\t"):
        return json.dumps(value, ensure_ascii=pick([True, False]))
    return pick([json.dumps(value), repr(value)])


@seeded
@given(values, values, st.randoms(use_true_random=False))
def test_mending_changes_no_number_and_no_string(a, b, random):
    meant = {"a": a, "b": b}
    assert repr(parse_reply(f"Here it is:\n{sloppy(meant, random.choice)}\nDone.", OPEN)) == repr(meant)


@seeded
@given(numbers, st.sampled_from([" million", "k", "%", " * ", "/", " // ", " ", "-", ",", ":", "_", " or "]), numbers)
def test_no_part_of_a_sum_or_a_phrase_passes_for_the_number(first, between, second):
    with pytest.raises(NeedsRepair):
        parse_reply(f'{{"a": {first}{between}{second},\n}}', OPEN)


@seeded
@given(
    texts.filter(lambda text: "{" not in text.partition("}")[2]),
    st.sampled_from(['{"a": "%s", "b": 1,}', "{b: 1, a: '%s'}"]),
)
def test_text_that_was_not_escaped_is_read_as_json_reads_it_or_goes_back(text, form):
    """Left out: a text that closes the object and opens another, as a reply with two objects does."""
    try:
        value = parse_reply(form % text, Pair)
    except NeedsRepair:
        return
    meant = json.loads(f'"{text}"', strict=False) if '"%s"' in form else text.replace("\\'", "'")
    assert value == Pair(a=meant, b=1)

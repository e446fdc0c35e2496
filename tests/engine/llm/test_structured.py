import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from engine.llm import NeedsRepair, last_json_object, parse_reply, schema_instruction


class Review(BaseModel):
    title: str = Field(max_length=20)
    scores: list[int]


class Defaults(BaseModel):
    issues: list[str] = []


GOOD = '{"title": "a {b}", "scores": [1, 2]}'


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"\ufeff```json\r\n{GOOD}\r\n```",
        f"Here is {{the}} review, as you'd asked:\n{GOOD}\nHope it helps {{:",
        f'Like {{"title": "draft", "scores": []}}, so:\n{GOOD}',
        f'{GOOD} Options were {{"strict": true}}.',
        f'It starts {{"title": …\n\n{GOOD}',
        f'{{"review": {GOOD}}}',
        f"[{GOOD}]",
        '{"title": "a {b}", "scores": [1, 2,],}',
        "{'title': 'a {b}', 'scores': [1, 2]}",
        '{title: "a {b}", scores: [1, 2]}',
        '{\n  // the name\n  "title": "a {b}"\n  "scores": [1, 2]\n}',
        f"```json\n{GOOD[:-1]}\n```",
    ],
)
def test_json_is_found_and_mended(text):
    assert parse_reply(text, Review) == Review(title="a {b}", scores=[1, 2])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("I would rather not.", "no complete JSON object with the keys title, scores"),
        ('{"title": "a", "scores": [1, 2', "no complete JSON"),
        ('{"scores": [1], "title": "half a sen', "no complete JSON"),
        ('{"title": "a"}', "- scores: Field required"),
        ('{"title": "a"} and {"other": 1}', "schema:\n- scores: Field required"),
        (f'Example: {GOOD}\nMine: {{"title": "a", "scores": "high"}}', "- scores: Input should be a valid list"),
        (json.dumps({"title": "x" * 21, "scores": []}), "title: String should have at most 20"),
        (json.dumps({"title": "a", "scores": ["x"] * 20}), "scores.7: .*\n- and 12 more"),
        pytest.param('{"a":' * 5000, "no complete JSON", id="deep"),
        pytest.param('{"a":' * 700 + "1" + "}" * 700, "JSON", id="deep-and-closed"),
    ],
)
def test_an_unusable_reply_tells_the_model_why(text, says):
    with pytest.raises(NeedsRepair, match=says):
        parse_reply(text, Review)


def test_a_stray_object_does_not_pass_for_a_schema_of_defaults():
    assert parse_reply('{"issues": ["slow"]} as in {"x": 1}', Defaults).issues == ["slow"]
    assert parse_reply("```json\n{}\n```", Defaults).issues == []
    with pytest.raises(NeedsRepair, match="issues"):
        parse_reply('{"problems": ["slow"]}', Defaults)


def test_escapes_cannot_smuggle_in_unstorable_text():
    assert parse_reply(r'{"title": "a\u0000\ud800", "scores": []}', Review).title == "a\ufffd\ufffd"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('Good work.\n{"accept": true}', {"accept": True}),
        ('Not {"accept": true} yet.\n```json\n{"accept": false}\n```\n', {"accept": False}),
        ('{"accept": false, "was": {"accept": true}}', {"accept": False, "was": {"accept": True}}),
        ('if (x) { go(); }\n{"accept": True}', {"accept": True}),
        ('Use {name: and so on.\n{"accept": true}', {"accept": True}),
        ('{"accept": false, "was": {"accept": true}, "why": "cut of', None),
        (r'{"why": "\d is "fine"", "was": {"accept": false}, "accept": true, "n": 1,000}', {"accept": True}),
        ('Not {"accept": true} yet.\n{"accept": false, "n": 2.5 million}', {"accept": False}),
        ('Not {"accept": true} yet.\n{"accept": true if it passes}', None),
        ("I accept {this}.", None),
        ("", None),
    ],
)
def test_last_json_object(text, found):
    assert last_json_object(text) == found


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*"{}[]:,\"'\\\n 1", '"title"', '"scores"', "```", "null"])).map("".join))
def test_any_text_is_parsed_or_sent_back(text):
    with contextlib.suppress(NeedsRepair):
        assert isinstance(parse_reply(text, Review), Review)


def test_the_instruction_holds_the_schema_with_its_bounds():
    schema = last_json_object(schema_instruction(Review))
    assert schema["properties"]["title"] == {"type": "string", "maxLength": 20}
    assert schema["required"] == ["title", "scores"]

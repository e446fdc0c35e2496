"""Parameters that a server refuses, and the schemas that servers are sent."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from engine import llm
from engine.llm.endpoints import find_endpoint
from engine.llm.protocols import ChatCompletions
from engine.llm.schemas import local_grammar
from tests.support.model_server import Refusal


class Task(BaseModel):
    title: str = Field(min_length=1, max_length=80)
    kind: Literal["code", "docs"] = "code"
    hours: int = Field(ge=1, le=40)


class Plan(BaseModel):
    summary: str = Field(max_length=5000, description="In brief")
    tasks: list[Task] = Field(min_length=2, max_length=30)
    first: Task = Field(description="Where to start")


class Files(BaseModel):
    files: dict[str, str]


@pytest.mark.parametrize(
    ("provider", "parameter", "refusal"),
    [
        ("openai", "response_format", Refusal(400, "'response_format' of type 'json_schema' is not supported")),
        ("openai", "response_format", Refusal(400, {"error": {"message": "Not here", "param": "response_format"}})),
        ("openai", "response_format", Refusal(500, "Failed to parse grammar")),
        ("openai", "temperature", Refusal(400, "Unsupported value: 'temperature' does not support 0.2")),
        ("openai", "stream_options", Refusal(422, {"detail": [{"loc": ["body", "stream_options"], "msg": "Extra"}]})),
        ("anthropic", "output_config", Refusal(400, "output_config: Extra inputs are not permitted")),
        ("anthropic", "temperature", Refusal(400, "`temperature` is deprecated for this model.")),
    ],
)
async def test_a_refused_parameter_is_left_out_from_then_on(server, caller, provider, parameter, refusal):
    server.script(lambda request: refusal if parameter in request.body else "Fine")
    ask = caller(provider)
    for call in (ask, ask, caller(provider)):
        assert (await call(schema=Plan, temperature=0.2)).text == "Fine"
    assert [parameter in sent.body for sent in server.requests] == [True, False, False, True, False]
    assert server.requests[0].body.keys() - server.requests[1].body.keys() == {parameter}


async def test_the_output_limit_goes_by_the_name_the_server_wants(server, openai):
    refusal = Refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.script(lambda request: refusal if "max_tokens" in request.body else "Fine")
    await openai()
    await openai()
    assert [sent.body.get("max_completion_tokens") for sent in server.requests] == [None, 100, 100]


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 9000. This model supports at most 4096 completion tokens.",
        "max_tokens: 9000 > 4096, which is the maximum allowed number of output tokens",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
    ],
)
async def test_the_output_limit_drops_to_the_models_own(server, ask, message):
    server.reply(Refusal(400, message))
    for max_tokens in (9000, 9000, 50):
        await ask(max_tokens=max_tokens)
    assert [sent.body["max_tokens"] for sent in server.requests] == [9000, 4096, 4096, 50]


async def test_a_server_that_refuses_everything_is_given_up_on_and_teaches_nothing(server, openai):
    server.script(lambda request: Refusal(400, "Unsupported: max_tokens, temperature, response_format"))
    with pytest.raises(llm.GiveUp, match="Unsupported"):
        await openai(schema=Plan, temperature=0.2)
    assert len(server.requests) == 4
    server.reset()
    await openai(schema=Plan, temperature=0.2)
    assert {"max_tokens", "temperature", "response_format"} <= server.requests[0].body.keys()


async def test_anthropic_gets_a_closed_schema_with_its_bounds_in_words(server, caller):
    await caller("anthropic")(schema=Plan)
    schema = server.requests[0].body["output_config"]["format"]["schema"]
    assert schema["properties"]["summary"] == {"type": "string", "description": "In brief (maxLength: 5000)"}
    assert schema["properties"]["first"] == {"$ref": "#/$defs/Task"}
    assert schema["$defs"]["Task"] == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "description": "(maxLength: 80, minLength: 1)"},
            "kind": {"type": "string", "enum": ["code", "docs"]},
            "hours": {"type": "integer", "description": "(maximum: 40, minimum: 1)"},
        },
        "required": ["title", "kind", "hours"],
        "additionalProperties": False,
    }


async def test_a_server_of_ones_own_gets_the_bounds_its_grammar_can_hold(server, openai):
    await openai(schema=Plan)
    properties = server.requests[0].body["response_format"]["json_schema"]["schema"]["properties"]
    assert (properties["tasks"]["minItems"], properties["tasks"]["maxItems"]) == (2, 30)
    assert "maxLength" not in properties["summary"]


async def test_a_schema_with_free_keys_is_left_to_the_prompt(server, ask):
    await ask(schema=Files)
    assert not {"response_format", "output_config"} & server.requests[0].body.keys()


def test_the_request_for_openai_itself(openai, monkeypatch):
    """Built but not sent, since it is addressed to the real service."""
    monkeypatch.delenv("OPENAI_BASE_URL")
    body = ChatCompletions(print).body(openai.model, llm.Request([], 100, schema=Plan), find_endpoint(openai.model))
    assert (body.get("max_tokens"), body["max_completion_tokens"]) == (None, 100)
    assert '"maxLength"' not in json.dumps(body)

    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(llm.GiveUp, match="Set OPENAI_API_KEY"):
        find_endpoint(openai.model)


@pytest.mark.parametrize("max_tokens", [150, 320, 2048, 50_000])
def test_the_longest_reply_under_the_local_grammar_is_valid_and_fits(max_tokens):
    grammar = json.loads(local_grammar(Plan, max_tokens))
    task = {"title": "t" * grammar["$defs"]["Task"]["properties"]["title"]["maxLength"], "kind": "code", "hours": 40}
    longest = Plan(
        summary="s" * grammar["properties"]["summary"]["maxLength"],
        tasks=[task] * grammar["properties"]["tasks"]["maxItems"],
        first=task,
    )
    assert min(max_tokens, 5000) < len(longest.model_dump_json()) < max_tokens * 2.5

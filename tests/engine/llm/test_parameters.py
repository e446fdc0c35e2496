"""Parameters that a server refuses, and the schemas that servers are sent."""

import json
from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from engine import llm
from engine.llm.endpoints import find_endpoint
from engine.llm.hosted import quirks
from engine.llm.hosted.call import protocol_of
from engine.llm.protocols.exchange import Quirks
from engine.llm.replies.schemas import local_grammar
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


@pytest.mark.parametrize("message", ["Could not load the schema cache", "Invalid schema for response_format 'reply'"])
async def test_one_error_about_a_schema_affects_one_call(server, openai, message):
    server.reply(Refusal(400, message))
    await openai(schema=Plan)
    await openai(schema=Plan)
    assert ["response_format" in sent.body for sent in server.requests] == [True, False, True]


async def test_a_refused_schema_says_nothing_of_another_and_is_tried_again_in_time(server, openai, monkeypatch):
    monkeypatch.setattr(quirks, "time", clock := SimpleNamespace(monotonic=lambda: 1))
    server.reply(Refusal(500, "Failed to parse grammar"))
    for schema in (Plan, Task, Plan):
        await openai(schema=schema)
    clock.monotonic = lambda: 2 + quirks.REMEMBERED_SECONDS
    await openai(schema=Plan)
    assert ["response_format" in sent.body for sent in server.requests] == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("provider", "options", "sent"),
    [
        ("openai", "effort=High", {"reasoning_effort": "high"}),
        ("openai", "effort=none&api=responses", {"reasoning": {"effort": "none"}}),
        ("anthropic", "effort=max", {"output_config": {"effort": "max"}}),
        ("gemini", "effort=low", {"reasoning_effort": "low"}),
        ("ollama", "effort=none", {"think": False}),
        ("ollama", "effort=low", {"think": "low"}),
    ],
)
async def test_effort_is_sent_and_never_dropped_in_silence(server, caller, provider, options, sent):
    ask = caller(provider, options)
    server.script(lambda request: Refusal(400, "output_config.effort: not supported by this model"))
    with pytest.raises(llm.GiveUp, match="does not take effort="):
        await ask(schema=Plan)
    server.reset()
    await ask()
    assert sent.items() <= server.requests[0].body.items()


@pytest.mark.parametrize(
    ("provider", "name", "sent"),
    [("gemini", "gemini-3.8-flash", None), ("openai", "google/gemini-4", None), ("gemini", "gemini-2.5-pro", 0.2)],
)
async def test_gemini_3_keeps_its_own_temperature(server, caller, provider, name, sent):
    await caller(provider, name=name)(temperature=0.2)
    assert server.requests[0].body.get("temperature") == sent


async def test_turns_are_joined_for_a_template_that_needs_roles_to_alternate(server, openai):
    server.reply(Refusal(500, "Conversation roles must alternate user/assistant/user/assistant/..."))
    await llm.complete(openai.model, llm.Request([llm.ChatMessage("user", text) for text in "ab"], 10), print)
    assert server.requests[1].messages == [{"role": "user", "content": "a\n\nb"}]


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


def test_the_request_for_openai_itself(openai, caller, monkeypatch):
    """Built but not sent, since it is addressed to the real service."""

    def build(model):
        endpoint = find_endpoint(model)
        exchange = protocol_of(model, endpoint, Quirks())(
            model, llm.Request([], 100, schema=Plan), endpoint, Quirks(), 0
        )
        return endpoint.url_of(exchange.path), exchange.body()

    monkeypatch.delenv("OPENAI_BASE_URL")
    url, body = build(openai.model)
    assert (url, body["store"], body["max_output_tokens"]) == ("https://api.openai.com/v1/responses", False, 100)
    assert body["text"]["format"]["strict"] and '"maxLength"' not in json.dumps(body)
    url, body = build(caller("openai", "api=chat").model)
    assert url == "https://api.openai.com/v1/chat/completions"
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

"""Each protocol's own ways, and models with a server of their own."""

import json

import pytest

from engine import llm
from tests.engine.llm.conftest import KEY
from tests.engine.llm.test_parameters import Task
from tests.support.model_server import IDENTITY_KEY, WORKSPACE, Answer, ModelServer, Refusal


async def test_each_protocol_streams_a_reply(server, each_protocol):
    server.reply(Answer(chunks=["Good ", "世界\u2028!"], usage=(12, 5)))
    assert await each_protocol() == llm.Reply("Good 世界\u2028!", llm.Usage(12, 5))
    assert each_protocol.streamed == ["Good ", "世界\u2028!"]
    assert server.requests[0].text == "Be brief.\nHello"
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


async def test_ollama_is_told_the_context_and_to_cut_nothing(server, caller):
    await caller("ollama", "context=32768")(temperature=0.2, schema=Task)
    [sent] = server.requests
    assert (sent.path, sent.body["truncate"], sent.body["shift"]) == ("/api/chat", False, False)
    assert sent.body["options"] == {"num_ctx": 32768, "num_predict": 100, "temperature": 0.2}
    assert sent.body["format"]["required"] == ["title", "kind", "hours"]


async def test_a_gateway_that_passes_only_ollamas_v1_still_works(server, caller):
    server.script(lambda request: Refusal(404, b"404 page not found") if request.path == "/api/chat" else "Fine")
    ask = caller("ollama")
    assert [(await ask()).text, (await ask()).text, (await caller("ollama", "api=chat")()).text] == ["Fine"] * 3
    assert [sent.path for sent in server.requests] == ["/api/chat", *["/v1/chat/completions"] * 3]


async def test_ollamas_v1_is_sent_no_more_than_its_server_is_known_to_read(server, caller, monkeypatch):
    server.script(lambda request: Refusal(404, b"404 page not found") if request.path == "/api/chat" else "Fine")
    ask = caller("ollama", "context=32768")
    with pytest.raises(llm.FitSmaller, match="OLLAMA_CONTEXT_LENGTH") as refusal:
        await ask("word " * 3000)
    assert (refusal.value.context, [sent.path for sent in server.requests]) == (4096, ["/api/chat"])
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "32768")
    assert (await ask("word " * 3000)).text == "Fine"


async def test_a_response_that_used_its_whole_limit_is_cut_whatever_its_status(server, caller):
    server.reply(Answer("Once upon", usage=(5, 100)), Answer("The end.", usage=(5, 99)))
    ask = caller("openai", "api=responses")
    assert [(await ask()).cut, (await ask()).cut] == [True, False]


RESPONSE = {
    "status": "completed",
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}],
    "usage": {
        "input_tokens": 90,
        "output_tokens": 2,
        "input_tokens_details": {"cached_tokens": 50, "cache_write_tokens": 30},
    },
}
COMPLETION = {
    "choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}],
    "usage": {
        "prompt_tokens": 90,
        "completion_tokens": 2,
        "prompt_tokens_details": {"cached_tokens": 50, "cache_write_tokens": 30},
    },
}
MESSAGE = {
    "type": "message",
    "content": [{"type": "text", "text": "Hi"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 10, "output_tokens": 2, "cache_read_input_tokens": 50, "cache_creation_input_tokens": 30},
}


@pytest.mark.parametrize(
    ("provider", "options", "body"),
    [("openai", "api=responses", RESPONSE), ("openai", "", COMPLETION), ("anthropic", "", MESSAGE)],
)
async def test_a_whole_reply_is_read_with_its_cache_writes(server, caller, provider, options, body):
    server.reply(Refusal(200, json.dumps(body, indent=2).encode()))
    assert await caller(provider, options)() == llm.Reply("Hi", llm.Usage(90, 2, False, 50, 30))


@pytest.mark.parametrize(
    ("answer", "error", "says"),
    [
        (Answer(refusal="I cannot"), llm.GiveUp, "I cannot"),
        (Answer("Sure", finish="content_filter"), llm.GiveUp, "content filter"),
        (Answer(error={"code": "context_length_exceeded", "message": "Long"}), llm.FitSmaller, "overflowed"),
        (
            Refusal(200, b'data: {"type": "error", "code": "insufficient_quota", "message": "Pay"}\n\n'),
            llm.GiveUp,
            "quota",
        ),
    ],
)
async def test_how_a_response_fails(server, caller, answer, error, says):
    server.reply(answer)
    with pytest.raises(error, match=says):
        await caller("openai", "api=responses")()


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "ollama"])
async def test_a_model_with_its_own_server_gets_its_own_key_or_none(server, monkeypatch, provider):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "secret")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: secret\nAuthorization: Bearer secret")
    monkeypatch.setenv("OTHER_KEY", "another-key")
    own = ModelServer().start()
    try:
        address = f"{provider}:m?url={own.url}/Path/v1"
        models = llm.parse_models(f"{provider}:m, {address}&as=open, {address}&key=OTHER_KEY&as=Locked")
        for model in models:
            await llm.complete(model, llm.Request([], 10), print)
    finally:
        await llm.close_clients()
        own.stop()
    assert [model.id for model in models] == [f"{provider}:m", "open", "Locked"]
    assert [(sent.model, sent.path[:6]) for sent in own.requests] == [("m", "/Path/")] * 2 and len(server.requests) == 1
    assert not any("secret" in str(sent.headers) for sent in own.requests)
    assert own.requests[1].headers["authorization"] == "Bearer another-key"


async def test_a_key_that_needs_a_workspace_says_where_to_set_it(server, caller, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", IDENTITY_KEY)
    ask = caller("anthropic")
    for wrong in ("", "wrkspc_01Other", "Café team"):
        monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", wrong)
        assert "ANTHROPIC_WORKSPACE_ID" in await llm.check(ask.model)
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", f" {WORKSPACE}\n")
    server.reply("Hi")
    assert (await ask()).text == "Hi"


async def test_the_usual_workspace_goes_only_with_the_usual_key_and_address(server, caller, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_01Usual")
    monkeypatch.setenv("OTHER_KEY", IDENTITY_KEY)
    with pytest.raises(llm.GiveUp, match="its workspace= in LOOPWRIGHT_MODELS"):
        await caller("anthropic", "key=OTHER_KEY")()
    await caller("anthropic", f"key=OTHER_KEY&workspace={WORKSPACE}")()
    await caller("anthropic", f"url={server.url}")()
    await caller("openai")()
    assert [sent.headers.get("anthropic-workspace-id") for sent in server.requests] == [None, WORKSPACE, None, None]


async def test_a_missing_key_of_ones_own_is_named(server, caller):
    with pytest.raises(llm.GiveUp, match=r"Set MY_KEY\."):
        await caller("openai", f"url={server.url}&key=MY_KEY")()
    assert not server.requests


@pytest.mark.parametrize("in_options", [True, False])
async def test_azures_query_stays_at_the_end(server, caller, monkeypatch, in_options):
    url = f"{server.url}/openai/deployments/Big/?api-version=2025-04-01-preview"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url if in_options else f"{url}&x=1")
    await caller("openai", f"url={url}%26x=1&key=OPENAI_API_KEY" if in_options else "")()
    [sent] = server.requests
    assert sent.path == "/openai/deployments/Big/chat/completions?api-version=2025-04-01-preview&x=1"
    assert sent.headers["api-key"] == KEY

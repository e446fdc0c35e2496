"""What servers do wrong, and what each fault is classified as."""

import json
import threading
import traceback
import typing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from engine import llm
from engine.llm.endpoints import find_endpoint
from engine.llm.protocols.chat import ChatCompletions
from engine.llm.protocols.exchange import Quirks
from tests.engine.llm.conftest import KEY
from tests.support.model_server import Answer, Refusal

SSE = {"content-type": "text/event-stream"}


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def rate_limit(delay):
    message = f"Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000. Please try again in {delay}."
    return {"type": "tokens", "code": "rate_limit_exceeded", "message": message}


def gemini_limit(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"@type": "google.rpc.RetryInfo", "retryDelay": "37s"}]
    return [error("You exceeded your current quota, please check your plan.", code=429, details=details)]


@pytest.mark.parametrize(
    "answer",
    [
        Answer("Half a rep", finish=None),
        Answer("Half a rep", finish="error"),
        Answer("Half a rep", finish="schema_enforcement_failed"),
        Answer("Half a rep", drop=True),
        Answer("Half a rep", error={"type": "overloaded_error", "message": "Overloaded"}),
        Answer("Half a rep", error={"code": 502, "message": "Upstream died"}),
    ],
)
async def test_a_broken_stream_is_retried_and_its_tokens_counted(server, each_protocol, answer):
    server.reply(answer)
    with pytest.raises(llm.TryAgain) as caught:
        await each_protocol()
    assert caught.value.usage.output_tokens > 0
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (Refusal(200, error("Upstream died")), "Upstream died"),
        (Refusal(200, b"data: {not json\n\n", SSE), "cannot be read"),
        (Refusal(200, b"data: 7\n\n", SSE), "cannot be read"),
        (Refusal(200, b"", SSE), "no finish reason"),
        (Refusal(200, b"<html>Welcome</html>", {"content-type": "text/html"}), "_BASE_URL"),
        (Refusal(502, b"<html><h1>Bad gateway</h1></html>"), r"\(502\): Bad gateway$"),
        (Refusal(500, "a\x00b\ud800"), "a\ufffdb\ufffd"),
    ],
)
async def test_a_response_that_is_no_reply_is_retried(server, ask, answer, says):
    server.reply(answer)
    with pytest.raises(llm.TryAgain, match=says):
        await ask()


@pytest.mark.parametrize(
    "answer",
    [
        Refusal(200, {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}),
        Refusal(200, b': ping\r\n\r\ndata:{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}', SSE),
        Answer(chunks=[[{"type": "thinking", "thinking": [{"text": "hm"}]}, {"type": "text", "text": "Hi"}]]),
    ],
)
async def test_looser_forms_of_a_reply_are_read(server, openai, answer):
    server.reply(answer)
    assert (await openai()).text == "Hi"


async def test_a_server_that_stays_open_after_its_last_event_is_not_waited_for(server, openai):
    events = b'data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'
    server.reply(Refusal(200, events, SSE | {"content-length": 9999}))
    assert (await openai()).text == "Hi"


async def test_a_reply_at_the_output_limit_is_marked_as_cut(server, each_protocol):
    server.reply(Answer("Once upon", finish="length"))
    reply = await each_protocol()
    assert (reply.text, reply.cut) == ("Once upon", True)


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("<think>Never done", "empty answer, only reasoning"),
        (Answer("", reasoning="Hm", finish="length"), "empty.*max_output"),
        (Answer("", refusal="I cannot help"), "refus"),
        (Answer("Sure, first", finish="content_filter"), "content filter|refusal"),
    ],
)
async def test_no_usable_text_is_a_failure_that_names_it(server, ask, answer, names):
    server.reply(answer)
    with pytest.raises(llm.GiveUp, match=names) as caught:
        await ask()
    assert caught.value.usage.input_tokens > 0


@pytest.mark.parametrize(
    ("refusal", "after"),
    [
        (Refusal(429, headers={"Retry-After": "7"}), 7),
        (Refusal(503, headers={"Retry-After": "1.5"}), 1.5),
        (Refusal(529, headers={"retry-after-ms": "250", "Retry-After": "1"}), 0.25),
        (Refusal(429, gemini_limit("GenerateRequestsPerMinute")), 37),
        (Refusal(429, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (Refusal(429, headers={"Retry-After": "1e30"}), 24 * 3600),
        (Refusal(429, headers={"Retry-After": "nan"}), None),
        (Refusal(429, headers={"Retry-After": "-5"}), None),
        (Refusal(402, "Insufficient credits while requests are in flight", {"Retry-After": "3"}), 3),
        (Answer(error=rate_limit("2.512s")), 3),
        (Answer(error=rate_limit("20ms")), 1),
        (Answer(error=rate_limit("1h2m30.5s")), 3751),
        (Answer(error=rate_limit("a while")), None),
        (Refusal(429, {"error": rate_limit("9s")}, {"Retry-After": "7"}), 7),
        (Refusal(429, "You have exceeded the token rate limit. Please retry after 26 seconds."), 26),
        (Refusal(429, [error("You exceeded your current quota. Please retry in 37.1s.")]), 38),
        (Refusal(500), None),
        (Refusal(408), None),
    ],
)
async def test_a_busy_server_says_how_long_to_wait(server, ask, refusal, after):
    server.reply(refusal)
    with pytest.raises(llm.TryAgain) as caught:
        await ask()
    assert caught.value.after == after
    assert len(server.requests) == 1


@pytest.mark.parametrize("flat", [False, True], ids=["response.failed", "error"])
async def test_each_code_that_openais_sdk_lists_for_a_stream_is_passing_or_lasting(server, caller, flat):
    from openai.types.responses import ResponseError

    ask, passing = caller("openai", "api=responses"), {}
    for code in typing.get_args(ResponseError.model_fields["code"].annotation):
        fault = rate_limit("12s") if code == "rate_limit_exceeded" else {"code": code, "message": "No."}
        event = f"data: {json.dumps(fault | {'type': 'error'})}\n\n".encode()
        server.reply(Refusal(200, event, SSE) if flat else Answer(error=fault))
        with pytest.raises((llm.TryAgain, llm.GiveUp)) as caught:
            await ask()
        if issubclass(caught.type, llm.TryAgain):
            passing[code] = caught.value.after
    assert passing == {"server_error": None, "rate_limit_exceeded": 12, "vector_store_timeout": None}


async def test_retry_after_may_be_a_date(server, openai):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.reply(Refusal(429, headers={"Retry-After": date}))
    with pytest.raises(llm.TryAgain) as caught:
        await openai()
    assert 3500 < caught.value.after <= 3600


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (Refusal(401, f"Incorrect API key provided: {KEY}"), "Set [A-Z]+_API_KEY"),
        (Refusal(401, "x" * 390 + KEY), "Set [A-Z]+_API_KEY"),
        (Refusal(403), "Set [A-Z]+_API_KEY"),
        (Refusal(400, [error("API key not valid. Please pass a valid API key.")]), "Set [A-Z]+_API_KEY"),
        (Answer(error={"type": "authentication_error", "message": KEY}), "Set [A-Z]+_API_KEY"),
        (Refusal(404, error("No.", code="model_not_found")), "LOOPWRIGHT_MODELS"),
        (Refusal(400, "foo/bar is not a valid model ID"), "LOOPWRIGHT_MODELS"),
        (Refusal(429, error("Pay up", code="insufficient_quota"), {"Retry-After": 1}), "quota.*_API_KEY"),
        (Refusal(429, gemini_limit("GenerateRequestsPerDayPerProject")), "quota"),
        (Refusal(400, "Your credit balance is too low to access the API."), "quota"),
        (Refusal(429, [error("Your prepayment credits are depleted.", code=429)]), "quota"),
        (Refusal(429, [error("Your project has exceeded its monthly spending cap.", code=429)]), "quota"),
        (Refusal(429, error("No more.", code="credit_balance_exhausted")), "quota"),
        (Refusal(429, error("No more.", code="organization_usage_limit_exceeded")), "quota"),
        (Answer(error={"code": "invalid_prompt", "message": "We limit this for safety reasons."}), "content filter"),
        (Answer(error={"type": "invalid_request_error", "message": "No such field"}), "rejected.*said: No such field"),
        (Refusal(402), "quota"),
        (Refusal(400, error("The prompt was blocked", code="content_filter")), "content filter"),
        (Refusal(400, "library/gemma does not support tools"), "cannot call tools"),
        (Refusal(400, "Roles must alternate"), "Roles must alternate"),
        (Refusal(301, headers={"location": "/elsewhere"}), "_BASE_URL"),
    ],
)
async def test_a_lasting_fault_fails_at_once_says_what_to_set_and_hides_the_key(server, ask, caplog, answer, says):
    caplog.set_level("DEBUG")
    server.reply(answer)
    with pytest.raises(llm.GiveUp, match=says) as caught:
        await ask()
    assert len(server.requests) == 1
    assert KEY[:8] not in "".join(traceback.format_exception(caught.value)) + caplog.text


async def test_an_unknown_ollama_model_says_how_to_get_it(server, caller):
    ask = caller("ollama")
    server.reply(Refusal(404, f"model '{ask.model.name}' not found"))
    with pytest.raises(llm.GiveUp, match=f"ollama pull {ask.model.name}"):
        await ask()


@pytest.mark.parametrize(
    "answer", [Answer("late", delay=60), Answer("one two", hold=threading.Event(), hold_after=1)], ids=["head", "body"]
)
async def test_a_stall_times_out(server, ask, monkeypatch, answer):
    monkeypatch.setenv("LOOPWRIGHT_MODEL_TIMEOUT", "0.3")
    server.reply(answer)
    with pytest.raises(llm.TryAgain, match=r"timed out.*LOOPWRIGHT_MODEL_TIMEOUT"):
        await ask()


async def test_a_slow_steady_reply_is_no_stall(server, openai, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_MODEL_TIMEOUT", "1")
    server.reply(Answer("x" * 30, chunks=30, interval=0.05))
    assert (await openai()).text == "x" * 30


async def test_running_usage_totals_are_not_added_up(server, ask):
    server.reply(Answer("one two three", usage=(40, 9), cached=30, running_usage=True))
    assert (await ask()).usage == llm.Usage(40, 9, cache_read_tokens=30)


async def test_missing_usage_is_estimated_and_marked(server, ask):
    server.reply(Answer("word " * 70, usage=None))
    assert (await ask("word " * 140)).usage == llm.Usage(204, 101, estimated=True)


@pytest.mark.parametrize(
    ("refusal", "context"),
    [
        (Refusal(400, "This model's maximum context length is 8192 tokens. However, you sent 9000 tokens."), 8192),
        (Refusal(400, error("Too long.", code="context_length_exceeded")), None),
        (Refusal(400, "prompt is too long: 210345 tokens > 200000 maximum"), 200_000),
        (Refusal(400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"), 200_000),
        (Refusal(400, "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)"), 2**20),
        (Refusal(400, error("request (5000 tokens) exceeds the available context size (4096 tokens)")), 4096),
        (Refusal(400, "'max_tokens' is too large: 900. This model's maximum context length is 1,024 tokens"), 1024),
        (Refusal(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000."), 30_000),
        (Refusal(400, "max_tokens=16384 cannot be greater than max_model_len=max_total_tokens=8192."), 8192),
        (Refusal(400, "max_tokens=16384 cannot be greater than max_model_len=4096. Please request fewer."), 4096),
        (Refusal(400, "Trying to keep 9000 tokens. The model is loaded with context length of only 4096 tokens"), 4096),
        (Refusal(400, {"error": "Cannot truncate prompt with n_keep (8499) >= n_ctx (4096)"}), 4096),
        (Refusal(400, {"error": "Too many tokens to keep (n_keep: 8499>= n_ctx: 2048)"}), 2048),
        (Refusal(400, {"error": "the prompt is longer than the context length currently available"}), None),
        (Refusal(413), None),
        (Answer(error={"type": "exceed_context_size_error", "message": "Full", "n_ctx": 2048}), 2048),
    ],
)
async def test_an_overflow_asks_for_a_smaller_prompt(server, ask, refusal, context):
    server.reply(refusal)
    with pytest.raises(llm.FitSmaller) as caught:
        await ask()
    assert caught.value.context == context
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("prompt", "read", "truncated"),
    [
        ("some words " * 4000, 2048, True),
        ("some words " * 2200, 4096, True),
        ("some words " * 1200, 2050, True),
        ("some words " * 2200, 4400, False),
        ("some words " * 20, 10, False),
        ((" " * 40 + "x = 1\n") * 500, 2500, False),
        ("汉字" * 2000, 2300, False),
    ],
    ids=["far-fewer", "fills-context", "half-of-it", "plain", "short", "indented", "chinese"],
)
async def test_a_silently_cut_prompt_is_flagged(server, caller, prompt, read, truncated):
    server.reply(Answer("Done", usage=(read, 1)))
    reply = await caller("ollama")(prompt)
    assert reply.prompt_truncated is truncated
    assert ["OLLAMA_CONTEXT_LENGTH" in warning for warning in reply.warnings] == [True] * truncated


@pytest.mark.parametrize("kind", ["Ollama", "LM Studio"])
async def test_a_server_that_cuts_a_little_is_asked_for_its_context(server, openai, kind):
    name = openai.model.name
    fingerprint = "fp_ollama" if kind == "Ollama" else name
    server.script(lambda request: Answer("Done", usage=(3900, 20), fingerprint=fingerprint))
    assert (await openai("some words " * 1400)).text == "Done", "A gateway may pass on neither route."
    server.pages["/api/ps"] = {"models": [{"name": f"{name}:latest", "context_length": 4096}]}
    server.pages["/api/v0/models"] = {"data": [{"id": "other"}, {"id": name, "loaded_context_length": 4096}]}
    with pytest.raises(llm.FitSmaller) as unsent:
        await openai("some words " * 1400)
    assert (unsent.value.context, unsent.value.usage) == (4096, None)
    assert (await openai("some words " * 1200)).text == "Done"

    server.reply(Answer("Long", usage=(3900, 400), fingerprint=fingerprint))
    with pytest.raises(llm.FitSmaller) as shifted:
        await openai("some words " * 1200, max_tokens=500)
    assert shifted.value.usage.output_tokens == 400


def test_openrouter_is_told_not_to_cut():
    [model] = llm.parse_models("openai:small?url=https://openrouter.ai/api/v1")
    unsent = ChatCompletions(
        model, llm.Request([llm.ChatMessage("user", "Hi")], 9), find_endpoint(model), Quirks(), str
    )
    assert unsent.body()["plugins"] == [{"id": "context-compression", "enabled": False}]

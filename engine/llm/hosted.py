"""A call to a model behind an HTTP server: OpenAI, Anthropic, Gemini, Ollama, and servers that speak like them."""

import asyncio
import json
import re
from importlib import import_module
from typing import Any

from engine.llm.clients import client_for
from engine.llm.endpoints import Endpoint, find_endpoint, stall_timeout
from engine.llm.errors import GiveUp, ModelError, TryAgain
from engine.llm.faults import Quirks, ServerFault, adapt, classify
from engine.llm.protocols import AnthropicMessages, ChatCompletions, Exchange
from engine.llm.specs import ModelSpec
from engine.llm.types import OnText, Reply, Request, Usage
from engine.text.tokens import estimate_tokens

CONNECT_SECONDS = 15.0
DRAIN_SECONDS = 1.0
_FILTER_FINISHES = ("content_filter", "safety", "recitation", "prohibited_content", "blocklist", "spii")
_BROKEN_FINISHES = ("error", "abort", "insufficient_system_resource")

_quirks: dict[tuple[str, str], Quirks] = {}


async def complete(model: ModelSpec, request: Request, on_text: OnText) -> Reply:
    endpoint = find_endpoint(model)
    timeout = stall_timeout()
    known = (model.id, endpoint.url)
    if known not in _quirks:
        # The caller will ask for the cost on the loop, and the first look-up is slow.
        await asyncio.to_thread(lambda: model.price)
    quirks = _quirks.setdefault(known, Quirks())
    while True:
        exchange = (AnthropicMessages if model.provider == "anthropic" else ChatCompletions)(on_text)
        body = _body(exchange.body(model, request, endpoint), request, quirks)
        try:
            await _send(model, endpoint, exchange, body, timeout)
        except ServerFault as fault:
            if not exchange.text and (adapted := adapt(quirks, body, fault)):
                quirks = adapted
                continue
            error = classify(fault, model, endpoint)
        except ModelError as failure:
            error = failure
        else:
            if quirks != Quirks():
                _quirks[known] = quirks
            return _reply(model, request, endpoint, exchange)
        if exchange.text or exchange.reasoning:
            error.usage = _usage(request, exchange)
        # Raised outside the handlers, so that no traceback shows the server's own words, which can hold the key.
        error.__context__ = None
        raise error


def _body(body: dict[str, Any], request: Request, quirks: Quirks) -> dict[str, Any]:
    if request.temperature is not None:
        body["temperature"] = request.temperature
    limit_name = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
    limit = body.pop(limit_name)
    body[quirks.limit_name or limit_name] = min(limit, quirks.max_tokens or limit)
    return {name: value for name, value in body.items() if name not in quirks.dropped}


async def _send(model: ModelSpec, endpoint: Endpoint, exchange: Exchange, body: dict[str, Any], timeout: float) -> None:
    client = await client_for(endpoint)
    import httpx2

    from engine.llm.connections import FAULTS, connection_fault, post

    sdk = import_module("anthropic" if model.provider == "anthropic" else "openai")
    connect = min(timeout / 2, CONNECT_SECONDS)
    options = {"timeout": httpx2.Timeout(None, connect=connect, pool=connect)}
    try:
        # Timed here: aiohttp waits for ever on a server that does not read, or that sends a malformed chunk.
        async with asyncio.timeout(timeout) as silence:
            response = await post(client, exchange.path, body, options)
            try:
                await _read_stream(response, exchange, silence, timeout)
            finally:
                await response.aclose()
    except sdk.APIStatusError as error:
        raise ServerFault(error.status_code, _parse(error.response.text), error.response.headers) from None
    except (sdk.APIConnectionError, *FAULTS) as error:
        if exchange.finish:
            return  # The answer is whole; at most its usage is lost.
        raise connection_fault(error, model, endpoint, timeout) from None
    if not exchange.finish and not exchange.text and "event-stream" not in response.headers.get("content-type", ""):
        raise TryAgain(f"{endpoint.address} did not answer like a model server. Check {endpoint.url_variable}.")


async def _read_stream(response: Any, exchange: Exchange, silence: asyncio.Timeout, timeout: float) -> None:
    """Server-sent events, as model servers write them: one JSON object on each `data:` line."""
    now = asyncio.get_running_loop().time
    silence.reschedule(now() + timeout)
    if "json" in response.headers.get("content-type", "") and not (await response.aread()).startswith(b"data:"):
        _take(response.content, exchange)  # A server that does not stream, or an error in a 200.
        return
    rest = b""
    ended = False
    try:
        async with asyncio.timeout(None) as drain:
            async for chunk in response.aiter_bytes():
                silence.reschedule(now() + timeout)
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:") and not ended and _take(line[5:], exchange):
                        # Reading to the end keeps the connection for the next call, but a server may never end.
                        ended = True
                        drain.reschedule(now() + DRAIN_SECONDS)
    except TimeoutError:
        if not ended:
            raise
    if rest.startswith(b"data:") and not ended:
        _take(rest[5:], exchange)


def _take(data: bytes, exchange: Exchange) -> bool:
    """Hand one event to the exchange. True if it was the last."""
    payload = data.decode("utf-8", "replace").strip()
    if not payload or payload == "[DONE]":
        return bool(payload)
    try:
        event = json.loads(payload)
        if isinstance(event, list) or event.get("error") or event.get("object") == "error":
            raise ServerFault(200, event)
        text = exchange.read(event)
        if text and not isinstance(text, str):
            raise TypeError
    except (ValueError, TypeError, AttributeError, LookupError):
        raise ServerFault(200, f"an event that cannot be read, {payload}") from None
    if text:
        exchange.text.append(text)
        exchange.on_text(text)
    return event.get("type") == "message_stop"


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _reply(model: ModelSpec, request: Request, endpoint: Endpoint, exchange: Exchange) -> Reply:
    usage = _usage(request, exchange)
    finish = exchange.finish
    if exchange.refusal or finish == "refusal":
        reason = endpoint.redact("".join(exchange.refusal))[:400] or "no reason given"
        raise GiveUp(f"{model.id} refused to answer (refusal: {reason}). Reword the request.", usage=usage)
    if finish is None or finish in _BROKEN_FINISHES:
        how = f"with the finish reason {finish!r}" if finish else "with no finish reason"
        raise TryAgain(f"The reply of {model.id} broke off {how}.", usage=usage)
    if finish.startswith(_FILTER_FINISHES):
        raise GiveUp(f"A content filter stopped the reply of {model.id}. Reword the request.", usage=usage)

    warnings = () if endpoint.is_vendor else _truncation_warnings(model, request, exchange.input_tokens)
    return Reply(
        text="".join(exchange.text),
        usage=usage,
        reasoning="".join(exchange.reasoning),
        cut=finish in ("length", "max_tokens", "model_length"),
        prompt_truncated=bool(warnings),
        warnings=warnings,
    )


def _usage(request: Request, exchange: Exchange) -> Usage:
    written = exchange.text + exchange.reasoning
    return Usage(
        input_tokens=exchange.input_tokens or sum(estimate_tokens(message.content) for message in request.messages),
        output_tokens=exchange.output_tokens or estimate_tokens("".join(written)),
        estimated=not exchange.input_tokens or (not exchange.output_tokens and bool(written)),
        cache_read_tokens=exchange.cache_read_tokens,
        cache_write_tokens=exchange.cache_write_tokens,
    )


def _truncation_warnings(model: ModelSpec, request: Request, read: int) -> tuple[str, ...]:
    """Ollama drops what does not fit and reports only what it read."""

    def is_short_of(sent: int) -> bool:
        # Our estimate leans high. A count that just fills a usual context size needs less of a gap to convince.
        fills_context = read >= 2000 and -read % 1024 <= 8 and model.provider == "ollama"
        return sent - read > 500 and read < sent * (0.7 if fills_context else 0.45)

    if not read or not is_short_of(sum(estimate_tokens(message.content) for message in request.messages)):
        return ()
    # Tokenizers pack indentation and ruled lines far tighter than the estimate does.
    sent = sum(estimate_tokens(re.sub(r"(\W)\1{2,}", r"\1", message.content)) for message in request.messages)
    if not is_short_of(sent):
        return ()
    return (
        f"{model.id} read only {read} of about {sent} prompt tokens: its server cut the rest. Raise the server's "
        "context (OLLAMA_CONTEXT_LENGTH, or num_ctx, for Ollama) and set the same ?context= in LOOPWRIGHT_MODELS.",
    )

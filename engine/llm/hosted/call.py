"""Sends a request until a form of it passes, and makes a reply of what came back."""

import asyncio
import json
import re

from engine.llm.endpoints import Endpoint, find_endpoint
from engine.llm.errors import GiveUp, ModelError, TryAgain
from engine.llm.hosted.clients import client_for
from engine.llm.hosted.cuts import prompt_tokens, require_known_room, require_room, truncation_warnings
from engine.llm.hosted.faults import ServerFault, classify
from engine.llm.hosted.quirks import KnownQuirks, adaptations
from engine.llm.hosted.streams import Patience, read_stream
from engine.llm.protocols import PROTOCOLS
from engine.llm.protocols.exchange import Quirks, WireCall, Workaround
from engine.llm.protocols.tool_calls import settle
from engine.llm.specs import ModelSpec
from engine.llm.types import Json, OnText, Reply, Request, Usage
from engine.text.tokens import estimate_tokens

CONNECT_SECONDS = 15.0
_FILTER_FINISHES = ("content_filter", "safety", "recitation", "prohibited_content", "blocklist", "spii")
_BROKEN_FINISHES = ("error", "abort", "insufficient_system_resource", "schema_enforcement_failed")

_memories: dict[tuple[str, str], KnownQuirks] = {}


async def complete(model: ModelSpec, request: Request, on_text: OnText) -> Reply:
    endpoint = find_endpoint(model)
    if (model.id, endpoint.url) not in _memories:
        # The caller will ask for the cost on the loop, and the first look-up is slow.
        await asyncio.to_thread(lambda: model.price)
    memory = _memories.setdefault((model.id, endpoint.url), KnownQuirks())
    quirks = memory.recall(request)
    faults: list[ServerFault] = []

    def begin(quirks: Quirks) -> WireCall:
        return protocol_of(model, endpoint, quirks)(model, request, endpoint, quirks, on_text)

    while True:
        exchange = begin(quirks)
        body = exchange.body()
        if Workaround.FALLBACK_API in quirks.changes and not model.api:
            require_known_room(exchange)
        await require_room(exchange, memory.fingerprint)
        try:
            await _send(exchange, body)
        except ServerFault as fault:
            others = () if exchange.written else adaptations(quirks, fault)
            if adapted := next((other for other in others if begin(other).body() != body), None):
                quirks = adapted
                faults.append(fault)
                continue
            error = classify(fault, model, endpoint)
        except ModelError as failure:
            error = failure
        else:
            if faults:
                memory.learn(request, quirks, faults)
            if not endpoint.is_vendor:
                memory.fingerprint = exchange.fingerprint
                await require_room(exchange, exchange.fingerprint, _usage(exchange))
            return _reply(exchange)
        if exchange.written or exchange.reasoned:
            error.usage = _usage(exchange)
        # Raised outside the handlers, so that no traceback shows the server's own words, which can hold the key.
        error.__context__ = None
        raise error


def protocol_of(model: ModelSpec, endpoint: Endpoint, quirks: Quirks) -> type[WireCall]:
    service = endpoint.service
    protocol = PROTOCOLS[model.api or (endpoint.is_vendor and service.vendor_api) or service.apis[0]]
    if Workaround.FALLBACK_API in quirks.changes and not model.api:
        return PROTOCOLS.get(protocol.fallback_api, protocol)
    return protocol


async def served_models(model: ModelSpec) -> list[str]:
    """The names that a model's server offers, if it will say."""
    endpoint = find_endpoint(model)
    url = endpoint.url_of(protocol_of(model, endpoint, Quirks()).models_path)
    session, options = await client_for(endpoint)
    try:
        async with asyncio.timeout(CONNECT_SECONDS), session.get(url, **options) as response:
            return [entry["id"].removeprefix("models/") for entry in json.loads(await response.read())["data"]]
    except Exception:  # The list only adds to an error that is already known.
        return []


async def _send(exchange: WireCall, body: Json) -> None:
    model, endpoint = exchange.model, exchange.endpoint
    session, options = await client_for(endpoint)
    from engine.llm.hosted.connections import FAULTS, connection_fault, post, refusal_in

    patience = Patience()
    url, connect = endpoint.url_of(exchange.path), min(patience.stall / 2, CONNECT_SECONDS)
    try:
        # Timed here: aiohttp waits for ever on a server that does not read, or that sends a malformed chunk.
        async with patience.timeout, await post(session, url, body, connect, options) as response:
            if response.status >= 300:
                raise await refusal_in(response)
            await read_stream(response, exchange, patience)
    except FAULTS as error:
        if exchange.finish or exchange.ended:
            return  # The answer is whole; at most its usage is lost.
        if patience.timeout.expired():
            raise patience.fault(model.id) from None
        raise connection_fault(error, model, endpoint) from None
    is_stream = re.search("event-stream|ndjson", response.headers.get("content-type", ""))
    if not (exchange.finish or exchange.written or is_stream):
        raise TryAgain(f"{endpoint.address} did not answer like a model server. Check {endpoint.url_variable}.")


def _reply(exchange: WireCall) -> Reply:
    model, request, finish, usage = exchange.model, exchange.request, exchange.finish, _usage(exchange)
    if exchange.refusal or finish == "refusal":
        reason = exchange.endpoint.redact("".join(exchange.refusal))[:400] or "no reason given"
        raise GiveUp(f"{model.id} refused to answer (refusal: {reason}). Reword the request.", usage=usage)
    if finish is None or finish in _BROKEN_FINISHES or "malformed_function_call" in finish:
        how = f"with the finish reason {finish!r}" if finish else "with no finish reason"
        raise TryAgain(f"The reply of {model.id} broke off {how}.", usage=usage)
    if finish.startswith(_FILTER_FINISHES):
        raise GiveUp(f"A content filter stopped the reply of {model.id}. Reword the request.", usage=usage)

    cut = finish in ("length", "max_tokens", "model_length")
    calls = settle(exchange.calls, request, cut=cut) if request.tools else ()
    warnings = truncation = () if exchange.endpoint.is_vendor else truncation_warnings(exchange)
    if exchange.overran:
        warnings += (f"{model.id} wrote far past its limit of {exchange.max_tokens:,} tokens, so it was cut off.",)
    if Workaround.NO_VERBATIM in exchange.changes:
        warnings += (f"{model.id} refused its own earlier reasoning, so the call was made without that.",)
    return Reply(
        text="".join(exchange.text),
        usage=usage,
        reasoning="".join(exchange.reasoning),
        cut=cut,
        prompt_truncated=bool(truncation),
        warnings=warnings,
        tool_calls=calls,
        verbatim=exchange.verbatim() if calls else None,
    )


def _usage(exchange: WireCall) -> Usage:
    read, written = exchange.input_tokens, 0 if exchange.overran else exchange.output_tokens
    pieces = [*exchange.text, *exchange.reasoning, *(piece for call in exchange.calls for piece in call.pieces)]
    return Usage(
        input_tokens=read or prompt_tokens(exchange.request),
        output_tokens=written or estimate_tokens("".join(pieces)),
        estimated=not read or (not written and bool(pieces)),
        cache_read_tokens=exchange.cache_read_tokens,
        cache_write_tokens=exchange.cache_write_tokens,
    )

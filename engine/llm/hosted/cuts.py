"""Servers that drop what does not fit in their context, without a word. They are asked how much they take."""

import asyncio
import json
import re

from engine.llm.errors import FitSmaller
from engine.llm.hosted.clients import client_for
from engine.llm.protocols.exchange import WireCall
from engine.llm.types import Json, Request, Usage
from engine.text.tokens import estimate_tokens

ASK_SECONDS = 5


def prompt_tokens(request: Request) -> int:
    texts = [message.content for message in request.messages]
    texts += [json.dumps(call.arguments) for message in request.messages for call in message.tool_calls]
    texts += [tool.description + json.dumps(tool.parameters) for tool in request.tools]
    return sum(map(estimate_tokens, texts))


async def require_room(exchange: WireCall, fingerprint: str, usage: Usage | None = None) -> None:
    """Before a call, or with its `usage` after it: a model that was not loaded had no context to tell."""
    if not (fingerprint and (served := await _loaded_context(exchange, fingerprint))):
        return
    # Ollama also drops some of the prompt to make room for a reply.
    if max(prompt_tokens(exchange.request), exchange.input_tokens) + exchange.output_tokens > served:
        message = f"{exchange.model.id} is served with a context of {served:,} tokens, which this call overflows."
        raise FitSmaller(message, context=served, usage=usage)


async def _loaded_context(exchange: WireCall, fingerprint: str) -> int | None:
    """Ollama signs its replies with its own name, and LM Studio with that of the loaded model."""
    name = exchange.model.name.lower()
    try:
        if fingerprint == "fp_ollama":
            loaded = {row["name"].lower(): row for row in (await _get(exchange, "/api/ps"))["models"]}
            return int(loaded[name if ":" in name else f"{name}:latest"]["context_length"])
        if fingerprint.lower().startswith(name):
            loaded = {row["id"]: row for row in (await _get(exchange, "/api/v0/models"))["data"]}
            return int(loaded[fingerprint]["loaded_context_length"])
    except Exception:  # It is not loaded, or a gateway does not pass the route on.
        return None
    return None


async def _get(exchange: WireCall, path: str) -> Json:
    session, options = await client_for(exchange.endpoint)
    async with asyncio.timeout(ASK_SECONDS), session.get(exchange.endpoint.url_of(path), **options) as response:
        return json.loads(await response.read())


def require_known_room(exchange: WireCall) -> None:
    """Ollama's /v1 cannot be given a context, and cuts what overflows the server's own without a word."""
    model = exchange.model
    served = model.record.limits(model.name).context
    if prompt_tokens(exchange.request) + exchange.max_tokens > served:
        raise FitSmaller(
            f"{exchange.endpoint.address} lacks /api/chat, so {model.id} cannot be given a context of more than "
            f"{served:,} tokens. Pass that route on, or set OLLAMA_CONTEXT_LENGTH both here and on its server.",
            context=served,
        )


def truncation_warnings(exchange: WireCall) -> tuple[str, ...]:
    """For a server that could not be asked. Those that cut report only what they read."""
    model, messages, read = exchange.model, exchange.request.messages, exchange.input_tokens
    # It cuts to the whole context, or to half of it.
    sizes = (round(read / 1024) * 1024, model.context, model.context // 2)
    is_a_cut_size = exchange.endpoint.service.cuts_prompts and any(abs(read - size) <= 8 for size in sizes)

    def is_short_of(sent: int) -> bool:
        # Our estimate leans high. A count of just such a size needs less of a gap to convince.
        return sent - read > 500 and read < sent * (0.7 if is_a_cut_size else 0.45)

    if not read or not is_short_of(sum(estimate_tokens(message.content) for message in messages)):
        return ()
    # Tokenizers pack indentation and ruled lines far tighter than the estimate does.
    sent = sum(estimate_tokens(re.sub(r"(\W)\1{2,}", r"\1", message.content)) for message in messages)
    if not is_short_of(sent):
        return ()
    return (
        f"{model.id} read only {read} of about {sent} prompt tokens: its server cut the rest. Raise the server's "
        "context (OLLAMA_CONTEXT_LENGTH, or num_ctx, for Ollama) and set the same ?context= in LOOPWRIGHT_MODELS.",
    )

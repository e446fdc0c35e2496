"""One model call, whatever the provider."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from engine.llm import hosted, local
from engine.llm.errors import GiveUp, ModelError
from engine.llm.reasoning import AnswerStream, split_reasoning
from engine.llm.specs import PROVIDER_LIMITS, Limits, ModelSpec
from engine.llm.types import ChatMessage, OnText, Reply, Request
from engine.text.clean import clean

Provider = Callable[[ModelSpec, Request, OnText], Awaitable[Reply]]
CHECK_SECONDS = 60

_providers: dict[str, Provider] = {
    "openai": hosted.complete,
    "anthropic": hosted.complete,
    "gemini": hosted.complete,
    "ollama": hosted.complete,
    "local": local.complete,
}
# By model, how many replies in a row had only a closing tag. Two show that its chat template opens <think> for it.
_lone_closing_tags: dict[str, int] = {}


def register_provider(name: str, provider: Provider) -> None:
    """Serve `name:…` models with an async function shaped like `complete`. Call it before `parse_models`."""
    _providers[name.lower()] = provider
    PROVIDER_LIMITS.setdefault(name.lower(), Limits())


async def complete(model: ModelSpec, request: Request, on_text: OnText) -> Reply:
    """Stream the answer to `on_text` and return it whole, or raise TryAgain, FitSmaller or GiveUp.

    What was streamed is a preview. Only the returned text is the answer.
    """
    stream = AnswerStream(on_text, in_reasoning=_lone_closing_tags.get(model.id, 0) >= 2)
    try:
        reply = await _providers[model.provider](model, request, stream.feed)
    except ModelError as error:
        error.args = (clean(str(error)),)
        raise
    parts = split_reasoning(_storable(reply.text))
    _lone_closing_tags[model.id] = _lone_closing_tags.get(model.id, 0) + 1 if parts.closed_only else 0
    reasoning = _storable(reply.reasoning) + parts.reasoning
    if not parts.answer or parts.answer.isspace():
        raise GiveUp(_why_empty(model, request, reply.cut, bool(reasoning)), usage=reply.usage)
    stream.finish(parts.answer)
    if parts.answer is reply.text and reasoning == reply.reasoning:
        return reply
    return replace(reply, text=parts.answer, reasoning=reasoning)


async def check(model: ModelSpec) -> str | None:
    """Make one tiny call. None if the model works, else what to fix. A local model is downloaded if need be."""
    request = Request([ChatMessage("user", "Say OK.")], max_tokens=16)
    try:
        # The provider is called directly: a reasoning model that spends 16 tokens on no text still works.
        async with asyncio.timeout(None if model.provider == "local" else CHECK_SECONDS):
            await _providers[model.provider](model, request, lambda text: None)
    except TimeoutError:
        return f"{model.id} did not answer within {CHECK_SECONDS} s. Check that its server is running and not busy."
    except ModelError as error:
        return clean(str(error))
    return None


def _storable(text: str) -> str:
    cleaned = clean(text)
    if cleaned == text:
        return text
    # The two halves of a surrogate pair can arrive in different chunks.
    return clean(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _why_empty(model: ModelSpec, request: Request, cut: bool, reasoned: bool) -> str:
    if cut:
        return (
            f"{model.id} gave an empty answer: it spent all {request.max_tokens} output tokens on reasoning. "
            "Raise its ?max_output= in LOOPWRIGHT_MODELS, or pick another model."
        )
    return f"{model.id} gave an empty answer{', only reasoning' if reasoned else ''}. Retry, or pick another model."

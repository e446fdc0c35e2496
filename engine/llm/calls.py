"""One model call, whatever the provider."""

import asyncio
import difflib
from dataclasses import replace

from engine.llm.errors import GiveUp, ModelError, UnknownModel
from engine.llm.hosted.call import served_models
from engine.llm.replies.reasoning import AnswerStream, split_reasoning
from engine.llm.specs import ModelSpec
from engine.llm.types import ChatMessage, OnText, Reply, Request
from engine.text.clean import clean

CHECK_SECONDS = 60
NAMES_SHOWN = 20

# By model, how many replies in a row had only a closing tag. Two show that its server leaves reasoning in the text.
_lone_closing_tags: dict[str, int] = {}


async def complete(model: ModelSpec, request: Request, on_text: OnText) -> Reply:
    """Stream the answer to `on_text` and return it whole, or raise TryAgain, FitSmaller or GiveUp.

    What was streamed is a preview. Only the returned text is the answer.
    """
    if request.tools and not model.calls_tools:
        raise GiveUp(f"{model.id} cannot call tools. Pick another model.")
    stream = AnswerStream(on_text, model.reasoning_tags, in_reasoning=_lone_closing_tags.get(model.id, 0) >= 2)
    try:
        reply = await model.record.complete(model, request, stream.feed)
    except ModelError as error:
        error.args = (clean(str(error)),)
        raise
    parts = split_reasoning(
        _storable(reply.text), model.reasoning_tags, opened=model.opens_think and not reply.reasoning
    )
    _lone_closing_tags[model.id] = _lone_closing_tags.get(model.id, 0) + 1 if parts.closed_only else 0
    reasoning = _storable(reply.reasoning) + parts.reasoning
    if parts.answer and not parts.answer.isspace():
        stream.finish(parts.answer)
    elif not reply.tool_calls:
        raise GiveUp(_why_empty(model, request, reply.cut, bool(reasoning)), usage=reply.usage)
    if parts.answer is reply.text and reasoning == reply.reasoning:
        return reply
    return replace(reply, text=parts.answer, reasoning=reasoning)


async def check(model: ModelSpec) -> str | None:
    """Make one tiny call. None if the model works, else what to fix. A local model is downloaded if need be."""
    # With the real output limit, which a server may refuse.
    request = Request([ChatMessage("user", "Say OK.")], model.max_output)
    written: list[str] = []
    try:
        # The provider is called directly: a model that sends only reasoning still works.
        async with asyncio.timeout(None if model.record.built_in_runtime else CHECK_SECONDS):
            await model.record.complete(model, request, written.append)
    except TimeoutError:
        if not written:
            return f"{model.id} did not answer within {CHECK_SECONDS} s. Check that its server is running and not busy."
    except UnknownModel as error:
        return clean(f"{str(error).rstrip('.')}. {_offer(model, await served_models(model))}".strip())
    except ModelError as error:
        return clean(str(error))
    return None


def _offer(model: ModelSpec, names: list[str]) -> str:
    if not names:
        return ""
    nearest = difflib.get_close_matches(model.name, names, NAMES_SHOWN, cutoff=0)
    more = f" and {len(names) - len(nearest)} more" if len(names) > len(nearest) else ""
    return f"It offers {', '.join(nearest)}{more}."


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

"""The two wire protocols: what a request looks like, and what each streamed event means."""

from abc import ABC, abstractmethod
from typing import Any

from engine.llm.endpoints import Endpoint
from engine.llm.schemas import wire_schema
from engine.llm.specs import ModelSpec
from engine.llm.types import OnText, Request
from engine.text.clean import clean

# A server that compiles a grammar (llama.cpp, Ollama) unrolls each bound, and refuses a long one.
LONGEST_GRAMMAR_BOUND = 1000


class Exchange(ABC):
    """One request, and what has come back so far. Finish reasons are OpenAI's words."""

    path: str

    def __init__(self, on_text: OnText) -> None:
        self.on_text = on_text
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.refusal: list[str] = []
        self.finish: str | None = None
        self.input_tokens = self.output_tokens = self.cache_read_tokens = self.cache_write_tokens = 0

    @abstractmethod
    def body(self, model: ModelSpec, request: Request, endpoint: Endpoint) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, event: dict[str, Any]) -> str | None:
        """Take in one event, and return the answer text it holds."""


class ChatCompletions(Exchange):
    path = "/chat/completions"

    def body(self, model: ModelSpec, request: Request, endpoint: Endpoint) -> dict[str, Any]:
        # Ollama ignores the newer name without a word; OpenAI's reasoning models refuse the older one.
        limit_name = "max_completion_tokens" if endpoint.is_vendor and model.provider == "openai" else "max_tokens"
        body: dict[str, Any] = {
            "model": model.name,
            "messages": [{"role": message.role, "content": clean(message.content)} for message in request.messages],
            limit_name: request.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if request.schema and (schema := wire_schema(request.schema, _longest_bound(endpoint))):
            held = {"name": "reply", "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": held}
        return body

    def read(self, event: dict[str, Any]) -> str | None:
        if usage := event.get("usage"):
            self.input_tokens = int(usage.get("prompt_tokens") or self.input_tokens)
            # Gemini bills reasoning as output, but counts it only in the total.
            beyond_prompt = int(usage.get("total_tokens") or 0) - self.input_tokens
            self.output_tokens = max(int(usage.get("completion_tokens") or 0), beyond_prompt)
            self.cache_read_tokens = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
        if not event.get("choices"):
            return None
        choice = event["choices"][0]
        if finish := choice.get("finish_reason"):
            self.finish = str(finish).lower()
        delta = choice.get("delta") or choice.get("message") or {}
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            self.reasoning.append(str(thought))
        if refusal := delta.get("refusal"):
            self.refusal.append(str(refusal))
        content = delta.get("content")
        if isinstance(content, list):  # Mistral's reasoning models send typed parts.
            thoughts = [thought for part in content for thought in part.get("thinking", ())]
            self.reasoning += [str(thought.get("text", "")) for thought in thoughts]
            return "".join(part.get("text", "") for part in content)
        return content


class AnthropicMessages(Exchange):
    path = "/v1/messages"
    FINISHES = {"max_tokens": "length", "model_context_window_exceeded": "length", "pause_turn": "error"}

    def body(self, model: ModelSpec, request: Request, endpoint: Endpoint) -> dict[str, Any]:
        turns = [{"role": turn.role, "content": clean(turn.content)} for turn in request.messages]
        messages = [turn for turn in turns if turn["role"] != "system"]
        body: dict[str, Any] = {
            "model": model.name,
            "messages": messages,
            "max_tokens": request.max_tokens,
            "stream": True,
        }
        if system := "\n\n".join(turn["content"] for turn in turns if turn["role"] == "system"):
            body["system"] = system
        if len(messages) > 1:
            # Writing to the cache costs extra, so only a conversation, which will be sent again, asks for it.
            body["cache_control"] = {"type": "ephemeral"}
        if request.schema and (schema := wire_schema(request.schema, 0)):
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def read(self, event: dict[str, Any]) -> str | None:
        delta = event.get("delta") or event.get("content_block") or {}
        if text := delta.get("text"):
            return text
        if thought := delta.get("thinking"):
            self.reasoning.append(str(thought))
        if stop := delta.get("stop_reason"):
            self.finish = self.FINISHES.get(stop, str(stop))
            if explanation := (delta.get("stop_details") or {}).get("explanation"):
                self.refusal.append(str(explanation))
        if usage := event.get("usage") or (event.get("message") or {}).get("usage"):
            fresh = self.input_tokens - self.cache_read_tokens - self.cache_write_tokens
            self.cache_read_tokens = int(usage.get("cache_read_input_tokens") or self.cache_read_tokens)
            self.cache_write_tokens = int(usage.get("cache_creation_input_tokens") or self.cache_write_tokens)
            fresh = int(usage.get("input_tokens") or fresh)
            self.input_tokens = fresh + self.cache_read_tokens + self.cache_write_tokens
            if event.get("type") != "message_start":  # The count it opens with is a placeholder.
                self.output_tokens = int(usage.get("output_tokens") or self.output_tokens)
        return None


def _longest_bound(endpoint: Endpoint) -> int:
    return 0 if endpoint.is_vendor else LONGEST_GRAMMAR_BOUND

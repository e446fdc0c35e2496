"""OpenAI's chat completions, which most servers speak."""

import json
from functools import cached_property
from typing import Any

from engine.llm.protocols.exchange import WireCall, Workaround, result_text
from engine.llm.protocols.tool_calls import ArrivingCall, declaration
from engine.llm.types import ChatMessage, Json

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_OTHER_LIMIT_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class ChatCompletions(WireCall):
    api = "chat"
    path = "/chat/completions"
    reasoning_field = ""  # The name under which the server sent reasoning, even an empty one.

    @cached_property
    def _by_index(self) -> dict[Any, ArrivingCall]:
        return {}

    @cached_property
    def _details(self) -> list[Json]:
        """OpenRouter's signed reasoning, piece by piece."""
        return []

    def body(self) -> Json:
        # Some servers ignore the newer name without a word.
        limit_name = self.endpoint.service.vendor_limit_name if self.endpoint.is_vendor else "max_tokens"
        if Workaround.OTHER_LIMIT_NAME in self.changes:
            limit_name = _OTHER_LIMIT_NAME[limit_name]
        body: Json = {
            "model": self.model.name,
            "messages": [self._message(message, turn) for message, turn in self.history()],
            limit_name: self.max_tokens,
            "stream": True,
            **self.sampling(),
            **self.no_cache_write(),
        }
        if Workaround.NO_STREAM_OPTIONS not in self.changes:
            body["stream_options"] = {"include_usage": True}
        if self.endpoint.address.startswith("https://openrouter.ai/"):
            # By default it cuts the middle out of a prompt that overflows a small model.
            body["plugins"] = [{"id": "context-compression", "enabled": False}]
        if self.model.effort:
            body["reasoning_effort"] = self.model.effort
        if held := self.schema():
            form = {"name": "reply", "schema": held.schema, "strict": held.strict}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        if self.request.tools:
            body["tools"] = [{"type": "function", "function": declaration(tool)} for tool in self.request.tools]
            if self.request.must_answer:
                body["tool_choice"] = "none"
        return body

    def _message(self, message: ChatMessage, turn: Json | None) -> Json:
        if message.role == "tool":
            return {"role": "tool", "tool_call_id": message.tool_call_id, "content": result_text(message)}
        content = self.with_breakpoint(message, "text", self.openai_breakpoint)
        sent: Json = turn or {"role": message.role, "content": content}
        if message.tool_calls and not turn:
            unsigned = self.endpoint.service.unsigned_call or {}
            sent["tool_calls"] = [
                _call(call.id, call.name, json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)) | unsigned
                for call in message.tool_calls
            ]
            sent["content"] = message.content or None
        if message.role == "assistant" and Workaround.ALWAYS_REASONING_CONTENT in self.changes:
            sent.setdefault("reasoning_content", "")
        return sent

    def read(self, event: Json) -> None:
        self.fingerprint = self.fingerprint or str(event.get("system_fingerprint") or "")
        if usage := event.get("usage"):
            self.input_tokens = int(usage.get("prompt_tokens") or self.input_tokens)
            # Gemini bills reasoning as output, but counts it only in the total.
            beyond_prompt = int(usage.get("total_tokens") or 0) - self.input_tokens
            self.output_tokens = max(int(usage.get("completion_tokens") or 0), beyond_prompt)
            details = usage.get("prompt_tokens_details") or {}
            self.cache_read_tokens = int(details.get("cached_tokens") or 0)
            self.cache_write_tokens = int(details.get("cache_write_tokens") or 0)
        if not event.get("choices"):
            return
        choice = event["choices"][0]
        if finish := choice.get("finish_reason"):
            self.finish = str(finish).lower()
        delta = choice.get("delta") or choice.get("message") or {}
        if len(delta) > 1 or "content" not in delta:
            self._read_beside_text(delta)
        content = delta.get("content")
        if isinstance(content, list):  # Mistral's reasoning models send typed parts.
            for thought in (thought for part in content for thought in part.get("thinking", ())):
                self.think(thought.get("text"))
            content = "".join(part.get("text", "") for part in content)
        self.say(content)

    def _read_beside_text(self, delta: Json) -> None:
        self.think(delta.get("reasoning_content") or delta.get("reasoning"))
        named = (name for name in _REASONING_FIELDS if isinstance(delta.get(name), str))
        self.reasoning_field = self.reasoning_field or next(named, "")
        self._details.extend(map(dict, delta.get("reasoning_details") or ()))
        if refusal := delta.get("refusal"):
            self.refusal.append(str(refusal))
        for piece in delta.get("tool_calls") or ():
            function = piece.get("function") or {}
            draft = self._draft_of(piece, function.get("name"))
            self.add_arguments(draft, function.get("arguments"))
            if piece.get("extra_content"):  # Gemini's thought signature.
                draft.extra["extra_content"] = piece["extra_content"]

    def _draft_of(self, piece: Json, name: str | None) -> ArrivingCall:
        """Gemini leaves out `index`, or gives each call the same one. Others repeat one id for every call."""
        call_id, index = str(piece.get("id") or ""), piece.get("index")
        draft = self._by_index.get(index)
        if index is None and call_id:
            draft = next((draft for draft in self.calls if draft.id == call_id), None)
        if draft is None or (name and draft.name and (call_id != draft.id if call_id else index is None)):
            draft = self.start_call(call_id, name)
        draft.id, draft.name = draft.id or call_id, draft.name or str(name or "")
        self._by_index[index] = draft
        return draft

    def turn(self) -> Json:
        calls = [_call(draft.id, draft.name, draft.arguments) | draft.extra for draft in self.calls]
        turn: Json = {"role": "assistant", "content": "".join(self.text) or None, "tool_calls": calls}
        if self._details:
            turn["reasoning_details"] = _joined(self._details)
        elif self.reasoning_field:
            turn[self.reasoning_field] = "".join(self.reasoning)
        return turn


def _call(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _joined(pieces: list[Json]) -> list[Json]:
    """Text and summaries arrive in pieces, and a signature covers the whole."""
    details: list[Json] = []
    for piece in pieces:
        key = str(piece.get("type")).removeprefix("reasoning.")
        last = details[-1] if details else {}
        if key in ("text", "summary") and all(last.get(name) == piece.get(name) for name in ("type", "index")):
            whole = f"{last.get(key) or ''}{piece.get(key) or ''}"
            last |= {name: value for name, value in piece.items() if value} | {key: whole}
        else:
            details.append(piece)
    return details

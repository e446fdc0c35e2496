"""Anthropic's Messages API."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engine.llm.protocols.exchange import WireCall, Workaround
from engine.llm.protocols.tool_calls import ArrivingCall, declaration
from engine.llm.types import ChatMessage, Json

_CACHED: Json = {"cache_control": {"type": "ephemeral"}}
_FINISHES = {"max_tokens": "length", "model_context_window_exceeded": "length", "pause_turn": "error"}


@dataclass
class _Block:
    start: Json
    pieces: dict[str, list[str]] = field(default_factory=dict)  # By field, what the deltas added.
    draft: ArrivingCall | None = None

    def whole(self) -> Json:
        if self.draft:
            return self.start | {"id": self.draft.id, "input": self.draft.call.arguments}
        return self.start | {name: "".join(pieces) for name, pieces in self.pieces.items()}


class AnthropicMessages(WireCall):
    api = "messages"
    path = "/v1/messages"
    models_path = "/v1/models"

    @cached_property
    def _blocks(self) -> dict[Any, _Block]:
        return {}

    def body(self) -> Json:
        request, system = self.request, []
        messages: list[Json] = []
        for message, turn in self.history():
            if message.role == "system":
                system.append(message.content)
            elif message.reused:
                messages.append({"role": message.role, "content": self.with_breakpoint(message, "text", _CACHED)})
            elif message.role != "tool":
                messages.append({"role": message.role, "content": turn or _content(message)})
            elif messages and messages[-1]["role"] == "user" and isinstance(messages[-1]["content"], list):
                messages[-1]["content"].append(_result(message))  # The results of one turn go in one message.
            else:
                messages.append({"role": "user", "content": [_result(message)]})
        body: Json = {"model": self.model.name, "messages": messages, "max_tokens": self.max_tokens, "stream": True}
        if any(system):
            body["system"] = "\n\n".join(system)
        if self.will_be_resent and Workaround.NO_CACHE_CONTROL not in self.changes:
            body |= _CACHED
        if self.model.effort:
            body["output_config"] = {"effort": self.model.effort}
        if held := self.schema(grammar=False):
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": held.schema}
        if request.tools:
            body["tools"] = [declaration(tool, "input_schema") for tool in request.tools]
            if request.must_answer:
                body["tool_choice"] = {"type": "none"}
        return body | self.sampling()

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._add(self._blocks.get(event.get("index")) or self._start(event.get("index"), {}), event["delta"])
            case "content_block_start":
                self._start(event.get("index"), event["content_block"])
            case "message_start":
                # The output count that it opens with is a placeholder.
                self._count((event["message"].get("usage") or {}) | {"output_tokens": 0})
            case "message_delta":
                self._stop(event.get("delta") or {})
                self._count(event.get("usage") or {})
            case "message_stop":
                self.ended = True
            case "message":  # A server that does not stream.
                for index, block in enumerate(event["content"]):
                    self._start(index, block)
                self._stop(event)
                self._count(event.get("usage") or {})

    def _start(self, index: Any, start: Json) -> _Block:
        block = self._blocks[index] = _Block({"type": "text"} | start)
        if block.start["type"] != "text":  # Text blocks side by side are parts of one sentence.
            self.start_passage()
        if start.get("type") == "tool_use":
            block.draft = self.start_call(start.get("id"), start["name"])
            self.add_arguments(block.draft, start.get("input") or None)
        self._add(block, start)
        return block

    def _add(self, block: _Block, delta: Json) -> None:
        self.say(delta.get("text"))
        self.think(delta.get("thinking"))
        if block.draft:
            self.add_arguments(block.draft, delta.get("partial_json"))
        for name in ("text", "thinking", "signature"):
            if delta.get(name):
                block.pieces.setdefault(name, []).append(str(delta[name]))

    def _stop(self, delta: Json) -> None:
        if stop := delta.get("stop_reason"):
            self.finish = _FINISHES.get(stop, str(stop))
            if stop == "refusal" and (explanation := (delta.get("stop_details") or {}).get("explanation")):
                self.refusal.append(str(explanation))

    def _count(self, usage: Json) -> None:
        fresh = self.input_tokens - self.cache_read_tokens - self.cache_write_tokens
        self.cache_read_tokens = int(usage.get("cache_read_input_tokens") or self.cache_read_tokens)
        self.cache_write_tokens = int(usage.get("cache_creation_input_tokens") or self.cache_write_tokens)
        self.input_tokens = int(usage.get("input_tokens") or fresh) + self.cache_read_tokens + self.cache_write_tokens
        self.output_tokens = int(usage.get("output_tokens") or self.output_tokens)

    def turn(self) -> list[Json]:
        blocks = [block.whole() for block in self._blocks.values()]
        # It sends blank text blocks, and refuses them.
        return [block for block in blocks if block["type"] != "text" or (block.get("text") or "").strip()]


def _content(message: ChatMessage) -> str | list[Json]:
    if not message.tool_calls:
        return message.content
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    calls = message.tool_calls
    return [*text, *({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in calls)]


def _result(message: ChatMessage) -> Json:
    result = {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content or "(nothing)"}
    return {**result, "is_error": True} if message.is_error else result

"""OpenAI's Responses API, with nothing stored on the server."""

import json
from functools import cached_property
from typing import Any

from engine.llm.protocols.exchange import Change, Exchange, result_text
from engine.llm.protocols.tool_calls import Draft, declaration
from engine.llm.types import ChatMessage, Json

LEAST_OUTPUT = 16  # OpenAI refuses a lower limit.
_INCOMPLETE = {
    "max_output_tokens": "length",
    "max_messages": "length",
    "reasoning_deadline_exceeded": "length",
    "content_filter": "content_filter",
}


class Responses(Exchange):
    api = "responses"
    path = "/responses"

    @cached_property
    def _items(self) -> list[Json]:
        """The finished output items, in order."""
        return []

    def body(self) -> Json:
        body: Json = {
            "model": self.model.name,
            "input": [item for message, turn in self.history() for item in turn or _items_of(message)],
            "max_output_tokens": max(self.max_tokens, LEAST_OUTPUT),
            "stream": True,
            "store": False,
            **self.sampling(),
        }
        if self.model.effort:
            body["reasoning"] = {"effort": self.model.effort}
        if held := self.schema():
            form = {"type": "json_schema", "name": "reply", "schema": held.schema, "strict": held.strict}
            body["text"] = {"format": form}
        if self.request.tools:
            # Left unsaid, `strict` would make every optional argument required.
            body["tools"] = [{"type": "function", **declaration(tool), "strict": False} for tool in self.request.tools]
            if Change.NO_ENCRYPTED_REASONING not in self.changes:
                body["include"] = ["reasoning.encrypted_content"]
            if self.request.must_answer:
                body["tool_choice"] = "none"
        return body

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self.say(event["delta"])
            case "response.reasoning_text.delta" | "response.reasoning_summary_text.delta":
                self.think(event["delta"])
            case "response.function_call_arguments.delta":
                self.written += len(event["delta"])
            case "response.refusal.delta":
                self.refusal.append(str(event["delta"]))
            case "response.output_item.done":
                self._take_item(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._take_whole(event["response"])
            case None if "output" in event:  # A server that does not stream.
                self._take_whole(event)

    def _take_item(self, item: Json) -> None:
        self._items.append(item)
        if item["type"] == "function_call":
            draft = self.start_call(item.get("call_id"), item["name"])
            draft.pieces.append(str(item.get("arguments") or ""))

    def _take_whole(self, response: Json) -> None:
        if not self._items:
            for item in response.get("output") or ():
                self._take_item(item)
        if not self.text and not self.refusal:
            for part in (part for item in self._items if item["type"] == "message" for part in item["content"]):
                self.say(part.get("text"))
                self.refusal += [str(part["refusal"])] if part.get("refusal") else []
        reason: Any = (response.get("incomplete_details") or {}).get("reason")
        whole = response.get("status", "completed") == "completed"
        self.finish, self.ended = "stop" if whole else _INCOMPLETE.get(reason, "error"), True
        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        self.input_tokens = int(usage.get("input_tokens") or 0)
        self.output_tokens = int(usage.get("output_tokens") or 0)
        self.cache_read_tokens = int(details.get("cached_tokens") or 0)
        self.cache_write_tokens = int(details.get("cache_write_tokens") or 0)
        # llama.cpp calls a reply complete although the output limit ended it.
        if whole and not self.endpoint.is_vendor and self.output_tokens == max(self.max_tokens, LEAST_OUTPUT):
            self.finish = "length"

    def turn(self) -> list[Json]:
        drafts = iter(self.calls)
        items = [_settled(item, next(drafts)) if item["type"] == "function_call" else item for item in self._items]
        if all(item.get("encrypted_content") or item.get("content") for item in items if item["type"] == "reasoning"):
            return items
        # Reasoning with only an id cannot be found again, and an item's id would ask for it.
        kept = [item for item in items if item["type"] != "reasoning"]
        return [{key: value for key, value in item.items() if key != "id"} for item in kept]


def _settled(item: Json, draft: Draft) -> Json:
    return item | {"call_id": draft.id, "arguments": draft.arguments}


def _items_of(message: ChatMessage) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": result_text(message)}]
    items: list[Json] = [
        {"type": "function_call", "call_id": call.id, "name": call.name}
        | {"arguments": json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)}
        for call in message.tool_calls
    ]
    said = {"role": message.role, "content": message.content}
    if message.role == "assistant":
        said["type"] = "message"  # llama.cpp needs it.
    return items if items and not message.content else [said, *items]

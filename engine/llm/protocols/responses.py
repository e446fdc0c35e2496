"""OpenAI's Responses API, with nothing stored on the server."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from engine.llm.errors import TryAgain
from engine.llm.protocols.exchange import BETWEEN_PASSAGES, WireCall, Workaround, result_text
from engine.llm.protocols.tool_calls import ArrivingCall, declaration
from engine.llm.types import ChatMessage, Json

LEAST_OUTPUT = 16  # OpenAI refuses a lower limit.
_INCOMPLETE = {
    "max_output_tokens": "length",
    "max_messages": "length",
    "reasoning_deadline_exceeded": "length",
    "content_filter": "content_filter",
}


class Responses(WireCall):
    api = "responses"
    path = "/responses"
    _in_answer = True  # The message that is arriving is not commentary.

    @cached_property
    def _items(self) -> list[Json]:
        """The finished output items, in order."""
        return []

    def body(self) -> Json:
        items = [item for message, turn in self.history() for item in turn or self._items_of(message)]
        if Workaround.NO_PHASE in self.changes:
            items = [{key: value for key, value in item.items() if key != "phase"} for item in items]
        body: Json = {
            "model": self.model.name,
            "input": items,
            "max_output_tokens": max(self.max_tokens, LEAST_OUTPUT),
            "stream": True,
            "store": False,
            **self.sampling(),
            **self.no_cache_write(),
        }
        if self.model.effort:
            body["reasoning"] = {"effort": self.model.effort}
        if held := self.schema():
            form = {"type": "json_schema", "name": "reply", "schema": held.schema, "strict": held.strict}
            body["text"] = {"format": form}
        if self.request.tools:
            # Left unsaid, `strict` would make every optional argument required.
            body["tools"] = [{"type": "function", **declaration(tool), "strict": False} for tool in self.request.tools]
            if Workaround.NO_ENCRYPTED_REASONING not in self.changes:
                body["include"] = ["reasoning.encrypted_content"]
            if self.request.must_answer:
                body["tool_choice"] = "none"
        return body

    def _items_of(self, message: ChatMessage) -> list[Json]:
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": result_text(message)}]
        items: list[Json] = [
            {"type": "function_call", "call_id": call.id, "name": call.name}
            | {"arguments": json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)}
            for call in message.tool_calls
        ]
        said = {"role": message.role, "content": self.with_breakpoint(message, "input_text", self.openai_breakpoint)}
        if message.role == "assistant":
            said["type"] = "message"  # llama.cpp needs it.
            if self.model.gpt_version >= (5, 3):  # Shown turns with no phase, these may stop at their commentary.
                said["phase"] = "commentary" if items else "final_answer"
        return items if items and not message.content else [said, *items]

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" if self._in_answer:
                self.say(event["delta"])
            case "response.output_item.added" if event["item"]["type"] == "message":
                self._in_answer = _is_answer(event["item"])
                if self._in_answer:
                    self.start_passage()
            case "response.output_text.delta":
                self.reasoned += len(event["delta"])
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
        # A message that was cut off may never be announced as done.
        items = max(self._items, response.get("output") or [], key=len)
        messages = [item for item in items if item["type"] == "message"]
        if not self.refusal:
            self.refusal = [str(part["refusal"]) for item in messages for part in _parts(item) if part.get("refusal")]
        commentary = _text_of(item for item in messages if not _is_answer(item))
        self._settle_text(_text_of(filter(_is_answer, messages)), commentary)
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
        if self.finish == "stop" and commentary and not (self.text or self.refusal):
            raise TryAgain(f"{self.model.id} said what it would do, and stopped before its answer.")

    def _settle_text(self, answer: str, commentary: str) -> None:
        """The finished messages count, since a phase may show only in those. Commentary is kept with the reasoning."""
        if not answer and not commentary:
            return  # The server sent pieces alone.
        if self.calls and not answer:  # Beside calls, it is all that the turn says.
            answer, commentary = commentary, ""
        if not self.text:
            self.say(answer)
        self.text = [answer] if answer else []
        if commentary:
            self.think(BETWEEN_PASSAGES + commentary if self.reasoning else commentary)

    def turn(self) -> list[Json]:
        drafts = iter(self.calls)
        items = [_settled(item, next(drafts)) if item["type"] == "function_call" else item for item in self._items]
        if all(item.get("encrypted_content") or item.get("content") for item in items if item["type"] == "reasoning"):
            return items
        # Reasoning with only an id cannot be found again, and an item's id would ask for it.
        kept = [item for item in items if item["type"] != "reasoning"]
        return [{key: value for key, value in item.items() if key != "id"} for item in kept]


def _settled(item: Json, draft: ArrivingCall) -> Json:
    return item | {"call_id": draft.id, "arguments": draft.arguments}


def _is_answer(message: Json) -> bool:
    """As in OpenAI's SDK, a phase that is not known is no answer either."""
    return (message.get("phase") or "final_answer") == "final_answer"


def _parts(message: Json) -> list[Json]:
    return message.get("content") or []


def _text_of(messages: Iterable[Json]) -> str:
    texts = ("".join(part.get("text") or "" for part in _parts(message)) for message in messages)
    return BETWEEN_PASSAGES.join(filter(None, texts))

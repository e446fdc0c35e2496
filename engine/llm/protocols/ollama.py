"""Ollama's own chat API: one JSON object on each line."""

from engine.llm.protocols.exchange import WireCall, result_text
from engine.llm.protocols.tool_calls import declaration, wire_name
from engine.llm.types import ChatMessage, Json


class OllamaChat(WireCall):
    api = "native"
    path = "/api/chat"
    event_prefix = b""
    fallback_api = "chat"  # A gateway may pass on /v1 alone.

    def body(self) -> Json:
        request, messages = self.request, []
        names: dict[str, str] = {}
        for message, turn in self.history():
            names |= {call.id: wire_name(call.name) if turn else call.name for call in message.tool_calls}
            messages.append(turn or _message(message, names))
        body: Json = {
            "model": self.model.name,
            "messages": messages,
            "stream": True,
            "options": {"num_ctx": self.model.context, "num_predict": self.max_tokens, **self.sampling()},
            # Refuse what does not fit, instead of dropping the oldest turns or half of the prompt.
            "truncate": False,
            "shift": False,
        }
        if effort := self.model.effort:
            body["think"] = False if effort == "none" else effort
        if held := self.schema():
            body["format"] = held.schema
        if request.tools and not request.must_answer:  # It has no way to list tools and forbid them.
            body["tools"] = [{"type": "function", "function": declaration(tool)} for tool in request.tools]
        return body

    def read(self, event: Json) -> None:
        message = event.get("message") or {}
        self.think(message.get("thinking"))
        self.say(message.get("content"))
        for call in message.get("tool_calls") or ():
            draft = self.start_call(call.get("id"), call["function"]["name"])
            self.add_arguments(draft, call["function"].get("arguments"))
        if event.get("done"):
            self.finish, self.ended = str(event.get("done_reason") or "stop"), True
            self.input_tokens = int(event.get("prompt_eval_count") or 0)
            self.output_tokens = int(event.get("eval_count") or 0)

    def turn(self) -> Json:
        calls = [_call(draft.id, draft.name, draft.call.arguments) for draft in self.calls]
        thinking = {"thinking": "".join(self.reasoning)} if self.reasoning else {}
        return {"role": "assistant", "content": "".join(self.text), "tool_calls": calls, **thinking}


def _call(call_id: str, name: str, arguments: Json) -> Json:
    return {"id": call_id, "function": {"name": name, "arguments": arguments}}


def _message(message: ChatMessage, names: dict[str, str]) -> Json:
    sent: Json = {"role": message.role, "content": result_text(message)}
    if message.role == "tool":
        sent |= {"tool_call_id": message.tool_call_id, "tool_name": names.get(message.tool_call_id, "")}
    if message.tool_calls:
        sent["tool_calls"] = [_call(call.id, call.name, call.arguments) for call in message.tool_calls]
    return sent

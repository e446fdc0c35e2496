"""How the scripted server writes an answer in each protocol. A turn with tool calls is signed, as real ones are."""

import json
import re
import secrets


def wire_for(request):
    if request.route.endswith("/v1beta/openai/chat/completions"):
        return GeminiWire
    routes = {
        "/chat/completions": ChatWire,
        "/responses": ResponsesWire,
        "/v1/messages": AnthropicWire,
        "/api/chat": OllamaWire,
    }
    return next((wire for route, wire in routes.items() if request.route.endswith(route)), None)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class Wire:
    TYPE = b"text/event-stream"
    KEEP_ALIVE = ": keep-alive\n\n"

    def __init__(self, answer, input_tokens, request):
        self.answer, self.input_tokens, self.request = answer, input_tokens, request
        self.calls = [
            (
                f"call_{secrets.token_hex(8)}",
                name.replace(".", "__"),
                value if isinstance(value, str) else json.dumps(value),
            )
            for name, value in answer.tool_calls
        ]
        self.signature = secrets.token_urlsafe(24) if self.calls else ""
        self.signed = None  # What must come back with the calls, once `opening` has run.

    @property
    def cache_details(self):
        """From GPT-5.6 on, a prompt of 1,024 tokens is written to the cache unless it opts out."""
        opts_out = self.request.body.get("prompt_cache_options", {}).get("mode") == "explicit"
        writes = re.match(r"gpt-(5\.[6-9]|[6-9])", self.request.model) and self.input_tokens >= 1024 and not opts_out
        cached = self.answer.cached
        return {"cached_tokens": cached, "cache_write_tokens": self.input_tokens - cached if writes else 0}

    def named(self, kind, **data):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"


class ChatWire(Wire):
    def event(self, delta=None, finish=None, written=None):
        data = {"id": "scripted", "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": []}
        if self.answer.fingerprint:
            data["system_fingerprint"] = self.answer.fingerprint
        if delta is not None:
            data["choices"] = [{"index": 0, "delta": delta, "finish_reason": finish}]
        if written is not None:
            data["usage"] = {
                "prompt_tokens": self.input_tokens,
                "completion_tokens": written,
                "total_tokens": self.input_tokens + written,
                "prompt_tokens_details": self.cache_details,
            }
        return f"data: {json.dumps(data)}\n\n"

    def opening(self):
        events = self.event({"role": "assistant", "content": ""})
        if self.calls and self.request.model.startswith("deepseek"):
            self.signed = self.answer.reasoning
        if self.answer.reasoning or self.signed is not None:
            events += self.event({self.answer.reasoning_field: self.answer.reasoning})
        if self.answer.refusal:
            events += self.event({"refusal": self.answer.refusal})
        return events

    def piece(self, text, written):
        return self.event({"content": text}, written=written if self.answer.running_usage else None)

    def tool_calls(self):
        """The events, and the finish reason that stands for "stop"."""
        pieces = []
        for index, (call_id, name, arguments) in enumerate(self.calls):
            pieces.append(
                {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
            )
            pieces += [{"index": index, "function": {"arguments": half}} for half in halves(arguments)]
        return "".join(self.event({"tool_calls": [piece]}) for piece in pieces), "tool_calls" if pieces else "stop"

    def closing(self, written):
        if self.answer.error:
            return f"data: {json.dumps({'error': self.answer.error})}\n\n"
        calls, stop = self.tool_calls()
        if not self.answer.finish:
            return calls + "data: [DONE]\n\n"
        usage = self.event(written=written) if self.answer.usage else ""
        finish = stop if self.answer.finish == "stop" else self.answer.finish
        return calls + self.event({}, finish) + usage + "data: [DONE]\n\n"


class GeminiWire(ChatWire):
    def opening(self):
        events = super().opening()
        self.signed = {"google": {"thought_signature": self.signature}}
        return events

    def tool_calls(self):
        """Whole calls with no index, of which only the first is signed."""
        pieces = [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            | ({} if index else {"extra_content": self.signed})
            for index, (call_id, name, arguments) in enumerate(self.calls)
        ]
        return "".join(self.event({"tool_calls": [piece]}) for piece in pieces), "stop"


class AnthropicWire(Wire):
    KEEP_ALIVE = 'event: ping\ndata: {"type": "ping"}\n\n'
    STOPS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
    index = -1

    def start(self, **block):
        self.index += 1
        return self.named("content_block_start", index=self.index, content_block=block)

    def delta(self, **delta):
        return self.named("content_block_delta", index=self.index, delta=delta)

    def stop(self):
        return self.named("content_block_stop", index=self.index)

    def opening(self):
        message = {"id": "scripted", "type": "message", "role": "assistant", "model": "scripted", "content": []}
        if self.answer.usage:
            cached = self.answer.cached
            fresh = self.input_tokens - cached
            message["usage"] = {"input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": 1}
        events = self.named("message_start", message=message) + self.KEEP_ALIVE
        if self.answer.commentary:
            events += self.start(type="text", text="") + self.delta(type="text_delta", text=self.answer.commentary)
            events += self.stop()
        if self.answer.reasoning or self.calls:
            events += self.start(type="thinking", thinking="", signature="")
            events += "".join(
                self.delta(type="thinking_delta", thinking=half) for half in halves(self.answer.reasoning)
            )
            events += self.delta(type="signature_delta", signature=self.signature) + self.stop()
        if self.calls:
            thinking = {"type": "thinking", "thinking": self.answer.reasoning, "signature": self.signature}
            self.signed = [thinking, {"type": "redacted_thinking", "data": self.signature[::-1]}]
            events += self.start(**self.signed[1]) + self.stop()
        return events + self.start(type="text", text="")

    def piece(self, text, written):
        events = self.delta(type="text_delta", text=text)
        if self.answer.running_usage:
            events += self.named("message_delta", delta={}, usage={"output_tokens": written})
        return events

    def closing(self, written):
        if self.answer.error:
            return self.named("error", error=self.answer.error)
        events = self.stop()
        for call_id, name, arguments in self.calls:
            events += self.start(type="tool_use", id=call_id, name=name, input={})
            events += "".join(self.delta(type="input_json_delta", partial_json=half) for half in halves(arguments))
            events += self.stop()
        if not self.answer.finish:
            return events
        stop = "refusal" if self.answer.refusal else self.STOPS.get(self.answer.finish, self.answer.finish)
        delta = {"stop_reason": "tool_use" if self.calls and stop == "end_turn" else stop}
        usage = {"usage": {"output_tokens": written}} if self.answer.usage else {}
        return events + self.named("message_delta", delta=delta, **usage) + self.named("message_stop")


class ResponsesWire(Wire):
    def opening(self):
        self.output = []
        events = self.named("response.created", response={"status": "in_progress", "error": None, "output": []})
        if self.answer.reasoning:
            events += self.named("response.reasoning_summary_text.delta", delta=self.answer.reasoning)
        if self.calls:
            self.signed = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": self.signature}
            events += self.named("response.output_item.added", item=self.signed | {"encrypted_content": "unfinished"})
            events += self.done(self.signed)
        if self.answer.refusal:
            events += self.named("response.refusal.delta", delta=self.answer.refusal)
        if said := self.answer.commentary:
            events += self.named("response.output_item.added", item=self.message("commentary"))
            events += self.piece(said, 0) + self.done(self.message("commentary", said))
        if self.answer.pieces():
            events += self.named("response.output_item.added", item=self.message())
        return events

    def message(self, phase=None, text=None):
        if not phase and (self.answer.commentary or re.match(r"gpt-(5\.[3-9]|[6-9])", self.request.model)):
            phase = "commentary" if self.calls else "final_answer"
        content = [{"type": "output_text", "text": text, "annotations": []}] if text else []
        item = {"type": "message", "id": f"msg_{len(self.output)}", "role": "assistant", "content": content}
        return item | ({"phase": phase} if phase else {})

    def done(self, item):
        self.output.append(item)
        return self.named("response.output_item.done", item=item)

    def piece(self, text, written):
        return self.named("response.output_text.delta", delta=text)

    def closing(self, written):
        answer, events = self.answer, ""
        if answer.error:
            return self.named("response.failed", response={"status": "failed", "error": answer.error, "output": []})
        if text := "".join(answer.pieces()):
            events += self.done(self.message(text=text))
        for call_id, name, arguments in self.calls:
            events += "".join(self.named("response.function_call_arguments.delta", delta=h) for h in halves(arguments))
            call = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name}
            events += self.done(call | {"arguments": arguments})
        if not answer.finish:
            return events
        response = {"status": "completed", "error": None, "output": self.output}
        if answer.finish != "stop":
            reason = "max_output_tokens" if answer.finish == "length" else answer.finish
            response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        if answer.usage:
            counts = {"input_tokens": self.input_tokens, "output_tokens": written}
            response["usage"] = counts | {"input_tokens_details": self.cache_details}
        return events + self.named(f"response.{response['status']}", response=response)


class OllamaWire(Wire):
    TYPE = b"application/x-ndjson"
    KEEP_ALIVE = "\n"

    def line(self, message, **fields):
        return json.dumps({"message": {"role": "assistant", "content": "", **message}, "done": False, **fields}) + "\n"

    def opening(self):
        return self.line({"thinking": self.answer.reasoning})

    def piece(self, text, written):
        return self.line({"content": text})

    def closing(self, written):
        if self.answer.error:
            return json.dumps({"error": self.answer.error["message"]}) + "\n"
        calls = [{"function": {"name": name, "arguments": json.loads(arguments)}} for _, name, arguments in self.calls]
        events = self.line({"tool_calls": calls})
        counts = {"prompt_eval_count": self.input_tokens, "eval_count": written} if self.answer.usage else {}
        return events + (
            self.line({}, done=True, done_reason=self.answer.finish, **counts) if self.answer.finish else ""
        )

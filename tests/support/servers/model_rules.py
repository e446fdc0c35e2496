"""What providers document refusing in a conversation with tools: from their manuals and SDKs, not from calls."""

import hashlib
import json
import re
from functools import cache

from jsonschema import Draft202012Validator, FormatChecker

from tests.support.servers.model_wires import AnthropicWire, ChatWire, GeminiWire, OllamaWire, ResponsesWire, wire_for

UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def prefix(request, length=None):
    """All that a turn's signature covers."""
    covered = [request.model, request.body.get("tools"), request.messages[:length]]
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).digest()


def calls_and_results(part):
    """The ids of the calls that a part makes, and of the one that it answers."""
    calls = [call["id"] for call in part.get("tool_calls") or ()]
    if part.get("type") in ("tool_use", "function_call"):
        calls = [part.get("call_id") or part["id"]]
    answered = part.get("tool_call_id") or part.get("tool_use_id")
    return calls, part["call_id"] if part.get("type") == "function_call_output" else answered


def schemas(request):
    tools = [tool.get("function", tool) for tool in request.body.get("tools", ())]
    return [tool.get("parameters") or tool.get("input_schema") or {} for tool in tools]


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from objects_in(part)


@cache
def is_a_schema(text):
    checker = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=FormatChecker(["regex"]))
    return checker.is_valid(json.loads(text))


def openai_schemas(request):
    """These, and Anthropic's below, are from the errors that users have reported."""
    for schema in schemas(request):
        if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "const", "not"}:
            yield "Invalid schema: it must have type 'object' and not 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top."
        if any(node.get("type") == "array" and "items" not in node for node in objects_in(schema)):
            yield "Invalid schema for function: array schema missing items."
        if not is_a_schema(json.dumps(schema)):
            yield "Invalid schema for function: it is not valid under any of the given schemas."


def anthropic_schemas(request):
    for schema in schemas(request):
        if schema.keys() & {"oneOf", "anyOf", "allOf"}:
            yield "input_schema does not support oneOf, allOf, or anyOf at the top level"
        if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in schema.get("properties", ())):
            yield "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
        if not is_a_schema(json.dumps(schema)):
            yield "input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12"


class Rules:
    def __init__(self):
        self.issued = {}  # By the id of a turn's first call: the prompt that led to it, and its wire.

    def remember(self, request, wire):
        self.issued[wire.calls[0][0]] = (prefix(request), wire)

    def broken_by(self, request):
        if not request.body.get("tools") and not request.tool_results:
            return None
        own = {
            AnthropicWire: self.anthropic,
            ChatWire: self.chat,
            GeminiWire: self.gemini,
            ResponsesWire: self.responses,
            OllamaWire: lambda request: (),
        }
        return next(self.everyone(request), None) or next(iter(own[wire_for(request)](request)), None)

    def everyone(self, request):
        names = [tool.get("function", tool)["name"] for tool in request.body.get("tools", ())]
        if len(set(names)) < len(names) or not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names):
            yield "Tool names must be unique and match ^[a-zA-Z0-9_-]{1,64}$."
        waiting, seen = set(), set()
        for part in request.parts:
            calls, answered = calls_and_results(part)
            if answered and answered not in waiting:
                yield f"No tool call was found for the result with the id {answered}."
            if waiting and not answered and part.get("type", "message") == "message":
                break
            if seen.intersection(calls):
                yield "The ids of tool calls must be unique."
            waiting = (waiting | set(calls)) - {answered}
            seen.update(calls)
        if waiting:
            yield f"Each tool call must be followed by its result, and {min(waiting)} is not."

    def chat(self, request):
        yield from openai_schemas(request)
        if re.match(r"gpt-(5\.[4-9]|[6-9])", request.model) and request.body.get("reasoning_effort") != "none":
            yield "Function tools with reasoning_effort are not supported here. Please use /v1/responses instead."
        for message in request.messages:
            calls = message.get("tool_calls") or ()
            for call in calls:
                json.loads(call["function"]["arguments"])
            if calls and request.model.startswith("deepseek"):
                _, wire = self.issued.get(calls[0]["id"], (None, None))
                own = wire and wire.request.model == request.model
                if "reasoning_content" not in message or (own and wire.signed != message["reasoning_content"]):
                    yield "The `reasoning_content` in the thinking mode must be passed back to the API."

    def gemini(self, request):
        for first in (message["tool_calls"][0] for message in request.messages if message.get("tool_calls")):
            _, wire = self.issued.get(first["id"], (None, None))
            if "extra_content" not in first:
                yield "Function call is missing a thought_signature in functionCall parts."
            elif first["extra_content"] not in (UNSIGNED, wire and wire.signed):
                yield "Corrupted thought signature."

    def anthropic(self, request):
        yield from anthropic_schemas(request)
        for index, message in enumerate(request.messages):
            blocks = message["content"] if isinstance(message["content"], list) else []
            ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if not all(re.fullmatch(r"[a-zA-Z0-9_-]+", call_id) for call_id in ids):
                yield "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
            if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                yield "messages: text content blocks must be non-empty"
            before, wire = self.issued.get(ids[0] if ids else None, (None, None))
            if isinstance(wire, AnthropicWire) and before == prefix(request, index):
                if blocks[:2] != wire.signed:
                    yield "`thinking` or `redacted_thinking` blocks must come first, and cannot be modified."
            elif any("thinking" in block["type"] for block in blocks):
                yield "Invalid `signature` in `thinking` block: the messages before it have changed."

    def responses(self, request):
        yield from openai_schemas(request)
        items = request.messages
        for index, item in enumerate(items):
            if (
                item.get("type") == "reasoning"
                and not request.body.get("store", True)
                and "encrypted_content" not in item
            ):
                yield f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."
            if item.get("type") == "function_call" and "id" in item and item["call_id"] in self.issued:
                _, wire = self.issued[item["call_id"]]
                if wire.signed not in items[max(index - 2, 0) : index]:
                    yield f"Item '{item['id']}' was provided without its required 'reasoning' item."

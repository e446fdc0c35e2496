"""Tools for a model that cannot call them. They are described in the prompt, and it writes each call as a line."""

import json
import re
import time
from dataclasses import replace

from engine.llm.calls import complete
from engine.llm.errors import ToolsRefused, TryAgain
from engine.llm.protocols.tool_calls import ArrivingCall, settle
from engine.llm.specs import ModelSpec
from engine.llm.types import ChatMessage, OnText, Reply, Request

REMEMBERED_SECONDS = 3600
HOW_TO_CALL = (
    'To use a tool, write a line like this, and then stop: CALL name {"argument": "value"}\n'
    "Its result comes in the next message. A reply with no such line is your answer. The tools:"
)
_CALL = re.compile(r"^[ `]*CALL +(\S+) *(\{.*?)?[ `]*$", re.MULTILINE)

_refused_until: dict[str, float] = {}  # By model.


def takes_tools(model: ModelSpec) -> bool:
    """As far as this process knows."""
    return model.calls_tools and time.monotonic() >= _refused_until.get(model.id, 0)


async def complete_with_tools(model: ModelSpec, request: Request, on_text: OnText, *, in_words: bool = True) -> Reply:
    """As `complete`, whether or not the model's server takes tools. Unless `in_words`, a refusal is a TryAgain."""
    if not request.tools or takes_tools(model):
        try:
            return await complete(model, request, on_text)
        except ToolsRefused:
            if not request.tools:
                raise
            _refused_until[model.id] = time.monotonic() + REMEMBERED_SECONDS
    if not in_words:
        raise TryAgain("The model's server takes no tools, so it is asked in plain text.", after=0)
    reply = await complete(model, _in_words(request), on_text)
    lines = list(_CALL.finditer(reply.text))
    if not lines:
        return reply
    drafts = [ArrivingCall(name=line[1], pieces=[line[2] or ""]) for line in lines]
    calls = settle(drafts, request, cut=reply.cut and lines[-1].end() == len(reply.text))
    # What follows its first call was written without the results, and may make them up.
    return replace(reply, text=reply.text[: lines[0].start()].strip(), tool_calls=calls)


def _in_words(request: Request) -> Request:
    listed = [f"{tool.name}: {tool.description} Arguments: {json.dumps(tool.parameters)}" for tool in request.tools]
    system = [message.content for message in request.messages if message.role == "system"]
    messages = [ChatMessage("system", "\n\n".join([*system, "\n".join([HOW_TO_CALL, *listed])]))]
    names = {call.id: call.name for message in request.messages for call in message.tool_calls}
    closing = [ChatMessage("user", "You can use no more tools. Give your answer.")] if request.must_answer else []
    for message in (message for message in [*request.messages, *closing] if message.role != "system"):
        role, text = message.role, message.content
        if role == "tool":
            role, text = "user", f"The result of {names[message.tool_call_id]}:\n{text}"
        for call in message.tool_calls:
            text = f"{text}\nCALL {call.name} {json.dumps(call.arguments, ensure_ascii=False)}".lstrip()
        if messages[-1].role == role:
            text = f"{messages.pop().content}\n\n{text}"
        messages.append(ChatMessage(role, text))
    # Held to its schema, a reply could not be a call. The prompt states the schema too.
    schema = request.schema if request.must_answer else None
    return replace(request, messages=messages, tools=(), must_answer=False, schema=schema)

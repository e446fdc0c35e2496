"""Model calls: messages in, a stream of text out. The SDKs and the built-in runtime load on first use."""

from engine.llm.calls import Provider, check, complete, register_provider
from engine.llm.clients import close_clients
from engine.llm.errors import FitSmaller, GiveUp, ModelError, NeedsRepair, TryAgain
from engine.llm.specs import STARTER, STARTER_NOTICE, ModelSpec, parse_models
from engine.llm.structured import last_json_object, parse_reply, schema_instruction
from engine.llm.types import ChatMessage, Reply, Request, Tool, ToolCall, Usage
from engine.llm.weights import download

Message = ChatMessage  # Its released name.

__all__ = [
    "STARTER",
    "STARTER_NOTICE",
    "ChatMessage",
    "FitSmaller",
    "GiveUp",
    "Message",
    "ModelError",
    "ModelSpec",
    "NeedsRepair",
    "Provider",
    "Reply",
    "Request",
    "Tool",
    "ToolCall",
    "TryAgain",
    "Usage",
    "check",
    "close_clients",
    "complete",
    "download",
    "last_json_object",
    "parse_models",
    "parse_reply",
    "register_provider",
    "schema_instruction",
]

"""Model calls: messages in, a stream of text out. The HTTP client and the built-in runtime load on first use."""

from engine.llm.calls import check, complete
from engine.llm.endpoints import find_endpoint
from engine.llm.errors import FitSmaller, GiveUp, ModelError, NeedsRepair, TryAgain
from engine.llm.hosted.clients import close_clients
from engine.llm.local.weights import download
from engine.llm.providers import load_providers, register_provider
from engine.llm.providers.local import STARTER_NOTICE
from engine.llm.registry import Provider
from engine.llm.replies.reasoning import split_reasoning
from engine.llm.replies.structured import last_json_object, parse_reply, schema_instruction
from engine.llm.replies.validation import schema_problem, value_problems
from engine.llm.specs import STARTER, ModelSpec, parse_models
from engine.llm.types import ChatMessage, Reply, Request, Tool, ToolCall, Usage

__all__ = [
    "STARTER",
    "STARTER_NOTICE",
    "ChatMessage",
    "FitSmaller",
    "GiveUp",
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
    "find_endpoint",
    "last_json_object",
    "load_providers",
    "parse_models",
    "parse_reply",
    "register_provider",
    "schema_instruction",
    "schema_problem",
    "split_reasoning",
    "value_problems",
]

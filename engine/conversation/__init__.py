"""A model that works with tools until it has an answer. Each job that lets a model ask for things uses it."""

from engine.conversation.conversation import Conversation, Writing
from engine.conversation.prompts import Growth, Sequel
from engine.conversation.thread import Said, fitted_parts
from engine.conversation.tools import CallStatus, Told, Tool, ToolSet, Use

__all__ = [
    "CallStatus",
    "Conversation",
    "Growth",
    "Said",
    "Sequel",
    "Told",
    "Tool",
    "ToolSet",
    "Use",
    "Writing",
    "fitted_parts",
]

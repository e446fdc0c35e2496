"""A model that works with tools until it has an answer. Each job that lets a model ask for things uses it."""

from engine.conversation.conversation import Conversation
from engine.conversation.prompts import Sequel
from engine.conversation.thread import Said, fitted_parts
from engine.conversation.tools import CallStatus, Told, Tool, ToolSet, Use

__all__ = ["CallStatus", "Conversation", "Said", "Sequel", "Told", "Tool", "ToolSet", "Use", "fitted_parts"]

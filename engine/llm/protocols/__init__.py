"""The wire protocols: what a request looks like, and what each streamed event means."""

from engine.llm.protocols.chat import ChatCompletions
from engine.llm.protocols.exchange import WireCall
from engine.llm.protocols.messages import AnthropicMessages
from engine.llm.protocols.ollama import OllamaChat
from engine.llm.protocols.responses import Responses

PROTOCOLS: dict[str, type[WireCall]] = {
    protocol.api: protocol for protocol in (ChatCompletions, Responses, AnthropicMessages, OllamaChat)
}

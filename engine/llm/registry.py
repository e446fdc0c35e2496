"""All that differs between providers, as one record each. The built-in ones are in `providers/`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.llm.types import Json, OnText, Reply, Request

if TYPE_CHECKING:
    from engine.llm.specs import ModelSpec

Provider = Callable[["ModelSpec", Request, OnText], Awaitable[Reply]]


@dataclass(frozen=True)
class TokenLimits:
    """A server that has less room says so, and the prompt is fitted again."""

    context: int = 128_000
    output: int = 16_384


@dataclass(frozen=True)
class Service:
    """How a provider's servers are found and spoken to."""

    url_variable: str
    default_url: str
    key_variables: tuple[str, ...]
    apis: tuple[str, ...]  # Names in `PROTOCOLS`. The first is the default.
    efforts: tuple[str, ...]
    read_url: Callable[[str], str] = str
    has_vendor: bool = True  # The default address is the provider's own service, which needs a key.
    vendor_api: str = ""  # The default there, if it is another.
    vendor_limit_name: str = "max_tokens"  # In chat completions.
    headers: Mapping[str, str] = field(default_factory=dict)
    # The variables by which the provider's own SDK adds headers: one for each, and one of `Name: value` lines.
    header_variables: Mapping[str, str] = field(default_factory=dict)
    custom_headers_variable: str = ""
    workspace_header: str = ""  # For a key that can act in several workspaces, it says in which.
    workspace_variable: str = ""
    unsigned_call: Json | None = None  # Added to a tool call that this model did not write.
    cuts_prompts: bool = False  # Its servers may drop what does not fit, without a word.
    embeds: bool = True  # It serves OpenAI's /embeddings.
    install_command: str = ""  # Followed by a name, it puts that model on the server.


@dataclass(frozen=True)
class ProviderRecord:
    name: str
    complete: Provider
    limits: Callable[[str], TokenLimits] = lambda model_name: TokenLimits()
    service: Service | None = None
    calls_tools: bool = False
    listed_as: str = ""  # In the price list.
    suggested: str = ""  # A current model, for the manual and for messages.
    built_in_runtime: bool = False  # Its models are free, may be named by a path, and are downloaded on first use.
    at_once: int = 32  # A table's calls in flight. Few, where a server only queues them before everybody else's.


PROVIDERS: dict[str, ProviderRecord] = {}

"""The models an operator offers, read from LOOPWRIGHT_MODELS."""

import math
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property

from engine.llm.prices import Listing, find_listing
from engine.llm.types import Usage

STARTER = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
STARTER_NOTICE = (
    "The starter model is tiny: it shows how Loopwright works, but it writes poorly. "
    "For real work, set LOOPWRIGHT_MODELS=openai:gpt-5 and OPENAI_API_KEY, or name any other strong model."
)
MIN_CONTEXT = 256


@dataclass(frozen=True)
class Limits:
    context: int = 128_000
    output: int = 16_384


# A server that has less room says so, and the prompt is fitted again. Ollama alone cuts silently, so it starts low.
PROVIDER_LIMITS = {
    "openai": Limits(),
    "anthropic": Limits(200_000, 32_000),
    "gemini": Limits(1_000_000, 32_768),
    "ollama": Limits(4096),
    "local": Limits(8192, 2048),
}
_STARTER_LIMITS = Limits(2048, 320)
_OPENAI_REASONING_LIMITS = Limits(200_000, 32_768)  # Their reasoning counts as output.


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    context: int
    max_output: int
    stated_price: tuple[float, float] | None = None
    calls_tools: bool = False

    @cached_property
    def id(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def is_starter(self) -> bool:
        return self.id.lower() == STARTER.lower()

    @cached_property
    def price(self) -> tuple[float, float] | None:
        """Dollars per million tokens, in and out. The first look-up loads the price list, which takes 0.3 s."""
        if self.stated_price is not None:
            return self.stated_price
        if self.provider == "local":
            return (0.0, 0.0)
        return self._listing.price if self._listing else None

    def cost(self, usage: Usage) -> float | None:
        """Dollars. A listed price counts cached input and long-prompt tiers; a stated price is flat."""
        if self._listing:
            return self._listing.cost(usage)
        if self.price is None:
            return None
        return (usage.input_tokens * self.price[0] + usage.output_tokens * self.price[1]) / 1e6

    def with_context(self, context: int) -> "ModelSpec":
        """The same model in a smaller context, with its output limit shrunk to match."""
        return replace(self, context=context, max_output=min(self.max_output, context // 4))

    @cached_property
    def _listing(self) -> Listing | None:
        return find_listing(self.provider, self.name) if self.stated_price is None else None


def parse_models(text: str) -> list[ModelSpec]:
    """Read `provider:name?option=value&…`, comma-separated. No entries means the starter."""
    models: dict[str, ModelSpec] = {}
    for entry in [part.strip() for part in re.split(r"[,\n]", text) if part.strip()] or [STARTER]:
        try:
            model = _parse_entry(entry)
            if models.setdefault(model.id, model) != model:
                raise ValueError("the model is listed twice, with different options")
        except ValueError as error:
            raise ValueError(f"LOOPWRIGHT_MODELS has {entry.partition('?')[0]!r}, but {error}.") from None
    return list(models.values())


def _parse_entry(entry: str) -> ModelSpec:
    head, _, query = entry.partition("?")
    provider, _, name = (part.strip() for part in head.partition(":"))
    provider = provider.lower()
    if provider not in PROVIDER_LIMITS or not name:
        raise ValueError(f"a model is written PROVIDER:NAME, where PROVIDER is one of {', '.join(PROVIDER_LIMITS)}")
    if provider != "local" and re.search(r"\s", name):
        raise ValueError("a name has no spaces; put commas between models")
    options = {}
    for pair in filter(str.strip, query.split("&")):
        option, _, value = (part.strip().lower() for part in pair.partition("="))
        if option not in ("context", "max_output", "price"):
            raise ValueError(f"{option!r} is not an option; the options are context, max_output and price")
        options[option] = value

    limits = _default_limits(provider, name)
    context = _tokens(options, "context", MIN_CONTEXT) or limits.context
    max_output = _tokens(options, "max_output", 1) or min(limits.output, context // 4)
    if max_output > context // 2:
        raise ValueError(f"max_output may be at most half of the context, which is {context} tokens")
    price = _price(options["price"]) if "price" in options else None
    return ModelSpec(provider, name, context, max_output, price, calls_tools=provider != "local")


def _default_limits(provider: str, name: str) -> Limits:
    if f"{provider}:{name}".lower() == STARTER.lower():
        return _STARTER_LIMITS
    if provider == "openai" and re.match(r"(o\d|gpt-[5-9])(?!.*chat)", name):
        return _OPENAI_REASONING_LIMITS
    served = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()
    if provider == "ollama" and served.isdecimal() and int(served) >= MIN_CONTEXT:
        return Limits(int(served))
    return PROVIDER_LIMITS[provider]


def _tokens(options: dict[str, str], option: str, least: int) -> int | None:
    if option not in options:
        return None
    digits = options[option].replace("_", "")
    if not digits.isdecimal() or int(digits) < least:
        raise ValueError(f"{option} must be a whole number of tokens, at least {least}, not {options[option]!r}")
    return int(digits)


def _price(value: str) -> tuple[float, float]:
    problem = ValueError(f"price must be dollars per million tokens as IN/OUT, such as 1.25/10, not {value!r}")
    try:
        price_in, price_out = (float(part.strip().removeprefix("$")) for part in value.split("/"))
    except ValueError:
        raise problem from None
    if not (0 <= price_in < math.inf and 0 <= price_out < math.inf):
        raise problem
    return price_in, price_out

"""The models an operator offers, read from LOOPWRIGHT_MODELS."""

import math
import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import unquote, urlsplit

from engine.llm.prices import ListedPrice, find_listing
from engine.llm.registry import PROVIDERS, ProviderRecord, Service
from engine.llm.types import Usage

STARTER = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
MIN_CONTEXT = 256
WORKSPACE_ID = re.compile(r"[A-Za-z0-9_-]+")

_OPTIONS = ("context", "max_output", "price", "as", "tools", "opens_think", "at_once")
_SERVICE_OPTIONS = ("url", "key", "api", "effort")
# Their chat templates write <think> into the prompt, so a reply has only the closing tag.
_OPENS_THINK = re.compile(r"deepseek-r1|qwq|thinking|qwen3\.[5-9]", re.IGNORECASE)
# Google advises against any other temperature from Gemini 3 on: a low one makes it loop.
_OWN_TEMPERATURE = re.compile(r"gemini-([3-9]|\d\d|[a-z-]+-latest)", re.IGNORECASE)
_GPT_VERSION = re.compile(r"gpt-(\d)(?!\d)(?:\.(\d+))?", re.IGNORECASE)  # Azure's gpt-35 is 3.5.


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    context: int
    max_output: int
    stated_price: tuple[float, float] | None = None
    calls_tools: bool = False
    alias: str = ""
    url: str = field(default="", repr=False)  # Its own server, in place of the provider's.
    key_variable: str = ""
    api: str = ""
    effort: str = ""
    opens_think: bool = False
    workspace: str = ""
    at_once: int = 1  # The most calls that one table has in flight.

    @cached_property
    def id(self) -> str:
        return self.alias or f"{self.provider}:{self.name}"

    @property
    def record(self) -> ProviderRecord:
        return PROVIDERS[self.provider]

    @property
    def is_starter(self) -> bool:
        return f"{self.provider}:{self.name}".lower() == STARTER.lower()

    @property
    def takes_temperature(self) -> bool:
        return not _OWN_TEMPERATURE.search(self.name)

    @cached_property
    def gpt_version(self) -> tuple[int, int]:
        """(0, 0) for a model of another family."""
        found = _GPT_VERSION.search(self.name)
        return (int(found[1]), int(found[2] or 0)) if found else (0, 0)

    @property
    def reasoning_tags(self) -> tuple[str, ...]:
        """Google serves Gemma's reasoning in the text, in a tag that other models may be asked to write."""
        return ("think", "thought") if "gemma" in self.name.lower() else ("think",)

    @property
    def price(self) -> tuple[float, float] | None:
        """Dollars per million tokens, in and out, now. The first look-up loads the price list, which takes 0.3 s."""
        if self.stated_price is not None:
            return self.stated_price
        if self.record.built_in_runtime:
            return (0.0, 0.0)
        return self._listing.price if self._listing else None

    def cost(self, usage: Usage) -> float | None:
        """Dollars. A listed price counts cached input and long-prompt tiers; a stated price is flat."""
        if self._listing:
            return self._listing.cost(usage)
        if (price := self.price) is None:
            return None
        return (usage.input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6

    @cached_property
    def _listing(self) -> ListedPrice | None:
        record = self.record
        if self.stated_price is not None or not (record.listed_as and record.service):
            return None
        url = self.url or os.environ.get(record.service.url_variable, "").strip()
        return find_listing(record.listed_as, self.name, url)


def parse_models(text: str, *, variable: str = "LOOPWRIGHT_MODELS") -> list[ModelSpec]:
    """Read `provider:name?option=value&…`, comma-separated. No entries means the starter."""
    models: dict[str, ModelSpec] = {}
    for entry in [part.strip() for part in re.split(r"[,\n]", text) if part.strip()] or [STARTER]:
        try:
            model = _parse_entry(entry)
            if models.setdefault(model.id, model) != model:
                raise ValueError(f"{model.id} is listed twice, with different options; give each its own as=ALIAS")
        except ValueError as error:
            raise ValueError(f"{variable} has {re.split('[?&]', entry)[0]!r}, but {error}.") from None
    return list(models.values())


def web_address(service: Service, text: str) -> str:
    """The address as a URL, or ValueError."""
    parts = urlsplit(text and service.read_url(text))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", text):
        raise ValueError
    return parts._replace(path=parts.path.rstrip("/"), fragment="").geturl()


def _parse_entry(entry: str) -> ModelSpec:
    head, _, query = entry.partition("?")
    provider, _, name = (part.strip() for part in head.partition(":"))
    record = PROVIDERS.get(provider.lower())
    if not record or not name:
        raise ValueError(f"a model is written PROVIDER:NAME, where PROVIDER is one of {', '.join(PROVIDERS)}")
    if not record.built_in_runtime and re.search(r"\s", name):
        raise ValueError("a name has no spaces; put commas between models")
    if re.search(r"&\w+=", name):
        raise ValueError("a ? must come before its first option")
    known: tuple[str, ...] = _OPTIONS + _SERVICE_OPTIONS if record.service else _OPTIONS
    if record.service and record.service.workspace_header:
        known += ("workspace",)
    options = _read_options(query, known)

    limits = record.limits(name)
    context = _count(options, "context", MIN_CONTEXT) or limits.context
    max_output = _count(options, "max_output", 1) or min(limits.output, context // 4)
    if max_output > context // 2:
        raise ValueError(f"max_output may be at most half of the context, which is {context} tokens")
    if "as" in options and not re.fullmatch(r"[\w.:/-]{1,100}", options["as"]):
        raise ValueError("as must be a name of up to 100 letters, digits and . : / - _")
    tools = _choice(options, "tools", ("yes", "no") if record.calls_tools else ("no",))
    opens_think = _choice(options, "opens_think", ("yes", "no"))
    model = ModelSpec(
        record.name,
        name,
        context,
        max_output,
        _price(options["price"]) if "price" in options else None,
        calls_tools=record.calls_tools and tools != "no",
        alias=options.get("as", ""),
        opens_think=opens_think == "yes" if opens_think else bool(_OPENS_THINK.search(name)),
        at_once=_count(options, "at_once", 1, "calls") or record.at_once,
    )
    return _with_service(model, record.service, options) if record.service else model


def _read_options(query: str, known: tuple[str, ...]) -> dict[str, str]:
    options = {}
    for pair in filter(str.strip, query.split("&")):
        option, _, value = (part.strip() for part in pair.partition("="))
        if option.lower() not in known:
            raise ValueError(f"{option!r} is not an option; the options are {', '.join(known)}")
        options[option.lower()] = value
    return options


def _with_service(model: ModelSpec, service: Service, options: dict[str, str]) -> ModelSpec:
    """An error quotes neither the address nor the key, since either can hold a secret."""
    url = options.get("url")
    if url is not None:
        try:
            url = web_address(service, url.replace("%26", "&") if "://" in url else unquote(url))
        except ValueError:
            raise ValueError("url must be a web address, such as http://127.0.0.1:8080/v1") from None
    if "key" in options and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", options["key"]):
        raise ValueError("key must be the name of the variable that holds the key, in capitals, such as key=MY_KEY")
    workspace = options.get("workspace", "")
    if "workspace" in options and not WORKSPACE_ID.fullmatch(workspace):
        raise ValueError("workspace must be a workspace's id, such as wrkspc_01AbC")
    api, effort = _choice(options, "api", service.apis), _choice(options, "effort", service.efforts)
    return replace(
        model, url=url or "", key_variable=options.get("key", ""), api=api, effort=effort, workspace=workspace
    )


def _choice(options: dict[str, str], option: str, choices: tuple[str, ...]) -> str:
    if option in options and options[option].lower() not in choices:
        raise ValueError(f"{option} must be {' or '.join(choices)} for this provider, not {options[option]!r}")
    return options.get(option, "").lower()


def _count(options: dict[str, str], option: str, least: int, noun: str = "tokens") -> int | None:
    if option not in options:
        return None
    digits = options[option].replace("_", "")
    if not digits.isdecimal() or int(digits) < least:
        raise ValueError(f"{option} must be a whole number of {noun}, at least {least}, not {options[option]!r}")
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

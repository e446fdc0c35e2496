"""Where a model's server is, how to sign in and how long to wait, read from the environment at each call."""

import math
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from engine.llm.errors import GiveUp
from engine.llm.registry import Service
from engine.llm.specs import WORKSPACE_ID, ModelSpec, web_address

DEFAULT_TIMEOUT = 300.0  # A reasoning model can think for minutes before its first byte.
DEFAULT_DEADLINE = 3600.0


@dataclass(frozen=True)
class Endpoint:
    service: Service = field(compare=False, repr=False)
    url: str = field(repr=False)
    key: str = field(repr=False)
    url_variable: str  # These two say, for a message, where each is set.
    key_variable: str
    is_vendor: bool  # The provider's own service, not a server that speaks its protocol.
    is_usual: bool  # The provider's variables chose it, not the model's own `url=`.
    workspace: str = ""
    workspace_variable: str = ""

    @property
    def address(self) -> str:
        """The URL without any password or query, fit for a message."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def headers(self) -> dict[str, str]:
        service = self.service
        headers = {**service.headers, service.workspace_header: self.workspace}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if "api-version=" in self.url or ".azure." in (urlsplit(self.url).hostname or ""):
            headers["Api-Key"] = self.key
        if self.is_usual:
            headers |= {name: _variable(variable) for name, variable in service.header_variables.items()}
            lines = (line.partition(":") for line in _variable(service.custom_headers_variable).splitlines())
            headers |= {name.strip().title(): value.strip() for name, _, value in lines}
        if urlsplit(self.url).username:  # That goes as basic authentication.
            headers.pop("Authorization", None)
        return {name: value for name, value in headers.items() if value}

    def url_of(self, path: str) -> str:
        """A route's URL, with any query kept at the end. `/v1/…` and `/api/…` start at the server's root."""
        base, mark, query = self.url.partition("?")
        return (base.removesuffix("/v1") if path.startswith(("/v1/", "/api/")) else base) + path + mark + query

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors, whole or partly masked."""
        for secret in filter(None, (self.key, urlsplit(self.url).password)):
            pattern = re.escape(secret)
            text = re.sub(pattern if len(secret) >= 8 else rf"(?<!\w){pattern}(?!\w)", "[key]", text)
        return re.sub(r"\b(sk-|AIza)[\w*-]{6,}", "[key]", text)


def find_endpoint(model: ModelSpec) -> Endpoint:
    service = model.record.service
    if service is None:
        raise GiveUp(f"{model.id} is not served over HTTP.")
    url_variable = "its url= in LOOPWRIGHT_MODELS" if model.url else service.url_variable
    try:
        url = model.url or web_address(service, _variable(url_variable).rstrip("/") or service.default_url)
    except ValueError:
        raise GiveUp(f"{url_variable} is not a web address. Set it to one like {service.default_url}.") from None

    # The provider's usual key is for its usual address alone.
    names = () if model.url else service.key_variables
    if model.key_variable:
        names = (model.key_variable,)
    key_variable = next(filter(_variable, names), names[0] if names else "a variable, named by its key= option,")
    key = _variable(key_variable) if names else ""
    is_vendor = service.has_vendor and urlsplit(url).hostname == urlsplit(service.default_url).hostname
    if model.key_variable and not key:
        raise GiveUp(f"{model.id} needs a key. Set {key_variable}.")
    if is_vendor and not key:
        raise GiveUp(f"{model.id} needs a key. Set {key_variable}, or set {url_variable} to a server of your own.")
    if not (key.isascii() and key.isprintable()):
        raise GiveUp(f"{key_variable} holds a character that no key has. Copy the key again.")
    return Endpoint(
        service, url, key, url_variable, key_variable, is_vendor, not model.url, *_workspace(model, service)
    )


def _workspace(model: ModelSpec, service: Service) -> tuple[str, str]:
    """Its id, and where that is set. The usual one goes with the usual key alone: another may be bound to its own."""
    if model.workspace or model.url or model.key_variable not in ("", *service.key_variables):
        return model.workspace, "its workspace= in LOOPWRIGHT_MODELS"
    workspace = _variable(service.workspace_variable)
    if workspace and not WORKSPACE_ID.fullmatch(workspace):
        raise GiveUp(f"{service.workspace_variable} must be a workspace's id, such as wrkspc_01AbC.")
    return workspace, service.workspace_variable


def stall_timeout() -> float:
    return _seconds("LOOPWRIGHT_MODEL_TIMEOUT", DEFAULT_TIMEOUT)


def call_deadline() -> float:
    """An operator who allows long silences has a slow model, so the default grows with them."""
    return _seconds("LOOPWRIGHT_MODEL_DEADLINE", DEFAULT_DEADLINE * max(stall_timeout() / DEFAULT_TIMEOUT, 1))


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _seconds(name: str, default: float) -> float:
    try:
        seconds = float(_variable(name) or default)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise GiveUp(f"{name} must be a number of seconds above 0, not {_variable(name)!r}.")
    return seconds

"""Where each provider's server is and how to sign in, read from the environment at each call."""

import math
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from engine.llm.errors import GiveUp
from engine.llm.specs import ModelSpec

DEFAULT_TIMEOUT = 300.0  # A reasoning model can think for minutes before its first byte.
OLLAMA_PORT = 11434

# Provider: the variable for its address, the default address, and the variables for its key.
_SETTINGS = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
    "gemini": (
        "GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "ollama": ("OLLAMA_HOST", f"http://127.0.0.1:{OLLAMA_PORT}", ("OLLAMA_API_KEY",)),
}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    url_variable: str
    key_variable: str
    is_vendor: bool  # The provider's own service, not a server that speaks its protocol.

    @property
    def address(self) -> str:
        """The URL without any password or query, fit for a message."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors, whole or partly masked."""
        for secret in filter(None, (self.key, urlsplit(self.url).password)):
            pattern = re.escape(secret)
            text = re.sub(pattern if len(secret) >= 8 else rf"(?<!\w){pattern}(?!\w)", "[key]", text)
        return re.sub(r"\b(sk-|AIza)[\w*-]{6,}", "[key]", text)


def find_endpoint(model: ModelSpec) -> Endpoint:
    url_variable, default_url, key_variables = _SETTINGS[model.provider]
    url = os.environ.get(url_variable, "").strip().rstrip("/") or default_url
    try:
        if model.provider == "ollama":
            url = _ollama_url(url)
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
            raise ValueError
    except ValueError:
        raise GiveUp(f"{url_variable} is not a web address. Set it to one like {default_url}.") from None
    if model.provider == "anthropic":
        url = url.removesuffix("/v1")

    key_variable = next((name for name in key_variables if os.environ.get(name, "").strip()), key_variables[0])
    key = os.environ.get(key_variable, "").strip()
    is_vendor = model.provider != "ollama" and parts.hostname == urlsplit(default_url).hostname
    if is_vendor and not key:
        raise GiveUp(f"{model.id} needs a key. Set {key_variable}, or set {url_variable} to a server of your own.")
    if not (key.isascii() and key.isprintable()):
        raise GiveUp(f"{key_variable} holds a character that no key has. Copy the key again.")
    return Endpoint(model.provider, url, key, url_variable, key_variable, is_vendor)


def stall_timeout() -> float:
    value = os.environ.get("LOOPWRIGHT_MODEL_TIMEOUT", "").strip()
    try:
        seconds = float(value or DEFAULT_TIMEOUT)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise GiveUp(f"LOOPWRIGHT_MODEL_TIMEOUT must be a number of seconds above 0, not {value!r}.")
    return seconds


def _ollama_url(host: str) -> str:
    """Ollama's own clients accept `host`, `host:port`, `:port` or a URL."""
    if "://" not in host:
        parts = urlsplit(f"http://{host}")
        name = parts.hostname or "127.0.0.1"
        host = f"http://{f'[{name}]' if ':' in name else name}:{parts.port or OLLAMA_PORT}{parts.path}"
    # The server's "listen everywhere" address is often left in the variable, and Windows cannot connect to it.
    return host.replace("://0.0.0.0", "://127.0.0.1").removesuffix("/v1") + "/v1"

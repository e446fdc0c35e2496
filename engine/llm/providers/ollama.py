"""Ollama, through its own API: only that one lets a request set the context's size."""

import os
from urllib.parse import urlsplit

from engine.llm.hosted.call import complete
from engine.llm.registry import ProviderRecord, Service, TokenLimits
from engine.llm.specs import MIN_CONTEXT

PORT = 11434
# The server's "listen everywhere" address is often left in the variable, and Windows cannot connect to it.
_LOOPBACKS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def _limits(name: str) -> TokenLimits:
    """The server sets memory aside for the whole context, so the default is its own smallest."""
    served = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()
    return TokenLimits(int(served) if served.isdecimal() and int(served) >= MIN_CONTEXT else 4096)


def _read_url(text: str) -> str:
    """As Ollama reads OLLAMA_HOST: a host, `host:port`, `:port`, an IPv6 address or a URL."""
    scheme, has_scheme, rest = ("https://ollama.com" if text == "ollama.com" else text).rpartition("://")
    if rest.partition("/")[0].count(":") > 1 and "[" not in rest and "@" not in rest:
        host, slash, path = rest.partition("/")
        rest = f"[{host}]{slash}{path}"
    parts = urlsplit(f"{scheme or 'http'}://{rest}")
    user, at, _ = parts.netloc.rpartition("@")
    host = _LOOPBACKS.get(parts.hostname or "", parts.hostname or "")
    port = parts.port or (None if has_scheme else PORT)
    netloc = user + at + (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return parts._replace(netloc=netloc, path=parts.path.rstrip("/").removesuffix("/v1") + "/v1").geturl()


RECORD = ProviderRecord(
    "ollama",
    complete,
    _limits,
    Service(
        "OLLAMA_HOST",
        f"http://127.0.0.1:{PORT}",
        ("OLLAMA_API_KEY",),
        apis=("native", "chat"),
        efforts=("none", "low", "medium", "high", "max"),
        read_url=_read_url,
        has_vendor=False,
        cuts_prompts=True,
        install_command="ollama pull",
    ),
    calls_tools=True,
    at_once=2,
)

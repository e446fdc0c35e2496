"""Reads the settings that operators give, from the environment or `.env`. A bad one raises one clear line."""

import math
import os
import re
import secrets
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from engine import optional
from engine.llm import ModelSpec, load_providers, parse_models
from engine.text.decoding import decode
from engine.tools.mcp import McpServer, read_servers

# A value is literal, so that a Windows path or a password with `$` or `#` in it stays as it was typed.
_LINE = re.compile(
    r"""[^\S\n]*+(?:
        (?:(?:export|set)[^\S\n]+|\$env:)? (?P<name>[a-z_][a-z0-9_]*) [^\S\n]*= [^\S\n]*+
        (?: "(?P<double>[^"]*)" | '(?P<single>[^']*)' | [“‘](?P<curly>[^”’\n]*)[”’]
          | (?<=\s)(?=\#) | (?P<bare>(?!["'“‘])(?:\S|[^\S\n]++(?=[^\s\#]))*+) )
    )? [^\S\n]*+ (?:\#.*)? (?:\n|\Z)""",
    re.VERBOSE | re.IGNORECASE,
)

SQLITE_FILE = "loopwright.sqlite3"
# Any project that calls a Loopwright server may have these in its own .env.
_CLIENT_SETTINGS = {"LOOPWRIGHT_URL", "LOOPWRIGHT_TOKEN"}


def load_dotenv(path: Path) -> dict[str, str]:
    """Variables that are already set win. Gives all that the file has."""
    variables = _read_dotenv(path)
    for name, value in variables.items():
        os.environ.setdefault(name, value)
    return variables


def load_saved_models(home: Path) -> None:
    """What `loopwright setup` saved, for a server that is started elsewhere and is given no models of its own."""
    if not text("LOOPWRIGHT_MODELS") and (saved := _read_dotenv(home / ".env")).get("LOOPWRIGHT_MODELS"):
        os.environ["LOOPWRIGHT_MODELS"] = saved["LOOPWRIGHT_MODELS"]
        for name in saved:  # A key never comes without the address that it is for.
            if name.endswith(("_API_KEY", "_BASE_URL", "_HOST")) or f"key={name}" in saved["LOOPWRIGHT_MODELS"]:
                os.environ.setdefault(name, saved[name])


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        if (notepads := path.with_name(f"{path.name}.txt")).is_file():
            raise ImproperlyConfigured(f"Rename {notepads} to {path.name}, or its settings are not read.")
        return {}
    try:
        return parse_dotenv(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"Cannot read {path}: {error}") from None


def parse_dotenv(data: bytes) -> dict[str, str]:
    """An error never quotes the line, which may hold a key."""
    content = re.sub(r"\r\n?", "\n", decode(data).text).replace("\ufeff", "").replace("\0", "")
    variables, position = {}, 0
    while position < len(content):
        line = _LINE.match(content, position)
        if not line:
            number = content.count("\n", 0, position) + 1
            raise ValueError(f"Line {number} must look like NAME=value, with any quotes around the whole value.")
        if name := line["name"]:
            variables[name.upper()] = line["double"] or line["single"] or line["curly"] or line["bare"] or ""
        position = line.end()
    return variables


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def number(name: str, default: float) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ImproperlyConfigured(f'{name} must be a number above 0, not "{text(name)}".')
    return value


def url(name: str, *schemes: str) -> str:
    value = text(name)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and (parts.hostname or parts.scheme == "unix") and parts.port != 0
    except ValueError:
        valid = False
    if value and not valid:
        raise ImproperlyConfigured(f"{name} must be an address like {schemes[0]}://host:port.")
    return value.rstrip("/")


def log_format() -> str:
    """JSON lines, unless a person is reading a terminal."""
    value = text("LOOPWRIGHT_LOG_FORMAT").lower() or ("text" if sys.stderr.isatty() else "json")
    if value not in ("text", "json"):
        raise ImproperlyConfigured(f'LOOPWRIGHT_LOG_FORMAT must be text or json, not "{value}".')
    return value


def home() -> Path:
    folder = Path(text("LOOPWRIGHT_HOME") or user_data_path("loopwright", appauthor=False)).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot make {folder}: {error.strerror}. Set LOOPWRIGHT_HOME.") from None
    return folder


def secret_key(folder: Path) -> str:
    if key := text("LOOPWRIGHT_SECRET_KEY"):
        return key
    path = folder / "secret_key"
    try:
        if not path.exists():
            from filelock import FileLock

            # Two commands can make their first start at once, and must agree on the key.
            with FileLock(folder / "setup.lock"):
                if not path.exists():
                    draft = path.with_suffix(".new")
                    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                        file.write(secrets.token_urlsafe(48))
                        file.flush()
                        os.fsync(file.fileno())
                    draft.replace(path)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use {path}: {error.strerror}. Set LOOPWRIGHT_HOME.") from None


def models() -> list[ModelSpec]:
    try:
        load_providers(text("LOOPWRIGHT_PROVIDERS"))
        return parse_models(text("LOOPWRIGHT_MODELS"))
    except ValueError as error:
        raise ImproperlyConfigured(str(error)) from None


def mcp_servers(path: str, *, people_join: bool) -> dict[str, McpServer]:
    try:
        return read_servers(path, people_join=people_join)
    except ValueError as error:
        raise ImproperlyConfigured(str(error)) from None


def sign_on() -> dict[str, Any] | None:
    """The OpenID provider, and who may join through it."""
    address, client_id = url("LOOPWRIGHT_OIDC_URL", "https", "http"), text("LOOPWRIGHT_OIDC_CLIENT_ID")
    if not address and not client_id:
        return None
    if not (address and client_id):
        raise ImproperlyConfigured("Single sign-on needs both LOOPWRIGHT_OIDC_URL and LOOPWRIGHT_OIDC_CLIENT_ID.")
    if address.startswith("http:") and urlsplit(address).hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ImproperlyConfigured("LOOPWRIGHT_OIDC_URL must start with https://, unless it is on this machine.")
    join = [rule.strip() for rule in text("LOOPWRIGHT_OIDC_JOIN").split(",") if rule.strip()]
    for rule in join:
        if not re.fullmatch(r"everyone|@[^@\s]+|group:.+", rule):
            raise ImproperlyConfigured(f'LOOPWRIGHT_OIDC_JOIN takes everyone, @DOMAIN or group:NAME, not "{rule}".')
    discovery = "/.well-known/openid-configuration"
    return {
        "discovery": address.removesuffix(discovery) + discovery,
        "client_id": client_id,
        "secret": text("LOOPWRIGHT_OIDC_SECRET"),
        "join": join,
        "groups_claim": text("LOOPWRIGHT_OIDC_GROUPS") or "groups",
    }


def database(folder: Path, dotenv: Path, in_dotenv: dict[str, str]) -> dict[str, Any]:
    address = text("DATABASE_URL")
    if not address:
        # Some builds overwrite deleted data, which takes as much free space as it frees. The file is cut short instead.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=FAST"
        options = {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": pragmas}
        return {"ENGINE": "engine.sqlite", "NAME": str(folder / SQLITE_FILE), "OPTIONS": options}
    try:
        if urlsplit(address).scheme not in ("postgres", "postgresql"):
            raise ValueError
        config = environ.Env.db_url_config(address)
    except ValueError:
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgresql://user:password@host/name. Leave it unset for SQLite."
        ) from None
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise ImproperlyConfigured(f"DATABASE_URL cannot be used: {optional.lacking('psycopg-binary')}") from None
    # Start over every 2 s. Left alone, the pool backs off for minutes, and an outage lasts up to twice as long.
    reconnecting = {"reconnect_timeout": 2, "reconnect_failed": lambda pool: pool.check()}
    config["OPTIONS"] = {
        "connect_timeout": 5,
        **config.get("OPTIONS", {}),
        "pool": {"min_size": 2, "max_size": 14, "timeout": 20, "max_idle": 60} | reconnecting,
    }
    if address == in_dotenv.get("DATABASE_URL", "").strip():
        # For `engine.ownership`: an empty database does not say whose it is, so the file that names it has to.
        sets_up_a_server = any(name.startswith("LOOPWRIGHT_") for name in in_dotenv.keys() - _CLIENT_SETTINGS)
        config |= {"NAMED_IN": dotenv, "MAY_BE_ANOTHERS": not sets_up_a_server and dotenv.parent != folder}
    return {**config, "ENGINE": "engine.postgresql"}

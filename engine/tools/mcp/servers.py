"""The servers in the file that LOOPWRIGHT_MCP names."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

RESERVED_NAMES = ("search",)
# Other clients keep these in the same file. None of them frees a tool from approval here.
_IGNORED = ("alwaysAllow", "autoApprove", "description", "disabled")


def _expand(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        found = os.environ.get(name) or default
        if found is None:
            raise ValueError(f"it uses the variable {name}, which is not set")
        return found

    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", value, text)


Expanded = Annotated[str, AfterValidator(_expand)]
Seconds = Annotated[float, Field(gt=0, le=3600)]


class McpServer(BaseModel):
    # An unknown key is refused: a misspelt `groups` would open the server to everybody.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    name: str
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: Expanded = ""
    args: tuple[Expanded, ...] = Field(default=(), repr=False)
    env: dict[str, Expanded] = Field(default={}, repr=False)
    cwd: Expanded = "."
    url: Expanded = Field(default="", repr=False)
    headers: dict[str, Expanded] = Field(default={}, repr=False)
    read_only: tuple[str, ...] | Literal["annotated"] = ()
    groups: tuple[str, ...] | Literal["everyone"] | None = None
    timeout: Seconds = 120
    start_timeout: Seconds = 30

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not re.fullmatch(r"\w([\w @/:-]{0,62}\w)?", self.name) or self.name in RESERVED_NAMES:
            raise ValueError("a name is up to 64 letters, digits, - and _, with no dot, and `search` is taken")
        if bool(self.command) == bool(self.url):
            raise ValueError("it needs either a command or a url")
        if self.type and (self.type == "stdio") != bool(self.command):
            raise ValueError(f"the type {self.type} needs a {'url' if self.command else 'command'}")
        if self.url and (urlsplit(self.url).scheme not in ("http", "https") or not urlsplit(self.url).hostname):
            raise ValueError("url must be a web address, such as http://127.0.0.1:8080/mcp")
        if not all(text.isascii() and text.isprintable() for pair in self.headers.items() for text in pair):
            raise ValueError("a header holds a line break, or a character outside ASCII")
        return self

    def allows(self, groups: Iterable[str]) -> bool:
        """Whether a member of these groups may use it."""
        return not isinstance(self.groups, tuple) or not set(self.groups).isdisjoint(groups)

    @property
    def address(self) -> list[Any]:
        """Where a call goes. Variables and headers are left out, so that a key can be changed."""
        return [self.url] if self.url else [self.command, *self.args, self.cwd]


def read_servers(path: str, *, people_join: bool = False) -> dict[str, McpServer]:
    """By name. No path means no servers. Raises ValueError.

    Where `people_join` whom no operator has chosen, no server is open to all for lack of a word.
    """
    if not path:
        return {}
    file = Path(path).expanduser().absolute()
    try:
        document = json.loads(_plain_json(file.read_bytes()), object_pairs_hook=_without_repeats)
        entries = document.get("mcpServers") if isinstance(document, dict) else None
        if not isinstance(entries, dict):
            raise ValueError('it must hold an object "mcpServers"')
        servers = [server for name, entry in entries.items() if (server := _server(name, entry, file.parent))]
        for server in servers:
            if people_join and server.groups is None:
                raise ValueError(
                    f"the server {server.name!r} has no groups, so whoever joins through LOOPWRIGHT_OIDC_JOIN could "
                    'use it. Give it a list of groups, or "groups": "everyone"'
                )
        return {server.name: server for server in servers}
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
    except json.JSONDecodeError as error:
        problem = f"it is not JSON ({error})"
    except ValueError as error:
        problem = str(error)
    raise ValueError(f"LOOPWRIGHT_MCP names {file}, but {problem}.")


def _plain_json(data: bytes) -> str:
    """Comments and trailing commas become spaces, so that an error keeps its line and column.

    A JSON5 parser would take them too, but it reads a path's lone backslashes without a word, and drops them.
    """
    text = data.decode(json.detect_encoding(data))
    for extra in (r"//[^\r\n]*|/\*.*?\*/", r",(?=\s*[\]}])"):
        pattern = rf'("(?:[^"\\]|\\.)*")|{extra}'
        text = re.sub(pattern, lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text, flags=re.DOTALL)
    return text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"it has {repeated[0]!r} twice in one object")
    return dict(pairs)


def _server(name: str, entry: Any, folder: Path) -> McpServer | None:
    if not isinstance(entry, dict):
        raise ValueError(f"the server {name!r} must be an object")
    if entry.get("disabled") is True:
        return None
    fields = {key: value for key, value in entry.items() if key not in _IGNORED}
    try:
        server = McpServer.model_validate(fields | {"name": name})
    except ValidationError as error:
        raise ValueError(f"the server {name!r} is wrong: {_in_words(error.errors()[0])}") from None
    return server.model_copy(update={"cwd": str(folder / Path(server.cwd).expanduser())})


def _in_words(error: Any) -> str:
    """Without the value, which can be a secret."""
    key = error["loc"][0] if error["loc"] else ""
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "extra_forbidden":
        return f"{key!r} is not a key; the keys are {', '.join(list(McpServer.model_fields)[1:])}"
    if key == "read_only":
        return 'read_only must be a list of tool names, or "annotated"'
    if key == "groups":
        return 'groups must be a list of group names, or "everyone"'
    wanted = error["msg"].removeprefix("Input ").replace("tuple", "list").replace("dictionary", "object")
    unit = " (in seconds)" if key.endswith("timeout") else ""
    return f"{'.'.join(map(str, error['loc']))}{unit} {wanted}"

"""A server's tools and their results, in our own form."""

import hashlib
import json
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from engine.llm.replies.validation import schema_problem, value_problems
from engine.llm.types import Json, Tool
from engine.text.clean import clean, clean_json
from engine.text.tidy import json_or_text
from engine.tools.mcp.schemas import for_providers
from engine.tools.mcp.servers import McpServer

MAX_RESULT_CHARACTERS = 200_000  # A conversation shows a long result a part at a time.
MAX_DESCRIPTION_CHARACTERS = 4000


@dataclass(frozen=True)
class McpTool:
    server: str
    name: str
    description: str
    parameters: Json
    read_only: bool  # The operator says so, or trusts the server's word.
    fingerprint: str  # Of where a call goes and what its arguments mean. An approval holds for one.

    @property
    def full_name(self) -> str:
        return f"{self.server}.{self.name}"

    @property
    def declaration(self) -> Tool:
        parameters, rules = for_providers(self.parameters)
        also = f"\n\nIts arguments must also fit this schema: {json.dumps(rules, ensure_ascii=False)}" if rules else ""
        return Tool(self.full_name, self.description + also, parameters)

    def argument_problems(self, arguments: Json) -> list[str]:
        """Where the schema is one that we cannot check, the server is left to judge."""
        return value_problems(arguments, self.parameters) if _can_check(json.dumps(self.parameters)) else []


@lru_cache(maxsize=1024)
def _can_check(schema: str) -> bool:
    return schema_problem(json.loads(schema)) is None


@dataclass(frozen=True)
class LeftOut:
    """A tool that cannot be offered. The server's others still are."""

    server: str
    name: str
    why: str

    @property
    def full_name(self) -> str:
        return f"{self.server}.{self.name}"

    @property
    def problem(self) -> str:
        return f"The tool {self.full_name} is left out: {self.why}."


@dataclass(frozen=True)
class Offer:
    server: McpServer
    tools: tuple[McpTool, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    problem: str = ""  # Why the server did not answer.
    detail: str = ""  # For the operator alone.


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False
    cut: bool = False  # The text ends by saying so.


def read_tool(server: McpServer, listed: Any, accepted: Container[str]) -> McpTool | LeftOut:
    """From an entry as it was sent. `accepted` has the names that the SDK will call."""
    name, schema = _part(listed, "name"), _part(listed, "inputSchema") or {}
    if not (name and isinstance(name, str)):
        return LeftOut(server.name, "?", "it has no name")
    if not isinstance(schema, dict) or "object" not in str(schema.get("type") or "object"):
        return LeftOut(server.name, clean(name), "its inputSchema does not describe an object")
    if _part(_part(listed, "execution"), "taskSupport") == "required":
        return LeftOut(server.name, clean(name), "it runs only as an MCP task, which Loopwright does not start")
    if name not in accepted:
        return LeftOut(server.name, clean(name), "its x-mcp-header annotations are not valid")
    hinted = _part(_part(listed, "annotations"), "readOnlyHint") is True
    identity = json.dumps([server.address, name, schema], sort_keys=True)
    return McpTool(
        server=server.name,
        name=clean(name),
        description=clean(str(listed.get("description") or listed.get("title") or "")[:MAX_DESCRIPTION_CHARACTERS]),
        parameters=clean_json(schema),
        read_only=hinted if server.read_only == "annotated" else name in server.read_only,
        fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:32],
    )


def _part(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def read_result(result: Any) -> ToolResult:
    parts = [text for block in result.content if (text := _text_of(block))]
    if result.structured_content is not None and not _repeats(result.content, result.structured_content):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return bounded("\n".join(parts), is_error=bool(result.is_error))


def _repeats(blocks: list[Any], structured: Any) -> bool:
    """Whether the content already holds exactly this. A server should repeat it there, and need not."""
    texts = [block.text for block in blocks if block.type == "text" and block.text]
    values = [json_or_text(text) for text in texts]
    forms = [*texts, *values]
    if blocks:
        forms += [texts, values, [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in blocks]]
    # The official servers wrap what is not an object under one of these keys.
    forms += [{key: form} for key in ("result", "content") for form in forms]
    wanted = json.dumps(structured, sort_keys=True)  # To Python, true equals 1.
    return any(form == structured and json.dumps(form, sort_keys=True) == wanted for form in forms)


def bounded(text: str, *, is_error: bool) -> ToolResult:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return ToolResult(clean(text), is_error)
    note = f"\n[The result was cut here: it has {len(text):,} characters. Ask for a smaller part.]"
    return ToolResult(clean(text[: MAX_RESULT_CHARACTERS - len(note)]) + note, is_error, cut=True)


def _text_of(block: Any) -> str:
    if block.type == "resource_link":
        return f"[A link to {block.name}: {block.uri}]"
    held = block.resource if block.type == "resource" else block
    if hasattr(held, "text"):
        return str(held.text)
    return f"[Content of the type {held.mime_type or 'unknown'} was left out: only text is passed on.]"

"""A server's tools and their results, in our own form."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from engine.llm.replies.validation import schema_problem, value_problems
from engine.llm.types import Json, Tool
from engine.text.clean import clean, clean_json
from engine.tools.mcp.servers import McpServer

MAX_RESULT_CHARACTERS = 20_000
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
        return Tool(self.full_name, self.description, self.parameters)

    def argument_problems(self, arguments: Json) -> list[str]:
        """Where the schema is one that we cannot check, the server is left to judge."""
        return [] if schema_problem(self.parameters) else value_problems(arguments, self.parameters)


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False
    cut: bool = False  # The text ends by saying so.


def read_tool(server: McpServer, listed: Any) -> McpTool:
    hinted = bool(listed.annotations and listed.annotations.read_only_hint)
    identity = json.dumps([server.address, listed.name, listed.input_schema], sort_keys=True)
    return McpTool(
        server=server.name,
        name=clean(listed.name),
        description=clean((listed.description or listed.title or "")[:MAX_DESCRIPTION_CHARACTERS]),
        parameters=clean_json(listed.input_schema),
        read_only=hinted if server.read_only == "annotated" else listed.name in server.read_only,
        fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:32],
    )


def read_result(result: Any, limit: int) -> ToolResult:
    parts = [_text_of(block) for block in result.content]
    # A server should repeat structured content as text, and need not.
    if result.structured_content is not None and not any(block.type == "text" for block in result.content):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return bounded("\n".join(parts), limit, is_error=bool(result.is_error))


def bounded(text: str, limit: int, *, is_error: bool) -> ToolResult:
    if len(text) <= limit:
        return ToolResult(clean(text), is_error)
    note = f"\n[The result was cut here: it has {len(text):,} characters. Ask for a smaller part.]"
    return ToolResult(clean(text[: max(limit - len(note), 0)]) + note, is_error, cut=True)


def _text_of(block: Any) -> str:
    if block.type == "resource_link":
        return f"[A link to {block.name}: {block.uri}]"
    held = block.resource if block.type == "resource" else block
    if hasattr(held, "text"):
        return str(held.text)
    return f"[Content of the type {held.mime_type or 'unknown'} was left out: only text is passed on.]"

"""The REST API, called in this process with the caller's own token, so a tool can do nothing that the token cannot."""

from typing import Any
from uuid import UUID

import httpx2
from django.conf import settings
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError


class Rest:
    def __init__(self, context: Context[Any, Any]) -> None:
        request: Any = context.request_context.request
        self.origin = settings.PUBLIC_URL or f"http://{request.headers['host']}"
        self._transport = httpx2.ASGITransport(request.scope["api"], raise_app_exceptions=False)
        self._headers = {"Authorization": request.headers["authorization"]}

    async def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        async with httpx2.AsyncClient(transport=self._transport, base_url=self.origin, headers=self._headers) as http:
            answer = await http.request(method, path, json=body, params=query or None)
        if answer.is_success:
            return answer.json()
        if answer.headers.get("Content-Type") == "application/json":
            raise ToolError(answer.json()["error"]["message"])
        raise ToolError(f"The server answered {answer.status_code}. Is {self.origin} its LOOPWRIGHT_URL?")

    async def all(self, path: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        address = path
        while address:
            page = await self.call("GET", address)
            rows, address = rows + page["results"], page["next"]
        return rows

    async def find(self, noun: str, path: str, name: str | None) -> dict[str, Any]:
        """The one row of a list that has this name or id."""
        try:
            return await self.call("GET", f"{path}/{UUID(name or '')}")
        except ValueError:
            rows = await self.all(path)
        found = [row for row in rows if row["name"].casefold() == (name or "").strip().casefold()]
        if len(found) == 1:
            return found[0]
        choices = "; ".join(f"{row['name']} ({row['id']})" for row in (found or rows)[:50]) or "none"
        raise ToolError(f"Give `{noun}` as the name or id of one of these: {choices}.")

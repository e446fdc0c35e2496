"""`/mcp`: the tools that other agents may call."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from asgiref.sync import sync_to_async
from django.db import InterfaceError, OperationalError
from django.utils.module_loading import import_string

from engine.runtime import threads
from web.accounts.credentials import identify
from web.api.errors import UNAVAILABLE, error_body

# Many clients give a call up after a minute.
MOST_SECONDS = 50

Asgi = Callable[[Any, Any, Any], Awaitable[None]]


class WithMcp:
    """Serves `/mcp`, and passes every other request on to `api`."""

    def __init__(self, api: Asgi) -> None:
        self._api = api
        self._serve: Asgi | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        is_ours = scope["path"].removesuffix("/") == "/mcp"
        await (self._admit if is_ours else self._api)(scope, receive, send)

    async def _admit(self, scope: Any, receive: Any, send: Any) -> None:
        # Never the cookie, so no other site's page can call it.
        authorization = dict(scope["headers"]).get(b"authorization", b"").decode("latin1")
        try:
            credential = await threads.read(identify, authorization.split(), "")
        except (InterfaceError, OperationalError):
            return await _refuse(send, UNAVAILABLE.status, UNAVAILABLE.code, UNAVAILABLE.message)
        if credential is None:
            return await _refuse(send, 401, "not_authenticated", "Send a valid API token as `Authorization: Bearer`.")
        if file := scope.get("body_file"):
            file.close()
            return await _refuse(send, 413, "too_large", "An MCP request can be at most 64 KB.")
        if self._serve is None:
            # The SDK's server takes most of a second to import, and most servers never need it.
            load = sync_to_async(import_string, thread_sensitive=False)
            self._serve = (await load("web.mcp_endpoint.tools.server_for"))(self._api)
        serve: Asgi = self._serve
        return await serve(scope, receive, send)


async def _refuse(send: Any, status: int, code: str, message: str) -> None:
    headers = [(b"content-type", b"application/json"), *([(b"www-authenticate", b"Bearer")] if status == 401 else [])]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(error_body(code, message)).encode()})

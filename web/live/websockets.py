"""The websockets. They only send: commands go through HTTP."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any
from urllib.parse import parse_qs, urlsplit

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import Http404
from django.urls import path, re_path

from engine.runtime import threads
from web.access import RUNS, Verb
from web.accounts.credentials import Credential, identify
from web.live.hub import hub
from web.live.previews import Event

# The run was deleted or is no longer shared, or the token or sign-in was revoked. Reconnecting will not help.
GONE = 4403
# The database is not answering. Reconnect.
UNAVAILABLE = 4503


def authenticate(scope: dict[str, Any]) -> Credential | None:
    headers = {name.decode("latin1"): value.decode("latin1") for name, value in scope["headers"]}
    try:
        origin = urlsplit(headers.get("origin", "")).netloc
    except ValueError:
        origin = ""
    # A browser sends the cookie whichever site opens the socket.
    is_ours = origin and origin in (headers.get("host"), urlsplit(settings.PUBLIC_URL).netloc)
    offered = headers.get("authorization", "").split() or scope["subprotocols"]
    return identify(offered, headers.get("cookie", "") if is_ours else "")


class StreamConsumer(AsyncWebsocketConsumer):
    # The hub listens to the channel layer for the whole process.
    channel_layer_alias = "none"
    _sending: asyncio.Task[None] | None = None

    async def stream(self, credential: Credential) -> AsyncGenerator[Event | None, None] | None:
        """The events to send, which call `self.open` once subscribed; or None to refuse."""
        return None

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Skips Channels' database clean-up, a thread hop for each message.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        try:
            credential = await threads.read(authenticate, self.scope)
            events = await self.stream(credential) if credential else None
        except (InterfaceError, OperationalError):
            # A refused handshake would read as a bad token.
            await self.open()
            await self.close(UNAVAILABLE)
            return
        if events:
            self._sending = asyncio.create_task(self._send_all(events))
        else:
            await self.close()

    async def open(self) -> None:
        await self.accept(next((name for name in self.scope["subprotocols"] if name.lower() == "bearer"), None))

    async def disconnect(self, code: int) -> None:
        if self._sending:
            self._sending.cancel()

    async def _send_all(self, events: AsyncGenerator[Event | None, None]) -> None:
        async with aclosing(events):
            async for event in events:
                if event:
                    await self.send(json.dumps(event, ensure_ascii=False))
        await self.close(GONE)


class RunConsumer(StreamConsumer):
    async def stream(self, credential: Credential) -> AsyncGenerator[Event | None, None] | None:
        after = parse_qs(self.scope["query_string"].decode("latin1")).get("after", ["0"])[0]
        if not (after.isascii() and after.isdigit() and len(after) < 19):
            return None
        try:
            run = await threads.read(
                RUNS.find, credential.user_id, self.scope["url_route"]["kwargs"]["run_id"], Verb.VIEW
            )
        except Http404:
            return None
        return hub.follow(run.id, int(after), credential, self.open)


class StatusConsumer(StreamConsumer):
    async def stream(self, credential: Credential) -> AsyncGenerator[Event | None, None] | None:
        return hub.follow_statuses(credential, self.open)


websocket_urlpatterns = [
    path("ws/runs", StatusConsumer.as_asgi()),
    path("ws/runs/", StatusConsumer.as_asgi()),
    path("ws/runs/<uuid:run_id>", RunConsumer.as_asgi()),
    path("ws/runs/<uuid:run_id>/", RunConsumer.as_asgi()),
    re_path("", StreamConsumer.as_asgi()),
]

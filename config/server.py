"""Daphne, with bounds on what a client can make it buffer."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

# Importing this installs the asyncio reactor, so it comes before anything from Twisted.
from daphne.server import Server, twisted_loop  # isort: skip
from daphne.http_protocol import WebRequest
from django.conf import settings
from twisted.internet import defer, reactor

MAX_ANONYMOUS_BYTES = 2**20
MAX_FRAME_BYTES = 2**16
MAX_UNSENT_BYTES = 2**20
STALLED_SECONDS = 30
LINGER_SECONDS = 10


class BoundedRequest(WebRequest):
    """Daphne takes in a whole body before the application sees any of it, so the cap has to be here."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self._received = 0
        self._refused = False

    def gotLength(self, length: int | None) -> None:
        cookies = b"".join(self.requestHeaders.getRawHeaders(b"cookie", []))
        named = self.requestHeaders.hasHeader(b"authorization") or settings.SESSION_COOKIE_NAME.encode() in cookies
        self._limit = settings.MAX_REQUEST_BYTES if named else MAX_ANONYMOUS_BYTES
        super().gotLength(length)
        if length and length > self._limit:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > self._limit and not self._refused:
            self._refuse()
        if not self._refused:
            super().handleContentChunk(data)

    def process(self) -> Any:
        return self.transport.loseConnection() if self._refused else super().process()

    def _refuse(self) -> None:
        self._refused = True
        whose = "" if self._limit == settings.MAX_REQUEST_BYTES else " without a token"
        message = f"A request{whose} can be at most {self._limit // 2**20} MB."
        body = json.dumps({"error": {"code": "too_large", "message": message}})
        headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
        self.transport.write(f"HTTP/1.1 413 Content Too Large\r\n{headers}\r\n\r\n{body}".encode())
        # Most clients read only once they have sent everything, so discard the rest for a while before hanging up.
        twisted_loop.call_later(LINGER_SECONDS, self.transport.abortConnection)


class WebServer(Server):
    """`started` runs on the event loop once the port is open, and `stopping` before the server exits."""

    def __init__(
        self,
        application: Any,
        host: str,
        port: int,
        started: Callable[[int], Awaitable[None]],
        stopping: Callable[[], Awaitable[None]],
    ) -> None:
        interface = host.replace(":", r"\:")
        super().__init__(
            application,
            endpoints=[f"tcp:port={port}:interface={interface}:backlog=2048"],
            ready_callable=self._ready,
            request_buffer_size=2**16,
            websocket_timeout=-1,
            websocket_max_message_size=MAX_FRAME_BYTES,
            websocket_max_frame_size=MAX_FRAME_BYTES,
            server_name="loopwright",
        )
        self.listen_failure: OSError | None = None
        self._started, self._stopping = started, stopping

    def listen_error(self, failure: Any) -> None:
        self.listen_failure = getattr(failure.value, "socketError", failure.value)
        self.stop()

    def _ready(self) -> None:
        build = self.http_factory.buildProtocol

        def build_bounded(address: Any) -> Any:
            protocol = build(address)
            protocol.requestFactory = BoundedRequest
            return protocol

        self.http_factory.buildProtocol = build_bounded
        self._main = asyncio.ensure_future(self._started(self.listening_addresses[0][1]), loop=twisted_loop)
        reactor.addSystemEventTrigger("before", "shutdown", self._stop_gracefully)  # type: ignore[arg-type]

    def _stop_gracefully(self) -> defer.Deferred[None]:
        return defer.Deferred.fromFuture(asyncio.ensure_future(self._stopping(), loop=twisted_loop))

    def protocol_connected(self, protocol: Any) -> None:
        super().protocol_connected(protocol)
        # Small writes would otherwise wait up to 40 ms for the client's acknowledgement.
        protocol.transport.setTcpNoDelay(True)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Daphne's `send` never blocks. This one waits for a slow client, and drops one that has stopped reading."""
        transport = protocol.transport
        unsent, deadline = _unsent(transport), time.monotonic() + STALLED_SECONDS
        while unsent > MAX_UNSENT_BYTES and transport.connected:
            await asyncio.sleep(0.02)
            if (now_unsent := _unsent(transport)) < unsent:
                unsent, deadline = now_unsent, time.monotonic() + STALLED_SECONDS
            elif time.monotonic() > deadline:
                transport.abortConnection()
                return
        await super().handle_reply(protocol, message)

    def kill_all_applications(self) -> None:
        for details in self.connections.values():
            if application := details.get("application_instance"):
                application.cancel()


def _unsent(transport: Any) -> int:
    return len(transport.dataBuffer) - transport.offset + transport._tempDataLen if transport else 0

"""Daphne, with bounds on what a client can make it buffer."""

import asyncio
import io
import json
import tempfile
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import IO, Any

from config.unused import as_if_missing

# Importing this installs the asyncio reactor, so it comes before anything from Twisted. The server speaks no TLS.
with as_if_missing("OpenSSL"):
    from daphne.server import Server, twisted_loop
from daphne.http_protocol import WebRequest
from django.conf import settings
from django.db import Error as DatabaseError
from twisted.internet import defer, reactor
from twisted.web.http import HTTPChannel

from config.background import in_background
from engine.runtime import threads
from web.accounts.credentials import identify
from web.api.errors import UNAVAILABLE, error_body, outage_of

MAX_ANONYMOUS_BYTES = 2**20
# The longest search is 120,000 bytes in an address, and the Referer may repeat it.
MAX_HEAD_BYTES = 2**18
MAX_FRAME_BYTES = 2**16
MAX_BUFFERED_BYTES = 2**16  # A larger body is kept in a file, and `/mcp` refuses it.
MAX_UNSENT_BYTES = 2**20
STALLED_SECONDS = 30
LINGER_SECONDS = 10

NO_TEMPORARY_FILE = UNAVAILABLE._replace(message="The server cannot write a temporary file. Send the request again.")


class BoundedRequest(WebRequest):
    """Daphne takes in a whole body before the application sees any of it, so the caps have to be here."""

    content: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self._received = 0
        self._refused = False
        self._vetting: asyncio.Future[None] | None = None
        self.body_file: IO[bytes] | None = None

    def gotLength(self, length: int | None) -> None:
        try:
            super().gotLength(length)
        except OSError as error:
            self.content = io.BytesIO()
            self._refuse_for(error)
        self._admit(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        self._admit(self._received)
        if self._refused:
            return
        try:
            self.content.write(data)
            self.content.flush()
        except OSError as error:
            self._refuse_for(error)

    def process(self) -> Any:
        if self._refused:
            return self.transport.loseConnection()
        if self._received:
            # Django REST framework takes a body of unstated length to be empty.
            self.requestHeaders.setRawHeaders(b"content-length", [b"%d" % self._received])
        if self._received > self.server.request_buffer_size:
            # Twisted has it in a temporary file, all of which Daphne would queue in memory.
            self.body_file, self.content = self.content, io.BytesIO()
        return super().process()

    def _admit(self, size: int) -> None:
        if self._refused or size <= MAX_ANONYMOUS_BYTES:
            return
        if size > settings.MAX_REQUEST_BYTES:
            self._refuse(413, "too_large", f"A request can be at most {settings.MAX_REQUEST_BYTES // 2**20} MB.")
        elif not self._vetting:
            self.transport.pauseProducing()
            self._vetting = asyncio.ensure_future(self._vet(self.transport), loop=twisted_loop)

    async def _vet(self, transport: Any) -> None:
        """No more of a large body is read until its sender is known."""
        authorization, cookies = (self.getHeader(name) or b"" for name in (b"authorization", b"cookie"))
        try:
            if not await threads.read(identify, authorization.decode("latin1").split(), cookies.decode("latin1")):
                message = f"A request of over {MAX_ANONYMOUS_BYTES // 2**20} MB needs a valid token or sign-in."
                self._refuse(401, "not_authenticated", message)
        except DatabaseError as error:
            self._refuse_for(error)
        finally:
            transport.resumeProducing()

    def _refuse_for(self, error: Exception) -> None:
        outage = outage_of(error) or (NO_TEMPORARY_FILE if isinstance(error, OSError) else UNAVAILABLE)
        self._refuse(outage.status, outage.code, outage.message)

    def _refuse(self, status: int, code: str, message: str) -> None:
        # A body whose end was already read has gone to the application, which answers for itself.
        if self._refused or self.body_file:
            return
        self._refused = True
        with suppress(OSError):
            self.content.close()
        self.content = io.BytesIO()
        _answer_and_hang_up(self.transport, status, code, message)


class BoundedChannel(HTTPChannel):
    """Twisted takes 16 KB of address and headers, and hangs up on more without saying why."""

    MAX_LENGTH = totalHeadersSize = MAX_HEAD_BYTES
    _refused = False

    def dataReceived(self, data: bytes) -> None:
        if not self._refused:
            super().dataReceived(data)

    def lineReceived(self, line: bytes) -> None:
        if self._receivedHeaderSize + len(line) > MAX_HEAD_BYTES:
            self.lineLengthExceeded(line)
        elif not self._refused:
            super().lineReceived(line)

    def lineLengthExceeded(self, line: bytes) -> None:
        if not self._refused:
            self._refused = True
            message = f"A request's address and headers can be at most {MAX_HEAD_BYTES // 2**10} KB."
            _answer_and_hang_up(self.transport, 413, "too_large", message)


def _answer_and_hang_up(transport: Any, status: int, code: str, message: str) -> None:
    body = json.dumps(error_body(code, message))
    headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
    transport.write(f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{headers}\r\n\r\n{body}".encode())
    # Most clients read only once they have sent everything, so discard the rest for a while before hanging up.
    twisted_loop.call_later(LINGER_SECONDS, transport.abortConnection)


class WebServer(Server):
    """`started` runs on the event loop once the port is open, and `stopping` before the server exits."""

    def __init__(
        self,
        application: Any,
        host: str,
        port: int,
        started: Callable[[int], Coroutine[Any, Any, None]],
        stopping: Callable[[], Awaitable[None]],
    ) -> None:
        # Python chooses the temporary folder once, by writing to it. Later it might be full.
        tempfile.gettempdir()
        interface = host.replace(":", r"\:")
        super().__init__(
            application,
            endpoints=[f"tcp:port={port}:interface={interface}:backlog=2048"],
            ready_callable=self._ready,
            request_buffer_size=MAX_BUFFERED_BYTES,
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
        self.http_factory.protocol = BoundedChannel
        build = self.http_factory.buildProtocol

        def build_bounded(address: Any) -> Any:
            protocol = build(address)
            protocol.requestFactory = BoundedRequest
            return protocol

        self.http_factory.buildProtocol = build_bounded
        self._main = in_background(self._started(self.listening_addresses[0][1]), twisted_loop)
        reactor.addSystemEventTrigger("before", "shutdown", self._stop_gracefully)  # type: ignore[arg-type]

    def _stop_gracefully(self) -> defer.Deferred[None]:
        return defer.Deferred.fromFuture(asyncio.ensure_future(self._stopping(), loop=twisted_loop))

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        return super().create_application(protocol, scope | {"body_file": getattr(protocol, "body_file", None)})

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

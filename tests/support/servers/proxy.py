"""A loopback proxy whose open connections can go silent: it still takes their bytes, and passes none on."""

import asyncio
import threading
from urllib.parse import urlsplit


class Link(asyncio.Protocol):
    other, silent = None, False

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        if not self.silent:
            self.other.transport.write(data)

    def connection_lost(self, error):
        if self.other and not self.silent:
            self.other.transport.close()


class Proxy:
    def __init__(self, url):
        self._target, self._links = urlsplit(url).port, []
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(self._loop.create_server(self._accept, "127.0.0.1", 0))
        self.url = url.replace(f":{self._target}", f":{self._listener.sockets[0].getsockname()[1]}")
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def _accept(self):
        near, far = Link(), Link()

        async def join():
            far.other = near
            try:
                await self._loop.create_connection(lambda: far, "127.0.0.1", self._target)
            except OSError:
                near.transport.close()
                return
            near.other = far
            self._links = [near, *(link for link in self._links if not link.transport.is_closing())]
            near.transport.resume_reading()

        def hold(transport):
            near.transport = transport
            transport.pause_reading()
            near.joining = self._loop.create_task(join())

        near.connection_made = hold
        return near

    def silence(self):
        """As after a failover. New connections work."""
        for near in self._links:
            near.silent = near.other.silent = True
            # In time the server forgets it. The client is never told.
            self._loop.call_soon_threadsafe(self._loop.call_later, 5, near.other.transport.abort)

    def _end(self):
        self._listener.close()
        for link in self._links:
            link.transport.abort()
            link.other.transport.abort()
        self._loop.call_soon(self._loop.stop)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._end)
        self._thread.join()
        self._loop.close()

"""This process's line to the others: the channel layer, kept open. Any message may be lost."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from channels.layers import get_channel_layer

# The two groups: processes that have followers, and processes that drive runs.
WEBS, DRIVERS = "webs", "drivers"

SEND_SECONDS = 2
PING_SECONDS = 1
SILENT_SECONDS = 5

Signal = dict[str, Any]
Listeners = Mapping[str, Callable[[Signal], None]]

logger = logging.getLogger(__name__)


class Line:
    def __init__(self) -> None:
        self.address: str | None = None
        self._healthy = True

    async def send(self, group: str, message: Signal, *, only: str | None = None) -> None:
        """To the whole group, or to the one of them with that address."""
        layer, message = get_channel_layer(), {"type": group, **message}
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await (layer.send(only, message) if only else layer.group_send(group, message))
            self._healthy = True
        except Exception as error:
            if self._healthy:
                logger.warning("The channel layer is down, so live events will be late: %r", error)
            self._healthy = False

    async def serve(self, listeners: Listeners) -> None:
        """Give each group's messages to its listener, until cancelled."""
        await asyncio.gather(self._keep_listening(listeners), self._ping())

    async def _ping(self) -> None:
        """A connection that has gone silent looks like a quiet one, unless something is always on its way."""
        while True:
            await asyncio.sleep(PING_SECONDS)
            if self.address:
                await self.send("ping", {}, only=self.address)

    async def _keep_listening(self, listeners: Listeners) -> None:
        while True:
            try:
                await self._listen(listeners)
            except Exception as error:
                if self.address:
                    logger.warning("Connecting to the channel layer again: %r", error)
            self.address = None
            await self._hang_up()

    async def _listen(self, listeners: Listeners) -> None:
        layer, loop = get_channel_layer(), asyncio.get_running_loop()
        async with asyncio.timeout(SILENT_SECONDS) as silence:
            address = await layer.new_channel()
            for group in listeners:
                await layer.group_add(group, address)
            self.address = address
            await self.send(WEBS, {"hello": True})
            while True:
                message = await layer.receive(address)
                silence.reschedule(loop.time() + SILENT_SECONDS)
                if listener := listeners.get(message["type"]):
                    listener(message)

    async def _hang_up(self) -> None:
        # Until it succeeds: a layer that is half flushed believes that it is still subscribed.
        while True:
            await asyncio.sleep(0.5)
            with suppress(Exception):
                async with asyncio.timeout(SILENT_SECONDS):
                    return await get_channel_layer().flush()


line = Line()

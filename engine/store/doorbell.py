"""Tells every web process that a run has news. The event table is the stream, so a lost ring only delays it.

All runs share one group, and whatever is waiting goes out as one message: hundreds of streaming runs then cost a few
dozen publishes a second, not thousands.
"""

import asyncio
import logging
from collections import deque
from contextvars import Context
from typing import Any, NotRequired, TypedDict

from channels.layers import get_channel_layer

GROUP = "runs"
SEND_TIMEOUT = 2
SHORTEST_GAP = 0.01  # Between two messages. A lone ring goes out at once.
TOKEN_BATCH_SECONDS = 0.05

logger = logging.getLogger(__name__)


class Ring(TypedDict):
    run: str
    seq: int  # The run's last event when this rang.
    owner: NotRequired[str]
    statuses: NotRequired[list[dict[str, Any]]]
    live: NotRequired[dict[str, Any]]  # An event that is not stored.


class Doorbell:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._rings: deque[Ring] = deque()
        self._called = False
        self._texts: dict[tuple[str, str], dict[str, Any]] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        """Send rings until cancelled. A process that does not run this rings nobody."""
        self._loop, self._due = asyncio.get_running_loop(), asyncio.Event()
        layer, healthy = get_channel_layer(), True
        try:
            while True:
                await self._due.wait()
                self._due.clear()
                self._called, self._texts = False, {}
                rings = [self._rings.popleft() for _ in range(len(self._rings))]
                if not rings:
                    continue
                try:
                    async with asyncio.timeout(SEND_TIMEOUT):
                        await layer.group_send(GROUP, {"type": "rings", "rings": rings})
                    healthy = True
                except Exception as error:
                    if healthy:
                        logger.warning("The channel layer is down, so live events will be late: %r", error)
                    healthy = False
                await asyncio.sleep(SHORTEST_GAP)
        finally:
            self._loop = None

    def ring(self, ring: Ring) -> None:
        """From any thread."""
        if loop := self._loop:
            self._rings.append(ring)
            # Waking the loop costs the committing thread its turn, so do it once per message.
            if not self._called:
                self._called = True
                loop.call_soon_threadsafe(self._due.set, context=Context())

    def announce(self, run: str, seq: int, event: dict[str, Any]) -> None:
        """Send an event that is not stored, with the next batch. From the event loop."""
        if self._loop:
            self._rings.append({"run": run, "seq": seq, "live": event})
            self._timer = self._timer or self._loop.call_later(TOKEN_BATCH_SECONDS, self._batch_is_due)

    def stream(self, run: str, seq: int, step_id: str, key: str, text: str) -> None:
        """Send part of a reply, joined with the other parts of its batch. From the event loop."""
        if event := self._texts.get((run, key)):
            event["text"] += text
        elif self._loop:
            self._texts[run, key] = event = {"type": "token", "step_id": step_id, "key": key, "text": text}
            self.announce(run, seq, event)

    def _batch_is_due(self) -> None:
        self._timer = None
        self._due.set()


doorbell = Doorbell()

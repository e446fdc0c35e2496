"""Tells the web processes that a run has news. The event table is the stream, so a lost ring only delays it.

Rings go to all of them, and a step's text only to those that watch its run. Whatever is waiting goes out as one
message: hundreds of streaming runs then cost a few dozen publishes a second, not thousands.
"""

import asyncio
from collections import deque
from contextvars import Context
from typing import Any, NotRequired, TypedDict

from engine.store.line import WEBS, Signal, line
from engine.store.previews import Previews

SHORTEST_GAP = 0.01  # Between two messages. A lone ring goes out at once.
TOKEN_BATCH_SECONDS = 0.05
# With more steps watched than this, each one's text comes in larger pieces, and stored events stay prompt.
PREVIEWS_AT_ONCE = 40


class Ring(TypedDict):
    run: str
    seq: int  # The run's last event when this rang.
    owner: NotRequired[str]
    statuses: NotRequired[list[dict[str, Any]]]


class Doorbell:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._rings: deque[Ring] = deque()
        self._called = self._ripe = False
        self._previews = Previews()
        self._timer: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        """Send rings until cancelled. A process that does not run this rings nobody."""
        self._loop, self._due = asyncio.get_running_loop(), asyncio.Event()
        try:
            await asyncio.gather(self._send(), self._forget_watchers())
        finally:
            self._loop = None

    async def _send(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            self._called = False
            rings = [self._rings.popleft() for _ in range(len(self._rings))]
            most = PREVIEWS_AT_ONCE if self._ripe else 0
            self._ripe = False
            # A step's last words go before the ring of its commit.
            for address, previews in self._previews.take(most, {ring["run"] for ring in rings}).items():
                await line.send(WEBS, {"previews": previews}, only=address)
            if rings:
                await line.send(WEBS, {"rings": rings})
            self._send_soon()
            await asyncio.sleep(SHORTEST_GAP)

    async def _forget_watchers(self) -> None:
        while True:
            await asyncio.sleep(2)
            self._previews.forget_watchers()

    def ring(self, *rings: Ring) -> None:
        """From any thread."""
        if loop := self._loop:
            self._rings.extend(rings)
            # Waking the loop costs the committing thread its turn, so do it once per message.
            if not self._called:
                self._called = True
                loop.call_soon_threadsafe(self._due.set, context=Context())

    def announce(self, run: str, seq: int, event: dict[str, Any]) -> None:
        """Send `step_started`, from the task that performs the step. Its text is kept while that task lasts."""
        task, draft = asyncio.current_task(), self._previews.begin(run, seq, event)
        assert task
        task.add_done_callback(lambda _: self._previews.end(draft))
        self._send_soon()

    def stream(self, run: str, key: str, text: str) -> None:
        """Send part of an announced step's reply, joined with the other parts of its batch. From the event loop."""
        self._previews.add(run, key, text)
        self._send_soon()

    def hear(self, message: Signal) -> None:
        """The listener of a process that drives runs."""
        self._previews.watch(message)
        self._send_soon()

    def _send_soon(self) -> None:
        if self._loop and self._previews.unsent and not self._timer:
            self._timer = self._loop.call_later(TOKEN_BATCH_SECONDS, self._batch_is_due)

    def _batch_is_due(self) -> None:
        self._timer, self._ripe = None, True
        self._due.set()


doorbell = Doorbell()

"""A web process's side of `engine.store.previews`: it asks for the text of steps in flight, and makes events of it."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from engine.events import RetryScheduled, StepCompleted, StepFailed, StepSuperseded
from engine.store.line import DRIVERS, line
from engine.store.previews import WATCH_SECONDS, Preview

ENDS_A_TRY = {event.type for event in (StepCompleted, StepFailed, StepSuperseded, RetryScheduled)}
# A preview that is still on its way belongs to one of the last few tries to end.
ENDS_KEPT = 32

Event = dict[str, Any]


class Watchlist:
    """The runs whose text this process wants."""

    def __init__(self) -> None:
        self._followers: Counter[str] = Counter()
        self._behind: set[str] = set()
        self._asked = asyncio.Event()

    async def serve(self) -> None:
        await asyncio.gather(self._ask_for_rewinds(), self._repeat())

    @contextmanager
    def watching(self, run: str) -> Iterator[None]:
        self._followers[run] += 1
        self.rewind(run)
        try:
            yield
        finally:
            self._followers[run] -= 1
            if not self._followers[run]:
                del self._followers[run]

    def rewind(self, run: str) -> None:
        self._behind.add(run)
        self._asked.set()

    def rewind_all(self) -> None:
        for run in self._followers:
            self.rewind(run)

    async def _ask_for_rewinds(self) -> None:
        while True:
            await self._asked.wait()
            self._asked.clear()
            runs, self._behind = list(self._behind), set()
            await self._tell(runs, rewind=True)

    async def _repeat(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS / 3)
            await self._tell(list(self._followers), rewind=False)

    async def _tell(self, runs: list[str], *, rewind: bool) -> None:
        if runs and line.address:
            await line.send(DRIVERS, {"address": line.address, "runs": runs, "rewind": rewind})


@dataclass
class _Try:
    id: str
    step_id: str
    length: int = 0


class Tokens:
    """One follower's `step_started` and `token` events. A try's tokens always join into the start of its reply."""

    def __init__(self, watchlist: Watchlist) -> None:
        self._watchlist = watchlist
        self._tries: dict[str, _Try] = {}
        self._ends: dict[str, int] = {}

    def note(self, stored: Event) -> None:
        if stored["type"] in ENDS_A_TRY:
            self._tries.pop(key := stored["key"], None)
            self._ends.pop(key, None)
            self._ends[key] = stored["seq"]
            if len(self._ends) > ENDS_KEPT:
                del self._ends[next(iter(self._ends))]

    def events(self, preview: Preview) -> Iterator[Event]:
        key, known = preview["key"], self._tries.get(preview["key"])
        if self._ends.get(key, 0) > preview["seq"]:
            return
        if "started" in preview and (known is None or known.id != preview["try_id"]):
            self._tries[key] = known = _Try(preview["try_id"], preview["started"]["step_id"])
            yield preview["started"]
        if known is None or known.id != preview["try_id"] or known.length < preview["offset"]:
            self._watchlist.rewind(preview["run"])
        elif text := preview["text"][known.length - preview["offset"] :]:
            known.length += len(text)
            yield {"type": "token", "step_id": known.step_id, "key": key, "text": text}

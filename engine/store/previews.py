"""The text so far of this process's steps in flight, for the web processes that watch their runs."""

import secrets
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NotRequired, TypedDict

from engine.store.line import Signal

# A web process says again what it watches three times in this while.
WATCH_SECONDS = 6


class Preview(TypedDict):
    """A stretch of one try's text."""

    run: str
    seq: int  # The last event that was committed before the try began.
    key: str
    try_id: str
    offset: int
    text: str
    started: NotRequired[dict[str, Any]]  # The `step_started` event, with the stretch at offset 0.


@dataclass(eq=False)
class TextSoFar:
    run: str
    seq: int
    started: dict[str, Any]
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    pieces: list[str] = field(default_factory=list)
    sent: int = 0  # Of the pieces.
    offset: int = 0  # Their length.

    def take(self) -> Preview:
        text = "".join(self.pieces[self.sent :])
        preview = Preview(
            run=self.run, seq=self.seq, key=self.started["key"], try_id=self.id, offset=self.offset, text=text
        )
        if not self.offset:
            preview["started"] = self.started
        self.sent, self.offset = len(self.pieces), self.offset + len(text)
        return preview


class Previews:
    """For the event loop alone."""

    def __init__(self) -> None:
        self._drafts: dict[str, dict[str, TextSoFar]] = {}  # By run and key.
        self._watchers: dict[str, dict[str, float]] = {}  # By run and address, until when.
        self.unsent: dict[TextSoFar, None] = {}  # In the order in which they changed.

    def begin(self, run: str, seq: int, started: dict[str, Any]) -> TextSoFar:
        self._drafts.setdefault(run, {})[started["key"]] = draft = TextSoFar(run, seq, started)
        self._changed(draft)
        return draft

    def add(self, run: str, key: str, text: str) -> None:
        if draft := self._drafts.get(run, {}).get(key):
            draft.pieces.append(text)
            self._changed(draft)

    def end(self, draft: TextSoFar) -> None:
        drafts, key = self._drafts.get(draft.run, {}), draft.started["key"]
        if drafts.get(key) is draft:
            del drafts[key]
            if not drafts:
                del self._drafts[draft.run]

    def _changed(self, draft: TextSoFar) -> None:
        if draft.run in self._watchers:
            self.unsent[draft] = None

    def watch(self, message: Signal) -> None:
        """A web process watches these runs. With `rewind`, one of its followers needs their text from the start."""
        address, until = message["address"], time.monotonic() + WATCH_SECONDS
        for run in message["runs"]:
            watchers = self._watchers.setdefault(run, {})
            if message["rewind"] or address not in watchers:
                for draft in self._drafts.get(run, {}).values():
                    draft.sent = draft.offset = 0
                    self.unsent[draft] = None
            watchers[address] = until

    def forget_watchers(self) -> None:
        """Those that have not said so again in time."""
        now = time.monotonic()
        self._watchers = {
            run: left
            for run, watchers in self._watchers.items()
            if (left := {address: until for address, until in watchers.items() if until > now})
        }

    def take(self, most: int | None = None, runs: Collection[str] = ()) -> dict[str, list[Preview]]:
        """What is to be sent, by address: all the text of these runs, and of so many that have waited longest."""
        drafts = [draft for draft in self.unsent if draft.run in runs] if runs else []
        found = defaultdict(list)
        for draft in dict.fromkeys([*islice(self.unsent, most), *drafts]):
            del self.unsent[draft]
            preview = draft.take()
            for address in self._watchers.get(draft.run, ()):
                found[address].append(preview)
        return found

"""Live events for websockets, SSE and `?wait`. One hub per web process hears the doorbell for all of them.

A follower reads the event table from its own position whenever the hub says that there is more. The hub also checks
the table every few seconds, so a lost ring delays events and loses none.
"""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import cast
from uuid import UUID

from django.db import Error as DatabaseError
from django.db.models import Q
from django.utils import timezone

from engine.events import Span, timestamp
from engine.models import BUSY, Run
from engine.runtime import threads
from engine.store.doorbell import Ring
from engine.store.line import Signal
from engine.store.previews import Preview
from web.access import RUNS
from web.accounts.credentials import Credential, revoked
from web.live.event_reader import EventReader
from web.live.previews import Event, Tokens, Watchlist
from web.prompts import event_for, names_memory

CHECK_SECONDS = 2
# What the check finds waits this long, so that it does not overtake the last tokens of a step that has just ended.
HEAD_START_SECONDS = 0.2
PAGE = 200
# A follower that is further behind asks for its steps' text again. It never loses a stored event.
MAX_BACKLOG = 2000

logger = logging.getLogger(__name__)

News = Ring | Preview


class Follower:
    def __init__(self, credential: Credential | None) -> None:
        self.credential = credential
        self.closed = False
        self._rings: deque[News] = deque(maxlen=MAX_BACKLOG)
        self._news = asyncio.Event()

    def tell(self, ring: News | None) -> None:
        """None is the periodic check."""
        if ring:
            self._rings.append(ring)
        self._news.set()

    def close(self) -> None:
        self.closed = True
        self._news.set()

    async def hear(self) -> list[News]:
        await self._news.wait()
        self._news.clear()
        rings = list(self._rings)
        self._rings.clear()
        return rings


class Hub:
    def __init__(self) -> None:
        self._by_run: dict[str, set[Follower]] = {}
        self._by_owner: dict[str, set[Follower]] = {}
        self._reader = EventReader()
        self._watchlist = Watchlist()

    async def serve(self) -> None:
        await asyncio.gather(self._watchlist.serve(), self._check_regularly())

    def hear(self, message: Signal) -> None:
        """The listener of a web process."""
        if "hello" in message:
            self._watchlist.rewind_all()
        self._deliver(message.get("rings") or message.get("previews") or ())

    async def follow(
        self,
        run_id: UUID,
        after: int,
        credential: Credential | None = None,
        subscribed: Callable[[], Awaitable[None]] | None = None,
    ) -> AsyncGenerator[Event | None, None]:
        """The run's events after a number, with None at idle moments. A step in flight comes with its text so far.

        It ends if the run is deleted, the credential is revoked, or its user may no longer see the run.
        """
        tokens = Tokens(self._watchlist)
        with self._following(self._by_run, run_id, credential) as follower, self._watchlist.watching(str(run_id)):
            if subscribed:
                await subscribed()
            rings: Sequence[News] = await _current(run_id)
            while not follower.closed:
                for ring in rings:
                    # Only as far as this ring, so that stored and live events keep their order.
                    while after < ring["seq"] and not follower.closed:
                        events = await self._reader.read(Span(run_id, after + 1, min(after + PAGE, ring["seq"])))
                        if not events:
                            break
                        for event in events:
                            tokens.note(event)
                            yield await _as_shown(event, run_id, _user_of(follower))
                        after = events[-1]["seq"]
                    if "try_id" in ring:
                        for event in tokens.events(cast(Preview, ring)):
                            yield event | {"at": timestamp(timezone.now())}
                yield None
                rings = await follower.hear()

    async def follow_statuses(
        self, credential: Credential, subscribed: Callable[[], Awaitable[None]]
    ) -> AsyncGenerator[Event | None, None]:
        """Status changes of all a user's runs. After a lost ring, only a run's latest status is sent."""
        margin = timedelta(seconds=5 * CHECK_SECONDS)
        sent: dict[str, tuple[int, str]] = {}
        with self._following(self._by_owner, credential.user_id, credential) as follower:
            opened = checked = timezone.now()
            await subscribed()
            while not follower.closed:
                changes = [change for ring in await follower.hear() for change in cast(Ring, ring)["statuses"]]
                if (now := timezone.now()) - checked >= timedelta(seconds=CHECK_SECONDS * 0.9):
                    with suppress(DatabaseError):
                        latest = await threads.read(_changed_since, credential.user_id, max(opened, checked - margin))
                        changes, checked = changes + latest, now
                        sent = {run: sent[run] for run in sent.keys() & {change["run_id"] for change in changes}}
                for change in changes:
                    seq, status = sent.get(change["run_id"], (0, ""))
                    if change["seq"] > seq and change["status"] != status:
                        sent[change["run_id"]] = change["seq"], change["status"]
                        yield change

    async def settled(self, run_id: UUID, seconds: float, credential: Credential) -> None:
        """Return when the run is not queued, running or answering, the time is up, or a stream of it would end."""
        with self._following(self._by_run, run_id, credential) as follower, suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while await _is_busy(run_id):
                    while not any("statuses" in ring for ring in await follower.hear()):
                        if follower.closed:
                            return

    @contextmanager
    def _following(
        self, registry: dict[str, set[Follower]], key: UUID, credential: Credential | None
    ) -> Iterator[Follower]:
        follower, followers = Follower(credential), registry.setdefault(str(key), set())
        followers.add(follower)
        try:
            yield follower
        finally:
            followers.remove(follower)
            if not followers:
                del registry[str(key)]

    def _deliver(self, rings: Sequence[News]) -> None:
        for ring in rings:
            for follower in self._by_run.get(ring["run"], ()):
                follower.tell(ring)
            for follower in self._by_owner.get(str(ring.get("owner")), ()):
                follower.tell(ring)

    async def _check_regularly(self) -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            try:
                await self._check()
            except DatabaseError as error:
                logger.warning("Cannot check for events: %s", error)

    async def _check(self) -> None:
        if following := {run: list(followers) for run, followers in self._by_run.items()}:
            viewers = {(run, _user_of(follower)) for run, followers in following.items() for follower in followers}
            rings, allowed = await threads.read(_positions_and_access, viewers)
            await asyncio.sleep(HEAD_START_SECONDS)
            self._deliver(rings)
            for run, followers in following.items():
                for follower in followers:
                    if (run, _user_of(follower)) not in allowed:
                        follower.close()
        for listeners in self._by_owner.values():
            for follower in listeners:
                follower.tell(None)
        everyone = [f for registry in (self._by_run, self._by_owner) for group in registry.values() for f in group]
        if credentials := {follower.credential for follower in everyone if follower.credential}:
            gone = await threads.read(revoked, credentials)
            for follower in everyone:
                if follower.credential in gone:
                    follower.close()


Viewer = tuple[str, UUID | None]  # A run, and who follows it. None is the server itself.


def _user_of(follower: Follower) -> UUID | None:
    return follower.credential.user_id if follower.credential else None


def _positions_and_access(viewers: set[Viewer]) -> tuple[list[Ring], set[Viewer]]:
    """Where the runs stand, and the viewers whose run is still there for them to see."""
    rings: list[Ring] = []
    allowed: set[Viewer] = set()
    found = Run.objects.filter(id__in={run for run, _ in viewers})
    for run_id, owner_id, seq, status in found.values_list("id", "owner_id", "last_seq", "status"):
        ring: Ring = {"run": str(run_id), "seq": seq}
        if status not in BUSY:
            ring["statuses"] = []
        rings.append(ring)
        allowed.update([(ring["run"], owner_id), (ring["run"], None)])
    guests = defaultdict(list)
    for run, user_id in viewers - allowed:
        if user_id:
            guests[user_id].append(run)
    for user_id, runs in guests.items():
        visible = RUNS.visible_to(user_id).filter(id__in=runs).values_list("id", flat=True)
        allowed.update((str(run), user_id) for run in visible)
    return rings, allowed


def _changed_since(owner_id: UUID, since: datetime) -> list[Event]:
    return [
        {"seq": run.last_seq, "type": "status", "at": timestamp(run.status_at), "status": run.status}
        | {"pause_reason": run.pause_reason or None, "error": run.error or None}
        | {"parent_id": run.parent_id and str(run.parent_id)}
        | {"run_id": str(run.id), "kind": run.kind, "title": run.title}
        for run in RUNS.visible_to(owner_id).filter(status_at__gte=since).order_by("status_at")
    ]


# While the database is away, streams stay open and the regular check tries again.


async def _current(run_id: UUID) -> list[Ring]:
    with suppress(DatabaseError):
        rings, _ = await threads.read(_positions_and_access, {(str(run_id), None)})
        return rings
    return []


async def _as_shown(event: Event, run_id: UUID, user_id: UUID | None) -> Event:
    if not names_memory(event.get("content")):
        return event
    with suppress(DatabaseError):
        return await threads.read(event_for, user_id, run_id, event)
    return event_for(None, run_id, event)


async def _is_busy(run_id: UUID) -> bool:
    with suppress(DatabaseError):
        return await threads.read(Run.objects.filter(Q(status__in=BUSY) | Q(answering=True), id=run_id).exists)
    return True


hub = Hub()

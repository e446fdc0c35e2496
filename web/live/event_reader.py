"""Reads events for all the followers in a process. What they ask for during one query goes into the next."""

import asyncio
from contextvars import Context
from itertools import islice
from typing import Any

from django.db import Error as DatabaseError

from engine.events import Span, read_spans
from engine.runtime import threads

SPANS_PER_QUERY = 25


class EventReader:
    def __init__(self) -> None:
        self._wanted: dict[Span, asyncio.Future[list[dict[str, Any]]]] = {}
        self._reading: asyncio.Task[None] | None = None

    async def read(self, span: Span) -> list[dict[str, Any]]:
        """Nothing while the database is away. Followers at the same position share the result."""
        if span not in self._wanted:
            self._wanted[span] = asyncio.get_running_loop().create_future()
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read_all(), context=Context())
        return await asyncio.shield(self._wanted[span])

    async def _read_all(self) -> None:
        while spans := list(islice(self._wanted, SPANS_PER_QUERY)):
            try:
                found = await threads.read(read_spans, spans)
            except DatabaseError:
                found = {}
            except Exception as error:
                for span in spans:
                    self._wanted.pop(span).set_exception(error)
                continue
            for span in spans:
                self._wanted.pop(span).set_result(found.get(span, []))

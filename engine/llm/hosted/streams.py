"""Reads a server's stream of events, within limits of size and time."""

import asyncio
import json
from typing import Any

from engine.llm.endpoints import call_deadline, stall_timeout
from engine.llm.errors import GiveUp, TryAgain
from engine.llm.hosted.faults import ServerFault
from engine.llm.protocols.exchange import WireCall

DRAIN_SECONDS = 1.0
KEPT_ALIVE_TIMEOUTS = 3  # For so many times the stall timeout, signs of life may stand in for the reply.
MAX_EVENT_BYTES = 8 * 2**20
# These are far above what a server that keeps to the output limit sends.
CHARACTERS_PER_TOKEN = 12
SPARE_CHARACTERS = 10_000
SPARE_REASONING_CHARACTERS = 400_000  # Some servers do not count reasoning against the limit.
BYTES_PER_TOKEN = 1000
SPARE_BYTES = 64 * 2**20


class Patience:
    """How long a call may still wait: for any byte, for more of the reply, and for its end."""

    def __init__(self) -> None:
        self.stall, self.total = stall_timeout(), call_deadline()
        self._now = asyncio.get_running_loop().time
        self._started = self._heard = self._advanced = self._now()
        self.timeout = asyncio.timeout_at(min(self._limits()))

    def _limits(self) -> tuple[float, float, float]:
        return self._heard + self.stall, self._advanced + self.stall * KEPT_ALIVE_TIMEOUTS, self._started + self.total

    def hear(self, *, advanced: bool) -> None:
        self._heard = self._now()
        if advanced:
            self._advanced = self._heard
        # A little further than need be: moving the timer costs as much as reading a chunk.
        if (limit := min(self._limits())) > (self.timeout.when() or 0):
            self.timeout.reschedule(limit + self.stall / 100)

    def drain(self) -> None:
        """Reading to the end keeps the connection for the next call, but a server may never end."""
        self.timeout.reschedule(self._now() + DRAIN_SECONDS)

    def fault(self, model_id: str) -> TryAgain:
        silent, idle, total = self._limits()
        if total <= min(silent, idle):
            problem, variable = f"did not finish within {self.total:g} s", "LOOPWRIGHT_MODEL_DEADLINE"
        elif idle < silent:
            seconds = self.stall * KEPT_ALIVE_TIMEOUTS
            problem, variable = f"timed out after {seconds:g} s of keep-alives alone", "LOOPWRIGHT_MODEL_TIMEOUT"
        else:
            problem, variable = f"timed out after {self.stall:g} s of silence", "LOOPWRIGHT_MODEL_TIMEOUT"
        return TryAgain(f"{model_id} {problem}. Raise {variable} if it is just slow.")


async def read_stream(response: Any, exchange: WireCall, patience: Patience) -> None:
    """One JSON object on each line, after `data:` in server-sent events. A body of plain JSON is one event."""
    patience.hear(advanced=False)
    kind = response.headers.get("content-type", "")
    in_lines = "json" not in kind or "ndjson" in kind or not exchange.event_prefix
    most_written = exchange.max_tokens * CHARACTERS_PER_TOKEN + SPARE_CHARACTERS
    bytes_left = exchange.max_tokens * BYTES_PER_TOKEN + SPARE_BYTES
    rest = bytearray()
    async for chunk in response.content.iter_any():
        if exchange.ended:
            continue
        before = exchange.written + exchange.reasoned
        rest += chunk
        in_lines = in_lines or rest.startswith(b"data:")
        if in_lines and b"\n" in chunk:
            *lines, rest = rest.split(b"\n")
            for line in lines:
                _take_line(line, exchange)
        if exchange.ended:
            patience.drain()
            continue
        if exchange.written > most_written or exchange.reasoned > most_written + SPARE_REASONING_CHARACTERS:
            if not exchange.finish:
                exchange.finish, exchange.overran = "length", True
            return
        if len(rest) > MAX_EVENT_BYTES or (bytes_left := bytes_left - len(chunk)) < 0:
            raise GiveUp(
                f"The server of {exchange.model.id} sent far more data than any reply holds. "
                f"Check {exchange.endpoint.url_variable}, or pick another model."
            )
        patience.hear(advanced=exchange.written + exchange.reasoned > before)
    if in_lines:
        for line in rest.split(b"\n"):
            _take_line(line, exchange)
    else:
        _take(rest, exchange)  # A server that does not stream, or an error in a 200.


def _take_line(line: bytearray, exchange: WireCall) -> None:
    if line.startswith(exchange.event_prefix) and not exchange.ended:
        _take(line[len(exchange.event_prefix) :], exchange)


def _take(data: bytearray, exchange: WireCall) -> None:
    payload = data.decode("utf-8", "replace").strip()
    if not payload or payload == "[DONE]":
        exchange.ended = bool(payload)
        return
    try:
        event = json.loads(payload)
        if isinstance(event, list) or event.get("error") or "error" in (event.get("object"), event.get("type")):
            raise ServerFault(200, event)
        exchange.read(event)
        if exchange.ended and (error := (event.get("response") or {}).get("error")):
            raise ServerFault(200, {"error": error})
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError):
        raise ServerFault(200, f"an event that cannot be read, {payload[:1000]}") from None

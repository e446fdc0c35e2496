"""The server's sandbox, and each user's turns at it."""

import asyncio
import re
from collections.abc import Mapping
from functools import cache
from uuid import UUID

from django.conf import settings

from engine.slow import Turns
from engine.tools.sandbox import Outcome, Sandbox, Setup, Unavailable
from projects.files.snapshot import File

SANDBOX_OFF = "This server has no sandbox. Use the client runner, or ask its operator to set LOOPWRIGHT_SANDBOX."
RUNS_OF_A_USER = 2
RUNS_IN_ALL = 6

# What Python, Java, shells and the C library say when the kernel refuses them another thread or process.
_REFUSED = re.compile(
    r"can't start new thread|unable to create (new )?native thread|Cannot fork"
    r"|(fork|pthread_create)\b.{0,20}Resource temporarily unavailable"
)
_LIKELY_CAUSE = "It seems to have started too many processes and threads for the sandbox, or for its memory."

_turns = Turns(RUNS_OF_A_USER, RUNS_IN_ALL)


@cache
def sandbox() -> Sandbox | None:
    return Sandbox.configured(settings.SANDBOX, settings.HOME, hidden=[settings.MCP_FILE])


async def run_sandboxed(
    owner_id: UUID, command: str, files: Mapping[str, File], timeout: float, setup: Setup | None
) -> Outcome:
    """Raises Unavailable."""
    if (box := sandbox()) is None:
        raise Unavailable(SANDBOX_OFF)
    ticket = _turns.ask(owner_id)
    try:
        await asyncio.wrap_future(ticket)
        return _with_cause(await box.run(command, files, timeout=timeout, setup=setup))
    finally:
        _turns.leave(owner_id, ticket)


def _with_cause(outcome: Outcome) -> Outcome:
    """A crowd can gather, meet the kernel's limit and end between two of the sandbox's counts."""
    if outcome.exit_code and _REFUSED.search(outcome.output[-2000:]):
        return outcome._replace(output=f"{outcome.output.rstrip()}\n{_LIKELY_CAUSE}")
    return outcome

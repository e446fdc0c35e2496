"""The server's sandbox, and each user's turns at it."""

import asyncio
import re
from collections.abc import Mapping
from functools import cache
from uuid import UUID

from django.conf import settings

from engine.slow import Turns
from engine.tools.sandbox import Outcome, Sandbox, Setup, Unavailable, Written, setup_paths
from engine.workflow import digest
from projects.files.snapshot import File, Snapshot
from projects.models import Generation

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


def dependencies_of(generation: Generation, files: Snapshot) -> dict[str, str]:
    """The hash of each file that `setup` sees, if it may reach the network."""
    setup, box = generation.checks.get("setup") if generation.checks else None, sandbox()
    if not (setup and box and box.network):
        return {}
    return {path: files.entries[path].sha256 for path in setup_paths(files.entries, setup)}


def setup_for(generation: Generation, files: Snapshot, parent: Snapshot) -> Setup | None:
    """From the parent's files, until a person has accepted the draft's."""
    if not (install := (generation.checks or {}).get("setup")):
        return None
    listed = dependencies_of(generation, files)
    accepted = files if not listed or digest(listed) == generation.accepted_setup else parent
    contents = dict(accepted.read_many(setup_paths(accepted.entries, install)))
    return Setup(install, contents, str(generation.run.owner_id))


async def run_sandboxed(
    owner_id: UUID, command: str, files: Mapping[str, File], timeout: float, setup: Setup | None, network: bool
) -> tuple[Outcome, dict[str, Written | None] | None]:
    """With what it changed. Raises Unavailable."""
    if (box := sandbox()) is None:
        raise Unavailable(SANDBOX_OFF)
    ticket = _turns.ask(owner_id)
    try:
        await asyncio.wrap_future(ticket)
        outcome, changes = await box.change(command, files, timeout=timeout, setup=setup, network=network)
        return _with_cause(outcome), changes
    finally:
        _turns.leave(owner_id, ticket)


def _with_cause(outcome: Outcome) -> Outcome:
    """A crowd can gather, meet the kernel's limit and end between two of the sandbox's counts."""
    if outcome.exit_code and _REFUSED.search(outcome.output[-2000:]):
        return outcome._replace(output=f"{outcome.output.rstrip()}\n{_LIKELY_CAUSE}")
    return outcome

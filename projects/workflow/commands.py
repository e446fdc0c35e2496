"""Running a command on a generation's files, and recording how it went."""

from typing import Any, NamedTuple

from engine.errors import BadInput
from engine.llm.errors import GiveUp
from engine.models import StepExecutionLog
from engine.tools.sandbox import Setup, Unavailable, setup_paths
from engine.workflow import Work, digest
from projects.context.output import masked, readable, secrets_of
from projects.files.snapshot import Snapshot
from projects.models import DEFAULT_CHECK_SECONDS, Generation
from projects.versions import parent_files
from projects.versions.untracked import handed_down
from projects.workflow.sandboxed import run_sandboxed, sandbox

MOST_OUTPUT_TOKENS = 2_000  # For a model.
MAX_OUTPUT = 64_000  # Characters that are kept.
# A shell's exit codes for a command that it cannot run, or cannot find.
NOT_RUN = (None, 126, 127)


class Ran(NamedTuple):
    """One run of a command."""

    status: str  # passed, failed or error
    exit_code: int | None
    output: str


def ran_of(exit_code: int | None, output: str) -> Ran:
    output = readable(output)
    if (extra := len(output) - MAX_OUTPUT) > 1_000:
        output = f"{output[: MAX_OUTPUT // 4]}\n[{extra:,} characters left out]\n{output[-MAX_OUTPUT * 3 // 4 :]}"
    if exit_code in NOT_RUN:
        return Ran(status="error", exit_code=exit_code, output=output)
    return Ran(status="failed" if exit_code else "passed", exit_code=exit_code, output=output)


def ran_by_client(result: Any) -> Ran:
    """From the answer to a `check` gate."""
    match result:
        case {"exit_code": int() | None as code} if not isinstance(code, bool) and abs(code or 0) < 2**32:
            if isinstance(output := result.get("output", ""), str):
                return ran_of(code, output)
    raise BadInput(
        "Send exit_code as a whole number, or null if the command did not finish, and output as text.", field="result"
    )


def log_run(log: StepExecutionLog, command: str, ran: Ran) -> None:
    log.output, log.result_type, log.data = ran.output, ran.status, {"command": command, "exit_code": ran.exit_code}


def ran_in(log: StepExecutionLog | None) -> Ran | None:
    return Ran(log.result_type, log.data["exit_code"], log.output) if log and log.data else None


def dependencies_of(generation: Generation, files: Snapshot) -> dict[str, str]:
    """The hash of each file that `setup` sees, if it may reach the network."""
    setup, box = generation.checks.get("setup") if generation.checks else None, sandbox()
    if not (setup and box and box.network):
        return {}
    return {path: files.entries[path].sha256 for path in setup_paths(files.entries, setup)}


def in_sandbox(generation: Generation, command: str, files: Snapshot) -> Work:
    assert generation.checks
    contents, setup = dict(files.read_many(files)), None
    if install := generation.checks.get("setup"):
        listed = dependencies_of(generation, files)
        accepted = files if not listed or digest(listed) == generation.accepted_setup else parent_files(generation)
        setup = Setup(
            install, dict(accepted.read_many(setup_paths(accepted.entries, install))), str(generation.run.owner_id)
        )
    owner_id, timeout = generation.run.owner_id, generation.checks.get("timeout", DEFAULT_CHECK_SECONDS)
    # Whoever sees the run sees what its commands print.
    secrets = secrets_of(files, handed_down(generation) or ())

    async def run() -> Ran:
        try:
            outcome = await run_sandboxed(owner_id, command, contents, timeout, setup)
        except Unavailable as error:
            raise GiveUp(str(error)) from None
        return ran_of(outcome.exit_code, masked(outcome.output, secrets))

    return Work(run)

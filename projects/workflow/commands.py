"""A command on a generation's files: run by its client, at a gate, or in the server's sandbox."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

from engine.errors import BadInput
from engine.llm.errors import GiveUp
from engine.models import Decision, Gate, Run, StepExecutionLog
from engine.tools.sandbox import Unavailable
from engine.workflow import Ask, Work
from projects.context.output import Secrets, readable
from projects.context.veil import named_among, secret_texts
from projects.files.limits import BadFiles
from projects.files.paths import clean_path
from projects.files.snapshot import File, Snapshot
from projects.models import DEFAULT_CHECK_SECONDS, Generation, Runner
from projects.workflow.sandboxed import run_sandboxed, setup_for
from projects.workflow.view import View

MAX_OUTPUT = 64_000  # Characters that are kept.
# A shell's exit codes for a command that it cannot run, or cannot find.
NOT_RUN = (None, 126, 127)

Changes = dict[str, File | None]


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


def ran_in(log: StepExecutionLog | None) -> Ran | None:
    return Ran(log.result_type, log.data["exit_code"], log.output) if log and log.data else None


def has_sandbox(generation: Generation) -> bool:
    return bool(generation.checks and generation.checks["runner"] == Runner.SANDBOX)


def has_shell(generation: Generation) -> bool:
    return generation.workspace["shell"] if generation.workspace else has_sandbox(generation)


@dataclass(frozen=True)
class CommandJob:
    """What it changes is kept only in its step's commit, so after a crash it runs again from the same draft."""

    view: View
    key: str  # Its step's.
    purpose: Literal["check", "shell", "format"]
    command: str
    # Makes the step's value, from the files that it started on and its changes. It may not read the database.
    then: Callable[[Ran, Snapshot, Changes], Any]
    timeout: int = DEFAULT_CHECK_SECONDS
    network: bool = False
    of_parent: bool = False
    paths: Sequence[str] = ()

    def start(self, refused: Callable[[Gate], None]) -> Ask | Callable[[], Work]:
        """`refused` saves a person's no."""
        generation = self.view.generation
        by_client = not has_sandbox(generation) if self.purpose == "check" else bool(generation.workspace)
        if not (by_client or self.network):
            return self._in_sandbox
        gates = generation.run.gates.filter(content__key=self.key, content__command=self.command, withdrawn=False)
        answered = gates.exclude(closed_at=None).exclude(decision=Decision.REJECT).values_list("pk", flat=True).last()
        if answered:
            return partial(self._from_client, answered) if by_client else self._in_sandbox
        save, content = partial(self._hear, refused), {"key": self.key, "command": self.command}
        if not by_client:
            decisions = (Decision.APPROVE, Decision.REJECT)
            return Ask("network", content, save, decisions, unused_feedback=(Decision.APPROVE,), is_step=False)
        kind = "check" if self.purpose == "check" else "command"
        return Ask(kind, content | self._for_client(), save, (Decision.REJECT,), takes_result=True, is_step=False)

    def _for_client(self) -> dict[str, Any]:
        generation = self.view.generation
        content = {
            "generation_id": str(generation.parent_id if self.of_parent else generation.pk),
            "parent_generation_id": generation.parent_id and str(generation.parent_id),
            "timeout": self.timeout,
        }
        if self.purpose == "check":
            return content | {"setup": (generation.checks or {}).get("setup")}
        return content | {"purpose": self.purpose, "network": self.network, "paths": list(self.paths)}

    def _hear(self, refused: Callable[[Gate], None], gate: Gate) -> None:
        if gate.decision == Decision.REJECT:
            refused(gate)
        elif gate.takes_result:
            _read_result(gate.result)

    @property
    def _files(self) -> Snapshot:
        return self.view.start.parent if self.of_parent else self.view.files

    def _from_client(self, gate_id: Any) -> Work:
        def take() -> Any:
            ran, changes = _read_result(Gate.objects.get(pk=gate_id).result)
            return self.then(ran._replace(output=self.view.secrets.masked(ran.output)), self._files, changes)

        return Work(take)

    def _in_sandbox(self) -> Work:
        view, generation, files = self.view, self.view.generation, self._files
        before = Snapshot.of(contents := dict(files.read_many(files)))
        if self.purpose == "shell":  # The model reads what its command prints.
            unseen = {*secret_texts(files), *(view.withheld - named_among(view.withheld, self.command, ()))}
            contents = {path: file for path, file in contents.items() if path not in unseen}
        setup = setup_for(generation, files, view.start.parent)
        # Whoever sees the run sees what its commands print.
        secrets, owner_id = Secrets.of(files), generation.run.owner_id

        async def run() -> Any:
            try:
                outcome, written = await run_sandboxed(
                    owner_id, self.command, contents, self.timeout, setup, self.network
                )
            except Unavailable as error:
                raise GiveUp(str(error)) from None
            lost = "\nWhat it changed is not kept." if written is None and self.purpose == "shell" else ""
            changes = {
                path: file and File(*file)
                for path, file in (written or {}).items()
                if path in contents or path not in before
            }
            ran = ran_of(outcome.exit_code, secrets.masked(outcome.output) + lost)
            return await asyncio.to_thread(self.then, ran, before, changes)

        return Work(run)


def forget_files(run: Run, key: str, ran: Ran) -> None:
    """Once they are in the draft, the gate's answer need not hold them too."""
    gates = run.gates.filter(content__key=key, result__has_key="files")
    gates.update(result={"exit_code": ran.exit_code, "output": ran.output})


def _read_result(result: Any) -> tuple[Ran, Changes]:
    match result:
        case {"exit_code": int() | None as code} if not isinstance(code, bool) and abs(code or 0) < 2**32:
            if isinstance(output := result.get("output", ""), str):
                return ran_of(code, output), _read_files(result.get("files") or {})
    raise BadInput(
        "Send exit_code as a whole number, or null if the command did not finish, and output as text.", field="result"
    )


def _read_files(files: Any) -> Changes:
    try:
        return {
            clean_path(path): None
            if file is None
            else File(base64.b64decode(file["base64"], validate=True), file.get("executable") is True)
            for path, file in files.items()
        }
    except BadFiles as error:
        raise BadInput(str(error), field="result") from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise BadInput(
            'In files, give each path {"base64", "executable"}, or null if it is gone.', field="result"
        ) from None

"""The commands whose changes join the draft: a model's own, and the person's formatter."""

import re
import shlex
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from engine.actions import record_step
from engine.conversation import CallStatus, Told, Tool, Use
from engine.events import Warned, emit
from engine.models import Gate, StepExecutionLog, StepKind
from engine.text.tidy import one_line
from engine.text.tokens import estimate_tokens
from engine.workflow import Ask, Result, Step, Work, make_key
from loopwright.secrets import is_secret, scannable
from projects.context.output import useful_part
from projects.context.ranking import is_bulk
from projects.context.veil import with_masks
from projects.edits.apply import Edit
from projects.edits.faults import fault_in
from projects.files.archive import sift
from projects.files.limits import BadFiles, check_sizes
from projects.files.paths import check_fit, clean_path, is_lock_file, name_of, suffix_of
from projects.files.snapshot import Snapshot, compare
from projects.models import DEFAULT_CHECK_SECONDS, MAX_CHECK_SECONDS
from projects.workflow.commands import Changes, CommandJob, Ran, forget_files
from projects.workflow.drafts import DraftChange
from projects.workflow.sandboxed import sandbox
from projects.workflow.tools import BOOLEAN, NUMBER, TEXT, declared
from projects.workflow.view import View

MOST_RESULT_TOKENS = 6_000
MOST_NAMED = 30
# These take any file that they are given for one of their language.
_FORMATTERS = {
    r"ruff|black|isort|yapf|autopep8": (".py", ".pyi"),
    r"gofmt|gofumpt|goimports": (".go",),
    r"rustfmt": (".rs",),
    r"clang-format": (".c", ".h", ".cc", ".cpp", ".hpp", ".cxx"),
    r"shfmt": (".sh", ".bash"),
}
_MOST_PATH_BYTES = 100_000  # Linux takes 128 KB in one argument.


class Done(NamedTuple):
    ran: Ran
    changed: DraftChange | None = None
    notes: Collection[str] = ()  # For the model.

    def keep(self, view: View, key: str, command: str) -> dict[str, Any]:
        """Gives the step log's `data`."""
        forget_files(view.generation.run, key, self.ran)
        data = {"command": command, "exit_code": self.ran.exit_code}
        return data | (self.changed.keep(view.generation, key) if self.changed else {})


def taken(view: View, ran: Ran, before: Snapshot, changes: Changes, *, by_model: bool = False) -> Done:
    """A command's changes as a step of the draft, without what an import would leave out, and without secret files."""
    try:
        changes, notes = _fit_for_a_project(before, changes)
    except BadFiles as error:
        return Done(ran, notes=[f"None of its changes is kept. {error}"])
    if not changes:
        return Done(ran, notes=notes)
    renames = compare(before, before.changed(changes)).renamed
    locks = list(filter(is_lock_file, changes))
    if not by_model:
        return Done(ran, DraftChange.by(view, Edit(changes, renames), unchecked=locks), notes)
    written = [path for path, file in changes.items() if file and not is_bulk(path) and path not in renames.values()]
    for path in written:
        old, new = before.read(path).text if path in before else None, changes[path]
        if new and new.text is not None and (fault := fault_in(path, old, new.text)) and not fault.is_doubt:
            notes.append(fault.summary)
    edit = Edit(changes, renames, frozenset(path for path in written if path in before))
    return Done(ran, DraftChange.by(view, edit, unchecked=[*written, *locks]), notes)


def _fit_for_a_project(before: Snapshot, changes: Changes) -> tuple[Changes, list[str]]:
    usable: Changes = {}
    for path, file in before.effective(changes).items():
        with suppress(BadFiles):
            usable |= {path: file} if clean_path(path) == path else {}
    old = before.read_many(path for path in usable if path in before)
    secret = [path for path, file in old if is_secret(path, scannable(file.data))]
    after = before.changed({path: file for path, file in usable.items() if path not in secret})
    new = [path for path in usable if path not in before]
    rules = (path for path in after if name_of(path) == ".gitignore")
    kept = set(sift({*new, *rules}, lambda path: after.read(path).data)[0]) if new else set()
    changes = {path: file for path, file in usable.items() if path in kept or (path in before and path not in secret)}
    after = before.changed(changes) if new else after
    if new:
        check_fit(kept.intersection(new), [path for path in after if path in before])
    check_sizes({path: entry.size for path, entry in after.entries.items()})
    return changes, [f"{path} holds secrets, so it is left as it was." for path in secret]


def said_of(done: Done, tokens: int) -> str:
    """For the model, which pays for each word in every later prompt."""
    ran, output = done.ran, done.ran.output.strip("\n")
    lines = [useful_part(output, tokens)]
    if estimate_tokens(output) > tokens:
        lines.append(f"[Only a part of its {len(output.splitlines()):,} lines is shown.]")
    if ran.exit_code != 0:
        lines.append("It did not finish." if ran.exit_code is None else f"Exit code {ran.exit_code}.")
    if paths := done.changed.delta.paths if done.changed else []:
        more = f" and {len(paths) - MOST_NAMED:,} more" if len(paths) > MOST_NAMED else ""
        lines.append(f"Changed: {', '.join(paths[:MOST_NAMED])}{more}")
    return with_masks("\n".join(filter(None, [*lines, *list(done.notes)[:MOST_NAMED]])) or "(no output)")


@dataclass
class ShellTool(Tool):
    kind, step_id = StepKind.CHECK, "run"

    view: View
    keeps: bool = True

    def __post_init__(self) -> None:
        box = sandbox()
        self._has_network = bool(self.view.generation.workspace or (box and box.network))
        words = f"A fresh one, at the root. File changes are {'kept' if self.keeps else 'dropped'}."
        words += " `network` asks the person." if self._has_network else " There is no network."
        optional = {"timeout": NUMBER} | ({"network": BOOLEAN} if self._has_network else {})
        self.declaration = declared("shell", words, {"command": TEXT}, optional)

    def title(self, arguments: dict[str, Any]) -> str:
        return f"Run {one_line(arguments['command'], 150)}"

    def start(self, use: Use) -> Ask | Callable[[], Work]:
        def refused(gate: Gate) -> None:
            use.answer(Told(f"The person did not let it run. {gate.feedback}".strip(), CallStatus.REJECTED))

        arguments = use.arguments
        keeps = self.keeps and not arguments.get("throwaway")
        then = partial(taken, self.view, by_model=True) if keeps else lambda ran, before, changes: Done(ran)
        timeout = min(max(int(arguments.get("timeout", DEFAULT_CHECK_SECONDS)), 1), MAX_CHECK_SECONDS)
        network = self._has_network and arguments.get("network") is True
        return CommandJob(self.view, use.key, "shell", arguments["command"], then, timeout, network).start(refused)

    def told(self, use: Use, value: Done) -> Told:
        command = use.arguments["command"]
        text = said_of(value, min(use.prompt_room // 3 // use.alike, MOST_RESULT_TOKENS))
        if use.arguments.get("throwaway"):
            text = f"{with_masks(f'RUN {command}')}\n{text}"
        data = value.keep(self.view, use.key, command)
        if value.changed and not (value.ran.exit_code != 0 or value.ran.output.strip() or value.notes):
            data["went_well"] = True
        return Told(value.ran.output, data=data, parts=[text], result_type=value.ran.status)


def format_step(view: View, number: int) -> list[Step] | Ask | None:
    """Runs the person's formatter on the draft's files. None if it has none to format."""
    generation = view.generation
    formatter = generation.workspace["format"] if generation.workspace else ""
    suffixes = next((each for names, each in _FORMATTERS.items() if re.search(rf"\b({names})\b", formatter)), ())
    written = generation.file_changes.exclude(blob=None).order_by("path").values_list("path", flat=True)
    paths = [path for path in written if not is_bulk(path) and (not suffixes or suffix_of(path) in suffixes)]
    named = shlex.join(f"./{path}" if path.startswith("-") else path for path in paths)
    if not paths:
        return None
    log = StepExecutionLog(kind=StepKind.CHECK, step_id="format", key=make_key(f"format-{number}"), title="Format")

    def then(ran: Ran, before: Snapshot, changes: Changes) -> Done:
        # Only the draft's own files, and none that it broke.
        own = {path: file for path in paths if (file := changes.get(path)) and file.text is not None}
        faults = {path: fault_in(path, before.read(path).text, file.text or "") for path, file in own.items()}
        sound = [path for path, fault in faults.items() if not fault or fault.is_doubt]
        return taken(view, ran, before, {path: own[path] for path in sound})

    def save(result: Result) -> None:
        ran = result.value.ran
        result.log.output, result.log.result_type = ran.output, ran.status
        result.log.data = result.value.keep(view, log.key, formatter)
        if ran.exit_code != 0:
            emit(generation.run, Warned(f"The format command failed: {one_line(ran.output[-300:], 300)}"))

    def refused(gate: Gate) -> None:
        log.output = f"It was not run. {gate.feedback}".strip()
        record_step(generation.run, log)

    if len(named.encode()) > _MOST_PATH_BYTES:
        unrun = Done(Ran("error", None, f"{len(paths):,} files are too many for one command line."))
        return [Step(log.step_id, log.key, partial(Work, lambda: unrun), save, log.title, kind=StepKind.CHECK)]
    task = CommandJob(view, log.key, "format", f"{formatter} {named}", then, paths=paths).start(refused)
    return task if isinstance(task, Ask) else [Step(log.step_id, log.key, task, save, log.title, kind=StepKind.CHECK)]

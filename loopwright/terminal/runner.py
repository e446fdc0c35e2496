"""Runs the commands of the run that is followed: the person's tests and formatter, and the model's own."""

import re
import shlex
from argparse import Namespace
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from loopwright.checkout.changes import fetch
from loopwright.checkout.listings import Files, Listings
from loopwright.checkout.tree import File, Tree
from loopwright.errors import Unavailable, WrongUse
from loopwright.runs import Gate, Generation
from loopwright.terminal.screen import Screen, some_of
from loopwright.workspace.allowed import Allowed, find_bubblewrap

if TYPE_CHECKING:
    from loopwright.workspace.checkout import Tried, Workspace
    from loopwright.workspace.folder import Fetch
    from loopwright.workspace.wants import Want

MAX_NAMED = 5

_RISK = "Without it, the model's code and commands run with all the rights of your account."
# It names nothing of this machine.
_FOR_THE_MODEL = "[It ran isolated. It may have failed for want of something that only the person can allow: {}.]"
_OWN_WORK = '[In this copy, the person\'s uncommitted edits were made a commit, "Uncommitted work".]'

Answer = dict[str, Any]  # To a gate.


class Runner:
    def __init__(self, screen: Screen, options: Namespace, tree: Tree, *, for_a_change: bool) -> None:
        """Make it before anything is sent or spent: it raises WrongUse if the person's own commands cannot run."""
        self._screen, self._options, self._tree = screen, options, tree
        self._keeps_changes = for_a_change and not options.no_shell  # Those of the model's commands.
        self._said: set[str] = set()
        self._workspace: Workspace | None = None
        self._run_id: str | None = None  # Whose commands the workspace has run.
        self._refusal = "The person allows no commands." if options.no_shell else ""
        self._allowed().check()
        if options.test or options.format:
            self._open()

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()
        self._workspace = None

    def offer(self) -> dict[str, Any]:
        """A request's `workspace`. The walls are tried when they are first needed, which many changes never do."""
        options, has_shell = self._options, not self._options.no_shell
        if has_shell and not (options.no_sandbox or self._screen.can_ask):
            try:
                find_bubblewrap()
            except Unavailable as error:
                self._screen.note(f"The model can run no commands. {error}")
                has_shell = False
        return {"folder": self._folder_here(), "shell": has_shell, "format": options.format}

    def answer(self, gate: Gate[Any], listings: Listings) -> Answer:
        """For a `check` or a `command` gate. Only a `shell` command is the gate's own: the others are the person's."""
        content, options = gate.content, self._options
        if gate.kind == "check":
            return self._check(gate, listings)
        if content["purpose"] == "format":
            if not options.format:
                return _refused("No formatter is set up here.")
            command = f"{options.format} {shlex.join(f'./{path}' for path in content['paths'])}"
            return _result(self._run(gate, listings, command, options.timeout))
        command, network = content["command"], content["network"]
        if refusal := self._refuse(command, network):
            return _refused(refusal)
        tried = self._run(gate, listings, command, content["timeout"], network=network)
        self._explain([want for want in tried.wants if want.option != "--network"], "The command seems")
        sees_own_work = self._open().has_committed_work and re.search(r"\bgit\b", command)
        return _result(tried, [_OWN_WORK] if sees_own_work else [])

    def test(self, files: Files, fetch: "Fetch") -> "Tried":
        """Outside any run."""
        self.close()
        options = self._options
        return self._open().run(files, fetch, options.test, options.timeout, folder=self._test_folder())

    def _check(self, gate: Gate[Any], listings: Listings) -> Answer:
        tried = self._run(gate, listings, self._options.test, self._options.timeout, folder=self._test_folder())
        if tried.outcome.exit_code != 0:
            self._explain(tried.wants, "The tests seem")
            if not tried.wants:
                self._say_what_is_withheld(tried)
        # What a test adds is litter. Of the draft's own files that it changed, the server keeps the lock files.
        files = {path: file for path, file in tried.changed.files.items() if path not in tried.changed.new}
        return _result(tried._replace(changed=tried.changed._replace(files=files, lost={})))

    def _run(self, gate: Gate[Any], listings: Listings, command: str, timeout: float, **how: Any) -> "Tried":
        wanted = gate.content["generation_id"]
        is_own = isinstance(gate.run, Generation) and wanted == gate.run.id
        generation = gate.run if is_own else listings.client.generation(wanted)
        if generation["changes"] is None and generation.parent_id:  # It has no files of its own yet.
            generation = listings.client.generation(generation.parent_id)
        if self._run_id not in (None, gate.run_id):
            self.close()
        workspace, self._run_id = self._open(), gate.run_id
        with self._screen.busy(f"Running {command}"):
            return workspace.run(
                listings.of(generation), partial(fetch, self._tree, generation), command, timeout, **how
            )

    def _refuse(self, command: str, network: bool) -> str:
        """Why the model's command is not run, if so."""
        screen, options = self._screen, self._options
        if not self._refusal:
            try:
                self._open()
            except WrongUse as error:
                screen.warn(f"The model's commands are not run. {error}")
                self._refusal = "There is no sandbox on the person's machine, so no command can run."
        if self._refusal or not network or options.network or options.no_sandbox:
            return self._refusal
        screen.say("\nThe model asks to run this with the network, this machine's services included:", "bold")
        screen.say(command)
        if not screen.can_ask:
            raise Undecided("It waits for you. Answer in a terminal, or give `watch` --network.")
        return "" if screen.agrees("Run it?") else "The person does not allow the network for this command."

    def _open(self) -> "Workspace":
        from loopwright.workspace.checkout import Workspace

        options = self._options
        try:
            own = f"{options.test or ''} {options.format or ''}"
            self._workspace = self._workspace or Workspace(
                self._tree, self._allowed(), own, commits_work=self._keeps_changes
            )
        except Unavailable as error:
            if not self._screen.can_ask:
                raise WrongUse(f"{error} {_RISK} To allow that, add --no-sandbox.") from None
            self._screen.warn(f"{error} {_RISK}")
            if not self._screen.agrees("Run them without a sandbox?"):
                raise WrongUse("Nothing was run. Set up the sandbox, or leave --test out.") from None
            options.no_sandbox = True
            return self._open()
        return self._workspace

    def _allowed(self) -> Allowed:
        options = self._options
        return Allowed(options.env, options.read, options.network, options.no_sandbox)

    def _folder_here(self) -> str:
        return "/".join(Path.cwd().resolve().relative_to(self._tree.root).parts)

    def _test_folder(self) -> str:
        """The checkout's own test command is written for its root."""
        return "" if "test" in self._options.from_settings else self._folder_here()

    def _explain(self, wants: "list[Want]", subject: str) -> None:
        for want in wants[:MAX_NAMED]:
            self._say_once(f"{subject} to need {want.thing}. To allow that, add {want.option}.", "yellow")

    def _say_what_is_withheld(self, tried: "Tried") -> None:
        lacks = ["your variables (--env NAME)"]
        if not self._options.no_sandbox:
            lacks.append("your other folders (--read PATH)")
            lacks += [] if self._options.network else ["the network (--network)"]
        if tried.withheld:
            lacks.append(f"{some_of(tried.withheld, MAX_NAMED)} (--read PATH)")
        self._say_once(f"Unless you allow it, tests do not get {', '.join(lacks)}.", "dim")

    def _say_once(self, text: str, style: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._screen.say(text, style)


class Here(NamedTuple):
    """The checkout that a run is about."""

    listings: Listings
    runner: Runner

    @property
    def tree(self) -> Tree:
        return self.listings.tree


class Undecided(Exception):
    """Only a person can answer the gate, and none can be asked. The message says what to do."""


def _refused(why: str) -> Answer:
    return {"decision": "reject", "feedback": why}


def _result(tried: "Tried", notes: Iterable[str] = ()) -> Answer:
    notes, lost = list(notes), tried.changed.lost
    if options := sorted({want.option.split()[0] for want in tried.wants}):
        notes.append(_FOR_THE_MODEL.format(", ".join(options)))
    for why in dict.fromkeys(lost.values()):
        paths = some_of([ascii(path) for path in lost if lost[path] == why])
        notes.append(f"[The change to {paths} was taken back: {why}.]")
    output = "\n".join([tried.outcome.output.rstrip(), *notes, ""]) if notes else tried.outcome.output
    result = {"exit_code": tried.outcome.exit_code, "output": output}
    return {"decision": None, "result": result | ({"files": _encoded(files)} if (files := tried.changed.files) else {})}


def _encoded(files: Mapping[str, File | None]) -> dict[str, Any]:
    return {
        path: file and {"base64": b64encode(file.data).decode(), "executable": file.executable}
        for path, file in files.items()
    }

"""The workspace of a checkout: the person's command runs on a draft, with their tools and none of their secrets."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.tree import File, Tree
from loopwright.data_folder import data_folder
from loopwright.errors import WrongUse
from loopwright.secrets import passwords_in
from loopwright.workspace import history, imports, wants
from loopwright.workspace.builds import GO_CACHE, build_places, take_build_folder
from loopwright.workspace.copy import Copy
from loopwright.workspace.folder import DraftFolder, remove
from loopwright.workspace.private import is_private, values_in
from loopwright.workspace.probe import probe
from loopwright.workspace.process import Outcome, Unavailable, find_bubblewrap, run_confined, run_unconfined
from loopwright.workspace.toolchains import Toolchains, program_folders
from loopwright.workspace.variables import named_values, plain_variables
from loopwright.workspace.view import View
from loopwright.workspace.walls import OWN, Walls


@dataclass(frozen=True)
class Allowed:
    """What the person gives a command beyond the default."""

    variables: Sequence[str] = ()
    paths: Sequence[Path] = ()
    network: bool = False
    unconfined: bool = False


class Tried(NamedTuple):
    outcome: Outcome
    wants: list[wants.Want]  # If it failed.
    withheld: list[str]  # The checkout's files that its copy lacked.


class Workspace:
    def __init__(self, tree: Tree, allowed: Allowed, own_command: str) -> None:
        """The programs that `own_command` names are shown. Raises WrongUse, or Unavailable if no walls hold."""
        self.tree, self._allowed, self._confined = tree, allowed, not allowed.unconfined
        named, self._paths = named_values(allowed.variables), [_readable(path) for path in allowed.paths]
        self._variables = plain_variables(confined=self._confined, network=allowed.network) | named
        self._secrets = {*named.values(), *passwords_in(" ".join(self._variables.values()))}
        for path in self._paths:
            if path.is_file() and is_private(path, path.as_posix()):
                self._secrets |= values_in(path, path.as_posix())
        self._own_search = [Path(path) for path in self._variables.get("PYTHONPATH", "").split(os.pathsep) if path]
        self._own_command, self._folder = own_command, Path.cwd().resolve().relative_to(tree.root)
        self._stack = ExitStack()
        self._scratch = Path(tempfile.mkdtemp(prefix="loopwright-")).resolve()
        self._stack.callback(remove, self._scratch)
        self._draft = DraftFolder(self._scratch / "copy" / tree.root.name)
        self._builds: Path | None = None
        self._git_state: object = None
        self._can_layer = True
        try:
            if self._confined:
                self._prove_walls()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._stack.close()

    def run(self, files: Mapping[str, File], command: str, timeout: float) -> Tried:
        """`files` are all the sendable files of the draft. Of what earlier commands did, only build caches remain."""
        if self._confined and not self._builds:
            # A build may hold what the person allowed, so it is kept only for commands that are allowed the same.
            key = repr((self.tree.key, sorted(self._allowed.variables), sorted(self._paths)))
            self._builds = take_build_folder(key, files, self._stack) or self._scratch / "builds"
        copy = self._copy_with(files)
        self._add_history(copy)
        secrets = {*self._secrets, *copy.secrets}
        if self._builds:
            walls = self._walls(copy, build_places(self._builds, copy, files))
            outcome = asyncio.run(run_confined(walls, command, timeout=timeout, secrets=secrets))
        else:
            folder, variables = copy.folder / self._folder, self._unconfined_variables(copy)
            outcome = asyncio.run(run_unconfined(command, folder, variables, timeout=timeout, secrets=secrets))
        lacked = [] if outcome.exit_code == 0 else self._lacked(outcome.output, copy)
        # The model knows files by their paths in the checkout.
        prefix = re.escape(f"{self.tree.root if self._confined else copy.folder}{os.sep}")
        output = re.sub(rf"(?<![\w./-]){prefix}", "", outcome.output)
        return Tried(outcome._replace(output=output), lacked, copy.withheld)

    def _copy_with(self, files: Mapping[str, File]) -> Copy:
        remove(self._passing)
        self._passing.mkdir(exist_ok=True)
        self._draft.lay(files)
        (self._draft.path / self._folder).mkdir(parents=True, exist_ok=True)
        copy = Copy(self.tree, self._draft.path, self._paths, confined=self._confined)
        copy.add_the_rest(files)
        if not self._can_layer:
            copy.add_node_modules()
        return copy

    @property
    def _passing(self) -> Path:
        """For what lasts as long as one command."""
        return self._scratch / "passing"

    @cached_property
    def _tools(self) -> Toolchains:
        return Toolchains(self._variables, self.tree.root, self._own_command)

    def _prove_walls(self) -> None:
        find_bubblewrap()
        history.write_identity(self.tree.root, self._scratch / "gitconfig")
        for folder in (self._passing, self._draft.path):
            folder.mkdir(parents=True)
        walls = self._walls(Copy(self.tree, self._draft.path, (), confined=True), {})
        try:
            asyncio.run(probe(walls))
        except Unavailable:
            self._can_layer = False  # Some systems allow bubblewrap, but not one inside another.
            asyncio.run(probe(replace(walls, scratch=None)))

    def _add_history(self, copy: Copy) -> None:
        if not self.tree.is_git:
            return
        made = self._scratch / "git"
        if (state := history.state_of(self.tree.root)) != self._git_state:
            remove(made)
            history.make_git_directory(self.tree.root, made)
            self._git_state = state
        shutil.copytree(made, copy.folder / ".git")

    def _view(self, copy: Copy, builds: Mapping[Path, Path]) -> View:
        for folder in copy.packages:
            self._tools.add_environment(folder)
        hidden = [path for path in self._tools.hidden if not any(map(path.is_relative_to, self._paths))]
        return View(
            shown=[*self._tools.shown, *(path.absolute() for path in self._allowed.paths)],
            layered=[*self._tools.layered, *copy.packages],
            hidden=[*hidden, data_folder(), self._scratch],
            empty=dict.fromkeys(map(Path, ("/tmp", "/var/tmp", "/dev/shm", str(OWN), self._variables["HOME"]))),
            placed={self.tree.root: copy.folder, Path("/etc/gitconfig"): self._scratch / "gitconfig", **builds},
        )

    def _walls(self, copy: Copy, builds: Mapping[Path, Path]) -> Walls:
        root, network = self.tree.root, self._allowed.network
        search = [root / folder.relative_to(copy.folder) for folder in imports.source_folders(copy.folder)]
        variables = self._with_python(copy, [*search, *self._own_search], may_sync=network and self._can_layer)
        variables["GOCACHE"] = str(GO_CACHE)
        if not self._can_layer:
            variables["UV_CACHE_DIR"] = str(OWN / "uv")
        scratch = self._passing if self._can_layer else None
        return Walls(self._view(copy, builds), root / self._folder, variables, network, scratch=scratch)

    def _unconfined_variables(self, copy: Copy) -> dict[str, str]:
        """The copy is elsewhere than the checkout, so all that names the checkout's code must name the copy's."""
        moved = partial(imports.moved, root=self.tree.root, copy=copy.folder)
        installed = imports.redirected(self._editable(copy), self.tree.root, copy.folder, self._passing)
        search = [*imports.source_folders(copy.folder), *installed, *map(moved, self._own_search)]
        path = [str(moved(Path(folder))) if os.path.isabs(folder) else folder for folder in os.get_exec_path()]
        variables = self._with_python(copy, search, may_sync=False)
        return variables | {"PATH": os.pathsep.join(path), "PWD": str(copy.folder / self._folder)}

    def _editable(self, copy: Copy) -> imports.Editable:
        folders = program_folders(self._variables, self._own_command)
        return imports.editable_installs([*copy.packages, *(folder.parent for folder in folders)])

    def _with_python(self, copy: Copy, search: list[Path], *, may_sync: bool) -> dict[str, str]:
        has_own = any(folder.name == ".venv" for folder in copy.packages) or "UV_PROJECT_ENVIRONMENT" in self._variables
        variables = ({"UV_NO_SYNC": "1"} if has_own and not may_sync else {}) | self._variables
        return variables | ({"PYTHONPATH": os.pathsep.join(map(str, search))} if search else {})

    def _lacked(self, output: str, copy: Copy) -> list[wants.Want]:
        root = self.tree.root
        lacked = [*wants.variables_wanted(output, self._variables), *wants.files_wanted(output, root, copy.withheld)]
        if self._confined:
            editable = self._editable(copy)
            code = [*self._own_search, *editable.folders, *(place for _, place in editable.modules)]
            lacked += wants.places_wanted(output, self._view(copy, {}), root, code, copy.links)
            lacked += wants.machine_wanted(output, network=self._allowed.network)
        return list(dict.fromkeys(lacked))


def _readable(path: Path) -> Path:
    if not os.path.exists(path):
        raise WrongUse(f"--read {path}: there is no such file or folder.")
    if (real := path.resolve()).is_relative_to(data_folder()):
        raise WrongUse(f"--read {path}: Loopwright's own data is never shown to a command.")
    return real

"""The workspace of a checkout: the person's command runs on a draft, with their tools and none of their secrets."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.tree import File, Tree
from loopwright.data_folder import data_folder
from loopwright.errors import WrongUse
from loopwright.secrets import passwords_in
from loopwright.workspace import history, imports, wants
from loopwright.workspace.builds import GO_CACHE, build_folder, build_places
from loopwright.workspace.copy import Copy, remove
from loopwright.workspace.private import is_private, values_in
from loopwright.workspace.probe import probe
from loopwright.workspace.process import Outcome, Unavailable, run_confined, run_unconfined
from loopwright.workspace.toolchains import Toolchains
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
        self._tools = Toolchains(self._variables, tree.root, own_command)
        self._folder = Path.cwd().resolve().relative_to(tree.root)
        self._scratch = Path(tempfile.mkdtemp(prefix="loopwright-")).resolve()
        self._git_state: object = None
        self._can_layer = True
        try:
            if self._confined:
                self._prove_walls()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        remove(self._scratch)

    def run(self, files: Mapping[str, File], command: str, timeout: float) -> Tried:
        """`files` are all the sendable files of the draft. Of what earlier commands did, only build caches remain."""
        # A build may hold what the person allowed, so it is kept only for commands that are allowed the same.
        key = repr((self.tree.key, sorted(self._allowed.variables), sorted(self._paths)))
        built_from = files if self._confined else ()
        with build_folder(key, built_from, self._scratch) as builds, self._new_copy() as copy:
            copy.fill(files)
            self._add_history(copy)
            for folder in copy.packages:
                self._tools.add_environment(folder)
            secrets = {*self._secrets, *copy.secrets}
            if self._confined:
                walls = self._walls(copy, build_places(builds, copy, files))
                outcome = asyncio.run(run_confined(walls, command, timeout=timeout, secrets=secrets))
            else:
                folder, variables = copy.folder / self._folder, self._unconfined_variables(copy)
                outcome = asyncio.run(run_unconfined(command, folder, variables, timeout=timeout, secrets=secrets))
            lacked = [] if outcome.exit_code == 0 else self._lacked(outcome.output, copy)
        # The model knows files by their paths in the checkout.
        prefix = re.escape(f"{self.tree.root if self._confined else copy.folder}{os.sep}")
        output = re.sub(rf"(?<![\w./-]){prefix}", "", outcome.output)
        return Tried(outcome._replace(output=output), lacked, copy.withheld)

    @contextmanager
    def _new_copy(self) -> Iterator[Copy]:
        own = Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            folder = own / "copy" / self.tree.root.name
            (folder / self._folder).mkdir(parents=True)
            yield Copy(self.tree, folder, self._paths, confined=self._confined)
        finally:
            remove(own)

    def _prove_walls(self) -> None:
        history.write_identity(self.tree.root, self._scratch / "gitconfig")
        with self._new_copy() as copy:
            walls = self._walls(copy, {})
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
        hidden = [path for path in self._tools.hidden if not any(map(path.is_relative_to, self._paths))]
        return View(
            shown=[*self._tools.shown, *(path.absolute() for path in self._allowed.paths)],
            layered=[*self._tools.layered, *copy.packages],
            hidden=[*hidden, data_folder(), self._scratch],
            empty=dict.fromkeys(map(Path, ("/tmp", "/var/tmp", "/dev/shm", OWN, self._variables["HOME"]))),
            placed={self.tree.root: copy.folder, Path("/etc/gitconfig"): self._scratch / "gitconfig", **builds},
        )

    def _walls(self, copy: Copy, builds: Mapping[Path, Path]) -> Walls:
        root, network = self.tree.root, self._allowed.network
        search = [root / folder.relative_to(copy.folder) for folder in imports.source_folders(copy.folder)]
        variables = self._with_python(copy, [*search, *self._own_search], may_sync=network and self._can_layer)
        variables["GOCACHE"] = str(GO_CACHE)
        scratch = copy.folder.parents[1] if self._can_layer else None
        return Walls(self._view(copy, builds), root / self._folder, variables, network, scratch=scratch)

    def _unconfined_variables(self, copy: Copy) -> dict[str, str]:
        """The copy is elsewhere than the checkout, so all that names the checkout's code must name the copy's."""
        root, environments = self.tree.root, self._tools.environments

        def moved(path: Path) -> Path:
            return copy.folder / real.relative_to(root) if (real := path.resolve()).is_relative_to(root) else path

        (modules := copy.folder.parents[1] / "modules").mkdir()
        for name, place in imports.editable_modules(environments):
            with suppress(OSError):
                suffix = "" if place.is_dir() else ".py"
                (link := modules / f"{name.replace('.', '/')}{suffix}").parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(f"{moved(place)}{suffix}")
        installed = [moved(folder) for folder in imports.editable_folders(environments) if moved(folder) != folder]
        search = [*imports.source_folders(copy.folder), modules, *installed, *map(moved, self._own_search)]
        path = [str(moved(Path(folder))) if os.path.isabs(folder) else folder for folder in os.get_exec_path()]
        variables = self._with_python(copy, search, may_sync=False)
        return variables | {"PATH": os.pathsep.join(path), "PWD": str(copy.folder / self._folder)}

    def _with_python(self, copy: Copy, search: list[Path], *, may_sync: bool) -> dict[str, str]:
        has_own = any(folder.name == ".venv" for folder in copy.packages) or "UV_PROJECT_ENVIRONMENT" in self._variables
        variables = ({"UV_NO_SYNC": "1"} if has_own and not may_sync else {}) | self._variables
        return variables | ({"PYTHONPATH": os.pathsep.join(map(str, search))} if search else {})

    def _lacked(self, output: str, copy: Copy) -> list[wants.Want]:
        root = self.tree.root
        lacked = [*wants.variables_wanted(output, self._variables), *wants.files_wanted(output, root, copy.withheld)]
        if self._confined:
            environments = self._tools.environments
            code = [*self._own_search, *imports.editable_folders(environments)]
            code += [place for _, place in imports.editable_modules(environments)]
            lacked += wants.places_wanted(output, self._view(copy, {}), root, code, copy.links)
            lacked += wants.machine_wanted(output, network=self._allowed.network)
        return list(dict.fromkeys(lacked))


def _readable(path: Path) -> Path:
    if not os.path.exists(path):
        raise WrongUse(f"--read {path}: there is no such file or folder.")
    if (real := path.resolve()).is_relative_to(data_folder()):
        raise WrongUse(f"--read {path}: Loopwright's own data is never shown to a command.")
    return real

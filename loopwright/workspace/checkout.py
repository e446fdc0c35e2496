"""The workspace of a checkout: a command runs on a draft, with the person's tools and none of their secrets."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.tree import Tree
from loopwright.data_folder import data_folder
from loopwright.entries import FileEntry
from loopwright.errors import Unavailable
from loopwright.secrets import passwords_in
from loopwright.workspace import history, imports, wants
from loopwright.workspace.allowed import Allowed, find_bubblewrap
from loopwright.workspace.builds import GO_CACHE, build_places, take_build_folder
from loopwright.workspace.changes import Collected, Collector
from loopwright.workspace.copy import Copy
from loopwright.workspace.folder import DraftFolder, Fetch, make_scratch
from loopwright.workspace.private import is_private, values_in
from loopwright.workspace.probe import probe
from loopwright.workspace.process import Outcome, run_confined, run_unconfined
from loopwright.workspace.removal import remove
from loopwright.workspace.toolchains import Toolchains, program_folders
from loopwright.workspace.variables import plain_variables
from loopwright.workspace.view import View
from loopwright.workspace.walls import OWN, Walls


class Tried(NamedTuple):
    outcome: Outcome
    wants: list[wants.Want]  # If it failed.
    withheld: list[str]  # The checkout's files that its copy lacked.
    changed: Collected


class Workspace:
    """For the commands of one run. What they leave that git ignores is there for the next, as in a checkout."""

    def __init__(self, tree: Tree, allowed: Allowed, own_commands: str, *, commits_work: bool = False) -> None:
        """The programs that `own_commands` name are shown. Raises WrongUse, or Unavailable if no walls hold.

        With `commits_work`, the copy's last commit has the person's uncommitted edits.
        """
        self.tree, self._allowed, self._confined = tree, allowed, not allowed.unconfined
        self._named, self._paths = allowed.check()
        self._secrets = {*self._named.values(), *passwords_in(" ".join(self._variables(network=True).values()))}
        for path in self._paths:
            if path.is_file() and is_private(path, path.as_posix()):
                self._secrets |= values_in(path, path.as_posix())
        self._own_search = [Path(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        self._own_commands, self._stack = own_commands, ExitStack()
        self._builds: dict[Path, Path] = {}
        self._collector: Collector | None = None
        self._can_layer, self._commits_work = True, commits_work
        self.has_committed_work = False
        try:
            self._scratch = make_scratch(self._stack)
            self._draft = DraftFolder(self._scratch / "copy" / tree.root.name)
            self._copy = Copy(tree, self._draft, self._paths, confined=self._confined)
            if self._confined:
                self._prove_walls()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._stack.close()

    def run(
        self,
        files: Mapping[str, FileEntry],
        fetch: Fetch,
        command: str,
        timeout: float,
        *,
        folder: str = "",
        network: bool = False,
    ) -> Tried:
        """On the draft that has these `files`, in that folder of it. `network` allows it for this command."""
        self._collector = self._lay(files, fetch)
        self._draft.make_folder(folder)
        self._draft.await_tick()
        copy, network = self._copy, network or self._allowed.network
        secrets = {*self._secrets, *copy.secrets}
        if self._confined:
            # Bubblewrap would follow a link that a command had left on the way to one.
            for place in (*copy.packages, *self._builds):
                if place.is_relative_to(self.tree.root) and not place.is_symlink():
                    self._draft.make_folder(place.relative_to(self.tree.root).as_posix())
            walls = self._walls(self._view, folder, network=network)
            outcome = asyncio.run(run_confined(walls, command, timeout=timeout, secrets=secrets))
        else:
            start, variables = copy.folder / folder, self._unconfined_variables(folder)
            outcome = asyncio.run(run_unconfined(command, start, variables, timeout=timeout, secrets=secrets))
        changed = self._collector.collect(fetch, secrets)
        lacked = [] if outcome.exit_code == 0 else self._lacked(outcome.output, network=network)
        # The model knows files by their paths in the checkout.
        prefix = re.escape(f"{self.tree.root if self._confined else copy.folder}{os.sep}")
        output = re.sub(rf"(?<![\w./-]){prefix}", "", outcome.output)
        return Tried(outcome._replace(output=output), lacked, copy.withheld, changed)

    def _lay(self, files: Mapping[str, FileEntry], fetch: Fetch) -> Collector:
        if self._collector:
            self._draft.lay(files, fetch)
            return self._collector
        tree, copy = self.tree, self._copy
        # A build may hold what the person allowed, so it is kept only for commands that are allowed the same.
        key = repr((tree.key, sorted(self._allowed.variables), sorted(self._paths)))
        builds = take_build_folder(key, files, self._stack) if self._confined else None
        self._draft.lay(files, fetch)
        copy.add_the_rest()
        if not self._can_layer:
            copy.add_node_modules()
        if tree.is_git:
            history.add_git_directory(tree, copy.folder / ".git")
            self.has_committed_work = self._commits_work and history.commit_own_work(tree, copy.folder / ".git")
        if self._confined:
            self._builds = build_places(builds or self._scratch / "builds", copy, files)
        return Collector(tree, self._draft, copy, self._scratch / "listing.git")

    def _variables(self, *, network: bool) -> dict[str, str]:
        return plain_variables(confined=self._confined, network=network) | self._named

    @cached_property
    def _tools(self) -> Toolchains:
        return Toolchains(self._variables(network=False), self.tree.root, self._own_commands)

    def _prove_walls(self) -> None:
        find_bubblewrap()
        history.write_identity(self.tree.root, self._scratch / "gitconfig")
        walls = self._walls(self._make_view(), "", network=False)
        try:
            asyncio.run(probe(walls))
        except Unavailable:
            self._can_layer = False  # Some systems allow bubblewrap, but not one inside another.
            asyncio.run(probe(replace(walls, scratch=None)))
        remove(self._scratch / "layers")

    @cached_property
    def _view(self) -> View:
        """Once the copy is made."""
        return self._make_view()

    def _make_view(self) -> View:
        copy, home = self._copy, self._variables(network=False)["HOME"]
        for folder in copy.packages:
            self._tools.add_environment(folder)
        hidden = [path for path in self._tools.hidden if not any(map(path.is_relative_to, self._paths))]
        return View(
            shown=[*self._tools.shown, *(path.absolute() for path in self._allowed.paths)],
            layered=[*self._tools.layered, *copy.packages],
            hidden=[*hidden, data_folder(), self._scratch],
            empty=dict.fromkeys(map(Path, ("/tmp", "/var/tmp", "/dev/shm", str(OWN), home))),
            placed={self.tree.root: copy.folder, Path("/etc/gitconfig"): self._scratch / "gitconfig", **self._builds},
        )

    def _walls(self, view: View, folder: str, *, network: bool) -> Walls:
        root, copy, layers = self.tree.root, self._copy, self._scratch / "layers"
        search = [root / place.relative_to(copy.folder) for place in imports.source_folders(copy.folder)]
        variables = self._with_python([*search, *self._own_search], network, may_sync=network and self._can_layer)
        variables["GOCACHE"] = str(GO_CACHE)
        if not self._can_layer:
            variables["UV_CACHE_DIR"] = str(OWN / "uv")
        layers.mkdir(exist_ok=True)
        return Walls(view, root / folder, variables, network, scratch=layers if self._can_layer else None)

    def _unconfined_variables(self, start: str) -> dict[str, str]:
        """The copy is elsewhere than the checkout, so all that names the checkout's code must name the copy's."""
        root, copy = self.tree.root, self._copy.folder
        moved = partial(imports.moved, root=root, copy=copy)
        installed = imports.redirected(self._editable, root, copy, self._scratch / "modules")
        search = [*imports.source_folders(copy), *installed, *map(moved, self._own_search)]
        path = [str(moved(Path(folder))) if os.path.isabs(folder) else folder for folder in os.get_exec_path()]
        variables = self._with_python(search, True, may_sync=False)
        return variables | {"PATH": os.pathsep.join(path), "PWD": str(copy / start)}

    @cached_property
    def _editable(self) -> imports.Editable:
        folders = program_folders(self._variables(network=False), self._own_commands)
        return imports.editable_installs([*self._copy.packages, *(folder.parent for folder in folders)])

    def _with_python(self, search: list[Path], network: bool, *, may_sync: bool) -> dict[str, str]:
        variables = self._variables(network=network)
        has_own = any(folder.name == ".venv" for folder in self._copy.packages) or "UV_PROJECT_ENVIRONMENT" in variables
        variables = ({"UV_NO_SYNC": "1"} if has_own and not may_sync else {}) | variables
        return variables | ({"PYTHONPATH": os.pathsep.join(map(str, search))} if search else {})

    def _lacked(self, output: str, *, network: bool) -> list[wants.Want]:
        root, copy, given = self.tree.root, self._copy, self._variables(network=network)
        lacked = [*wants.variables_wanted(output, given), *wants.files_wanted(output, root, copy.withheld)]
        if self._confined:
            code = [*self._own_search, *self._editable.folders, *(place for _, place in self._editable.modules)]
            lacked += wants.places_wanted(output, self._view, root, code, copy.links)
            lacked += wants.machine_wanted(output, network=network)
        return list(dict.fromkeys(lacked))

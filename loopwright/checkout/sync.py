"""Brings the checkout's project on the server up to date with the checkout."""

import io
import json
import os
import stat
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple

from loopwright.checkout.outgoing import sendables
from loopwright.checkout.tree import Tree, has_home
from loopwright.client import Client
from loopwright.data_folder import is_data_folder
from loopwright.errors import WrongUse
from loopwright.runs import FileEntry, Generation

MAX_FILES = 50_000


class Synced(NamedTuple):
    version: Generation
    checks: dict[str, Any] | None  # The project's own.
    sent: int
    held_back: dict[str, str]  # With the reason for each.
    # Versions that were made elsewhere, such as in the console: each one's id, version, title and paths.
    lacking: list[dict[str, Any]]  # `version` keeps their changes to these paths, which the checkout does not have.
    overruled: list[dict[str, Any]]  # The checkout changed the same lines of these paths, and `version` has its own.


class _Upload(NamedTuple):
    archive: bytes
    sent: int
    gone: list[str]
    untracked: list[str]
    held_back: dict[str, str]

    def post(self, client: Client, route: str, **fields: str) -> Any:
        fields |= {"untracked": json.dumps(self.untracked)}
        return client.connection.json("POST", route, data=fields, files={"archive": ("checkout.zip", self.archive)})


def project_of(client: Client, tree: Tree) -> dict[str, Any] | None:
    return next(client.connection.rows("/api/projects", checkout=tree.key), None)


def sync(client: Client, tree: Tree) -> Synced:
    """Sends what git would track, or of that only what differs from the project's active version."""
    if has_home(tree.root):
        raise WrongUse(f"{tree.root} is no project's folder. Go into one first.")
    if is_data_folder(tree.root):
        raise WrongUse(f"{tree.root} is Loopwright's data folder, which is never sent. Go into a project's folder.")
    if project := project_of(client, tree):
        synced = _send(client, tree, client.generation(project["active_generation_id"]))
        return synced._replace(checks=project["checks"])
    upload, name = _pack(tree, {}), os.fsencode(tree.root.name).decode(errors="replace")[:200]
    project = upload.post(client, "/api/projects", name=name, checkout=tree.key, exact="true")
    return Synced(client.generation(project["active_generation_id"]), None, upload.sent, upload.held_back, [], [])


def catch_up(client: Client, tree: Tree, version: Generation) -> Generation:
    """The version itself if it has just what the checkout would send, and otherwise a new child of it that has."""
    return _send(client, tree, version, exact="true").version


def _send(client: Client, tree: Tree, version: Generation, **fields: str) -> Synced:
    upload = _pack(tree, version.files())
    answer = upload.post(client, f"/api/generations/{version.id}/checkout", remove=json.dumps(upload.gone), **fields)
    version = Generation(client.connection, answer["generation"])
    return Synced(version, None, upload.sent, upload.held_back, answer["lacking"], answer["overruled"])


def _pack(tree: Tree, theirs: Mapping[str, FileEntry]) -> _Upload:
    tracked, untracked = tree.tracked(), tree.untracked()
    if len(paths := [*tracked, *untracked]) > MAX_FILES:
        raise WrongUse(f"{tree.root} has {len(paths):,} files, and a project holds up to {MAX_FILES:,}.")
    gone, held_back, archive = dict(theirs), {}, io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for path, file in sendables(tree, paths, theirs):
            if isinstance(file, str):
                held_back[path] = file
            elif file and gone.pop(path, None) != file.entry:
                info = zipfile.ZipInfo(path)
                info.create_system = 3  # Unix, whose modes these are.
                info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
                packed.writestr(info, file.data, zipfile.ZIP_DEFLATED)
    # In a plain folder nothing is tracked, so that says nothing of a file.
    untracked = [path for path in untracked if tree.is_git and path not in held_back]
    return _Upload(archive.getvalue(), len(packed.filelist), list(gone), untracked, held_back)

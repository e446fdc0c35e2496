"""Brings the checkout's project on the server up to date with the checkout."""

import io
import json
import os
import stat
import zipfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from loopwright.checkout.listings import Files, Listings
from loopwright.checkout.outgoing import sendables
from loopwright.checkout.tree import File, Tree, has_home
from loopwright.client import Client
from loopwright.data_folder import is_data_folder
from loopwright.entries import FileEntry
from loopwright.errors import WrongUse
from loopwright.runs import Generation

MAX_FILES = 50_000
MAX_BYTES = 512 * 2**20
PART_BYTES = 200 * 2**20  # A request holds less than a project does.


class Synced(NamedTuple):
    version: Generation
    checks: dict[str, Any] | None  # The project's own.
    sent: int
    held_back: dict[str, str]  # With the reason for each.
    # Versions that were made elsewhere, such as in the console: each one's id, version, title and paths.
    lacking: list[dict[str, Any]]  # `version` keeps their changes to these paths, which the checkout does not have.
    overruled: list[dict[str, Any]]  # The checkout changed the same lines of these paths, and `version` has its own.


class Survey(NamedTuple):
    """The checkout against a version."""

    differing: dict[str, File]
    gone: list[str]
    untracked: list[str]
    held_back: dict[str, str]


def project_of(client: Client, tree: Tree) -> dict[str, Any] | None:
    """A new project that never got its files is not the checkout's."""
    return next((project for project in projects_of(client, tree) if project["active_generation_id"]), None)


def projects_of(client: Client, tree: Tree) -> Iterator[dict[str, Any]]:
    """Newest first. There are several if new projects were started in the folder while it was empty."""
    return client.connection.rows("/api/projects", checkout=tree.key)


def refuse_if_no_project(tree: Tree) -> None:
    if has_home(tree.root):
        raise WrongUse(f"{tree.root} is no project's folder. Go into one first.")
    if is_data_folder(tree.root):
        raise WrongUse(f"{tree.root} is Loopwright's data folder, which is never sent. Go into a project's folder.")


def name_of(tree: Tree) -> str:
    return os.fsencode(tree.root.name).decode(errors="replace")[:200]


def sync(listings: Listings) -> Synced:
    """Sends what git would track, or of that only what differs from the project's active version."""
    client, tree = listings.client, listings.tree
    refuse_if_no_project(tree)
    if not (project := project_of(client, tree)):
        return _send(listings, None)
    return _send(listings, client.generation(project["active_generation_id"]))._replace(checks=project["checks"])


def catch_up(listings: Listings, version: Generation) -> Generation:
    """The version itself if it has just what the checkout would send, and otherwise a new child of it that has."""
    found = survey(listings, listings.of(version))
    return _send(listings, version, found, exact="true").version if found.differing or found.gone else version


def survey(listings: Listings, theirs: Files) -> Survey:
    tree = listings.tree
    gone, differing, held_back, size = dict(theirs), {}, {}, 0
    with ThreadPoolExecutor(1) as pool:
        others = pool.submit(tree.untracked)  # Git walks every folder while the tracked files are looked at.
        for paths in _counted(tree, others):
            for path, file in sendables(tree, paths, theirs, listings):
                if isinstance(file, str):
                    held_back[path] = file
                elif file:
                    gone.pop(path, None)
                    size += file.size if isinstance(file, FileEntry) else len(file.data)
                    if isinstance(file, File):
                        differing[path] = file
                if size > MAX_BYTES:
                    most = f"{MAX_BYTES // 2**20} MB"
                    raise WrongUse(f"{tree.root} has over {most} of files, the most that a project holds.")
    # In a plain folder nothing is tracked, so that says nothing of a file.
    untracked = [path for path in others.result() if tree.is_git and path not in held_back]
    return Survey(differing, list(gone), untracked, held_back)


def _counted(tree: Tree, untracked: Future[list[str]]) -> Iterator[list[str]]:
    """The tracked paths, and then the others."""
    if len(tracked := tree.tracked()) <= MAX_FILES:
        yield tracked
    if (count := len(tracked) + len(untracked.result())) > MAX_FILES:
        raise WrongUse(f"{tree.root} has {count:,} files, and a project holds up to {MAX_FILES:,}.")
    yield untracked.result()


def _send(listings: Listings, version: Generation | None, found: Survey | None = None, **fields: str) -> Synced:
    client, tree = listings.client, listings.tree
    theirs = listings.of(version) if version else {}
    found = found or survey(listings, theirs)
    fields |= {"untracked": json.dumps(found.untracked)}
    gone = found.gone
    lacking: list[dict[str, Any]] = []
    overruled: list[dict[str, Any]] = []
    # New files last: a change from elsewhere is seen to be lacking only in the first part.
    for part in _parts(sorted(found.differing.items(), key=lambda item: item[0] not in theirs)):
        archive = {"archive": ("checkout.zip", _zipped(part, compress=not client.connection.is_on_this_machine))}
        if version:
            route, data = f"/api/generations/{version.id}/checkout", fields | {"remove": json.dumps(gone)}
            answer = client.connection.json("POST", route, data=data, files=archive)
            version, gone = Generation(client.connection, answer["generation"]), []
            lacking, overruled = lacking or answer["lacking"], overruled or answer["overruled"]
        else:
            data = fields | {"name": name_of(tree), "checkout": tree.key, "exact": "true"}
            project = client.connection.json("POST", "/api/projects", data=data, files=archive)
            version = client.generation(project["active_generation_id"])
    assert version
    listings.keep(version)
    return Synced(version, None, len(found.differing), found.held_back, lacking, overruled)


def _parts(files: list[tuple[str, File]]) -> Iterator[dict[str, File]]:
    part: dict[str, File] = {}
    size = 0
    for path, file in files:
        if size + len(file.data) > PART_BYTES:
            yield part
            part, size = {}, 0
        part[path], size = file, size + len(file.data)
    yield part


def _zipped(files: dict[str, File], *, compress: bool) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for path, file in files.items():
            info = zipfile.ZipInfo(path)
            info.create_system = 3  # Unix, whose modes these are.
            info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            packed.writestr(info, file.data, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)
    return archive.getvalue()

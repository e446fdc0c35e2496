"""Brings the checkout's project on the server up to date with the checkout."""

import io
import json
import os
import stat
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from loopwright.checkout.tree import File, Tree, Unsafe
from loopwright.client import Client
from loopwright.errors import WrongUse
from loopwright.runs import FileEntry, Generation
from loopwright.secrets import has_secret_name, is_secret

MAX_FILE_BYTES = 20 * 2**20
MAX_FILES = 50_000


class Synced(NamedTuple):
    version: Generation
    checks: dict[str, Any] | None  # The project's own.
    sent: int
    held_back: dict[str, str]  # With the reason for each.


def project_of(client: Client, tree: Tree) -> dict[str, Any] | None:
    return next(client.connection.rows("/api/projects", checkout=tree.key), None)


def sendable(tree: Tree, path: str, known: FileEntry | None = None) -> File | str | None:
    """The file, or why it stays on this machine. None if it is gone."""
    try:
        if has_secret_name(path):
            return "a secret" if os.path.lexists(tree.root / path) else None
        if (place := tree.root / path).is_file() and place.stat().st_size > MAX_FILE_BYTES:
            return f"over {MAX_FILE_BYTES // 2**20} MB"
        file = tree.read(path.removesuffix("/"))
    except Unsafe:
        return "a link, another repository or an odd name"
    except OSError as error:
        return error.strerror or "unreadable"
    if file and file.entry != known and is_secret(path, file.data.replace(b"\0", b"").decode("latin-1")):
        return "a secret"
    return file


def sync(client: Client, tree: Tree) -> Synced:
    """Sends what git would track, or of that only what differs from the project's active version."""
    if not tree.is_git and tree.root in (Path.home().resolve(), tree.root.parent):
        raise WrongUse(f"{tree.root} is no project's folder. Go into one first.")
    if len(paths := [*tree.tracked(), *tree.untracked()]) > MAX_FILES:
        raise WrongUse(f"{tree.root} has {len(paths):,} files, and a project holds up to {MAX_FILES:,}.")
    project = project_of(client, tree)
    version = client.generation(project["active_generation_id"]) if project else None
    theirs = version.files() if version else {}
    gone, held_back, archive = dict(theirs), {}, io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for path in paths:
            if isinstance(file := sendable(tree, path, theirs.get(path)), str):
                held_back[path] = file
            elif file and gone.pop(path, None) != file.entry:
                info = zipfile.ZipInfo(path)
                info.create_system = 3  # Unix, whose modes these are.
                info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
                packed.writestr(info, file.data, zipfile.ZIP_DEFLATED)
        sent = len(packed.filelist)

    def post(route: str, **fields: str) -> Any:
        files = {"archive": ("checkout.zip", archive.getvalue())}
        return client.connection.json("POST", route, data=fields | {"exact": "true"}, files=files)

    if version is None:
        name = os.fsencode(tree.root.name).decode(errors="replace")[:200]
        version = client.generation(post("/api/projects", name=name, checkout=tree.key)["active_generation_id"])
    elif sent or gone:
        fields = {"overlay": "true", "remove": json.dumps(list(gone)), "message": "Changes made in the checkout"}
        version = Generation(client.connection, post(f"/api/generations/{version.id}/files", **fields))
    return Synced(version, project and project["checks"], sent, held_back)

"""Sends files, folders and URLs to a new batch of sources."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.git import GitFailed
from loopwright.checkout.outgoing import filters_of
from loopwright.connection import Connection
from loopwright.data_folder import is_data_folder
from loopwright.errors import ApiError, LoopwrightError, Unreachable, WrongUse
from loopwright.secrets import has_private_key, has_secret_name, is_secret, replace_passwords, scannable

Document = str | os.PathLike[str]
LOOKS_SECRET = "it looks like a secret"


class Found(NamedTuple):
    place: str | Path  # A str is a URL.
    named: bool  # If not, it was met in a folder, and may be left out.
    kept_back: str = ""  # Why it stays on this machine.


def find(documents: Iterable[Document]) -> list[Found]:
    found = []
    for document in [documents] if isinstance(documents, str | os.PathLike) else documents:
        if isinstance(document, str) and document.lower().startswith(("http://", "https://")):
            found.append(Found(document, True))
        elif (path := Path(document)).exists() and _is_server_data(path):
            raise WrongUse(f"{path} is Loopwright's own data, which is never sent.")
        elif path.is_dir():
            if not (inside := _in_folder(path)):
                raise WrongUse(f"The folder {path} has no documents.")
            found += inside
        elif path.exists():
            found.append(Found(path, True))
        else:
            raise WrongUse(f"There is no file or folder {path}.")
    return found


def _is_server_data(path: Path) -> bool:
    place = path.resolve()
    return is_data_folder(place if place.is_dir() else place.parent)


def _in_folder(folder: Path) -> list[Found]:
    paths = {path.relative_to(folder).as_posix(): path for path in _files_in(folder)}
    try:
        filters = filters_of(folder, list(paths))
    except GitFailed:  # Sources need no git, and without it nothing was decrypted.
        filters = {}
    found = []
    for name, path in paths.items():
        if _is_server_data(path):
            found.append(Found(path, False, "it is Loopwright's own data"))
        elif has_secret_name(path.as_posix()) or has_secret_name(path.resolve().as_posix()):
            found.append(Found(path, False, LOOKS_SECRET))
        else:
            found.append(Found(path, False, f"it is behind the git filter {filters[name]}" if name in filters else ""))
    return found


def _files_in(folder: Path) -> Iterator[Path]:
    """A data folder comes as one."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.name in ("node_modules", "__pycache__", "Thumbs.db"):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from [path] if _is_server_data(path) else _files_in(path)
        elif path.is_file():
            yield path


def send(connection: Connection, found: list[Found], name: str, tell: Callable[[str], None]) -> str:
    """The batch's id. If a document that was named cannot be read, no batch is left."""
    batch_id = connection.json("POST", "/api/batches", json={"name": " ".join(name.split())[:100]})["id"]
    try:
        if not sum(_send_one(connection, batch_id, item, tell) for item in found):
            raise LoopwrightError("None of the documents could be read.")
    except Unreachable:
        raise
    except (LoopwrightError, OSError):
        connection.send("DELETE", f"/api/batches/{batch_id}")
        raise
    return batch_id


def _send_one(connection: Connection, batch_id: str, item: Found, tell: Callable[[str], None]) -> bool:
    route, place = f"/api/batches/{batch_id}/sources", item.place
    try:
        if isinstance(place, str):
            source = connection.json("POST", route, json={"url": place})
        elif isinstance(data := item.kept_back or _sendable(place, item.named), str):
            tell(f"Left out {place}: {data}.")
            return False
        else:
            name = os.fsencode(place.name).decode(errors="replace")
            source = connection.json("POST", route, files={"file": (name, data)})
    except (ApiError, OSError) as error:
        if item.named or (isinstance(error, ApiError) and error.status not in (400, 413)):
            raise
        tell(f"Left out {place}: {error}")
        return False
    tell(f"Read {place}.")
    for warning in [*source.get("warnings", ()), *source.get("refused", ())]:
        tell(f"{place}: {warning}")
    return True


def _sendable(place: Path, named: bool) -> bytes | str:
    """The bytes, or why they stay here. A private key stays even if it is named, as a shell's * names it too."""
    data = place.read_bytes()
    text = scannable(data)
    if has_private_key(text) or (not named and is_secret(place.name, text)):
        return LOOKS_SECRET
    # In these, a change of length would break the file.
    if b"\0" in data or data.startswith(b"%PDF"):
        return data
    return replace_passwords(text).encode("latin-1")

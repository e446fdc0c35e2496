"""Sends files, folders and URLs to a new batch of sources."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loopwright.connection import Connection
from loopwright.errors import ApiError, LoopwrightError, Unreachable, WrongUse
from loopwright.secrets import has_secret_name

Document = str | os.PathLike[str]


class Found(NamedTuple):
    place: str | Path  # A str is a URL.
    named: bool  # If not, it was met in a folder, and may be left out.


def find(documents: Iterable[Document]) -> list[Found]:
    found = []
    for document in [documents] if isinstance(documents, str | os.PathLike) else documents:
        if isinstance(document, str) and document.lower().startswith(("http://", "https://")):
            found.append(Found(document, True))
        elif (path := Path(document)).is_dir():
            if not (inside := [Found(file, False) for file in _files_in(path)]):
                raise WrongUse(f"The folder {path} has no documents.")
            found += inside
        elif path.exists():
            found.append(Found(path, True))
        else:
            raise WrongUse(f"There is no file or folder {path}.")
    return found


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.name in ("node_modules", "__pycache__", "Thumbs.db"):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files_in(path)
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
        elif not item.named and has_secret_name(place.as_posix()):
            tell(f"Left out {place}: it looks like a secret.")
            return False
        else:
            name = os.fsencode(place.name).decode(errors="replace")
            source = connection.json("POST", route, files={"file": (name, place.read_bytes())})
    except (ApiError, OSError) as error:
        if item.named or (isinstance(error, ApiError) and error.status not in (400, 413)):
            raise
        tell(f"Left out {place}: {error}")
        return False
    tell(f"Read {place}.")
    for warning in [*source.get("warnings", ()), *source.get("refused", ())]:
        tell(f"{place}: {warning}")
    return True

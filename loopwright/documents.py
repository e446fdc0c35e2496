"""Sends files, folders and URLs to a batch of sources."""

import hashlib
import io
import json
import os
import platform
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from loopwright.checkout.git import GitFailed
from loopwright.checkout.outgoing import filters_of
from loopwright.connection import Connection
from loopwright.data_folder import is_data_folder
from loopwright.errors import ApiError, LoopwrightError, Unreachable, WrongUse
from loopwright.secrets import has_private_key, has_secret_name, is_secret, replace_passwords, scannable

Document = str | os.PathLike[str]
TITLE_CHARACTERS = 300
LOOKS_SECRET = "it looks like a secret"
# Many small texts go as one zip, since a request costs far more than reading one.
PACKED_SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".json", ".eml", ".csv", ".html", ".htm")
FEWEST_PACKED, MOST_PACKED, LARGEST_PACKED, PACK_BYTES = 20, 1000, 256 * 1024, 16 * 1024 * 1024


class Found(NamedTuple):
    place: str | Path  # A str is a URL.
    named: bool  # If not, it was met in a folder, and may be left out.
    kept_back: str = ""  # Why it stays on this machine.
    folder: Path | None = None  # The one that was named.
    title: str = ""  # Its path, if another file has its name.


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
            found += [item._replace(folder=path) for item in inside]
        elif path.exists():
            found.append(Found(path, True))
        else:
            raise WrongUse(f"There is no file or folder {path}.")
    return _told_apart(list({item.place: item for item in found}.values()))


def _told_apart(found: list[Found]) -> list[Found]:
    paths = [item.place for item in found if isinstance(item.place, Path)]
    counts, titles = Counter(path.name for path in paths), {}
    if twins := [path for path in paths if counts[path.name] > 1]:
        with suppress(ValueError):  # Windows has no path that is common to two drives.
            above = os.path.commonpath([os.path.abspath(path.parent) for path in twins])
            titles = {path: _as_text(Path(os.path.relpath(path, above)).as_posix()) for path in twins}
    return [item._replace(title=titles.get(Path(item.place), "")[-TITLE_CHARACTERS:]) for item in found]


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


def send(connection: Connection, found: list[Found], name: str, tell: Callable[[str], None], **fields: Any) -> str:
    """A new batch's id. If a document that was named cannot be read, no batch is left."""
    body = {"name": " ".join(name.split())[:100], **fields}
    batch_id = connection.json("POST", "/api/batches", json=body)["id"]
    try:
        if not _send_all(connection, batch_id, found, tell):
            raise LoopwrightError("None of the documents could be read.")
    except Unreachable:
        raise
    except (LoopwrightError, OSError):
        connection.send("DELETE", f"/api/batches/{batch_id}")
        raise
    return batch_id


def send_again(connection: Connection, found: list[Found], name: str, tell: Callable[[str], None]) -> str:
    """Bring the batch up to date that these same places were last sent to, or else `send` them.

    Nothing is ever deleted, so a batch that holds anything more than these is left as it is.
    """
    origin = _origin(found)
    if batch := next(iter(connection.rows("/api/batches", origin=origin)), None):
        sources = list(connection.rows(f"/api/batches/{batch['id']}/sources"))
        earlier = _sent_before(found, sources)
        is_whole = {source["id"] for source in earlier.values()} == {source["id"] for source in sources}
        if sources and is_whole and _update(connection, batch["id"], found, earlier, tell):
            return batch["id"]
        tell("The last batch of these documents holds some that are gone now, so they go into a new one.")
    return send(connection, found, name, tell, origin=origin)


def replace(connection: Connection, source_id: str, document: Document, tell: Callable[[str], None]) -> str:
    """The id of the source's current version."""
    item, *more = find([document])
    if more or not item.named:
        raise WrongUse(f"{document} is a folder. A source is replaced by one file or URL.")
    if not (source := _send_one(connection, "", item, tell, source_id)):
        raise WrongUse(f"{document} was not sent.")
    return source


def _origin(found: list[Found]) -> str:
    places = {item.place if isinstance(item.place, str) else (item.folder or item.place).resolve() for item in found}
    return hashlib.sha256(json.dumps([platform.node(), *sorted(map(str, places))]).encode()).hexdigest()


def _sent_before(found: list[Found], sources: list[dict[str, Any]]) -> dict[Found, dict[str, Any]]:
    """The source that each was last sent as, if any."""
    by_url = {source["url"]: source for source in sources if source["url"]}
    files = (source for source in sources if not source["url"])
    by_name = {(source["filename"], title): source for source in files for title in ("", source["title"])}
    earlier = {}
    for item in found:
        place = item.place
        source = by_url.get(place) if isinstance(place, str) else by_name.get((_as_text(place.name), item.title))
        if source and not item.kept_back:
            earlier[item] = source
    return earlier


def _is_unchanged(item: Found, source: dict[str, Any]) -> bool:
    """One that was not read whole is sent again, since the server may do better now, or else repeats its warnings."""
    if isinstance(item.place, str) or source["warnings"]:
        return False
    with suppress(OSError):
        data = _sendable(item.place, item.named)
        return isinstance(data, bytes) and hashlib.sha256(data).hexdigest() == source["sha256"]
    return False


def _update(
    connection: Connection,
    batch_id: str,
    found: list[Found],
    earlier: dict[Found, dict[str, Any]],
    tell: Callable[[str], None],
) -> bool:
    """False if a document can no longer be sent, since its old text would still be read."""
    for item, source in earlier.items():
        if not _is_unchanged(item, source) and not _send_one(connection, batch_id, item, tell, source["id"]):
            return False
    _send_all(connection, batch_id, [item for item in found if item not in earlier], tell)
    return True


def _send_all(connection: Connection, batch_id: str, found: list[Found], tell: Callable[[str], None]) -> int:
    """In order. Gives how many were added."""
    count = 0
    for items, pack in _packs(found) if len(found) >= FEWEST_PACKED else [(found, b"")]:
        if pack:
            count += _send_pack(connection, batch_id, pack, items[0].named, tell)
        else:
            count += sum(bool(_send_one(connection, batch_id, item, tell)) for item in items)
    return count


def _packs(found: list[Found]) -> Iterator[tuple[list[Found], bytes]]:
    """Runs of documents, each with its zip or with none."""
    files: dict[str, bytes] = {}
    items: list[Found] = []
    size = 0
    for item in found:
        data = _packable(item)
        if items and (not data or item.named != items[0].named or len(items) >= MOST_PACKED or size >= PACK_BYTES):
            yield items, _zipped(files)
            files, items, size = {}, [], 0
        if data:
            files[item.title or _as_text(Path(item.place).name)] = data
            items.append(item)
            size += len(data)
        else:
            yield [item], b""
    yield items, _zipped(files)


def _packable(item: Found) -> bytes:
    """Empty unless the server makes the same of it in a zip as alone."""
    place = item.place
    if isinstance(place, str) or item.kept_back or place.suffix.lower() not in PACKED_SUFFIXES:
        return b""
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in (item.title or place.name).split("/"))
    if is_hidden or (item.title and (has_secret_name(item.title) or place.suffix.lower().startswith(".htm"))):
        return b""
    with suppress(OSError):
        data = _sendable(place, named=False) if place.stat().st_size <= LARGEST_PACKED else ""
        if isinstance(data, bytes) and not data.startswith(b"PK"):
            return data
    return b""


def _zipped(files: dict[str, bytes]) -> bytes:
    if len(files) < 2:
        return b""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return file.getvalue()


def _send_pack(connection: Connection, batch_id: str, pack: bytes, named: bool, tell: Callable[[str], None]) -> int:
    try:
        answer = connection.json("POST", f"/api/batches/{batch_id}/sources", files={"file": ("documents.zip", pack)})
    except ApiError as error:
        if named or error.status not in (400, 413):
            raise
        answer = {"sources": [], "refused": [str(error)]}
    if named and answer["refused"]:
        raise WrongUse(answer["refused"][0])
    tell(f"Read {len(answer['sources']):,} files.")
    warnings = [f"{source['title']}: {warning}" for source in answer["sources"] for warning in source["warnings"]]
    for warning in [*warnings, *answer["refused"]]:
        tell(warning)
    return len(answer["sources"])


def _send_one(
    connection: Connection, batch_id: str, item: Found, tell: Callable[[str], None], source_id: str = ""
) -> str | None:
    """Add it, or replace that source with it. Gives the id that it has then, or None if it was left out."""
    route = ("PUT", f"/api/sources/{source_id}") if source_id else ("POST", f"/api/batches/{batch_id}/sources")
    place = item.place
    try:
        if isinstance(place, str):
            source = connection.json(*route, json={"url": place})
        elif isinstance(data := item.kept_back or _sendable(place, item.named), str):
            tell(f"Left out {place}: {data}.")
            return None
        else:
            source = connection.json(*route, data={"title": item.title}, files={"file": (_as_text(place.name), data)})
    except (ApiError, OSError) as error:
        if item.named or (isinstance(error, ApiError) and error.status not in (400, 413)):
            raise
        tell(f"Left out {place}: {error}")
        return None
    if source["id"] != source_id:
        tell(f"Read a new version of {place}." if source_id else f"Read {place}.")
    for warning in [*source.get("warnings", ()), *source.get("refused", ())]:
        tell(f"{place}: {warning}")
    return source["id"]


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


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

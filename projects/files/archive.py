"""Reads a project from a zip, a folder or a JSON object as people make them, and writes one as a zip."""

import calendar
import io
import lzma
import re
import shutil
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from typing import IO, NamedTuple, TypeVar

from engine.text.clean import clean
from engine.text.decoding import NotText
from engine.text.zip_names import names_in
from loopwright.entries import FileEntry
from projects.files import limits
from projects.files.git_index import INDEX, MAX_INDEX_BYTES, executables_in
from projects.files.ignore import IgnoreRules
from projects.files.limits import BadFiles, TooLarge
from projects.files.paths import check_fit, clean_path, folders_of, name_of, relative_path
from projects.files.snapshot import EMPTY, File, Snapshot

T = TypeVar("T")

_CLUTTER = {
    "__MACOSX": "macOS metadata",
    ".DS_Store": "macOS metadata",
    "Icon\r": "macOS metadata",
    "Thumbs.db": "Windows metadata",
    "desktop.ini": "Windows metadata",
}
_NOT_SOURCE = {
    ".git": "version control data",
    ".hg": "version control data",
    ".svn": "version control data",
    "node_modules": "installed packages",
    ".venv": "virtual environment",
    ".tox": "virtual environment",
    "__pycache__": "cache",
    ".mypy_cache": "cache",
    ".pytest_cache": "cache",
    ".ruff_cache": "cache",
}
_ENVIRONMENT = re.compile(
    r"(.+?)/(?:pyvenv\.cfg$|conda-meta/|(?:lib/python[\d.]+|Lib)/site-packages/)|((?:.+/)?\.?v?env)/(?:bin|Scripts)/activate$"
)
_SHEBANG = re.compile(rb"#! ?/")
_ENCRYPTED, _UNIX, _UNIX_TIME = 0x1, 3, 0x5455
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, UnicodeError, NotImplementedError)


class Skipped(NamedTuple):
    path: str  # A folder ends with a slash and stands for all that is in it.
    reason: str


@dataclass(frozen=True)
class Imported:
    files: dict[str, File]
    skipped: list[Skipped]
    stripped_prefix: str = ""
    encoding: str | None = None  # Of the names that a zip did not mark.
    guessed_executable: list[str] = field(default_factory=list)


def read_texts(texts: Mapping[str, str], *, exact: bool = False) -> Imported:
    """Files given one by one. No folder is stripped: the caller chose each path."""
    files = _by_path((raw, File(encode_text(raw, text))) for raw, text in texts.items())
    kept, skipped = sift(files, lambda path: files[path].data, files if exact else ())
    _check({path: len(files[path].data) for path in kept})
    return Imported({path: files[path] for path in kept}, skipped)


def encode_text(path: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise BadFiles(f"The text of {path!r} has half of a surrogate pair. Send such a file in a zip.") from None


def read_zip(
    source: IO[bytes],
    *,
    keep_root: bool = False,
    known: Mapping[str, FileEntry] = EMPTY.entries,
    exact: bool = False,
    encoding: str | None = None,
) -> Imported:
    """`known` are the files of the version that the zip replaces. None of them is left out or loses its folder.

    With `exact`, the sender has chosen the files, and that holds for all of them. `encoding` is that of the names.
    """
    try:
        _check_entry_count(source)
        with zipfile.ZipFile(source) as archive:
            names, encoding = names_in(archive.infolist(), encoding)
            members = (
                (name, _Member(info.file_size, _mode(info), partial(_read_member, archive, info, name)))
                for name, info in zip(names, archive.infolist(), strict=True)
            )
            return replace(_take(members, keep_root, known, exact), encoding=encoding)
    except BadFiles:
        raise
    except NotText as error:
        raise BadFiles(str(error)) from None
    except (*_DAMAGED, ValueError) as error:
        raise BadFiles(f"The archive is not a zip file, or is damaged ({error}). Make a new .zip.") from None


def read_folder(
    source: IO[bytes],
    listing: Sequence[tuple[str, int]],
    *,
    keep_root: bool = False,
    known: Mapping[str, FileEntry] = EMPTY.entries,
    exact: bool = False,
) -> Imported:
    """A folder as a browser can send it: its files' contents end to end, with each one's path and size."""
    *starts, total = accumulate((size for _, size in listing), initial=0)
    if (sent := source.seek(0, io.SEEK_END)) != total:
        raise BadFiles(f"The listing's sizes come to {total:,} bytes, but {sent:,} were sent. Choose the folder again.")

    def read(start: int, size: int) -> bytes:
        source.seek(start)
        return source.read(size)

    members = (
        (path, _Member(size, 0, partial(read, start, size)))
        for (path, size), start in zip(listing, starts, strict=True)
    )
    return _take(members, keep_root, known, exact)


def write_zip(snapshot: Snapshot, target: IO[bytes], made: datetime | None = None) -> None:
    """A zip's own dates have no time zone, so each is given again in the field that has one."""
    date = (made or datetime.now(UTC)).astimezone(UTC).timetuple()[:6]
    with zipfile.ZipFile(target, "w") as archive:
        for path, file in snapshot.read_many(snapshot):
            info = zipfile.ZipInfo(path, date)
            info.create_system, info.compress_type = _UNIX, zipfile.ZIP_DEFLATED
            info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            info.extra = struct.pack("<HHBL", _UNIX_TIME, 5, 1, calendar.timegm(date))
            with archive.open(info, "w") as member:
                shutil.copyfileobj(io.BytesIO(file.data), member, limits.MEGABYTE)


def _check_entry_count(source: IO[bytes]) -> None:
    """Count entry headers before zipfile makes an object for each; the count that a zip states can be false."""
    count = 0
    while chunk := source.read(limits.MEGABYTE):
        count += chunk.count(b"PK\x01\x02")
        if count > limits.MAX_ARCHIVE_ENTRIES:
            raise TooLarge(
                f"The archive has more than {limits.MAX_ARCHIVE_ENTRIES:,} entries. "
                "Leave out installed packages and build output."
            )
    source.seek(0)


class _Member(NamedTuple):
    size: int
    mode: int  # 0 if it is not known.
    read: Callable[[], bytes]


def _take(
    named: Iterable[tuple[str, _Member]], keep_root: bool, known: Mapping[str, FileEntry], exact: bool
) -> Imported:
    members = _by_path((name, member) for name, member in named if not name.endswith(("/", "\\")))
    prefix = "" if keep_root or exact else _wrapping_folder(members, known)
    members = {path.removeprefix(prefix): member for path, member in members.items()}
    links = {path for path, member in members.items() if stat.S_ISLNK(member.mode)}
    if sum(member.size for path, member in members.items() if name_of(path) == ".gitignore") > 10 * limits.MEGABYTE:
        raise TooLarge("The .gitignore files come to more than 10 MB.")
    paths = [path for path in members if path not in links]
    kept, skipped = sift(paths, lambda path: members[path].read(), members if exact else known, links)
    if kept or not exact:
        _check({path: members[path].size for path in kept})

    # A browser's folder and a zip made on Windows have no modes, which is no wish to change them.
    index = members.get(INDEX)
    recorded = executables_in(index.read(), members) if index and index.size <= MAX_INDEX_BYTES else {}
    files, scripts = {}, []
    for path in kept:
        data, mode = members[path].read(), members[path].mode
        if mode:
            executable = bool(mode & stat.S_IXUSR)
        elif path in known:
            executable = known[path].executable
        elif path in recorded:
            executable = recorded[path]
        elif executable := not exact and bool(_SHEBANG.match(data)):
            scripts.append(path)
        files[path] = File(data, executable)
    return Imported(files, skipped, prefix, guessed_executable=scripts)


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, path: str) -> bytes:
    if info.flag_bits & _ENCRYPTED:
        raise BadFiles(f"{path} is protected by a password. Make a zip without one.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile puts no bound on what one read of a bzip2 or LZMA stream unpacks to.
        raise BadFiles(f"{path} is packed with an unusual method. Make the zip with Deflate, the usual one.")
    with archive.open(info) as member:
        # Unpacked in one read, it would be held three times over.
        data = io.BytesIO()
        shutil.copyfileobj(member, data, limits.MEGABYTE)
        return data.getvalue()


def _mode(info: zipfile.ZipInfo) -> int:
    return info.external_attr >> 16 if info.create_system in (_UNIX, 19) else 0  # 19 is macOS.


def _by_path(named: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for raw, item in named:
        path = relative_path(raw)
        if len(path) > limits.MAX_PATH_BYTES or not path or raw.endswith(("/", "\\")):
            clean_path(raw)
        if path in found:
            raise BadFiles(f"The path {path!r} is given twice.")
        found[path] = item
    return found


def _wrapping_folder(paths: Iterable[str], known: Collection[str]) -> str:
    real = [path for path in paths if not _is_clutter(path)]
    roots = {"".join(path.partition("/")[:2]) for path in real}
    if len(roots) != 1 or not (root := roots.pop()).endswith("/") or root[:-1] in _NOT_SOURCE:
        return ""
    as_given = sum(path in known for path in real)
    return "" if as_given > sum(path.removeprefix(root) in known for path in real) else root


def _is_clutter(path: str) -> bool:
    return path.startswith("__MACOSX/") or name_of(path) in _CLUTTER or name_of(path).startswith("._")


def sift(
    paths: Collection[str], read: Callable[[str], bytes], known: Collection[str] = (), links: Collection[str] = ()
) -> tuple[list[str], list[Skipped]]:
    """Split paths into those that belong in a project and those left out."""
    environments = {found[1] or found[2] for path in paths if (found := _ENVIRONMENT.match(path))}
    ignore = IgnoreRules({path for path in paths if name_of(path) == ".gitignore"}, read)
    verdicts: dict[str, str | None] = {}

    def reason_for(place: str) -> str | None:
        if place not in verdicts:
            name = name_of(place.rstrip("/"))
            verdicts[place] = (
                _CLUTTER.get(name)
                or _NOT_SOURCE.get(".git" if name.lower() == ".git" else name)
                or ("macOS metadata" if name.startswith("._") else None)
                or ("virtual environment" if place[:-1] in environments and place.endswith("/") else None)
                or ("symbolic link" if place in links else None)
                or ignore.reason_for(place)
            )
        return verdicts[place]

    kept: list[str] = []
    skipped: dict[str, str] = {}
    for path in sorted([*paths, *links]):
        places = () if path in known and path not in links else (*(f"{f}/" for f in folders_of(path)), path)
        if left_out := next((place for place in places if reason_for(place)), None):
            skipped[clean(left_out)] = reason_for(left_out) or ""
        else:
            kept.append(clean_path(path))
            if len(kept) > limits.MAX_FILES:
                raise TooLarge(f"There are more than {limits.MAX_FILES:,} files, the most that a project holds.")
    return kept, [Skipped(*item) for item in skipped.items()]


def _check(sizes: dict[str, int]) -> None:
    if not sizes:
        raise BadFiles("There are no files to import, once metadata and ignored files are left out.")
    limits.check_sizes(sizes)
    # Linux projects may hold both Makefile and makefile, and an import loses neither.
    check_fit(sizes, (), ignore_case=False)

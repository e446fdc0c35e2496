"""Reads a project from a zip or a JSON object as people make them, and writes one as a zip."""

import lzma
import re
import stat
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import IO, NamedTuple, TypeVar

from pathspec import GitIgnoreSpec

from engine.text.clean import clean
from engine.text.decoding import NotText, decode
from projects.files import limits
from projects.files.content import plain_text
from projects.files.limits import BadFiles, TooLarge
from projects.files.paths import check_fit, clean_path, folders_of, name_of, relative_path
from projects.files.snapshot import EMPTY, Entry, File, Snapshot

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
_UTF8_NAME, _ENCRYPTED, _UNIX = 0x800, 0x1, 3
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, UnicodeError, NotImplementedError)


class Skipped(NamedTuple):
    path: str  # A folder ends with a slash and stands for all that is in it.
    reason: str


@dataclass(frozen=True)
class Imported:
    files: dict[str, File]
    skipped: list[Skipped]
    stripped_prefix: str = ""


def read_texts(texts: Mapping[str, str]) -> Imported:
    """Files given one by one. No folder is stripped: the caller chose each path."""
    files = _by_path((raw, File(encode_text(raw, text))) for raw, text in texts.items())
    kept, skipped = _sift(files, lambda path: files[path].data)
    _check({path: len(files[path].data) for path in kept})
    return Imported({path: files[path] for path in kept}, skipped)


def encode_text(path: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise BadFiles(f"The text of {path!r} has half of a surrogate pair. Send such a file in a zip.") from None


def read_zip(source: IO[bytes], *, keep_root: bool = False, known: Mapping[str, Entry] = EMPTY.entries) -> Imported:
    """`known` are the files of the version that the zip replaces. None of them is left out or loses its folder."""
    try:
        _check_entry_count(source)
        with zipfile.ZipFile(source) as archive:
            return _read_members(archive, keep_root, known)
    except BadFiles:
        raise
    except (*_DAMAGED, ValueError) as error:
        raise BadFiles(f"The archive is not a zip file, or is damaged ({error}). Make a new .zip.") from None


def write_zip(snapshot: Snapshot, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for path, file in snapshot.read_many(snapshot):
            info = zipfile.ZipInfo(path)
            info.create_system = _UNIX
            info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(info, file.data, zipfile.ZIP_DEFLATED)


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


def _read_members(archive: zipfile.ZipFile, keep_root: bool, known: Mapping[str, Entry]) -> Imported:
    named = [(name, info) for name, info in _names(archive.infolist()) if not name.endswith(("/", "\\"))]
    members = _by_path(named)
    prefix = "" if keep_root else _wrapping_folder(members, known)
    members = {path.removeprefix(prefix): info for path, info in members.items()}
    links = {path for path, info in members.items() if stat.S_ISLNK(_mode(info))}

    def read(path: str) -> bytes:
        return _read_member(archive, members[path], path)

    rule_sizes = [info.file_size for path, info in members.items() if name_of(path) == ".gitignore"]
    if sum(rule_sizes) > 10 * limits.MEGABYTE:
        raise TooLarge("The archive's .gitignore files come to more than 10 MB.")
    kept, skipped = _sift([path for path in members if path not in links], read, known, links)
    _check({path: members[path].file_size for path in kept})

    def is_executable(path: str) -> bool:
        # A zip made on Windows has no modes, which is no wish to change them.
        mode = _mode(members[path])
        return bool(mode & stat.S_IXUSR) if mode else path in known and known[path].executable

    return Imported({path: File(read(path), is_executable(path)) for path in kept}, skipped, prefix)


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, path: str) -> bytes:
    if info.flag_bits & _ENCRYPTED:
        raise BadFiles(f"{path} is protected by a password. Make a zip without one.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile puts no bound on what one read of a bzip2 or LZMA stream unpacks to.
        raise BadFiles(f"{path} is packed with an unusual method. Make the zip with Deflate, the usual one.")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _mode(info: zipfile.ZipInfo) -> int:
    return info.external_attr >> 16 if info.create_system in (_UNIX, 19) else 0  # 19 is macOS.


def _names(infos: list[zipfile.ZipInfo]) -> list[tuple[str, zipfile.ZipInfo]]:
    """zipfile reads unflagged names as CP437, but macOS writes UTF-8 there and Windows its local code page."""
    raw = {
        index: info.filename.encode("cp437")
        for index, info in enumerate(infos)
        if not info.flag_bits & _UTF8_NAME and not info.filename.isascii()
    }
    try:
        encoding = decode(b"\n".join(raw.values())).encoding
    except NotText:
        encoding = "cp437"
    # Western Windows uses the DOS code page for names, where the accented letters lie below 0xA6.
    if encoding != "utf-8" and all(_reads_as_dos(name) for name in raw.values()):
        encoding = "cp437"
    return [
        (raw[index].decode(encoding, "replace") if index in raw else info.filename, info)
        for index, info in enumerate(infos)
    ]


def _reads_as_dos(name: bytes) -> bool:
    return all(byte < 0xA6 or byte == 0xE1 for byte in name) and not re.search(rb"[\x80-\xff]{3}", name)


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


def _sift(
    paths: Collection[str], read: Callable[[str], bytes], known: Collection[str] = (), links: Collection[str] = ()
) -> tuple[list[str], list[Skipped]]:
    """Split paths into those that belong in a project and those left out."""
    environments = {found[1] or found[2] for path in paths if (found := _ENVIRONMENT.match(path))}
    ignore = _IgnoreRules({path for path in paths if name_of(path) == ".gitignore"}, read)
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


class _IgnoreRules:
    """A project's .gitignore files. As in git, the nearest one that has a say decides."""

    def __init__(self, files: set[str], read: Callable[[str], bytes]) -> None:
        self._files = files
        self._read = read
        self._specs: dict[str, GitIgnoreSpec] = {}
        self._rule_count = 0
        self._deadline = time.thread_time() + limits.MAX_IGNORE_SECONDS

    def reason_for(self, place: str) -> str | None:
        if self._specs and time.thread_time() > self._deadline:
            raise TooLarge("The .gitignore rules take too long to apply. Leave the ignored files out of the archive.")
        for folder in reversed(["", *(f"{folder}/" for folder in folders_of(place.rstrip("/")))]):
            if (file := f"{folder}.gitignore") in self._files:
                ignored = self._spec(file).check_file(place[len(folder) :]).include
                if ignored is not None:
                    return f"named in {file}" if ignored else None
        return None

    def _spec(self, file: str) -> GitIgnoreSpec:
        if file not in self._specs:
            lines = [line for line in (plain_text(self._read(file)) or "").split("\n") if line and line[0] != "#"]
            self._rule_count += sum(1 if _stars(line) < 3 else 50 for line in lines)
            if self._rule_count > limits.MAX_IGNORE_RULES:
                raise TooLarge(f"The .gitignore files have more than {limits.MAX_IGNORE_RULES:,} rules, or slow ones.")
            self._specs[file] = GitIgnoreSpec.from_lines(filter(_is_usable_rule, lines))
        return self._specs[file]


def _stars(rule: str) -> int:
    return len(re.findall(r"\*+", rule))


def _is_usable_rule(line: str) -> bool:
    # Git skips a malformed rule. A rule with many stars takes exponential time as a regular expression.
    if _stars(line) > 4 or any(_stars(name) > 3 for name in line.split("/")):
        return False
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _check(sizes: dict[str, int]) -> None:
    if not sizes:
        raise BadFiles("There are no files to import, once metadata and ignored files are left out.")
    limits.check_sizes(sizes)
    # Linux projects may hold both Makefile and makefile, and an import loses neither.
    check_fit(sizes, (), ignore_case=False)

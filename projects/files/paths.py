"""Paths inside a project: relative, with forward slashes, and safe to unpack."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache

from projects.files.limits import MAX_NAME_BYTES, MAX_PATH_BYTES, BadFiles

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:|~/")
# Windows drops trailing dots and spaces, and knows ".git" by its short name too.
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)
_PROSE = frozenset({".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc"})
_TEST = re.compile(
    r"(^|/)((?i:tests?|specs?)|__tests__|__snapshots__|__mocks__|testdata|e2e)/"
    r"|(^|/)(test[_-][^/]+|tests?\.\w+|conftest\.py)$|([._-](tests?|spec)|[a-z0-9](Tests?|Spec))\.\w+$"
)
_LOCK_FILE = re.compile(r"(\.lockb?|[.-]lock\.(json|yaml)|(^|/)(go\.sum|npm-shrinkwrap\.json))$")


def clean_path(raw: str) -> str:
    """The path in its one stored spelling, or BadFiles."""
    path = relative_path(raw)
    if _UNPRINTABLE.search(path):
        raise BadFiles(f"The path {_quoted(raw)} has a control character.")
    parts = path.split("/")
    if not path or raw.endswith(("/", "\\")):
        raise BadFiles(f"The path {_quoted(raw)} names no file.")
    if len(path.encode()) > MAX_PATH_BYTES or any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
        raise BadFiles(
            f"The path {_quoted(raw)} is too long: up to {MAX_PATH_BYTES:,} bytes, and {MAX_NAME_BYTES} for one name."
        )
    if any(_GIT_FOLDER.fullmatch(part) for part in parts):
        raise BadFiles(f"The path {_quoted(raw)} is inside .git, which is no part of a project.")
    return path


def relative_path(raw: str) -> str:
    """The path with forward slashes and no empty parts, or BadFiles if it points outside the project."""
    path = raw.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    cleaned = "/".join(parts)
    if _ABSOLUTE.match(path) or _ABSOLUTE.match(cleaned) or any(part.rstrip(" ") == ".." for part in parts):
        raise BadFiles(f"The path {_quoted(raw)} leads outside the project. Paths are relative to its root.")
    return cleaned


def check_fit(new: Collection[str], existing: Collection[str], *, ignore_case: bool = True) -> None:
    """Refuse a new path that could not be unpacked beside the others.

    With `ignore_case`, that includes unpacking on macOS and Windows, where README.md and readme.md are one file.
    """
    if not new:
        return
    fold = _folded if ignore_case else str
    files = {fold(path): path for path in existing}
    folders = {folder for path in existing for folder in folders_of(path)}
    spelling = {fold(folder): folder for folder in folders}
    for path in new:
        if (twin := files.get(fold(path), path)) != path:
            raise BadFiles(f"{path} differs from {twin} only by letter case or accents. Use one spelling.")
        if fold(path) in spelling:
            raise BadFiles(f"{path} cannot be a file: the project has a folder of that name.")
        for folder in folders_of(path):
            if fold(folder) in files:
                raise BadFiles(f"{path} cannot be made: {files[fold(folder)]} is a file, not a folder.")
            if folder not in folders and (twin := spelling.setdefault(fold(folder), folder)) != folder:
                raise BadFiles(f"The folder {folder} differs from {twin} only by letter case. Use one spelling.")
        files[fold(path)] = path


def folders_of(path: str) -> Iterator[str]:
    """Each folder above the path, outermost first."""
    end = path.find("/")
    while end != -1:
        yield path[:end]
        end = path.find("/", end + 1)


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def suffix_of(path: str) -> str:
    stem, dot, suffix = name_of(path).rpartition(".")
    return dot + suffix.lower() if stem else ""


def stem_of(path: str) -> str:
    name = name_of(path)
    return name[: len(name) - len(suffix_of(path))]


def is_prose(path: str) -> bool:
    return suffix_of(path) in _PROSE or name_of(path).upper() in ("README", "CHANGELOG", "LICENSE")


@lru_cache(maxsize=2**16)  # Each request asks it of every file.
def is_test(path: str) -> bool:
    """By the conventions of the usual test runners. A test's data counts too."""
    return bool(_TEST.search(path))


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _quoted(raw: str) -> str:
    return repr(raw if len(raw) <= 120 else raw[:120] + "…")

"""Folders, worked out from paths. A page holds only the folders that lead to one path, whatever the project's size."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from projects.files.snapshot import Snapshot

MOST_SIBLINGS = 60


@dataclass(frozen=True)
class TreeRow:
    name: str
    path: str
    files: int = 0  # Under a folder. 0 for a file.
    size: int = 0


@dataclass(frozen=True)
class OpenFolder:
    """An open folder: some of its children, one of which may be open too."""

    path: str
    rows: list[tuple[TreeRow, "OpenFolder | None"]] = field(default_factory=list)
    more: int = 0


def trail(path: str) -> list[TreeRow]:
    """Each folder on the way to a path, then the path."""
    names = path.split("/") if path else []
    return [TreeRow(*pair) for pair in zip(names, accumulate(names, "{}/{}".format), strict=True)]


def children(files: Snapshot, folder: str) -> list[TreeRow]:
    prefix = f"{folder}/" if folder else ""
    inside = [path.removeprefix(prefix).partition("/") for path in files if path.startswith(prefix)]
    folders = Counter(name for name, slash, _ in inside if slash)
    found = [
        *(TreeRow(name, prefix + name, files=count) for name, count in folders.items()),
        *(
            TreeRow(name, prefix + name, size=files.entries[prefix + name].size)
            for name, slash, _ in inside
            if not slash
        ),
    ]
    return sorted(found, key=lambda child: (not child.files, child.name.casefold()))


def matching(files: Snapshot, words: list[str]) -> list[TreeRow]:
    wanted = [word.casefold() for word in words]
    found = (path for path in files if all(word in path.casefold() for word in wanted))
    return [TreeRow(path, path, size=files.entries[path].size) for path in found]


def opened_to(files: Snapshot, path: str) -> OpenFolder:
    return _branch(files, "", (step.path for step in trail(path)))


def _branch(files: Snapshot, folder: str, way: Iterator[str]) -> OpenFolder:
    found, wanted = children(files, folder), next(way, None)
    position = next((at for at, child in enumerate(found) if child.path == wanted), 0)
    start = max(0, min(position - MOST_SIBLINGS // 2, len(found) - MOST_SIBLINGS))
    shown = found[start : start + MOST_SIBLINGS]
    rows = [
        (child, _branch(files, child.path, way) if child.files and child.path == wanted else None) for child in shown
    ]
    return OpenFolder(folder, rows, len(found) - len(shown))

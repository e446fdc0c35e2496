"""What a command did to its files. It is read from a stream, so nothing that the command made is unpacked outside."""

import tarfile
from collections.abc import Collection
from typing import IO, NamedTuple

from loopwright.workspace.walls import OWN

# File times move by the kernel's tick, which the wait lets pass.
BEFORE = f"touch {OWN}/began; sleep 0.02"
_PRUNED = r"\( -type d \( -name .git -o -name .venv -o -name node_modules -o -name __pycache__ \) -prune \)"
# A list of every file, then those that changed.
AFTER = (
    f"find work {_PRUNED} -o ! -type d -print0 > listing && "
    f"find work {_PRUNED} -o -type f -cnewer began -print0 > changed && "
    "tar -cf - --hard-dereference listing --null --verbatim-files-from -T changed"
)
_UNLISTED = {".git", ".venv", "node_modules", "__pycache__"}


class Written(NamedTuple):
    data: bytes
    executable: bool


def read_changes(stream: IO[bytes], given: Collection[str]) -> dict[str, Written | None] | None:
    """None for a file that is gone, and in all if the command left them unreadable. The paths are not checked."""
    changes: dict[str, Written | None] = {}
    try:
        with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as archive:
            for member in archive:
                if member.isreg() and not member.issparse() and (content := archive.extractfile(member)):
                    changes[member.name] = Written(content.read(), bool(member.mode & 0o100))
    except tarfile.TarError:
        return None
    if not (listing := changes.pop("listing", None)):
        return None
    left = set(listing.data.decode(errors="replace").split("\0"))
    gone = [path for path in given if f"work/{path}" not in left and not _UNLISTED.intersection(path.split("/"))]
    return {name.removeprefix("work/"): file for name, file in changes.items()} | dict.fromkeys(gone)

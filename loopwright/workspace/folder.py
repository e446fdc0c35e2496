"""A folder that holds one draft after another, and that commands may do anything to in between."""

import os
import shutil
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from loopwright.checkout.tree import File, Unsafe, is_fit

_Stamp = tuple[int, ...]


class DraftFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._written: dict[str, tuple[File, _Stamp]] = {}

    def lay(self, files: Mapping[str, File]) -> None:
        """Then it has these files and nothing else. One that is as it was last written is not written again."""
        if unfit := [path for path in files if path not in self._written and not is_fit(path)]:
            raise Unsafe(f"The server lists the file {unfit[0]!r}, which is no path inside the checkout.")
        parents = {path.rpartition("/")[0] for path in files}
        folders = {
            "/".join(names[:end]) for names in (path.split("/") for path in parents) for end in range(len(names))
        }
        self.path.mkdir(parents=True, exist_ok=True)
        written, self._written = self._written, {}
        self._clear("", folders | parents, {path: was for path, was in written.items() if files.get(path) == was[0]})
        for path in (path for path in files if path not in self._written):
            self._write(path, files[path])

    def _clear(self, folder: str, folders: Collection[str], wanted: Mapping[str, tuple[File, _Stamp]]) -> None:
        """No link is left, so nothing can be written through one."""
        place = os.path.join(self.path, folder)
        if os.lstat(place).st_mode & 0o700 != 0o700:
            os.chmod(place, 0o755)
        for entry in list(os.scandir(place)):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_dir(follow_symlinks=False):
                self._clear(path, folders, wanted)
                if path not in folders:
                    os.rmdir(entry)
            elif path in wanted and _stamp(entry.path) == wanted[path][1]:
                self._written[path] = wanted[path]
            else:
                os.unlink(entry)

    def _write(self, path: str, file: File) -> None:
        place = os.path.join(self.path, path)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with open(place, "wb") as target:
            target.write(file.data)
        os.chmod(place, 0o755 if file.executable else 0o644)
        self._written[path] = file, _stamp(place)


def _stamp(place: str) -> _Stamp:
    """No command can set the time of a file's last change."""
    status = os.lstat(place)
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_mode, status.st_ino


def remove(folder: Path) -> None:
    """Whatever modes a command left in it, and never through a link."""
    for above, inner, _ in os.walk(folder):
        for name in inner:
            with suppress(OSError):
                mode = os.lstat(place := os.path.join(above, name)).st_mode
                if stat.S_ISDIR(mode) and mode & 0o700 != 0o700:
                    os.chmod(place, 0o700)
    shutil.rmtree(folder, ignore_errors=True)

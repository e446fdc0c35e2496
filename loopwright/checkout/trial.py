"""Runs the person's test command on a draft, in a temporary copy of the checkout."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, TypedDict

from loopwright.checkout.sync import MAX_FILE_BYTES, sendable
from loopwright.checkout.tree import CACHES, PACKAGES, SAVED_PATCH, File, Tree, Unsafe, is_fit
from loopwright.secrets import has_secret_name

HEAD_BYTES, TAIL_BYTES = 16_000, 48_000
MAX_IGNORED_BYTES = 200 * 2**20


class Result(TypedDict):
    exit_code: int | None  # None: it was stopped.
    output: str


def try_out(tree: Tree, files: Mapping[str, File], command: str, timeout: float) -> Result:
    """`files` are all the sendable files of the draft."""
    with tempfile.TemporaryDirectory(prefix="loopwright-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / (tree.root.name or "project")
        folder = copy / Path.cwd().resolve().relative_to(tree.root)
        folder.mkdir(parents=True)
        # First, so that none of them is written through one of the links that follow.
        for path, file in files.items():
            if not is_fit(path):
                raise Unsafe(f"The server lists the file {path!r}, which is no path inside the checkout.")
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).write_bytes(file.data)
            (copy / path).chmod(0o755 if file.executable else 0o644)
        _add_the_rest(tree, copy, set(files))
        environment = os.environ | {"PWD": str(folder)} | _python_settings(tree.root, copy)
        environment.pop("LOOPWRIGHT_TOKEN", None)
        result = run(command, folder, environment, timeout)
    return result | {"output": result["output"].replace(f"{copy}{os.sep}", "")}


def _python_settings(root: Path, copy: Path) -> dict[str, str]:
    """Under these the draft's code is imported, and not the checkout's or an installed copy of it."""
    startup = Path(tempfile.mkdtemp(dir=copy.parent))
    shutil.copy(Path(__file__).with_name("redirect.py"), startup / "sitecustomize.py")
    sources = [str(place) for place in (copy / "src", copy) if _is_imported_from(place, copy)]
    search = os.pathsep.join(filter(None, [str(startup), *sources, os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": search, "LOOPWRIGHT_CHECKOUT": str(root), "LOOPWRIGHT_COPY": str(copy)}


def _is_imported_from(place: Path, root: Path) -> bool:
    """What can be installed may be lone modules, or packages with no __init__.py."""
    can_be_installed = (root / "pyproject.toml").exists() or (root / "setup.py").exists()
    modules = place.glob("*.py") if place == root else place.rglob("*.py")
    return any(place.glob("*/__init__.py")) or (can_be_installed and any(modules))


def _add_the_rest(tree: Tree, copy: Path, present: set[str]) -> None:
    """What tests may need and the server never had: links, large files, submodules, and what git ignores."""
    tracked, room = set(tree.tracked()), MAX_IGNORED_BYTES
    unsent = [path for path in [*tracked, *tree.untracked()] if path not in present]
    unsent = [path for path in unsent if (why := sendable(tree, path)) and isinstance(why, str)]
    ignored = sorted(tree.untracked(ignored=True), key=lambda path: path.endswith("/"))
    for start in [*unsent, *ignored]:
        # A secret that is committed is most likely a test's own.
        for source in _walk(tree.root / start):
            path = source.relative_to(tree.root).as_posix()
            target = copy / path
            is_package = "node_modules" in path.split("/")
            if os.path.lexists(target) or (has_secret_name(path) and start not in tracked and not is_package):
                continue
            with suppress(OSError):
                if target.parent.resolve() != target.parent:
                    continue
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.is_symlink():
                    leads_to = source.resolve()
                    inside = leads_to.is_relative_to(tree.root)
                    target.symlink_to(copy / leads_to.relative_to(tree.root) if inside else leads_to)
                elif source.is_dir() or is_package:
                    target.symlink_to(source)
                elif source.is_file() and (start in unsent or (size := source.stat().st_size) <= MAX_FILE_BYTES):
                    if start not in unsent and (room := room - size) < 0:
                        break
                    shutil.copy2(source, target)


def _walk(place: Path) -> Iterator[Path]:
    """Files and links. A virtual environment comes as one, and so does each package in node_modules."""
    if place.name in (*CACHES, ".git") or place.match(SAVED_PATCH.format("*")):
        return
    with suppress(OSError):
        if place.name == "node_modules" and place.is_dir() and not place.is_symlink():
            # One by one, as a workspace's package is a link into the checkout, and must lead into the copy.
            for inner in place.iterdir():
                is_group = inner.name.startswith(("@", ".bin")) and inner.is_dir() and not inner.is_symlink()
                yield from inner.iterdir() if is_group else [inner]
        elif place.is_symlink() or not place.is_dir() or place.name in PACKAGES or (place / "pyvenv.cfg").exists():
            yield place
        else:
            for inner in sorted(place.iterdir()):
                yield from _walk(inner)


def run(command: str, folder: Path, environment: dict[str, str], timeout: float) -> Result:
    """All that the command starts ends with it."""
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    output = _Output()
    reader = threading.Thread(target=output.read, args=[process.stdout], daemon=True)
    reader.start()
    try:
        exit_code, ending = process.wait(timeout), ""
    except subprocess.TimeoutExpired:
        exit_code, ending = None, f"\n[Stopped after {timeout:g} seconds.]"
    finally:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        process.wait()
    reader.join(2)
    return {"exit_code": exit_code, "output": output.text() + ending}


class _Output:
    """The start and the end of what a command prints."""

    def __init__(self) -> None:
        self._kept, self._dropped = b"", 0

    def read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(2**16):
                kept = self._kept + chunk
                extra = max(len(kept) - HEAD_BYTES - TAIL_BYTES, 0)
                self._kept, self._dropped = kept[:HEAD_BYTES] + kept[HEAD_BYTES + extra :], self._dropped + extra

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._kept[:HEAD_BYTES] + gap + self._kept[HEAD_BYTES:]).decode(errors="replace")

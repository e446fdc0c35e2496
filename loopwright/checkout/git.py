import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from loopwright.errors import LoopwrightError


class GitFailed(LoopwrightError):
    pass


def git(
    folder: Path, *arguments: str, given: bytes = b"", index: Path | None = None, may_find_nothing: bool = False
) -> bytes:
    """No hook runs: a model may just have edited it."""
    command = ["git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=", *arguments]
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0", "GIT_FLUSH": "0", "LC_ALL": "C"}
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
        command[1:1] = ["-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c", "core.ignoreStat=false"]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True)
    except FileNotFoundError:
        raise GitFailed("This needs git, which is not installed.") from None
    if done.returncode and not (may_find_nothing and done.returncode == 1):
        raise GitFailed(done.stderr.decode(errors="replace").strip())
    return done.stdout


def git_diff(root: Path, *arguments: str) -> bytes:
    """On a copy of the index, which `git diff` rewrites even when told to take no locks."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(git_dir(root) / "index", copy)
        return git(root, "diff", *arguments, index=copy)


def git_says(folder: Path, *arguments: str) -> str | None:
    """None if the command fails."""
    try:
        return os.fsdecode(git(folder, *arguments)).removesuffix("\n")
    except GitFailed:
        return None


def branch_of(root: Path) -> str:
    """The branch's name, or the commit if HEAD is detached."""
    name = git_says(root, "symbolic-ref", "--quiet", "HEAD") or git_says(root, "rev-parse", "HEAD") or ""
    return os.fsencode(name.removeprefix("refs/heads/")).decode(errors="replace")


def git_dir(root: Path) -> Path:
    return Path(os.fsdecode(git(root, "rev-parse", "--absolute-git-dir")).removesuffix("\n"))


def names(output: bytes) -> list[str]:
    """From a command given -z."""
    return [name for name in os.fsdecode(output).split("\0") if name]


def objects(root: Path, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The kind and the contents of each."""
    output = io.BytesIO(git(root, "cat-file", "--batch", given="".join(f"{name}\n" for name in ids).encode()))
    for header in output:
        if header.endswith(b" missing\n"):
            raise GitFailed(f"This clone lacks the object {header.split()[0].decode()}. Fetch it first.")
        _, kind, size = header.split()
        yield kind.decode(), output.read(int(size))
        output.read(1)


def merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None if both sides changed the same lines, or the file is not text."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        try:
            return git(Path(folder), "merge-file", "--stdout", "ours", "base", "theirs")
        except GitFailed:
            return None

"""Commits a change alone. The person's other work stays as it was, staged or not, even in the same file."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from loopwright.checkout.changes import Change, Conflict, Write, writes_for
from loopwright.checkout.git import GitFailed, git, git_says, names
from loopwright.checkout.tree import File, Tree


def commit(tree: Tree, changes: list[Change], message: str) -> str | None:
    """The new commit, or None if HEAD has the change already. Raises Conflict if it rests on uncommitted work."""
    root, head = tree.root, git_says(tree.root, "rev-parse", "--verify", "--quiet", "HEAD")
    if git_says(root, "rev-parse", "--verify", "--quiet", "MERGE_HEAD") or git(root, "ls-files", "--unmerged"):
        raise GitFailed("a merge is under way")
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        git(root, "read-tree", head or "--empty", index=index)
        try:
            committed = writes_for(changes, _reader(root, index=index))
            staged = writes_for(changes, _reader(root))
        except Conflict:
            raise Conflict("it builds on work of yours that is not committed") from None
        if all(write.file == write.found for write in committed):
            return None
        _stage(root, committed, index=index)
        contents = git(root, "write-tree", index=index).decode().strip()
    signed = ["-S"] if git_says(root, "config", "--bool", "commit.gpgSign") == "true" else []
    parents = ["-p", head] if head else []
    made = git(root, "commit-tree", contents, *parents, *signed, given=message.encode()).decode().strip()
    _stage(root, staged)
    try:
        git(root, "update-ref", "-m", f"commit: {message.splitlines()[0]}", "HEAD", made, head or "")
    except GitFailed:
        _stage(root, [Write(write.path, write.file, write.found) for write in reversed(staged)])
        raise
    return made


def _reader(root: Path, index: Path | None = None) -> Callable[[str], File | None]:
    """An index's files, with the line ends that they would have when checked out."""
    rows = (row.partition("\t") for row in names(git(root, "ls-files", "-z", "--stage", index=index)))
    entries = {path: fields.split()[:2] for fields, _, path in rows}

    def read(path: str) -> File | None:
        if path not in entries:
            return None
        mode, blob = entries[path]
        return File(git(root, "cat-file", "--filters", f"--path={path}", blob), mode == "100755")

    return read


def _stage(root: Path, writes: list[Write], index: Path | None = None) -> None:
    width = len(git(root, "hash-object", "--stdin").strip())
    rows = []
    for path, _, file, _ in writes:
        blob = git(root, "hash-object", "-w", "--stdin", f"--path={path}", given=file.data).strip() if file else None
        mode = b"0" if file is None else b"100755" if file.executable else b"100644"
        rows.append(b"%s %s\t%s\0" % (mode, blob or b"0" * width, os.fsencode(path)))
    git(root, "update-index", "-z", "--index-info", given=b"".join(rows), index=index)

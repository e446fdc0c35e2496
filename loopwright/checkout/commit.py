"""Commits a change alone. The person's other work stays as it was, staged or not, even in the same file.

Git turns the files before and after the change into what it stores, so line ends, filters and modes follow its rules.
The difference between the two is then merged into HEAD, and into the index.
"""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from loopwright.checkout.changes import ChangedFile, Conflict, writes_for
from loopwright.checkout.git import GitFailed, git, git_dir, git_says, names
from loopwright.checkout.index import Index, listed
from loopwright.checkout.tree import File, Tree

_UNDER_WAY = {"MERGE_HEAD": "a merge", "CHERRY_PICK_HEAD": "a cherry-pick", "REVERT_HEAD": "a revert"}
_UNCOMMITTED = "it builds on work of yours that is not committed"


class Committed(NamedTuple):
    commit: str | None  # None: HEAD has all of the change that git would take.
    left_out: dict[str, str]  # What `git commit` would not take either, with the reason.


def commit(tree: Tree, changes: list[ChangedFile], message: str) -> Committed:
    """Raises Conflict if the change rests on uncommitted work."""
    root = tree.root
    branch = git_says(root, "symbolic-ref", "--quiet", "HEAD") or "HEAD"
    head = git_says(root, "rev-parse", "--verify", "--quiet", branch)
    _refuse_if_under_way(root)
    staged = Index(root)
    left_out = _not_for_git(staged, changes)
    changes = [change for change in changes if change.new_path not in left_out]
    with tempfile.TemporaryDirectory() as folder:
        git(root, "read-tree", head or "--empty", index=Path(folder, "index"))
        committed = Index(root, Path(folder, "index"))
        changes = _as_stored(committed, changes)
        to_commit, to_stage = _merged_into(committed, changes), _merged_into(staged, changes)
        if not to_commit:
            return Committed(None, left_out)
        committed.store(to_commit)
        contents = git(root, "write-tree", index=committed.file).decode().strip()
    options = ["-S"] if git_says(root, "config", "--bool", "commit.gpgSign") == "true" else []
    options += ["-p", head] if head else []
    made = git(root, "commit-tree", contents, *options, given=git(root, "stripspace", given=message.encode()))
    commit_id, subject = made.decode().strip(), message.partition("\n")[0]
    # The index first: killed in between, the change is staged. The other way round, its reverse would be.
    staged.store(to_stage)
    try:
        git(root, "update-ref", "-m", f"commit: {subject}", branch, commit_id, head or "")
    except GitFailed:
        Index(root).store(dict.fromkeys(to_stage) | staged.files(to_stage))
        raise
    git_says(root, "update-index", "-q", "--refresh")
    return Committed(commit_id, left_out)


def _refuse_if_under_way(root: Path) -> None:
    for ref, what in _UNDER_WAY.items():
        if git_says(root, "rev-parse", "--verify", "--quiet", ref):
            raise GitFailed(f"{what} is under way")
    if git(root, "ls-files", "--unmerged"):
        raise GitFailed("some files are not merged yet")


def _not_for_git(index: Index, changes: list[ChangedFile]) -> dict[str, str]:
    reasons = {}
    for change in changes:
        if (entry := index.entries.get(change.old_path)) and entry.is_marked:
            reasons[change.new_path] = f"marked {'skip-worktree' if entry.skip_worktree else 'assume-unchanged'}"
    # Each path has ./ before it, or a leading colon would be read as a pathspec's magic.
    new = [f"./{change.new_path}" for change in changes if change.old_path not in index.entries]
    ignored = git(index.root, "check-ignore", "-z", "--stdin", "--no-index", given=listed(new), may_find_nothing=True)
    return reasons | {path.removeprefix("./"): "ignored by git" for path in names(ignored)}


def _as_stored(head: Index, changes: list[ChangedFile]) -> list[ChangedFile]:
    committed = head.files(change.old_path for change in changes)
    # Git goes by the entry that a path has, and a moved file takes its own along, as with `git mv`.
    moved = {
        change.new_path: committed.get(change.old_path) for change in changes if change.old_path != change.new_path
    }
    before = _added(head, {change.old_path: change.before for change in changes if change.before}, {})
    after = _added(head, {change.new_path: change.after for change in changes if change.after}, moved)
    for path, _, was, _ in changes:
        if (
            was
            and (file := committed.get(path))
            and file.data != before[path].data
            and _is_as_committed(head, path, was)
        ):
            before[path] = File(file.data, before[path].executable)
    return [ChangedFile(old, new, before.get(old) if was else None, after.get(new)) for old, new, was, _ in changes]


def _is_as_committed(head: Index, path: str, file: File) -> bool:
    """Git would store a file anew if its rules have changed since the commit, but that is no work of the person's."""
    blob = head.entries[path].blob
    forms = (["blob", blob], ["--filters", f"--path={path}", blob])
    return any(git(head.root, "cat-file", *form) == file.data for form in forms)


def _added(head: Index, files: Mapping[str, File], entries: Mapping[str, File | None]) -> dict[str, File]:
    """What `git add` makes of these files, on an index that is HEAD's with those entries."""
    assert head.file
    with tempfile.TemporaryDirectory() as folder:
        index, stand_in = Path(folder, "index"), Path(folder, "files")
        shutil.copy(head.file, index)
        if entries:
            Index(head.root, index).store(entries)
        _lay_out(head.root, stand_in, files)
        where = [f"--git-dir={git_dir(head.root)}", "--work-tree=."]
        git(stand_in, *where, "update-index", "--add", "--replace", "-z", "--stdin", given=listed(files), index=index)
        return Index(head.root, index).files(files)


def _lay_out(root: Path, stand_in: Path, files: Mapping[str, File]) -> None:
    """The files, with the rest of the checkout around them: its attributes, and any script that a filter runs."""
    stand_in.mkdir()
    for path, file in files.items():
        (stand_in / path).parent.mkdir(parents=True, exist_ok=True)
        (stand_in / path).write_bytes(file.data)
        (stand_in / path).chmod(0o755 if file.executable else 0o644)
    for folder in {folder for path in files for folder in PurePosixPath(path).parents}:
        for source in (root / folder).iterdir() if (root / folder).is_dir() else ():
            target = stand_in / folder / source.name
            if source.name == ".git" or os.path.lexists(target):
                continue
            if source.name == ".gitattributes":  # Git reads none through a link.
                shutil.copy(source, target, follow_symlinks=False)
            else:
                with suppress(OSError):  # Windows lets few users make links.
                    target.symlink_to(source)


def _merged_into(index: Index, changes: list[ChangedFile]) -> dict[str, File | None]:
    """The entries that the changes alter."""
    files = index.files({path for change in changes for path in (change.old_path, change.new_path)})
    try:
        altered = {write.path: write.file for write in writes_for(changes, files.get) if write.file != write.found}
    except Conflict:
        raise Conflict(_UNCOMMITTED) from None
    # Git would drop an entry in a new file's way without a word.
    displaced = {other for path, file in altered.items() if file for other in index.displaced_by(path)}
    if not displaced <= altered.keys() & files.keys():
        raise Conflict(_UNCOMMITTED)
    return altered

"""Where a branch began, and the files that it has changed, as they were then."""

from typing import NamedTuple

from loopwright.checkout.git import git_diff, git_says, names, objects
from loopwright.checkout.index import EXECUTABLE, PLAIN
from loopwright.checkout.outgoing import MAX_FILE_BYTES, filters_of
from loopwright.checkout.tree import Tree, is_fit
from loopwright.errors import WrongUse
from loopwright.secrets import is_secret, scannable

MAIN_BRANCHES = ("origin/HEAD", "main", "master", "origin/main", "origin/master", "trunk")


class Base(NamedTuple):
    name: str
    files: dict[str, bytes | None]  # None: it is new.
    held_back: list[str]  # Changed files that stay on this machine, as they would have then.


def base_of(tree: Tree, name: str | None) -> Base:
    """Uncommitted work counts as a part of the branch."""
    name, commit = _parting(tree, name)
    rows = names(git_diff(tree.root, "--raw", "-z", "--no-renames", "--no-abbrev", commit, "--"))
    old = {path: fields.lstrip(":").split() for fields, path in zip(rows[::2], rows[1::2], strict=True)}
    files: dict[str, bytes | None] = dict.fromkeys(filter(is_fit, [*tree.untracked(), *old]))
    blobs = {path: old[path][2] for path in files if path in old and old[path][0] in (PLAIN, EXECUTABLE)}
    filtered, held_back = filters_of(tree.root, list(blobs)), []
    for path, (_, data) in zip(blobs, objects(tree.root, blobs.values()), strict=True):
        files[path] = data
        if path in filtered or len(data) > MAX_FILE_BYTES or is_secret(path, scannable(data)):
            held_back.append(path)
            del files[path]
    return Base(name, files, held_back)


def _parting(tree: Tree, name: str | None) -> tuple[str, str]:
    if not tree.is_git:
        raise WrongUse(f"A review compares with a git branch, and {tree.root} is no git checkout.")
    for each in [name] if name else MAIN_BRANCHES:
        if commit := git_says(tree.root, "merge-base", "--end-of-options", each, "HEAD"):
            return each, commit
    if name:
        raise WrongUse(f"{name} is no branch or commit that shares a history with this one.")
    raise WrongUse("No main branch shares a history with this one. Name the base: loopwright review BASE")

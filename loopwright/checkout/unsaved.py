"""Which files git could not bring back."""

from collections.abc import Collection

from loopwright.checkout.git import git, names
from loopwright.checkout.index import Index
from loopwright.checkout.tree import Tree


def unsaved(tree: Tree, paths: Collection[str]) -> list[str]:
    """Those that are here, and are untracked or have changes that are not committed."""
    here = [path for path in paths if (tree.root / path).is_file()]
    if not (tree.is_git and here):
        return here
    entries = Index(tree.root).entries
    status = git(tree.root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    changed = {row[3:] for row in names(status)}
    # Git does not look at a marked file, so it may differ unseen.
    watched = {path for path, entry in entries.items() if not entry.is_marked}
    return [path for path in here if path in changed or path not in watched]

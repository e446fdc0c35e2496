"""A git directory for the copy, made anew, so that it has no credential, hook, stash or secret file in it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from loopwright.checkout.git import git, git_diff, git_says, names, objects
from loopwright.checkout.index import Index, listed
from loopwright.checkout.kept import cache_folder
from loopwright.checkout.outgoing import sendables
from loopwright.checkout.tree import Tree
from loopwright.secrets import has_secret_name, is_secret, scannable

RECENT_COMMITS = 50  # These come with their files. Of older ones there is the commit alone.
MAX_BLOB_BYTES = 2**20
OWN_WORK = "Uncommitted work"

_REFS = ("refs/heads", "refs/tags", "refs/remotes")
# So that a partial clone fetches nothing.
_LIST_OBJECTS = ("--no-replace-objects", "rev-list", "--objects", "--missing=allow-any", "--stdin")
# A token may stand as the user's name, as the password, or in the query.
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/]*@|\?.*")


def add_git_directory(tree: Tree, target: Path) -> None:
    """Making one takes a scan of every file, so the last one is kept for as long as no ref or setting moves."""
    root, kept = tree.root, cache_folder(tree) / "git"
    refs = git_says(root, "for-each-ref", "--format=%(objectname) %(refname)", *_REFS)
    state = git_says(root, "symbolic-ref", "HEAD"), git_says(root, "rev-parse", "--verify", "HEAD"), refs
    settings = _settings(root, r"^(remote\..*\.url|core\.(autocrlf|eol))$")
    settings = [(name, _CREDENTIALS.sub("", value)) for name, value in settings]
    label, wanted = kept / "made-from", ascii((state, settings))
    try:
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(kept.with_suffix(".lock")).acquire()
    except OSError:  # Nothing can be kept here.
        _make(root, target, settings, *state)
        return
    with lock:
        if not (label.exists() and label.read_text() == wanted):
            shutil.rmtree(kept, ignore_errors=True)
            _make(root, kept, settings, *state)
            label.write_text(wanted)
        shutil.copytree(kept, target, ignore=shutil.ignore_patterns(label.name))


def _make(
    root: Path, target: Path, settings: list[tuple[str, str]], branch: str | None, head: str | None, refs: str | None
) -> None:
    asked = git(root, "rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    hashing, store, shallow = os.fsdecode(asked).splitlines()

    def in_target(*arguments: str, given: bytes = b"") -> bytes:
        where = [f"--git-dir={target}", f"--work-tree={target.parent}", "-c", "core.splitIndex=false"]
        return git(target.parent, *where, *arguments, given=given, index=target / "index")

    for name in ("objects/info", "objects/pack", "refs/heads"):
        (target / name).mkdir(parents=True)
    (target / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n" if branch else f"{head}\n"))
    (target / "packed-refs").write_bytes(os.fsencode(f"{refs}\n" if refs else ""))
    extension = "" if hashing == "sha1" else f"[extensions]\nobjectformat = {hashing}\n"
    (target / "config").write_text(f"[core]\nrepositoryformatversion = {int(bool(extension))}\n{extension}")
    for name, value in settings:
        in_target("config", "--add", name, value)
    with suppress(FileNotFoundError):
        (target / "shallow").write_bytes((root / shallow).read_bytes())
    if not head:
        return
    tips = [line.split()[0] for line in [head, *(refs or "").splitlines()]]
    wanted = {*_objects_from(root, tips, "--filter=tree:0"), *_recent_objects(root, head)}
    borrowed = target / "objects/info/alternates"
    borrowed.write_bytes(os.fsencode(root / store))
    pack = ["pack-objects", "--quiet", "--window=0", "--compression=1", str(target / "objects/pack/pack")]
    in_target(*pack, given="".join(f"{name}\n" for name in wanted).encode())
    in_target("read-tree", head)
    borrowed.unlink()
    # So that git neither misses those files nor tries to read them.
    absent = [path for path, entry in Index(root, target / "index").entries.items() if entry.blob not in wanted]
    in_target("update-index", "--skip-worktree", "-z", "--stdin", given=listed(absent))


def commit_own_work(tree: Tree, target: Path) -> bool:
    """Adds the person's uncommitted edits to a new git directory as its last commit, if there are any.

    A model takes back its own edits with `git checkout`, `stash` or `reset`, which would otherwise take theirs too.
    """
    if not git_says(tree.root, "rev-parse", "--verify", "HEAD"):
        return False
    differing = names(git_diff(tree.root, "--name-only", "-z", "--no-renames", "--ignore-submodules", "HEAD", "--"))
    # A marked file's local edits stay on this machine.
    marked = {path for path, entry in Index(tree.root, unusual=True).entries.items() if entry.is_marked}
    found = sendables(tree, [path for path in differing if path not in marked], {})
    if not (is_there := {path: bool(file) for path, file in found if not isinstance(file, str)}):
        return False

    def in_target(*arguments: str, given: bytes = b"") -> str:
        where = [f"--git-dir={target}", f"--work-tree={tree.root}", "-c", "user.name=Loopwright", "-c", "user.email="]
        return git(tree.root, *where, *arguments, given=given, index=target / "index").decode().strip()

    # One that was too large or secret in the last commit is marked, and git would not read it.
    in_target("update-index", "--force-remove", "-z", "--stdin", given=listed(is_there))
    adding = ["-c", "core.safecrlf=false", "update-index", "--add", "--replace", "-z", "--stdin"]
    in_target(*adding, given=listed(path for path in is_there if is_there[path]))
    files = in_target("write-tree", "--missing-ok")
    in_target("update-ref", "HEAD", in_target("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", OWN_WORK, files))
    return True


def write_identity(root: Path, target: Path) -> None:
    """As git's settings for the whole system, for tests that make repositories of their own."""
    target.touch()
    for name, value in _settings(root, r"^(user\.(name|email)|init\.defaultbranch)$"):
        git(root, "config", f"--file={target}", name, value)


def _settings(root: Path, pattern: str) -> list[tuple[str, str]]:
    rows = names(os.fsencode(git_says(root, "config", "-z", "--get-regexp", pattern) or ""))
    return [row.partition("\n")[::2] for row in rows]


def _recent_objects(root: Path, head: str) -> Iterator[str]:
    limits = [f"--filter=blob:limit={MAX_BLOB_BYTES}", f"--max-count={RECENT_COMMITS}"]
    paths = _objects_from(root, [head], *limits)
    for (name, path), (kind, data) in zip(paths.items(), objects(root, paths), strict=True):
        if kind != "blob" or not (has_secret_name(path) or is_secret("", scannable(data))):
            yield name


def _objects_from(root: Path, tips: list[str], *limits: str) -> dict[str, str]:
    """Each with its path, if it has one."""
    rows = git(root, *_LIST_OBJECTS, *limits, given="".join(f"{tip}\n" for tip in tips).encode()).splitlines()
    return dict(os.fsdecode(row).partition(" ")[::2] for row in rows)

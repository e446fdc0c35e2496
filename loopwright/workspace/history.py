"""A git directory for the copy, made anew, so that it has no credential, hook, stash or secret file in it."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loopwright.checkout.git import git, git_says, names
from loopwright.secrets import has_secret_name, is_secret, scannable

RECENT_COMMITS = 50  # These come with their files. Of older ones there is the commit alone.
MAX_BLOB_BYTES = 2**20

_REFS = ("refs/heads", "refs/tags", "refs/remotes")
# So that a partial clone fetches nothing.
_LIST_OBJECTS = ("--no-replace-objects", "rev-list", "--objects", "--missing=allow-any", "--stdin")
# A token may stand as the user's name, as the password, or in the query.
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/]*@|\?.*")


def state_of(root: Path) -> tuple[str | None, str | None, str | None]:
    """The branch, its commit and the refs. For as long as these stay, so does what `make_git_directory` makes."""
    refs = git_says(root, "for-each-ref", "--format=%(objectname) %(refname)", *_REFS)
    return git_says(root, "symbolic-ref", "HEAD"), git_says(root, "rev-parse", "--verify", "HEAD"), refs


def make_git_directory(root: Path, target: Path) -> None:
    branch, head, refs = state_of(root)
    asked = git(root, "rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    hashing, objects, shallow = os.fsdecode(asked).splitlines()

    def in_target(*arguments: str, given: bytes = b"") -> bytes:
        where = [f"--git-dir={target}", f"--work-tree={target.parent}", "-c", "core.splitIndex=false"]
        return git(target.parent, *where, *arguments, given=given, index=target / "index")

    for name in ("objects/info", "objects/pack", "refs/heads"):
        (target / name).mkdir(parents=True)
    (target / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n" if branch else f"{head}\n"))
    (target / "packed-refs").write_bytes(os.fsencode(f"{refs}\n" if refs else ""))
    extension = "" if hashing == "sha1" else f"[extensions]\nobjectformat = {hashing}\n"
    (target / "config").write_text(f"[core]\nrepositoryformatversion = {int(bool(extension))}\n{extension}")
    for name, value in _settings(root, r"^(remote\..*\.url|core\.(autocrlf|eol))$"):
        in_target("config", "--add", name, _CREDENTIALS.sub("", value))
    with suppress(FileNotFoundError):
        (target / "shallow").write_bytes((root / shallow).read_bytes())
    if not head:
        return
    tips = "".join(f"{line.split()[0]}\n" for line in [head, *(refs or "").splitlines()]).encode()
    wanted = {line.split()[0] for line in git(root, *_LIST_OBJECTS, "--filter=tree:0", given=tips).splitlines()}
    wanted.update(_recent_objects(root, head))
    borrowed = target / "objects/info/alternates"
    borrowed.write_bytes(os.fsencode(root / objects))
    pack = ["pack-objects", "--quiet", "--window=0", "--compression=1", str(target / "objects/pack/pack")]
    in_target(*pack, given=b"\n".join(wanted) + b"\n")
    in_target("read-tree", head)
    borrowed.unlink()
    # So that git neither misses those files nor tries to read them.
    rows = [row.split(b"\t", 1) for row in in_target("ls-files", "-z", "--stage").split(b"\0") if row]
    absent = [path + b"\0" for fields, path in rows if fields.split()[1] not in wanted]
    in_target("update-index", "--skip-worktree", "-z", "--stdin", given=b"".join(absent))


def write_identity(root: Path, target: Path) -> None:
    """As git's settings for the whole system, for tests that make repositories of their own."""
    target.touch()
    for name, value in _settings(root, r"^(user\.(name|email)|init\.defaultbranch)$"):
        git(root, "config", f"--file={target}", name, value)


def _settings(root: Path, pattern: str) -> list[tuple[str, str]]:
    rows = names(os.fsencode(git_says(root, "config", "-z", "--get-regexp", pattern) or ""))
    return [row.partition("\n")[::2] for row in rows]


def _recent_objects(root: Path, head: str) -> Iterator[bytes]:
    limits = [f"--filter=blob:limit={MAX_BLOB_BYTES}", f"--max-count={RECENT_COMMITS}"]
    rows = [row.partition(b" ") for row in git(root, *_LIST_OBJECTS, *limits, given=f"{head}\n".encode()).splitlines()]
    paths = {name: os.fsdecode(path) for name, _, path in rows}
    contents = io.BytesIO(git(root, "cat-file", "--batch", given=b"\n".join(paths) + b"\n"))
    for header in contents:
        name, kind, size = header.split()
        data = contents.read(int(size) + 1)
        if kind != b"blob" or not (has_secret_name(paths[name]) or is_secret("", scannable(data))):
            yield name

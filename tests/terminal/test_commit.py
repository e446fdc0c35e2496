"""`--commit` is held to what git itself commits."""

import random
import shutil
import subprocess
from collections import Counter

import pytest

from loopwright.checkout.apply import apply
from loopwright.checkout.changes import ChangedFile, Conflict
from loopwright.checkout.commit import commit
from loopwright.checkout.tree import File, Tree
from tests.projects.editing import whole
from tests.terminal.checkouts import ROUNDED, ROUNDS, contents, git, repository, write

pytestmark = pytest.mark.once

PATHS = ["a.txt", "d/b.txt", "d/e f/:c.txt", "run.sh"]
NEW = ["n.txt", ":n.txt", "d/n.log", "build/n.txt"]
RULES = ["* text=auto", "*.txt text", "*.txt eol=crlf", "*.txt -text", "*.txt text=auto eol=lf", "b.txt ident"]
RULES += ["*.txt filter=loud"]
SETTINGS = {"core.autocrlf": ["false", "true", "input"], "core.eol": ["lf", "crlf"], "core.fileMode": ["true", "false"]}


def text(rng, name):
    ends = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    return "".join(f"{line}{rng.choice(ends)}" for line in ["$Id$", name, "one", "two", "three"]).encode()


def checkout(rng, root):
    """Its files were committed under no rules, so some are stored as git would no longer store them."""
    repository(
        root, {path: text(rng, path) for path in PATHS} | {".gitignore": "*.log\nbuild/\n", "loud": "tr a-z A-Z"}
    )
    for name, values in (SETTINGS | {"filter.loud.clean": ["sh ./loud"]}).items():
        git(root, "config", name, rng.choice(values))
    if rng.random() < 0.7:
        write(root, {rng.choice([".gitattributes", "d/.gitattributes"]): rng.choice(RULES) + "\n"})
        git(root, "add", "*.gitattributes")
        git(root, "commit", "--quiet", "--message=Rules")
    for path in PATHS:
        if rng.random() < 0.4:
            (root / path).unlink()
            git(root, "checkout", "--quiet", "--", path)
        if rng.random() < 0.2:
            git(root, "update-index", rng.choice(["--skip-worktree", "--assume-unchanged"]), path)
    return Tree(root, True)


def changes_in(rng, tree):
    flagged, free = git(tree.root, "ls-files", "-v"), rng.sample(NEW, len(NEW))
    for path in rng.sample(PATHS, rng.randint(1, 3)):
        before, kind = tree.read(path), rng.choice(["edit", "edit", "edit", "mode", "remove", "move", "add"])
        after = File(before.data.replace(b"two", b"2"), kind == "mode")
        if kind == "add":
            yield ChangedFile(new := free.pop(), new, None, File(text(rng, new), rng.random() < 0.5))
        elif kind == "move" and f"H {path}" in flagged:
            yield ChangedFile(path, f"moved {free.pop().replace('/', '-')}", before, after)
        else:
            yield ChangedFile(path, path, before, None if kind == "remove" else after)


def by_git(root, changes):
    for old, new, _, after in changes:
        if old != new:
            git(root, "mv", old, new)
        if after is None:
            (root / new).unlink()
        else:
            write(root, {new: after.data})
            (root / new).chmod(0o755 if after.executable else 0o644)
        # It refuses an ignored or a marked file.
        subprocess.run(["git", "--literal-pathspecs", "add", "--all", new], cwd=root, capture_output=True)
    git(root, "commit", "--quiet", "--allow-empty", "--message=Change")


@pytest.mark.slow
def test_the_commit_and_the_index_are_those_of_git(tmp_path):
    seen = Counter()
    for seed in range(60):
        rng = random.Random(seed)
        tree = checkout(rng, tmp_path / str(seed))
        changes = list(changes_in(rng, tree))
        by_git(twin := shutil.copytree(tree.root, tmp_path / f"{seed}-twin"), changes)

        apply(tree, changes)
        made, left_out = commit(tree, changes, "Change\n")

        for question in (["ls-tree", "-r", "HEAD"], ["ls-files", "-v", "--stage"]):
            assert git(tree.root, *question) == git(twin, *question), seed
        assert contents(tree.root) == contents(twin), seed
        seen.update([*left_out.values(), "committed" if made else "nothing"])
    assert len(seen) == 5 and seen["committed"] > 40, seen


def test_one_line_of_a_file_stored_with_crlf_is_one_line_beside_an_edit_of_the_persons(here):
    repository(here, {"a.txt": "1\r\n2\r\n3\r\n4\r\n5\r\n"})
    git(here, "config", "core.autocrlf", "true")
    mine = b"1\r\n2\r\n3\r\n4\r\nmine\r\n"
    write(here, {"a.txt": mine})
    changes = [ChangedFile("a.txt", "a.txt", File(mine), File(mine.replace(b"1", b"one")))]
    apply(Tree(here, True), changes)
    commit(Tree(here, True), changes, "One\n")
    assert git(here, "show", "HEAD:a.txt") == "one\r\n2\r\n3\r\n4\r\n5\r\n"
    assert git(here, "diff", "--numstat") == "1\t1\ta.txt\n"


@pytest.mark.parametrize("path", ["lib/x.py", "lib", "docs/guide.md", "docs", "docs/guide.md/x"])
def test_nothing_replaces_a_submodule_that_is_not_there_or_what_a_sparse_checkout_hides(here, path):
    repository(here, {"docs/guide.md": "Guide\n", "src/a.py": ""})
    git(here, "update-index", "--add", "--cacheinfo", f"160000,{git(here, 'rev-parse', 'HEAD').strip()},lib")
    git(here, "commit", "--quiet", "--message=Submodule")
    git(here, "sparse-checkout", "set", "--sparse-index", "src")
    (here / "lib").mkdir(exist_ok=True)
    before = contents(here)
    with pytest.raises(Conflict, match="submodule lib" if "lib" in path else "sparse checkout hides"):
        apply(Tree(here, True), [ChangedFile(path, path, None, File(b"x"))])
    assert contents(here) == before

    changes = [ChangedFile("src/a.py", "src/a.py", File(b""), File(b"x"))]
    apply(Tree(here, True), changes)
    commit(Tree(here, True), changes, "X\n")
    assert git(here, "show", "--name-status", "--format=") == "M\tsrc/a.py\n" and git(here, "status", "-s") == ""


def test_a_removal_that_is_not_committed_does_not_go_in_with_a_folder_of_that_name(here):
    repository(here, {"tools": "a script\n"})
    (here / "tools").unlink()
    changes = [ChangedFile("tools/a.sh", "tools/a.sh", None, File(b"x"))]
    apply(Tree(here, True), changes)
    with pytest.raises(Conflict, match="not committed"):
        commit(Tree(here, True), changes, "X\n")


def test_the_message_is_plain_text_and_an_ignored_file_is_said_to_stay_out(command, model, shop):
    model.reply(ROUNDS + whole("a.log", "log\n"))
    done = command("change", "Round \x1b[31mit\x07  \r\n\n\n\n# Now\x0c", "--yes", "--commit")
    assert git(shop, "log", "-1", "--format=%B") == "Round \\x1b[31mit\\x07\n\nRound \\x1b[31mit\\x07\n\n# Now\n\n"
    assert "a.log is not committed: it is ignored by git" in done.err and "a.log" not in git(shop, "ls-files")


def test_nothing_is_committed_to_another_branch_even_by_a_later_command(command, model, shop):
    model.script(lambda request: git(shop, "switch", "--quiet", "--create", "other") or ROUNDS)
    run = command("change", "Round", "--yes", "--commit", "--json", status=1).json
    assert "now on other" in run["conflict"] and "now on other" in command("watch", run["id"], "--commit", status=1).err
    assert git(shop, "status", "--short") == "" and git(shop, "log", "--all", "--format=%s") == "First\n"

    git(shop, "switch", "--quiet", "-")
    command("watch", run["id"], "--commit")
    assert git(shop, "show", "HEAD:shop/cart.py") == ROUNDED and git(shop, "log", "other", "--format=%s") == "First\n"

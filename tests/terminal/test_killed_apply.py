"""A process is killed at each write of an apply, and the next command finishes the change."""

import itertools
import os
import shutil
import signal
import sys
import zipfile

import pytest

from loopwright.checkout.apply import apply, finish
from loopwright.checkout.changes import ChangedFile, Conflict
from loopwright.checkout.tree import File, Tree
from loopwright.errors import LoopwrightError
from tests.terminal.checkouts import contents, git, repository, write
from tests.terminal.test_no_loss import Story

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore:.*use of fork")]

WRITES = ("open", "write", "flush", "fsync", "replace", "rename", "unlink", "mkdir", "rmdir", "chmod")


def is_killed(work, *, at, among=WRITES):
    """Runs it in a child, which gets SIGKILL just before that many calls which can change the disk."""
    if pid := os.fork():
        status = os.waitpid(pid, 0)[1]
        assert os.WIFSIGNALED(status) or os.WEXITSTATUS(status) == 0
        return os.WIFSIGNALED(status)
    calls = itertools.count(1)

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in among and next(calls) == at:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.setprofile(watch)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def lines_of(files):
    return {line for file in files.values() if isinstance(file, tuple) for line in file[0].split(b"\n")}


@pytest.mark.parametrize("seed", [3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3))])
def test_killed_at_every_write_and_again_while_finishing(tmp_path, seed):
    for attempt in itertools.count(seed * 100):
        story = Story(attempt, tmp_path / str(attempt))
        story.work_meanwhile()
        shutil.copytree(story.root, start := tmp_path / f"{attempt}-start", symlinks=True)
        before, tree = contents(story.root), Tree(story.root, False)
        try:
            if len(apply(tree, story.changes)) > 1:
                break
        except Conflict:
            continue
    after, outcomes = contents(story.root), []
    for at in itertools.count(1):
        shutil.rmtree(story.root)
        shutil.copytree(start, story.root, symlinks=True)
        if not is_killed(lambda: apply(tree, story.changes), at=at):
            break
        assert lines_of(before) & lines_of(after) <= lines_of(contents(story.root)), at
        is_killed(lambda: finish(tree), at=at % 17 + 1)
        finish(tree)
        outcomes.append([before, after].index(contents(story.root)))
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


def killed_move(root):
    """Forty files, one with an edit that is not committed. Half are in their new place."""
    files = {f"old/{number:02}.txt": f"{number}\nb\nc\nd\n" for number in range(40)}
    repository(root, files)
    write(root, {"old/39.txt": "39\nb\nc\nmine\n"})
    texts = {path: File(text.encode()) for path, text in files.items()}
    changes = [ChangedFile(path, path.replace("old", "new"), file, file) for path, file in texts.items()]
    assert is_killed(lambda: apply(Tree(root, True), changes), at=22, among=("replace",))
    assert len(list(root.glob("new/*.txt"))) == 20 and len(list(root.glob("old/*"))) == 40


def test_any_next_command_finishes_it(command, here):
    killed_move(here)
    git(here, "clean", "-fdxq")
    assert "Finished writing a change to 80 files" in command("inbox").err
    assert contents(here).keys() == {f"new/{number:02}.txt" for number in range(40)} and not (here / "old").exists()
    assert (here / "new/39.txt").read_text() == "39\nb\nc\nmine\n"
    assert "Finished" not in command("inbox").err


def test_what_the_person_wrote_after_the_kill_stays(here):
    killed_move(here)
    write(here, {"new/30.txt": "In its way.\n", "old/05.txt": "Edited again.\n"})
    finished = finish(Tree(here, True))
    assert {"new/30.txt", "old/05.txt", "old/30.txt"} <= set(finished.stuck)
    assert [(here / path).read_text() for path in ("new/30.txt", "old/05.txt")] == ["In its way.\n", "Edited again.\n"]
    assert zipfile.ZipFile(finished.kept).read("after/new/30.txt") == (here / "old/30.txt").read_bytes()
    assert finish(Tree(here, True)) is None


def test_it_is_not_finished_on_another_branch(here):
    killed_move(here)
    git(here, "switch", "--quiet", "--create", "other")
    before = contents(here)
    with pytest.raises(LoopwrightError, match="Go back there"):
        finish(Tree(here, True))
    assert contents(here) == before
    git(here, "switch", "--quiet", "-")
    assert finish(Tree(here, True)).stuck == []


def test_a_file_and_a_folder_that_change_places_survive_a_kill(tmp_path):
    changes = [ChangedFile("a", "a/x", File(b"1"), File(b"1")), ChangedFile("b/c", "b", File(b"2"), File(b"2"))]
    for at in itertools.count(1):
        tree = Tree(write(tmp_path / str(at), {"a": "1", "b/c": "2"}), False)
        if not is_killed(lambda tree=tree: apply(tree, changes), at=at, among=WRITES[3:]):
            break
        finish(tree)
        found = {path: data for path, (data, _) in contents(tree.root).items()}
        assert found in ({"a": b"1", "b/c": b"2"}, {"a/x": b"1", "b": b"2"}), at
    assert at > 10

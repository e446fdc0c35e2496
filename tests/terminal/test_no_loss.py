"""Whatever the local edits and the reply, no local byte is lost."""

import itertools
import os
import random
import shutil
from collections import Counter

import pytest

from loopwright.checkout.apply import apply
from loopwright.checkout.changes import ChangedFile, Conflict
from loopwright.checkout.tree import File, Tree
from tests.projects.editing import whole
from tests.terminal.checkouts import contents, write

OLD = ["a.txt", "b.txt", "d/c.txt", "e/f/g.txt"]
NEW = ["n.txt", "d/n.txt", "m/n.txt", "m.txt"]


class Story:
    """Each line that anyone writes is unique, so a lost one shows."""

    def __init__(self, seed, folder):
        self.rng, self.numbers = random.Random(seed), itertools.count()
        self.folder, self.root = folder, folder / "checkout"
        self.base = {path: self.lines("base", 12) for path in OLD}
        write(self.root, self.base)
        write(folder, {"outside/c.txt": self.lines("outside", 2)})
        self.changes = list(self._changes())

    def lines(self, who, count):
        return b"".join(b"%s %d\n" % (who.encode(), next(self.numbers)) for _ in range(count))

    def edited(self, data, who):
        lines = data.splitlines(keepends=True)
        at = self.rng.randint(0, len(lines))
        lines[at : at + self.rng.randint(0, 2)] = [self.lines(who, self.rng.randint(1, 2))]
        return b"".join(lines)

    def _changes(self):
        free = self.rng.sample(NEW, len(NEW))
        for path in self.rng.sample(OLD, self.rng.randint(1, 3)):
            before, kind = File(self.base[path]), self.rng.choice(["edit", "edit", "remove", "move", "add"])
            if kind == "add":
                yield ChangedFile(new := free.pop(), new, None, File(self.lines("model", 2)))
            else:
                after = None if kind == "remove" else File(self.edited(before.data, "model"))
                yield ChangedFile(path, free.pop() if kind == "move" else path, before, after)

    def reply(self):
        return "".join(
            f"DELETE {old}\n"
            if after is None
            else f"RENAME {old} -> {new}\n" * (old != new) + whole(new, after.data.decode())
            for old, new, _, after in self.changes
        )

    def work_meanwhile(self):
        for path in self.rng.sample(OLD + NEW, self.rng.randint(1, 3)):
            place = self.root / path
            kind = self.rng.choice([*["edit"] * 6, "remove", "binary", "mode", "link", "folder", "file", "linked"])
            try:
                self._do(kind, place)
            except OSError:
                continue
        self.before = contents(self.folder)

    def _do(self, kind, place):
        if kind in ("file", "linked") and place.parent != self.root and not place.parent.is_symlink():
            shutil.rmtree(place.parent, ignore_errors=True)
            if kind == "linked":
                return place.parent.symlink_to(self.folder / "outside")
            return place.parent.write_bytes(self.lines("mine", 1))
        place.parent.mkdir(exist_ok=True)
        if kind == "mode":
            return place.chmod(0o700)
        data = place.read_bytes() if place.is_file() else b""
        place.unlink(missing_ok=True)
        if kind == "link":
            place.symlink_to(self.folder / "outside/c.txt")
        elif kind == "folder":
            write(place, {"inner": self.lines("mine", 1)})
        elif kind != "remove":
            place.write_bytes(self.edited(data, "mine") + b"mine \0\xff\r" * (kind == "binary"))
        return None

    def check(self, applied):
        def lines(files, who):
            texts = [file[0] for file in files.values() if isinstance(file, tuple)]
            return Counter(line for text in texts for line in text.split(b"\n") if line.startswith(who))

        after = contents(self.folder)
        if not applied:
            assert after == self.before
            return "refused"
        touched = {f"checkout/{path}" for change in self.changes for path in change[:2]}
        assert {p: f for p, f in after.items() if p not in touched} == {
            p: f for p, f in self.before.items() if p not in touched
        }
        assert lines(after, b"mine") == lines(self.before, b"mine")
        made = {change.new_path: change.after for change in self.changes if change.after}
        assert lines(after, b"model") == lines(made, b"model")
        dropped = lines({c.old_path: c.before for c in self.changes if c.before}, b"base") - lines(made, b"base")
        assert lines(after, b"base") == lines(self.before, b"base") - dropped
        return "merged" if any(b"mine" in after[path][0] for path in touched & after.keys()) else "applied"


def test_applying(tmp_path):
    outcomes = Counter()
    for seed in range(250):
        story = Story(seed, tmp_path / str(seed))
        story.work_meanwhile()
        try:
            apply(Tree(story.root, False), story.changes)
        except Conflict:
            outcomes[story.check(False)] += 1
        else:
            outcomes[story.check(True)] += 1
    assert min(outcomes[name] for name in ("refused", "merged", "applied")) >= 15, outcomes


@pytest.mark.slow
def test_the_whole_command(tmp_path, command, model, api):
    outcomes = Counter()
    for seed in range(30):
        story = Story(seed, tmp_path / str(seed))
        os.chdir(story.root)
        model.script(lambda request, story=story: story.work_meanwhile() or story.reply())
        allowed = [word for path in OLD for word in ("--may-remove", path)]
        run = command("change", "Change it", "--yes", "--json", *allowed, status=None).json
        if run["patch"]:
            os.remove(run["patch"])
        outcomes[story.check(run["applied"])] += 1
    assert len(outcomes) == 3, outcomes


@pytest.mark.parametrize("path", ["../a", "/a", "a/../../b", ".git/config", "a/.GIT/b", "git~1/a", "..\\a", "C:a", ""])
def test_no_path_from_a_server_leads_out(tmp_path, here, path):
    with pytest.raises(Conflict, match="no path inside"):
        apply(
            Tree(here, False), [ChangedFile("fine", "fine", None, File(b"")), ChangedFile(path, path, None, File(b""))]
        )
    assert contents(tmp_path, with_git=True) == {}


def test_a_file_and_a_folder_can_change_places_and_modes_stay(here):
    write(here, {"a": "1", "b/c": "2", "private": "3"})
    (here / "private").chmod(0o600)
    changes = [
        ChangedFile("a", "a/x", File(b"1"), File(b"1")),
        ChangedFile("b/c", "b", File(b"2"), File(b"2")),
        ChangedFile("private", "moved", File(b"3"), File(b"4", True)),
    ]
    apply(Tree(here, False), changes)
    assert contents(here).keys() == {"a/x", "b", "moved"} and contents(here)["moved"] == (b"4", 0o100700)

"""What a command gives back, and what stays for the next one."""

import os
import random
import shlex
from contextlib import closing

import pytest

from loopwright.checkout.tree import File, Tree
from loopwright.workspace import changes, folder
from loopwright.workspace.allowed import Allowed
from loopwright.workspace.checkout import Workspace
from tests.terminal.checkouts import contents, repository, write


@pytest.mark.parametrize("unconfined", [False, True])
def test_it_gives_back_what_git_would_see(run, shop, unconfined):
    repository(shop, {".gitignore": "out\n", "a.txt": "a\n", "b/b.txt": "b\n", "same.txt": "s\n", "c": "", "run": ""})
    before = contents(write(shop, {".git/info/exclude": "*.mine\n"}))
    command = (
        "sed -i s/a/A/ a.txt; mv b moved; touch same.txt x.mine; chmod +x run; rm c; mkdir c out __pycache__; "
        "printf '\\377' > c/d.bin; touch out/a __pycache__/a; git init -q inner; touch inner/i"
    )
    assert run(command, unconfined=unconfined).changed[:2] == (
        {"a.txt": File(b"A\n"), "b/b.txt": None, "moved/b.txt": File(b"b\n"), "run": File(b"", True)}
        | {"c": None, "c/d.bin": File(b"\xff"), "inner/i": File(b"")},
        {},
    )
    assert contents(shop) == before


@pytest.mark.parametrize("most_named", [100, 1])
def test_after_any_commands_the_draft_has_just_the_files_that_git_lists(shop, monkeypatch, most_named):
    monkeypatch.setattr(changes, "MOST_NAMED", most_named)
    files = {path: File(b"") for path in ("a/a", "a/b/a", "b/a", "[ab]/a")}
    rng, places = random.Random(most_named), ["a", "b", "a/a", "a/b", "a/b/a", "b/a", "b/a/b", "[ab]/b", "*"]
    steps = ["mkdir -p {0}", "touch {0}", "touch {0}/b", "rm -r {0}", "rm {0}", "mv {0} {1}", "echo {0} > .gitignore"]
    steps += ["rm {0}; mkdir {0}", "git init -q {0}", ": > .gitignore"]
    with closing(Workspace(Tree.around(shop), Allowed(unconfined=True), "")) as workspace:
        for _ in range(60):
            command = rng.choice(steps).format(*map(shlex.quote, rng.sample(places, 2)))
            draft = {path: file.entry for path, file in files.items()}
            changed = workspace.run(draft, lambda path, entry, files=files: files[path], command, 60).changed
            files = {path: file for path, file in (files | changed.files).items() if file}
            copy = workspace._draft.path
            assert set(Tree(copy, False).untracked()) <= files.keys(), command
            assert all((copy / path).read_bytes() == file.data for path, file in files.items()), command


def test_changes_are_found_though_the_file_systems_clock_is_coarse(shop, monkeypatch):
    monkeypatch.setattr(folder, "stamp_of", lambda status: (status.st_ctime_ns // 10**8, status.st_size))
    files = {}
    with closing(Workspace(Tree.around(shop), Allowed(unconfined=True), "")) as workspace:
        for n in range(4):
            draft = {path: file.entry for path, file in files.items()}
            changed = workspace.run(draft, None, f"echo {n} > same-size; touch new{n}", 60).changed.files
            assert changed == {"same-size": File(b"%d\n" % n), f"new{n}": File(b"")}
            files |= changed


def test_what_cannot_join_the_draft_is_named_and_taken_back(run, home, shop, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "opal-river-91")
    write(home, {"outside/b.txt": "mine\n"})
    (shop / "link").symlink_to("a.txt")
    repository(shop, {"a.txt": "a\n", "b/b.txt": "b\n"})
    command = f'echo "$SHOP_KEY" >> a.txt; echo A=1 > .env; rm link; rm -r b; ln -s {home}/outside b'

    changed = run(command, variables=["SHOP_KEY"]).changed

    assert changed.files == {"b/b.txt": None} and changed.lost.keys() == {"a.txt", ".env", "link", "b"}
    assert run("cat link b/b.txt; ls -A", again=True).outcome.output == "a\nb\n.git\na.txt\nb\nlink\n"


def test_too_large_a_change_is_taken_back_whole(run, shop, monkeypatch):
    monkeypatch.setattr(changes, "MAX_CHANGED_FILES", 2)
    changed = (repository(shop, {"a": "a\n"}) and run("rm a; touch b c")).changed
    assert not changed.files and changed.lost.keys() == {"a", "b", "c"}
    assert run("cat a; ls", again=True).outcome.output == "a\na\n"


def test_ignored_output_and_installed_packages_stay_for_one_runs_commands(run, shop):
    repository(shop, {".gitignore": "out\n"})
    before = contents(write(shop, {"node_modules/a.js": "old\n"}))
    run("echo built > out; echo new > node_modules/a.js")
    for _ in range(2):
        assert run("cat out node_modules/a.js", again=True).outcome.output == "built\nnew\n"
    assert run("cat node_modules/a.js; test -e out").outcome[:2] == (1, "old\n") and contents(shop) == before


def test_python_never_runs_the_compiled_copy_of_an_earlier_draft(run, shop):
    repository(shop, {"rate.py": "print(0)\n"})
    shown = [
        run("python3 -c 'import rate'", {"rate.py": f"print({n})\n"}, again=n > 0).outcome.output for n in range(4)
    ]
    assert shown == ["0\n", "1\n", "2\n", "3\n"]


def test_the_copy_of_a_killed_command_is_removed_by_the_next(run, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(write(tmp_path / "tmp", {"loopwright-workspace-left/held": ""})))
    run("true")
    assert len(left := os.listdir(tmp_path / "tmp")) == 1 and left != ["loopwright-workspace-left"]

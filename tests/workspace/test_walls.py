"""What a command in a checkout's workspace finds, and what it can change."""

import os
import shutil
import socket
import stat
import venv

import pytest

from loopwright.checkout.tree import Unsafe
from loopwright.errors import Unavailable
from tests.support.sleeper import sleeper
from tests.terminal.checkouts import contents, git, repository, write

TOKEN = f"ghp_{'a1' * 18}"


def programs(root, files):
    for path in files:
        (write(root, files) / path).chmod(0o755)


def fake_bubblewrap(home, monkeypatch, script):
    programs(home, {"fake/bwrap": f"#!/bin/bash\nreal={shutil.which('bwrap')}\n{script}\n"})
    monkeypatch.setenv("PATH", f"{home}/fake:{os.environ['PATH']}")


def test_it_finds_no_secret_and_changes_nothing_outside_its_copy(run, home, shop, tmp_path, monkeypatch):
    repository(shop, {".gitignore": "*.local*\nbuild\ntarget\n.data\n", "a.py": "", "old.py": f"planted = '{TOKEN}'"})
    git(shop, "rm", "--quiet", "old.py")
    write(shop, {".env.production": "A=planted", "tests/.env": "A=example", ".gitattributes": "vault/* filter=crypt"})
    git(shop, "add", "--all")
    git(shop, "commit", "--quiet", "--message=Second")
    write(shop, {"notes.txt": "planted"})
    git(shop, "stash", "--quiet", "--include-untracked")
    git(shop, "remote", "add", "origin", "https://me:planted@example.com/shop.git?token=planted")
    git(shop, "config", "http.extraHeader", "Authorization: planted")
    venv.create(shop / ".venv", symlinks=True)
    write(
        shop, {".env": "A=planted", "tests/.env": "A=planted", "vault/plans.txt": "planted", "key": f"planted {TOKEN}"}
    )
    write(shop, {"db.local.yml": "password: planted\n", "settings.local.py": "URL = 'postgres://me:planted@db/shop'"})
    write(
        shop, {"target/CACHEDIR.TAG": "", "target/app": "planted", ".data/terminal_token": "", ".data/log": "planted"}
    )
    write(shop, {".venv/bin/activate": "export DB_PASSWORD=planted\n", ".venv/pip.conf": "url=https://a:planted@b/"})
    write(shop, {"build/out.txt": "visible 1\n", "node_modules/credentials/secret.json": "visible 2\n"})
    (shop / "up").symlink_to(home)
    elsewhere = [".ssh/id_rsa", "diary.txt", "code/other/a.py", ".cargo/credentials.toml", ".cache/go-build/a"]
    elsewhere += [
        ".local/share/keyrings/a",
        "dotfiles/lib/a",
        "dotfiles/bin/notes",
        "dotfiles/bin/old/a",
        "node/etc/npmrc",
    ]
    write(home, dict.fromkeys([*elsewhere, ".pyenv/data/db"], "planted"))
    write(home, {".cargo/registry/a": "visible 3\n", "node/include/a": "visible 4\n", ".pyenv/version": "visible 5\n"})
    programs(home, {".local/bin/deploy": f"planted {TOKEN}", "dotfiles/bin/tool": "visible 6\n", "node/bin/node": ""})
    folders = ["", "code", ".local/bin", ".cargo/bin", "dotfiles/bin", "node/bin"]
    monkeypatch.setenv("PATH", ":".join([*(str(home / folder) for folder in folders), os.environ["PATH"]]))
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(home / ".pyenv/data"))
    monkeypatch.setenv("OPENAI_API_KEY", "planted")
    before = contents(tmp_path, with_git=True)

    output = run(
        "env; cat /proc/*/environ; git cat-file --batch-all-objects --batch; "
        f"grep -rhas -e 'plante[d]' -e ^visible {tmp_path} /tmp /sandbox /etc/gitconfig; "
        f"find {tmp_path} -type f -exec sh -c 'for f; do echo x >> \"$f\"; done' sh {{}} + 2>/dev/null; "
        f"touch ~/new ../new .venv/new node_modules/new && echo wrote; rm -rf {tmp_path} 2>/dev/null"
    ).outcome.output

    assert "planted" not in output and "[secret]" not in output
    assert all(f"visible {number}" in output for number in range(1, 7)) and "wrote\n" in output
    shutil.rmtree(home / ".cache/loopwright")
    assert contents(tmp_path, with_git=True) == before


def test_even_for_root_it_has_no_power_over_the_machine(run):
    output = run("grep CapEff /proc/self/status; unshare -U true; ls /etc/shadow; cat /proc/mounts").outcome.output
    assert "CapEff:\t0000000000000000" in output and "unshare failed" in output and "No such file" in output
    assert " /proc proc ro," in output
    if os.geteuid() == 0:
        assert next(line for line in output.splitlines() if " /dev/null " in line).split()[3].startswith("ro,")


def test_it_has_its_own_loopback_and_the_network_only_if_allowed(run):
    own = "a = s.create_server(('localhost', 0)); s.create_connection(a.getsockname()); print('own')"
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f'python3 -uc "import socket as s; {own}; s.create_connection({server.getsockname()})"'
        refused = run(command)
        assert refused.outcome.output.startswith("own\n") and [want.option for want in refused.wants] == ["--network"]
        assert run(command, network=True).outcome == (0, "own\n", None)


def test_git_works_in_the_copy_of_a_linked_worktree(run, home, shop):
    main = repository(home / "main", {"a.txt": "one\n", ".env": "A=1"})
    git(main, "tag", "--annotate", "--message=One", "v1.0")
    git(write(main, {"a.txt": "two\n"}), "commit", "--quiet", "--all", "--message=Second")
    git(main, "remote", "add", "origin", "https://token@example.com/shop.git")
    git(main, "config", "user.name", "Ada")
    git(main, "worktree", "add", "--quiet", "-b", "work", str(shop))
    asked = "git describe --dirty; git branch --show-current; git log --format=%s; git show v1.0:a.txt; git status -s"
    described = git(shop, "describe").strip()

    assert run(asked).outcome.output == f"{described}\nwork\nSecond\nFirst\none\n"
    edited = run(
        "git describe --dirty; git diff --numstat; git remote get-url origin; cd; git config user.name",
        {"a.txt": "3\n"},
    )
    assert edited.outcome.output == f"{described}-dirty\n1\t1\ta.txt\nhttps://example.com/shop.git\nAda\n"


@pytest.mark.parametrize("kind", ["empty", "shallow", "detached", "sha256"])
def test_git_works_in_other_kinds_of_repository(run, home, shop, kind):
    git(shop, "init", "--quiet", f"--object-format={'sha256' if kind == 'sha256' else 'sha1'}", "../first")
    first = shop.parent / "first"
    for number in range(0 if kind == "empty" else 2):
        git(write(first, {"a.txt": str(number)}), "add", "--all")
        git(first, "commit", "--quiet", f"--message={number}")
    git(shop, "clone", "--quiet", *(["--depth=1"] if kind == "shallow" else []), first.as_uri(), ".")
    if kind == "detached":
        git(shop, "checkout", "--quiet", "HEAD~")
    expected = git(shop, "log", "--all", "--oneline") + git(shop, "branch", "--show-current")
    assert run("git log --all --oneline; git branch --show-current; git status -s").outcome == (0, expected, None)


def test_what_is_withheld_can_be_allowed_and_never_hides_the_draft(run, home, shop):
    repository(shop, {".gitignore": "local.py\n", "conf/a.txt": "old\n", "conf/gone.txt": "gone\n"})
    write(shop, {"conf/local.py": "SECRET_KEY = 'opal-river'\n"})
    write(home, {"data/rows.csv": "rows\n"})
    (shop / "rows").symlink_to(home / "data")
    command, draft = (
        "cat rows/rows.csv conf/*; cd conf; python3 -Bc 'import local'",
        {"conf/a.txt": "new\n", "conf/gone.txt": None},
    )

    assert {want.option for want in run(command, draft).wants} == {"--read conf/local.py", f"--read {home}/data"}
    allowed = run(command, draft, paths=[shop / "conf", home / "data"])
    assert allowed.outcome == (0, "rows\nnew\nSECRET_KEY = '[secret]'\n", None)


def test_an_ordinary_failure_wants_nothing(run, home, shop):
    write(home, {"notes.txt": "", "code/shop/.env": "KEY_A=1"})
    assert run(f"echo 'ModuleNotFoundError: process.env'; echo 'assert {home}/notes.txt == 1'; false").wants == []


def test_a_path_that_leads_out_is_refused(run, home):
    with pytest.raises(Unsafe):
        run("true", {"../../../../out.txt": "text"})


def test_each_draft_is_tested_as_it_is_whatever_the_last_command_did(run, home, shop):
    repository(shop, {"a.txt": "a\n", "b/b.txt": "b\n", "c/c.txt": "c\n", "d.txt": "d\n", "e/e.txt": "e\n"})
    write(home, {"outside/b.txt": "mine\n", "code/shop/node_modules/f": "f\n"})
    forges = "cp -p a.txt /tmp/was; echo x > a.txt; touch -r /tmp/was a.txt"
    assert run(f"{forges}; rm -r b; ln -s {home}/outside b; touch c/new; chmod 0 c .").outcome == (0, "", None)

    draft = {"b/b.txt": "B\n", "d.txt": None, "e/e.txt": None, "e": "E\n"}
    assert run("cat * */* 2>/dev/null; ls c", draft, again=True).outcome.output == "a\nE\nB\nc\nf\nc.txt\n"
    assert (home / "outside/b.txt").read_text() == "mine\n"


def test_builds_are_kept_for_later_commands_that_are_allowed_the_same(run, shop):
    repository(shop, {"Cargo.toml": "", "inner/Cargo.toml": ""})
    command = "echo built | tee -a target/log >> $GOCACHE/log; cat target/log $GOCACHE/log | wc -l"
    assert [run(command).outcome.output for _ in range(2)] == ["2\n", "4\n"]
    assert run(command, variables=["GIT_AUTHOR_NAME"]).outcome.output == "2\n" and not (shop / "target").exists()


def test_a_copy_is_removed_whatever_the_command_left_in_it(run, home, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    home.chmod(0o755)
    assert run(f"mkdir -p a/b; ln -s {home} a/b/link; touch a/b/left; chmod 0 a/b a .").outcome.exit_code == 0
    run.workspace.close()
    assert not os.listdir(tmp_path / "scratch") and stat.S_IMODE(home.stat().st_mode) == 0o755


@pytest.mark.parametrize("unconfined", [False, True])
def test_a_command_ends_with_all_that_it_started(run, unconfined):
    command, until = sleeper()
    command = command.removeprefix("setsid ") if unconfined else command
    stopped = run(f"({command}) & echo first; yes", timeout=1, unconfined=unconfined).outcome
    assert stopped.exit_code is None and len(stopped.output) < 65_000
    assert stopped.output.startswith("first") and stopped.output.endswith("timed out after 1 s.")
    assert run(command.removesuffix("wait"), unconfined=unconfined).outcome == (0, "", None)
    until(running=False)


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "AppArmor"),
        ('exec $real "${@/--new-session/--share-net}"', "this machine's network"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "this machine's processes"),
        (
            'for a; do [ "$a" = --chdir ] && all+=(--bind {tmp} {tmp}); all+=("$a"); done; exec $real "${all[@]}"',
            "a file outside it",
        ),
    ],
)
def test_walls_that_do_not_hold_are_not_used(run, home, tmp_path, monkeypatch, script, says):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    fake_bubblewrap(home, monkeypatch, script.replace("{tmp}", str(tmp_path)))
    with pytest.raises(Unavailable, match=says):
        run("true")


def test_where_layers_cannot_be_made_node_modules_is_copied_and_the_rest_is_read_only(run, home, shop, monkeypatch):
    fake_bubblewrap(home, monkeypatch, '[[ $* == *--cap-add* ]] && exit 1; exec $real "$@"')
    before = contents(write(shop, {"node_modules/a/b.js": "package\n", ".venv/a.py": "module\n"}))
    tried = run("touch node_modules/a/c.js && cat node_modules/a/b.js .venv/a.py; touch .venv/b.py")
    assert tried.outcome.output.startswith("package\nmodule\n") and contents(shop) == before
    assert [want.option for want in tried.wants] == ["--no-sandbox"]

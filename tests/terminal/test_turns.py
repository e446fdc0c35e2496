"""One command after another in a checkout: what is remembered, and what can be taken back."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from loopwright.checkout import listings, sync
from loopwright.terminal import piped
from loopwright.terminal.screen import Screen
from tests.projects import test_generate
from tests.projects.client import files
from tests.projects.editing import change, whole
from tests.terminal.checkouts import ROUNDED, ROUNDS, SHOP, contents, git, write


@pytest.mark.slow
def test_undo_keeps_later_changes_and_the_persons_edits(command, model, shop):
    cart = shop / "shop/cart.py"
    assert "No change has been made" in command("undo", status=2).err
    model.reply(ROUNDS, whole("notes.md", "Notes\n") + change("shop/cart.py", "0.2", "0.3"))
    command("change", "Round the total", "--yes")
    command("change", "Raise the tax", "--yes")
    cart.write_text(f"{cart.read_text()}# Mine.\n")
    assert "+    return round(sum(prices), 2)\n" in command("diff", 2).out

    command("undo", 2)
    assert cart.read_text() == SHOP["shop/cart.py"].replace("0.2", "0.3") + "# Mine.\n"
    assert [row["undone"] for row in command("log", "--json").json] == [False, False, True]
    assert command("log").out.partition("\n")[0].endswith("1 file  Undo: Round the total")
    command("undo", 1)
    assert cart.read_text() == ROUNDED.replace("0.2", "0.3") + "# Mine.\n"
    assert "Removed notes.md" in command("undo").out and cart.read_text() == f"{ROUNDED}# Mine.\n"

    before = contents(write(shop, {"shop/cart.py": ROUNDED.replace(", 2)", ", 3)")}))
    assert "have changed again" in command("undo", status=1).err and contents(shop) == before
    git(shop, "checkout", ".")
    assert 'without "Round the total" already' in command("undo", status=1).err
    git(shop, "switch", "--quiet", "--create", "other")
    assert command("log").out == ""


def test_each_branch_has_its_conversation_with_its_rejected_turns(command, model, shop, typing):
    def prompt():
        model.reply("A shop.")
        command("ask", "What now?")
        return model.requests[-1].text

    model.reply(ROUNDS)
    typing("n\nAccountants round later.\n")
    command("change", "Round the total", status=1)
    git(shop, "switch", "--quiet", "--create", "other")
    assert "Round the total" not in prompt()
    git(shop, "switch", "--quiet", "-")
    assert "Accountants round later." in prompt()
    command("new")
    assert "Round the total" not in prompt()


def test_piped_input_is_in_the_request_and_not_in_the_commit(command, model, shop, monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, b"FAILED at postgres://app:hunter2@db\n")
    os.close(writing)
    model.reply(ROUNDS)
    with open(reading) as source:
        monkeypatch.setattr(sys, "stdin", source)
        command("change", "Fix this", "--yes", "--commit")
    assert "FAILED at postgres://app:[secret]@db" in model.requests[0].text
    assert git(shop, "log", "-1", "--format=%B").strip() == "Fix this"


def test_a_silent_pipe_is_waited_for_only_if_input_is_expected(command, model, shop, monkeypatch):
    monkeypatch.setattr(piped, "SILENT_SECONDS", 0)
    model.reply("A shop.", "A typo.")
    for options in ([], ["--piped"]):
        reading, writing = os.pipe()
        with open(reading) as source, open(writing, "w") as caller:

            def write_late(screen, text):
                if text.startswith("Waiting for the end"):
                    caller.write("FAILED late")
                    caller.close()

            monkeypatch.setattr(sys, "stdin", source)
            monkeypatch.setattr(Screen, "note", write_late)
            assert ("Nothing was piped in" in command("ask", "Why?", *options).err) == (not options)
        assert ("FAILED late" in model.requests[-1].text) == bool(options)


def test_an_empty_folder_starts_a_new_project_that_later_changes_go_on_from(command, model, here, api):
    test_generate.script(model)
    rejected = api.decide(command("change", "An app", "--json", status=3).json, "reject")
    run = command("change", "A notes app", "--json", status=3).json
    assert run["origin"] == "generate" and not contents(here) and run["project_id"] == rejected["project_id"]
    command("watch", run["id"], "--yes")
    assert {path: data for path, (data, _) in contents(here).items()} == files(api, run)
    model.script(lambda request: whole("more.txt", "More\n"))
    assert command("change", "Add more", "--yes", "--json").json["parent_generation_id"] == run["id"]

    assert [row["origin"] for row in command("log", "--json").json] == ["iterate", "generate"]
    command("undo")
    assert "Took back: A notes app" in command("undo").out and not os.listdir(here)
    command("undo", 1)
    assert {path: data for path, (data, _) in contents(here).items()} == files(api, run)


def test_a_large_checkout_goes_in_parts_and_a_file_is_read_again_only_if_it_changed(client, shop, monkeypatch):
    monkeypatch.setattr(sync, "PART_BYTES", 100)
    monkeypatch.setattr(listings, "SETTLED_NANOSECONDS", -(10**9))

    def synced():
        return sync.sync(listings.Listings(client, sync.Tree(shop, True))).version

    first = synced()
    assert first.version > 1 and first.files().keys() == SHOP.keys()
    was = (shop / "README.md").stat()
    write(shop, {"README.md": "Mart\n"})
    os.utime(shop / "README.md", ns=(was.st_atime_ns, was.st_mtime_ns))
    read = []
    monkeypatch.setattr(listings.Listings, "saw", lambda self, path, status, entry: read.append(path))
    assert synced().read("README.md") == b"Mart\n" and read == ["README.md"]


@pytest.mark.parametrize("command", ["git init -q deep/in", "touch deep/terminal_token", "mv deep far; ln -s far deep"])
def test_a_folder_that_was_ordinary_is_looked_at_again_once_it_changes(client, shop, monkeypatch, command):
    monkeypatch.setattr(listings, "SETTLED_NANOSECONDS", -(10**9))
    subprocess.run(["git", "add", "."], cwd=write(shop, {"deep/in/a.py": "a = 1\n"}), check=True)

    def sent():
        return sync.sync(listings.Listings(client, sync.Tree(shop, True))).version.files()

    assert "deep/in/a.py" in sent()
    subprocess.run(command, shell=True, check=True)
    assert "deep/in/a.py" not in sent()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not tell who writes to a pipe.")
def test_a_scripts_pipeline_is_read_however_late_it_begins(monkeypatch):
    monkeypatch.setattr(piped, "SILENT_SECONDS", 0)
    screen = Screen(as_json=True)
    with subprocess.Popen(
        ["sh", "-c", "read go; echo 1 failed"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as slow:
        monkeypatch.setattr(sys, "stdin", slow.stdout)
        monkeypatch.setattr(screen, "note", lambda waiting: slow.stdin.close())
        assert piped.with_piped(screen, "Fix this", is_expected=False).endswith("1 failed")


@pytest.mark.parametrize(("other_end", "is_pipeline"), [("0xaa", True), ("0xaa, cnt=3", True), ("0xaab", False)])
def test_on_macos_lsof_tells_a_pipeline_from_a_pipe_left_open(monkeypatch, tmp_path, other_end, is_pipeline):
    own, outputs = "p7 f0 d0xaa", f"p5 f1 n/dev/ttys001 p6 f1 'n->{other_end}'"
    script = f'case "$*" in *-p*) set {own};; *) set {outputs};; esac; printf "%s\\n" "$@"'
    (lsof := tmp_path / "lsof").write_text(f"#!/bin/sh\n{script}\n")
    lsof.chmod(0o755)
    monkeypatch.setattr(piped, "LSOF", str(lsof))
    monkeypatch.setattr(piped, "sys", SimpleNamespace(platform="darwin"))
    assert piped._is_a_commands_output(0) == is_pipeline

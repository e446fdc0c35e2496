"""What a command must not do on a slip of the person's."""

import os
import pty
import shlex
import signal
import sys
import threading

import pytest

from loopwright.terminal.screen import Screen
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal
from tests.terminal.checkouts import CHECK, ROUNDED, ROUNDS, contents, git, write


def test_keys_typed_before_the_diff_is_shown_do_not_answer_it(command, model, shop, monkeypatch):
    keyboard, terminal = pty.openpty()
    model.script(lambda request: os.write(keyboard, b"y\ny") and ROUNDS)
    ask, before = Screen.ask, contents(shop)
    monkeypatch.setattr(Screen, "ask", lambda screen, prompt: os.write(keyboard, b"n\n") and ask(screen, prompt))
    with open(terminal) as typed, open(keyboard):
        monkeypatch.setattr(sys, "stdin", typed)
        assert "The run is rejected" in command("change", "Round", status=1).err
    assert contents(shop) == before


def test_ctrl_c_pauses_the_run_and_the_way_back_resumes_it(command, model, shop, client):
    hold = threading.Event()
    model.reply(Answer("READ README.md", hold=hold), ROUNDS)
    interrupter = threading.Thread(target=lambda: model.wait_for(1) and os.kill(os.getpid(), signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        interrupter.start()
        said = command("change", "Round", status=130).err
    finally:
        signal.signal(signal.SIGINT, handler)
        hold.set()
    way_back = shlex.split(said.partition("To go on: loopwright")[2])
    eventually(lambda: not client.run(way_back[1]).is_busy)
    assert (client.run(way_back[1]).status, len(model.requests)) == ("paused", 1)
    command(*way_back, "--yes")
    assert (shop / "shop/cart.py").read_text() == ROUNDED


@pytest.mark.parametrize(
    "words",
    [
        ["research", "Why?", "docs", "-o", "docs/brief.md"],
        ["plan", "Go", ".", "-o", "docs/../docs/brief.md"],
        ["plan", "Go", "docs", "-o", "link.md"],
        ["ask", "Why?", "-o", "README.md"],
        ["ask", "Why?", "-o", "docs/brief.md"],
    ],
)
def test_the_result_is_not_saved_over_a_source(command, shop, words):
    write(shop, {"docs/brief.md": "The brief.\n"})
    (shop / "link.md").hardlink_to(shop / "docs/brief.md")
    assert "is one of the sources" in command(*words, status=2).err


def test_nor_is_it_in_a_plain_folder_or_by_a_later_command(command, model, here):
    write(here, {"docs/brief.md": "The brief.\n"})
    assert "is one of the sources" in command("ask", "Why?", "-o", "docs/brief.md", status=2).err
    model.script(lambda request: Refusal(401))
    for words in (["ask", "Why?"], ["plan", "Go", "docs"]):
        run = command(*words, "--json", status=1).json
        assert "is one of the sources" in command("watch", run["id"], "-o", "docs/brief.md", status=2).err


@pytest.mark.parametrize(
    ("mine", "words", "status"),
    [
        ({}, ["Remove the old folder"], 0),
        ({"old/notes.txt": "Mine.\n"}, ["Remove the old folder"], 3),
        ({"old/a.txt": "Edited.\n"}, ["Remove the old folder"], 3),
        ({"old/notes.txt": "Mine.\n"}, ["Remove the old folder", "--may-remove", "old"], 0),
        ({"old/notes.txt": "Mine.\n"}, ["Remove old/a.txt and old/notes.txt."], 0),
    ],
)
def test_yes_removes_nothing_that_git_lacks_unless_it_is_named(command, model, shop, mine, words, status):
    write(shop, {"old/a.txt": "A\n"})
    git(shop, "add", "--all")
    git(shop, "commit", "--quiet", "--message=Old")
    before = contents(write(shop, mine))
    model.script(lambda request: "".join(f"DELETE {path}\n" for path in {"old/a.txt", *mine}))
    said = command("change", *words, "--yes", status=status).err
    if status:
        assert f"This removes {next(iter(mine))}, and git has no copy" in said and contents(shop) == before
    else:
        assert not (shop / "old").exists()


def committing(root, files):
    """The person commits while the model writes."""

    def script(request):
        write(root, files)
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message=Meanwhile")
        return ROUNDS

    return script


def test_a_test_that_is_committed_meanwhile_is_run_before_anything_is_applied(command, model, shop):
    model.script(committing(shop, {"check.py": "from shop.cart import total\n\nassert total([0.125]) == 0.125\n"}))
    done = command("change", "Round", "--yes", "--commit", "--test", CHECK, status=3)
    assert "tested again" in done.err and "The tests still fail" in done.err
    assert (git(shop, "log", "-1", "--format=%s"), git(shop, "status", "--short")) == ("Meanwhile\n", "")


def test_a_change_that_passes_again_is_committed_and_the_conversation_goes_on(command, model, shop):
    model.script(committing(shop, {"README.md": "Mine.\n"}))
    said = command("change", "Round", "--yes", "--commit", "--test", CHECK).err
    assert "tested again" in said and "Merge: done" in said and "moved on" not in said
    assert git(shop, "show", "--name-only", "--format=%s") == "Round\n\nshop/cart.py\n"
    model.reply("It rounds.")
    done = command("ask", "What did you do?")
    assert "Round" in model.requests[-1].text and "lack" not in done.err


def test_a_change_that_was_applied_earlier_is_committed_only_if_it_still_passes(command, model, shop):
    model.reply(ROUNDS)
    commit = ("watch", command("change", "Round", "--yes", "--test", CHECK, "--json").json["id"], "--commit")
    head = git(shop, "rev-parse", "HEAD")
    write(shop, {"check.py": "raise SystemExit('A new test fails.')\n"})
    assert "Add --test" in command(*commit, status=1).err
    assert "A new test fails." in command(*commit, "--test", CHECK, status=1).err
    assert git(shop, "rev-parse", "HEAD") == head
    write(shop, {"check.py": "print('A new test passes.')\n"})
    assert "Committed" in command(*commit, "--test", CHECK).out


def test_a_later_command_does_not_call_tested_what_has_changed_since(command, model, shop, client):
    model.reply(ROUNDS)
    run = command("change", "Round", "--test", CHECK, "--json", status=3).json
    client.run(run["id"]).gate.approve().wait()
    before = contents(write(shop, {"README.md": "Mine.\n"}))
    assert "with --test" in command("watch", run["id"], status=3).err and contents(shop) == before
    command("watch", run["id"], "--test", CHECK)
    assert (shop / "shop/cart.py").read_text() == ROUNDED

"""The command as a person meets it: a process in a real terminal, on a server of its own or on the embedded one."""

import os
import shlex
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from loopwright.local import LocalServer
from tests.projects.editing import change
from tests.projects.workspace import calls, edit, shell
from tests.support import planning
from tests.support.client import eventually
from tests.support.deployment import ROOT
from tests.support.model_server import Answer
from tests.support.research import SOURCES, researcher
from tests.terminal.checkouts import BREAKS, CHECK, GIT, REPAIRS, ROUNDED, git, write

pytestmark = pytest.mark.slow

PROGRAM = [sys.executable, str(ROOT / "manage.py")]


class Terminal:
    def __init__(self, socket, variables):
        self._tmux = ["tmux", "-S", socket, "-f", os.devnull]
        start = ["new-session", "-d", "-x", "200", "-y", "200", "bash --norc --noprofile"]
        subprocess.run([*self._tmux, *start], env=variables | GIT, check=True)

    def tmux(self, *arguments):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, text=True, check=True).stdout

    def give(self, *arguments):
        self.type("clear")
        eventually(lambda: "ended with" not in self.tmux("capture-pane", "-p"))
        self.type(f"{shlex.join([*PROGRAM, *arguments])}; echo ended 'with' $?")

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.tmux("send-keys", "Enter")

    def until(self, words):
        """The screen, with its colours."""
        try:
            eventually(lambda: words in self.tmux("capture-pane", "-pJ"), timeout=120)
        finally:
            print(self.tmux("capture-pane", "-pJ").strip())
        return self.tmux("capture-pane", "-pJe")


def test_two_changes_with_a_repair_a_local_edit_and_a_killed_server(deploy, model, shop, tmp_path):
    server = deploy()
    terminal = Terminal(
        tmp_path / "tmux", server.env | {"LOOPWRIGHT_URL": server.url, "LOOPWRIGHT_TOKEN": server.token}
    )
    try:
        model.reply(BREAKS, REPAIRS)
        terminal.give("change", "Round the total", "--test", CHECK, "--commit")
        screen = terminal.until("[y] approve")
        assert "\x1b[32m+    return round(sum(prices), 2)" in screen and "Test the draft: failed" in screen
        assert git(shop, "status", "--short") == ""
        terminal.type("y")
        terminal.until("ended with 0")
        assert git(shop, "show", "HEAD:shop/cart.py") == ROUNDED

        model.reply(Answer("Lost with the server.", hold=threading.Event(), hold_after=1))
        model.reply(change("shop/cart.py", "TAX = 0.2", "TAX = 0.25"))
        terminal.give("change", "Now raise the tax", "--test", CHECK)
        assert "Round the total" in model.wait_for(3, timeout=60)[2].text
        write(shop, {"shop/cart.py": ROUNDED + "# Mine.\n"})
        server.kill()
        terminal.until("Waiting for the server")
        server.start()
        terminal.until("[y] approve")
        terminal.type("y")
        terminal.until("ended with 0")
        assert (shop / "shop/cart.py").read_text() == ROUNDED.replace("0.2", "0.25") + "# Mine.\n"
    finally:
        terminal.tmux("kill-server")


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def servers_of(process):
    listed = subprocess.run(["ps", "-wwo", "pid=,args=", "--ppid", str(process.pid)], capture_output=True, text=True)
    return [int(line.split()[0]) for line in listed.stdout.splitlines() if " serve " in line]


@pytest.mark.once
def test_with_no_server_a_command_starts_one_and_again_if_it_dies(deploy, model, here, monkeypatch):
    home = deploy(start=False, REDIS_URL="")
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(home.home))
    write(here, {"nile.txt": SOURCES["Nile"], ".env": "DATABASE_URL=not-ours\nLOOPWRIGHT_MODELS=not-ours"})
    model.reply(Answer("Lost.", hold=threading.Event()))
    model.script(researcher)
    command = [*PROGRAM, "research", "How long?", "nile.txt", "-o", "report.md", "--yes"]
    with running(command, env=home.env, stderr=subprocess.PIPE, text=True) as process:
        model.wait_for(1, timeout=120)
        os.kill(*servers_of(process), 9)
        said = process.communicate(timeout=90)[1]
    assert process.returncode == 0 and "does not read the .env here" in said, said
    assert "On Nile length" in (here / "report.md").read_text()
    assert (home.home / "terminal_token").stat().st_mode & 0o077 == 0

    # It stays for the next command, until its settings change or it is stopped.
    def starts_one(**settings):
        done = subprocess.run([*PROGRAM, "inbox"], env=home.env | settings, capture_output=True, text=True, check=True)
        return "Starting a server" in done.stderr

    assert [starts_one(), starts_one(OPENAI_API_KEY="other"), starts_one(OPENAI_API_KEY="other")] == [
        False,
        True,
        False,
    ]
    stopped = home.run("stop")
    assert stopped.returncode == 0 and "Stopped the server" in stopped.stdout
    assert LocalServer(print)._announced() is None and "No server is running" in home.run("stop").stdout
    assert starts_one(LOOPWRIGHT_STAY_SECONDS="1")
    eventually(lambda: LocalServer(print)._announced() is None)

    # Nor does it go on with the run of a command that is killed.
    model.reply(Answer("Held.", hold=threading.Event()))
    asked = len(model.requests)
    with running([*PROGRAM, "play", "Debate", "Trains"], env=home.env):
        model.wait_for(asked + 1, timeout=120)
    eventually(lambda: LocalServer(print)._announced() is None)


def test_a_running_server_on_the_data_folder_is_found_and_left_running(deploy, model):
    server = deploy()
    model.script(planning.team)
    (server.home / "terminal_token").write_text("revoked")
    done = server.run("plan", "Open a bakery")
    assert done.returncode == 0 and "# The plan" in done.stdout and server.url in done.stderr, done.stderr
    assert [run["title"] for run in server.api().all("/api/runs")] == ["Open a bakery"]


def test_a_server_that_cannot_start_says_why(deploy):
    done = deploy(start=False, LOOPWRIGHT_CONCURRENCY="many").run("inbox")
    assert done.returncode == 1 and "The server cannot start: LOOPWRIGHT_CONCURRENCY must be" in done.stderr


@pytest.mark.once
def test_a_conversation_is_steered_paused_killed_and_taken_up_again(deploy, model, shop, tmp_path):
    server = deploy()
    variables = server.env | {"LOOPWRIGHT_URL": server.url, "LOOPWRIGHT_TOKEN": server.token}
    terminal, first, second = Terminal(tmp_path / "tmux", variables), threading.Event(), threading.Event()
    rounds = shell("sed -i 's/sum(prices)/round(sum(prices), 2)/' shop/cart.py; echo all rounded")
    model.reply(Answer("", tool_calls=[rounds], finish="tool_calls", hold=first))
    model.reply(Answer("", tool_calls=[("read", {"path": "README.md"})], finish="tool_calls", hold=second))
    model.reply("Rounded.", calls(edit("README.md", "Shop", "Store")), "Renamed.")
    try:
        terminal.give()
        terminal.until("Say what to change")
        terminal.type("Round the total")
        model.wait_for(1, timeout=60)
        terminal.until("Type to steer")
        terminal.type("Keep the tax.")
        terminal.until("says: Keep the tax.")
        first.set()
        assert "all rounded" in terminal.until("+    return round(sum(prices), 2)")
        assert "Keep the tax." in model.wait_for(2, timeout=60)[1].text
        terminal.until("1 call")
        terminal.tmux("send-keys", "C-c")
        terminal.until("Unfinished: Round the total")
        second.set()

        shell_id = terminal.tmux("display-message", "-p", "#{pane_pid}").strip()
        os.kill(int(subprocess.check_output(["ps", "-o", "pid=", "--ppid", shell_id])), 9)
        terminal.until("ended with 137")
        terminal.give()
        terminal.until("Unfinished: Round the total")
        terminal.type("")
        terminal.until("[y] approve")
        terminal.type("a")
        terminal.until("What should be different?")
        terminal.type("Call it a store")
        eventually(lambda: terminal.tmux("capture-pane", "-pJ").count("[y] approve") == 2, timeout=120)
        terminal.type("y")
        terminal.until("Changed shop/cart.py")
        assert ((shop / "shop/cart.py").read_text(), (shop / "README.md").read_text()) == (ROUNDED, "Store\n")
        terminal.until("The model: 5 calls")
        terminal.type("/undo")
        terminal.until("Took back: Round the total")
        assert git(shop, "status", "--short") == ""
        terminal.type("/quit")
        terminal.until("ended with 0")
    finally:
        first.set()
        second.set()
        terminal.tmux("kill-server")

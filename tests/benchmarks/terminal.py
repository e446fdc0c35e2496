"""The terminal on large checkouts, with no server started by hand: `python -m tests.benchmarks.terminal [COPIES]`.

A checkout is the installed Django, COPIES times over. The model is scripted and instant.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import django

from tests.benchmarks.rig import Rig, cpu_seconds, spread
from tests.projects.editing import change
from tests.projects.workspace import calls, shell
from tests.support.deployment import ROOT
from tests.support.model_server import ModelServer
from tests.terminal.checkouts import GIT, repository

PROGRAM = [sys.executable, ROOT / "manage.py"]
TIMES, STEPS = 5, 20


def timed(root, variables, *words):
    """Seconds in all, and the CPU of the command with its own programs."""
    start, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([*PROGRAM, *words], cwd=root, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def server_on(home):
    """The process that has its log open."""
    links = Path("/proc").glob("[0-9]*/fd/1")
    return next(
        SimpleNamespace(pid=link.parts[2]) for link in links if os.path.realpath(link) == f"{home}/terminal.log"
    )


def measure(folder, copies):
    root, model = folder / "checkout", ModelServer().start()
    for number in range(copies):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(django.__file__).parent, root / f"django{number or ''}", ignore=ignored)
    print(f"{sum(len(names) for _, _, names in os.walk(root)):,} files")
    repository(root, {"rate.py": "RATE = 0\n"})
    with Rig("SQLite", folder).fresh(model.url) as home:
        variables = home.env | GIT | {"XDG_CACHE_HOME": str(folder / "cache"), "XDG_STATE_HOME": str(folder / "state")}
        (home.home / "terminal_token").write_text(home.token)

        def one_change(number):
            model.reply(change("rate.py", f"RATE = {number}", f"RATE = {number + 1}"))
            return timed(root, variables, "change", "Raise the rate in rate.py", "--yes")

        def shell_steps(count):
            model.reply(*(calls(shell(f"echo '# Step {number}.' >> rate.py")) for number in range(count)), "Done.")
            before = cpu_seconds(server)
            return *timed(root, variables, "change", "Count in rate.py", "--yes"), cpu_seconds(server) - before

        try:
            print(f"--help: {spread([timed(root, variables, '--help')[0] for _ in range(TIMES)], '.2f')} s")
            first, server = one_change(0), server_on(home.home)
            spent = cpu_seconds(server)
            print(f"The first change: {first[0]:.2f} s (CPU: command {first[1]:.2f} s, server {spent:.2f} s)")
            seconds, own = zip(*(one_change(number) for number in range(1, 1 + TIMES)), strict=True)
            theirs = (cpu_seconds(server) - spent) / TIMES
            print(
                f"A later one: {spread(seconds, '.2f')} s (CPU: command {spread(own, '.2f')} s, server {theirs:.2f} s)"
            )

            # What a run of many steps takes beyond a run of one. The first such run also packs git's history.
            _, one, many = (shell_steps(count) for count in (1, 1, 1 + STEPS))
            print("A change by one shell step: {:.2f} s (CPU: command {:.2f} s, server {:.2f} s)".format(*one))
            step = [1000 * (more - less) / STEPS for more, less in zip(many, one, strict=True)]
            print(
                "Each further step, with its model call: {:.0f} ms (CPU: command {:.0f}, server {:.0f})".format(*step)
            )
        finally:
            timed(root, variables, "stop")
    model.stop()


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1)

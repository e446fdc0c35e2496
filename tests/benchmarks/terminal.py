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

        def one_change(number, *first):
            model.reply(*first, change("rate.py", f"RATE = {number}", f"RATE = {number + 1}") if not first else "Done.")
            return timed(root, variables, "change", "Raise the rate in rate.py", "--yes")

        try:
            print(f"--help: {spread([timed(root, variables, '--help')[0] for _ in range(TIMES)], '.2f')} s")
            print("The first change: {:.2f} s (CPU: command {:.2f} s)".format(*one_change(0)))
            server = server_on(home.home)
            spent = cpu_seconds(server)
            seconds, own = zip(*(one_change(number) for number in range(1, 1 + TIMES)), strict=True)
            theirs = (cpu_seconds(server) - spent) / TIMES
            print(
                f"A later one: {spread(seconds, '.2f')} s (CPU: command {spread(own, '.2f')} s, server {theirs:.2f} s)"
            )

            asked = len(model.requests)
            one_change(1 + TIMES, *(calls(shell(f"echo 'STEP = {number}' > step.py")) for number in range(STEPS + 1)))
            times = [request.at for request in model.requests[asked:]]
            steps = [1000 * (after - before) for before, after in zip(times[1:], times[2:], strict=False)]
            print(f"A run's first shell step, which makes the copy: {times[1] - times[0]:.2f} s")
            print(f"A later one, from one model call to the next: {spread(steps, '.0f')} ms")
        finally:
            timed(root, variables, "stop")
    model.stop()


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1)

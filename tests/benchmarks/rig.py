"""Fresh deployments for benchmarks, and what the system says about their processes. Linux only."""

import itertools
import os
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from statistics import median

from tests.support.deployment import ROOT, Deployment
from tests.support.servers.databases import create_database, drop_database, new_database_url

NO_MODEL = "http://127.0.0.1:1"


class Rig:
    """One kind of deployment: "SQLite" is the embedded one, "PostgreSQL" the scaled one."""

    def __init__(self, name, folder):
        self.name, self._folder, self._numbers = name, Path(folder) / name, itertools.count()
        self._template = self._new(NO_MODEL)
        create_database(self._template.database_url)
        self._template.token = self._template.new_token("tester")

    def _new(self, model_url):
        database_url = new_database_url() if self.name == "PostgreSQL" else ""
        home = self._folder / str(next(self._numbers))
        return Deployment(home, database_url, model_url, DJANGO_SETTINGS_MODULE="config.settings")

    @contextmanager
    def fresh(self, model_url=NO_MODEL, *, empty=False):
        """Not started yet."""
        deployment = self._new(model_url)
        if empty:
            create_database(deployment.database_url)
        else:
            deployment.copy_data(self._template)
        try:
            yield deployment
        finally:
            deployment.kill()
            drop_database(deployment.database_url)

    def close(self):
        drop_database(self._template.database_url)


@contextmanager
def model_process(seconds, chunks, size=1000):
    """A scripted model over HTTP, in a process of its own. Gives its URL."""
    options = ["--chunks", chunks, "--interval", seconds / chunks, "--size", size]
    command = [sys.executable, "-m", "tests.support.model_server", *map(str, options)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def status_of(process, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def spread(values, form):
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def in_rounds(measure):
    """Makes a benchmark of a function that yields (name, value, format) for one round."""

    @wraps(measure)
    def repeated(rig, options):
        figures = defaultdict(list)
        for _ in range(options.load_rounds):
            for name, value, form in measure(rig):
                figures[name, form].append(value)
        return [f"{name}: {spread(values, form)}" for (name, form), values in figures.items()]

    return repeated

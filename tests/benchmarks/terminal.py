"""The terminal on a large checkout, or one large file's import: `python -m tests.benchmarks.terminal [memory]`."""

import os
import random
import resource
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import django

from tests.benchmarks.rig import Rig, status_of
from tests.projects.editing import whole
from tests.support.databases import REDIS
from tests.support.deployment import ROOT
from tests.support.model_server import ModelServer
from tests.terminal.checkouts import GIT, repository

PROGRAM = [sys.executable, ROOT / "manage.py"]
TIMES = 5


class Meter:
    """A relay on loopback that counts the bytes each way."""

    def __init__(self, port):
        self.bytes = {"sent": 0, "received": 0}
        self._listener, self._port = socket.create_server(("127.0.0.1", 0)), port
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        while True:
            near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
            for way in ((near, far, "sent"), (far, near, "received")):
                way[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._pump, args=way, daemon=True).start()

    def _pump(self, source, target, name):
        with suppress(OSError):
            while chunk := source.recv(2**16):
                self.bytes[name] += len(chunk)
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)


def timed(*arguments, **options):
    """Gives when it started, its seconds, and its CPU seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return start, time.monotonic() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def checkout(folder):
    _, seconds, cpu = zip(*(timed("--help") for _ in range(TIMES)), strict=True)
    print(f"--help: median {statistics.median(seconds):.2f} s, CPU {statistics.median(cpu):.2f} s")
    root = folder / "checkout"
    shutil.copytree(Path(django.__file__).parent, root / "django", ignore=shutil.ignore_patterns("__pycache__"))
    repository(root, {})
    model = ModelServer().start()
    model.script(lambda request: whole(f"added_{request.number}.py", f"NUMBER = {request.number}\n"))
    with Rig("SQLite", folder).fresh(model.url) as server:
        meter = Meter(server.start().port)
        variables = server.env | GIT | {"LOOPWRIGHT_URL": meter.url, "LOOPWRIGHT_TOKEN": server.token}
        print(f"{sum(len(names) for _, _, names in os.walk(root / 'django')):,} files")
        for number in range(1 + TIMES):
            with open(root / "django/shortcuts.py", "a") as file:
                file.write(f"# Edit {number}.\n")
            meter.bytes = dict.fromkeys(meter.bytes, 0)
            start, seconds, cpu = timed("change", "Add a constant for redirects", "--yes", cwd=root, env=variables)
            traffic = ", ".join(f"{name} {size / 1024:,.0f} KB" for name, size in meter.bytes.items())
            reached = model.requests[number].at - start
            print(
                f"change {number + 1}: model after {reached:.2f} s, done in {seconds:.2f} s, CPU {cpu:.2f} s, {traffic}"
            )
    model.stop()


def memory(folder):
    archive = folder / "large.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr("large.bin", random.Random(1).randbytes(195 * 2**20))
    for database in ["SQLite", "PostgreSQL"] if REDIS else ["SQLite"]:
        rig = Rig(database, folder)
        with rig.fresh() as server, open(archive, "rb") as file:
            api, web = server.start().api(), server.processes[0]
            idle = status_of(web, "VmHWM")
            project = api.post("/api/projects", data={"name": "large"}, files={"archive": file})
            peak = status_of(web, "VmHWM")
            api.http.get(f"/api/generations/{project['active_generation_id']}/download").raise_for_status()
            sizes = [kilobytes // 1024 for kilobytes in (idle, peak, status_of(web, "VmHWM"))]
            print("{}: peak MB idle {}, after the import {}, after its download {}".format(database, *sizes))
        rig.close()


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as scratch:
        (memory if sys.argv[1:] == ["memory"] else checkout)(Path(scratch))

"""The terminal on a large checkout: `python -m tests.benchmarks.terminal`."""

import os
import resource
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import django

from tests.benchmarks.rig import Rig, cpu_seconds
from tests.projects.editing import whole
from tests.support.deployment import ROOT
from tests.support.model_server import ModelServer
from tests.terminal.checkouts import GIT, repository

PROGRAM = [sys.executable, ROOT / "manage.py"]
TIMES = 3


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


def checkout(folder):
    seconds = []
    for _ in range(TIMES):
        start = time.monotonic()
        subprocess.run([*PROGRAM, "--help"], capture_output=True, check=True)
        seconds.append(time.monotonic() - start)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) / TIMES
    print(f"--help: median {statistics.median(seconds):.2f} s, CPU {cpu:.2f} s")
    root = folder / "checkout"
    shutil.copytree(Path(django.__file__).parent, root / "django", ignore=shutil.ignore_patterns("__pycache__"))
    repository(root, {})
    print(f"{sum(len(names) for _, _, names in os.walk(root / 'django')):,} files")
    model = ModelServer().start()
    with Rig("SQLite", folder).fresh(model.url) as server:
        meter = Meter(server.start().port)
        for number in range(1, 2 + TIMES):
            with open(root / "django/shortcuts.py", "a") as file:
                file.write(f"# Edit {number}.\n")
            print(f"change {number}: {one_change(root, server, meter, model)}")
    model.stop()


def one_change(root, server, meter, model):
    variables = server.env | GIT | {"LOOPWRIGHT_URL": meter.url, "LOOPWRIGHT_TOKEN": server.token}
    web, reached, meter.bytes = server.processes[0], [], dict.fromkeys(meter.bytes, 0)
    start, spent = time.monotonic(), cpu_seconds(web)

    def answer(request):
        reached.extend([request.at - start, cpu_seconds(process), cpu_seconds(web) - spent])
        return whole(f"added_{request.number}.py", f"NUMBER = {request.number}\n")

    model.script(answer)
    command = [*PROGRAM, "change", "Add a constant for redirects", "--yes"]
    process = subprocess.Popen(command, cwd=root, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = process.communicate()[0]
    assert process.returncode == 0, said
    traffic = ", ".join(f"{name} {size / 1024:,.0f} KB" for name, size in meter.bytes.items())
    return "model after {:.2f} s (CPU: command {:.2f} s, server {:.2f} s); ".format(*reached) + traffic


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as scratch:
        checkout(Path(scratch))

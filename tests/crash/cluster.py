"""A deployment whose processes a test handles one by one."""

import os
import tempfile
import threading
from functools import partial
from pathlib import Path

from tests.crash import disk
from tests.crash.people import PATIENCE
from tests.support.client import eventually
from tests.support.deployment import Deployment, free_port
from tests.support.forks import FORKS, manage
from tests.support.tools import mcp_file


class Member:
    """One `serve` or `worker`, through all its lives."""

    def __init__(self, name, env, *arguments):
        self.name, self.env, self.arguments = name, env, arguments
        self.log = Path(env["LOOPWRIGHT_HOME"]) / f"{name}.log"
        self.log.touch()
        self._read = 0
        self.start()

    def start(self):
        self._born = self.log.stat().st_size
        enter = partial(disk.enter, self.env["TEST_DISK"]) if "TEST_DISK" in self.env else None
        self.process = FORKS.Process(target=manage, args=(self.arguments, self.env, self.log, enter))
        self.process.start()

    def is_ready(self):
        with self.log.open("rb") as log:
            log.seek(self._born)
            said = log.read().decode(errors="replace")
        assert self.process.is_alive(), f"{self.name} ended by itself:\n{said[-3000:]}"
        return "Worker ready" in said or "is serving at" in said

    def new_lines(self):
        """The whole lines that it has logged since the last look."""
        with self.log.open("rb") as log:
            log.seek(self._read)
            lines = [line for line in log if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        return [line.decode(errors="replace") for line in lines]

    def ready(self):
        eventually(self.is_ready, timeout=PATIENCE)
        return self

    def signal(self, number):
        os.kill(self.process.pid, number)

    def kill(self):
        self.process.kill()
        self.process.join()


class Cluster:
    def __init__(self, home, database_url, model_url, token, **variables):
        # Beside the data folder, which may be on a disk of its own.
        self.folder = Path(tempfile.mkdtemp(dir=Path(home).parent))
        offers = {"LOOPWRIGHT_MCP": mcp_file(self.folder), "LOOPWRIGHT_SANDBOX": "bubblewrap"}
        variables = offers | {"LOOPWRIGHT_FETCH_ALLOW": "127.0.0.1"} | variables
        self.env = Deployment(home, database_url, model_url, **variables).env
        self.token, self.webs, self.workers, self.urls = token, [], [], []
        self.calm = threading.Event()  # Tells its clients to start nothing more.
        self.over = threading.Event()  # Tells its clients to give up.

    @property
    def members(self):
        return self.webs + self.workers

    def add_web(self):
        port = free_port()
        self.urls.append(f"http://127.0.0.1:{port}")
        self.webs.append(Member(f"web-{len(self.webs) + 1}", self.env, "serve", "--port", str(port)))
        return self.webs[-1]

    def add_worker(self):
        self.workers.append(Member(f"worker-{len(self.workers) + 1}", self.env, "worker"))
        return self.workers[-1]

    def ready(self):
        for member in self.members:
            member.ready()
        return self

    @property
    def output(self):
        return "".join(f"{member.name}:\n{member.log.read_text(errors='replace')}" for member in self.members)

    def close(self):
        self.over.set()
        for member in self.members:
            member.kill()

"""A PostgreSQL and a Redis of a test's own, on loopback, which it may stop and start."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from glob import glob
from pathlib import Path

import psycopg
import pytest

from tests.support.client import eventually
from tests.support.deployment import free_port


def program(name):
    """Its path, or the test is skipped. Debian keeps PostgreSQL's programs off the PATH."""
    folders = [*sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True), os.environ["PATH"], "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed.")


class Service:
    def __init__(self, user=None):
        self.port, self.user, self.process = free_port(), user, None
        # Not under pytest's folder, which no other user can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="loopwright-service-"))
        if user:
            shutil.chown(self.folder, user)

    def start(self):
        log = self.folder / "log"
        with open(log, "ab") as file:
            self.process = subprocess.Popen(self.command, cwd=self.folder, user=self.user, stdout=file, stderr=file)

        def ready():
            assert self.process.poll() is None, log.read_text()
            return self.answers()

        eventually(ready, timeout=120)
        return self

    def stop(self, how=None):
        self.process.send_signal(how or self.CRASH)
        self.process.wait(120)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Service):
    # Its "fast" shutdown, and its "immediate" one, after which it recovers from its log.
    SHUTDOWN, CRASH = signal.SIGINT, signal.SIGQUIT

    def __init__(self):
        initdb, postgres = program("initdb"), program("postgres")
        # It refuses to run as root.
        super().__init__("postgres" if os.geteuid() == 0 else None)
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, "data", *options], cwd=self.folder, user=self.user, check=True, capture_output=True)
        self.command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    """It saves nothing, so it comes back empty."""

    CRASH = signal.SIGKILL

    def __init__(self):
        server = program("redis-server")
        super().__init__()
        self.command = [server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}"

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class PgBouncer(Service):
    """In session mode, with its defaults."""

    CRASH = signal.SIGTERM

    def __init__(self, postgres):
        pooler = program("pgbouncer")
        super().__init__(postgres.user)
        (self.folder / "users").write_text('"postgres" ""')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {self.port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\n"
            "default_pool_size = 40\n"
        )
        self.command = [pooler, "pgbouncer.ini"]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    answers = Postgres.answers

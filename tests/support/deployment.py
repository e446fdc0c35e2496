"""A real Loopwright, in processes of its own."""

import errno
import os
import secrets
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.client import Api, eventually
from tests.support.forks import Forked
from tests.support.servers.databases import REDIS, create_database

ROOT = Path(__file__).parents[2]

# The default has no price and plenty of room.
MODELS = (
    "openai:scripted?context=32000,openai:priced?context=32000&price=1000/2000,"
    "openai:small?context=2048,anthropic:scripted?context=32000,openai:plain?context=32000&tools=no"
)
PROVIDER_VARIABLES = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OLLAMA_", "LOOPWRIGHT_", "DJANGO_")


# Below those that the system hands out, so that nothing takes one while its server is starting or down.
PORTS = range(20000, 32000)
_reservations = []


def free_port():
    """A TCP port that no other test takes meanwhile, since this process holds the UDP port of the same number."""
    while True:
        address = ("127.0.0.1", secrets.choice(PORTS))
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(address)
            socket.create_server(address).close()
        except OSError as error:
            reservation.close()
            if error.errno != errno.EADDRINUSE:
                raise
            continue
        _reservations.append(reservation)
        if len(_reservations) > 40:  # More than any one test takes.
            _reservations.pop(0).close()
        return address[1]


def settings_for(home, database_url):
    return {
        "DJANGO_SETTINGS_MODULE": "tests.settings",
        "LOOPWRIGHT_HOME": str(home),
        "LOOPWRIGHT_MODELS": MODELS,
        "LOOPWRIGHT_EMBEDDINGS": "off",
        "LOOPWRIGHT_RETRY_SECONDS": "0.02",
        "LOOPWRIGHT_URL": "",
        "DATABASE_URL": database_url,
        "REDIS_URL": REDIS if database_url else "",
    }


class Deployment:
    """`serve`, and a `worker` too when it is scaled. They run in the data folder, so no `.env` reaches them."""

    program = [sys.executable, ROOT / "manage.py"]
    forks = False  # It starts sooner, but says nothing of what a real start imports or how much memory it takes.

    def __init__(self, home, database_url, model_url, **variables):
        self.home, self.database_url, self.port = Path(home), database_url, free_port()
        self.home.mkdir(parents=True, exist_ok=True)
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(PROVIDER_VARIABLES)}
        self.env |= settings_for(home, database_url)
        self.env |= {"OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_API_KEY": "sk-scripted-key"}
        self.env |= {"ANTHROPIC_BASE_URL": model_url, "ANTHROPIC_API_KEY": "sk-scripted-key"}
        self.env |= {name: str(value) for name, value in variables.items()}
        self.processes = []
        self.token = None

    @property
    def scaled(self):
        return bool(self.env["REDIS_URL"])

    def copy_data(self, template):
        """Start from another deployment's database, which saves migrating."""
        shutil.copytree(template.home, self.home, dirs_exist_ok=True)
        create_database(self.database_url, template.database_url)
        self.token = template.token

    def run(self, *arguments, timeout=120):
        """Run a command to its end."""
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.home, capture_output=True, text=True, timeout=timeout)

    def spawn(self, *arguments):
        arguments, path = list(map(str, arguments)), self.home / "output.log"
        if self.forks:
            process = Forked(arguments, self.env, path)
        else:
            with open(path, "ab") as log:
                process = subprocess.Popen(
                    [*self.program, *arguments], env=self.env, cwd=self.home, stdout=log, stderr=log
                )
        self.processes.append(process)
        return process

    def start(self, *arguments):
        workers = self.output.count("Worker ready")
        web = self.spawn("serve", "--port", self.port, *arguments)
        if self.scaled:
            self.spawn("worker")

        def ready():
            assert web.poll() is None, self.output
            return self.answers() and self.output.count("Worker ready") >= workers + self.scaled

        eventually(ready, timeout=90)
        return self

    def answers(self):
        try:
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False

    def kill(self):
        """kill -9."""
        for process in self.processes:
            process.kill()
        self._reap()

    def stop(self):
        for process in self.processes:
            process.terminate()
        self._reap()

    def _reap(self):
        while self.processes:
            self.processes.pop().wait(60)

    def restart(self):
        """kill -9, and start again on the same port."""
        self.kill()
        return self.start()

    @property
    def output(self):
        log = self.home / "output.log"
        return log.read_text(errors="replace") if log.exists() else ""

    def new_token(self, username):
        done = self.run("token", username)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def api(self, token=None):
        return Api(self.url, token or self.token)

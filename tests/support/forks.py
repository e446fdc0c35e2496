"""Importing is most of a start, so tests fork servers from a process that has the large libraries and no Loopwright."""

import multiprocessing
import os
import subprocess
import sys

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        *("genai_prices.data", "psycopg", "procrastinate", "redis.asyncio"),
        *("django.contrib.admin", "django.test", "django.db.migrations.executor", "django.contrib.postgres.fields"),
        *("twisted.web.http", "twisted.internet.endpoints", "autobahn.websocket.protocol", "markdown_it", "yaml"),
        *("httpx", "websockets.sync.client", "pytest", "filelock", "regex", "numpy", "jsonschema", "mcp"),
        *("requests", "aiohttp", "chardet", "twisted.protocols.tls", "autobahn.wamp", "pydantic.main"),
    ]
)


def manage(arguments, env, log, prepare=None):
    """In the child: becomes `manage.py ARGUMENTS`."""
    multiprocessing.set_start_method(None, force=True)
    os.environ.clear()
    os.environ.update(env)
    # Or, where the tests began with PYTHONDONTWRITEBYTECODE, each start would compile the server's modules.
    sys.dont_write_bytecode = False
    with open(log, "ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if prepare:
        prepare()
    os.chdir(env["LOOPWRIGHT_HOME"])
    sys.argv = ["manage.py", *arguments]
    from config.cli import main

    main()


class Forked:
    """A forked command, with what tests use of `subprocess.Popen`."""

    def __init__(self, arguments, env, log):
        self._process = FORKS.Process(target=manage, args=(arguments, env, log))
        self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("manage.py", timeout)
        return self.poll()

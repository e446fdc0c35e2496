import io
import json
import sys
from typing import NamedTuple

import pytest

from loopwright import Client
from loopwright.terminal import main
from tests.terminal.checkouts import GIT, repository


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def here(tmp_path, tmp_path_factory, monkeypatch):
    """The folder that the person stands in."""
    for name, value in GIT.items():
        monkeypatch.setenv(name, value)
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("kept")))
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def typing(monkeypatch):
    def keys(text):
        keyboard = io.StringIO(text)
        keyboard.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", keyboard)

    return keys


@pytest.fixture
def shop(here):
    return repository(here)


@pytest.fixture
def client(api):
    with Client(api.url, api.token) as client:
        yield client


@pytest.fixture
def command(api, monkeypatch, capsys):
    """Gives a command in this process, with no terminal, and asserts its exit status."""
    monkeypatch.setenv("LOOPWRIGHT_URL", api.url)
    monkeypatch.setenv("LOOPWRIGHT_TOKEN", api.token)

    def give(*arguments, status=0):
        try:
            ended = main(list(map(str, arguments)))
        except SystemExit as stop:
            ended = stop.code
        done = Done(ended, *capsys.readouterr())
        assert status in (None, done.status), done
        return done

    return give

"""The real sandbox. Under root, the tests that take `run` are played again from an ordinary user's process."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import platformdirs
import pytest

import engine
from engine.tools.sandbox import Outcome, Sandbox, Setup, Unavailable, setup_paths
from projects.files.snapshot import File
from tests.support.sleeper import sleeper

pytestmark = pytest.mark.once

ORDINARY = 4242
SERVER = """
import asyncio, json, pathlib, sys
from engine.tools.sandbox import Sandbox
setting, data, command, timeout = sys.argv[1:]
sandbox = Sandbox.configured(setting, pathlib.Path(data))
print(json.dumps(asyncio.run(sandbox.run(command, {}, timeout=float(timeout)))))
"""


@pytest.fixture(scope="module")
def place():
    """A folder that any user can read, with a copy of the sandbox's code, as the checkout may be private."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for package in ("engine/tools/sandbox", "loopwright"):
            shutil.copytree(Path(engine.__file__).parents[1] / package, folder / package)
        shutil.copytree(Path(platformdirs.__file__).parent, folder / "platformdirs")
        for path in ("shown/data/db", "shown/tool.txt", "shown/.env", "other/notes.txt"):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(f"text of {path}\n")
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        yield folder


def serve(place, user, command, timeout=60, options=""):
    """A stand-in for the server: a process with a key in its environment, which runs one command."""
    arguments = [f"bubblewrap {options}", place / "shown/data", command, str(timeout)]
    return subprocess.Popen(
        ["/usr/bin/python3", "-B", "-c", SERVER, *arguments],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(place), "SERVER_KEY": "hunter2"},
        cwd=place / "shown",
        stdout=subprocess.PIPE,
        **({} if user is None else {"user": user, "group": user, "extra_groups": []}),
    )


@pytest.fixture(params=[None, ORDINARY] if os.geteuid() == 0 else [None], ids=lambda user: f"user-{user or 'own'}")
def run(request, place):
    return lambda *given, **named: Outcome(*json.loads(serve(place, request.param, *given, **named).communicate()[0]))


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox.configured("bubblewrap", tmp_path)


async def test_a_command_runs_on_a_copy_of_the_files(sandbox):
    long = f"文档/{'a b' * 60}.bin"
    files = {"run.sh": File(b"#!/bin/sh\necho out; echo err >/dev/stderr; cat */* | wc -c; exit 3", True)}
    files[long] = File(bytes(3_000_001))

    assert await sandbox.run("touch made; ./run.sh", files, timeout=60) == (3, "out\nerr\n3000001\n", None)
    assert await sandbox.run("ls; whoami", {}, timeout=60) == (0, "sandbox\n", None)
    assert await sandbox.probe() is None


def test_it_cannot_see_the_servers_environment(run):
    output = run("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline").output
    assert "HOME=/sandbox/home" in output and "hunter2" not in output


def test_it_cannot_see_the_data_folder_or_other_files(run, place):
    command = f"cd {place} && grep -rh text .; touch shown/new shown/data/new; ls /root /home /var /etc/shadow"
    assert "text of" not in run(command).output
    output = run(command, options=f"mount={place}/shown").output
    assert [line for line in output.split("\n") if "text of" in line] == ["text of shown/tool.txt"]
    assert (output.count("Read-only file system"), output.count("No such file")) == (2, 4)


def test_it_is_never_root_in_disguise(run, place):
    private = place / "other/private.txt"
    private.write_text("text")
    private.chmod(0o440 if os.geteuid() == 0 else 0)
    output = run(
        f"cat {private}; grep CapEff /proc/self/status; unshare -U true", options=f"mount={place}/other"
    ).output
    assert "Permission denied" in output and "CapEff:\t0000000000000000" in output and "unshare failed" in output


def connect(server):
    return f"python3 -c \"import socket; socket.create_connection({server.getsockname()}, 5); print('reached')\""


def test_it_has_no_network_but_its_own_loopback(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "ConnectionRefusedError" in run(connect(server)).output
    own = "import socket as s; a = s.create_server(('localhost', 0)); s.create_connection(a.getsockname())"
    assert run(f'python3 -c "{own}"') == (0, "", None)


@pytest.mark.parametrize(
    ("command", "timeout", "stopped", "cause"),
    [
        ("echo begun; trap '' TERM; while :; do :; done", 1, "time", "timed out after 1 s"),
        ("echo begun; yes", 60, "output", "more than 16 MB"),
        ("echo begun; for n in $(seq 600); do sleep 60 & done; wait", 60, "processes", "too many processes"),
    ],
)
def test_a_runaway_is_stopped_with_the_cause(run, command, timeout, stopped, cause):
    outcome = run(command, timeout)
    assert (outcome.exit_code, outcome.stopped) == (None, stopped)
    assert outcome.output.startswith("begun\n") and cause in outcome.output[-100:] and len(outcome.output) < 65_000


def test_memory_and_every_writable_place_are_bounded(run):
    fill = "for d in . ~ /tmp /dev/shm /dev / /etc /usr; do head -c 9M /dev/zero >$d/big && echo filled $d; done"
    output = run(f"{fill}; python3 -c 'bytearray(200 << 20)'", options="disk=8 memory=100").output
    assert "filled" not in output and "MemoryError" in output
    assert (output.count("No space left"), output.count("Read-only")) == (4, 4)


async def test_long_output_keeps_its_start_and_its_end(sandbox):
    outcome = await sandbox.run(r"printf '\033[31mred\0\377\n'; seq 100000", {}, timeout=60)
    assert outcome.output.startswith("red\ufffd\ufffd\n1\n") and outcome.output.endswith("\n100000\n")
    assert "bytes left out]" in outcome.output and outcome.exit_code == 0


async def test_no_process_outlives_the_command_or_its_cancelling(sandbox):
    command, until = sleeper()
    assert await sandbox.run(command.removesuffix("wait"), {}, timeout=60) == (0, "", None)
    until(running=False)
    task = asyncio.create_task(sandbox.run(command, {}, timeout=60))
    await asyncio.to_thread(until, running=True)
    task.cancel()
    await asyncio.wait([task])
    until(running=False)


def test_no_process_outlives_a_killed_server(place):
    command, until = sleeper()
    with serve(place, None, command) as server:
        until(running=True)
        server.kill()
    until(running=False)


async def test_setup_is_done_once_for_each_owner_and_set_of_dependencies(sandbox):
    async def installed(needs=b"a", owner="ada"):
        command = "cat requirements.txt /proc/sys/kernel/random/uuid >~/got; ln -s ~/got link; ls >seen"
        setup = Setup(command, {"requirements.txt": File(needs)}, owner)
        draft = {"requirements.txt": File(b"draft\n"), "app.py": File(b"")}
        return (await sandbox.run("cat link seen requirements.txt; echo >link", draft, timeout=60, setup=setup)).output

    first = await installed()
    assert first.startswith("a") and first.endswith("\nlink\nrequirements.txt\nseen\ndraft\n")
    assert await installed() == first != await installed(owner="bob")
    for number in range(5):
        assert (await installed(b"%d" % number)).startswith(str(number))
    assert sorted(len(list(folder.iterdir())) for folder in sandbox.cache.iterdir()) == [1, 4]


async def test_only_setup_gets_the_network_and_only_if_allowed(sandbox, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        setup = Setup(f"{connect(server)} >log", {}, "ada")
        refused = await sandbox.run("echo ran", {}, timeout=60, setup=setup)
        assert (refused.stopped, list(sandbox.cache.glob("*/*"))) == ("setup", [])
        assert "ConnectionRefusedError" in refused.output and "setup=network" in refused.output

        allowed = Sandbox.configured("bubblewrap setup=network", tmp_path)
        output = (await allowed.run(f"cat log; {connect(server)}", {}, timeout=60, setup=setup)).output
        assert output.startswith("reached\n") and "ConnectionRefusedError" in output


def test_the_files_that_setup_sees():
    wanted = ["dev-requirements.txt", "requirements/a.txt", "web/package.json", "uv.lock", "go.sum", "bin/get.sh"]
    assert setup_paths([*wanted, "app.py", "setup.py", ".env"], "sh ./bin/get.sh && npm ci") == wanted


async def test_it_refuses_when_it_cannot_isolate(sandbox, place, tmp_path, monkeypatch):
    assert "folder must exist" in await Sandbox.configured(f"bubblewrap mount={place}/none", tmp_path).probe()
    with pytest.raises(Unavailable, match="Raise disk="):
        await Sandbox.configured("bubblewrap disk=1", tmp_path).run("true", {"a": File(bytes(3_000_000))}, timeout=60)

    monkeypatch.setenv("PATH", str(place))
    assert "apt install bubblewrap" in await sandbox.probe()
    (place / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (place / "bwrap").chmod(0o755)
    with pytest.raises(Unavailable, match="AppArmor"):
        await sandbox.run("true", {}, timeout=60)


def test_the_setting(tmp_path):
    assert Sandbox.configured("", tmp_path) is None
    for wrong in ("docker", "bubblewrap network", "bubblewrap mount=opt", "bubblewrap disk=2G"):
        with pytest.raises(ValueError, match="Set it to bubblewrap"):
            Sandbox.configured(wrong, tmp_path)

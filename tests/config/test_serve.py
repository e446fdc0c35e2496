import json
import re
import socket
import stat
import time
import tomllib
from threading import Event

import httpx
import pytest

from tests.support.client import eventually
from tests.support.deployment import ROOT, free_port
from tests.support.flows import contents, start, straight
from tests.support.model_server import Answer

EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}


def one_line(done):
    assert done.returncode != 0
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.real_start
def test_first_start_makes_a_private_key_and_an_admin_whose_link_works_once(deploy):
    server = deploy(empty=True)
    assert stat.S_IMODE((server.home / "secret_key").stat().st_mode) == 0o600
    link = eventually(lambda: re.search(r"one-time link: (\S+)", server.output))[1]
    first = httpx.get(link)
    assert first.is_redirect
    assert httpx.get(f"{server.url}/api/runs", cookies=first.cookies).json() == {"results": [], "next": None}
    assert httpx.get(f"{server.url}/admin/", cookies=first.cookies).is_success
    assert "sessionid" not in httpx.get(link).cookies
    assert httpx.get(f"{server.url}/sign-in", headers={"Host": "elsewhere.example"}).status_code == 400


def test_token_prints_a_working_token_alone(server):
    done = server.run("token", "zoë")
    assert re.fullmatch(r"\w{64}\n", done.stdout)
    assert server.api(done.stdout.strip()).get("/api/runs")["results"] == []
    assert "cannot be a username" in one_line(server.run("token", "a b"))


@pytest.mark.once
def test_the_version_is_loopwrights_own(server):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert server.run("--version").stdout == f"{version}\n"


def test_the_example_streams_loops_to_the_terminal_and_keeps_serving(deploy, model):
    model.script(lambda request: f"Turn \x1b[2J[bold]{request.number}")
    server = deploy(start=False).start("--example")
    eventually(lambda: "Still serving" in server.output)
    assert "Opponent · Loop 2/3\nTurn [2J[bold]4\n" in server.output
    [run] = server.api().all("/api/runs")
    assert run["status"] == "completed" and f"{server.url}/sessions/{run['id']}" in server.output


@pytest.mark.timeout(1600)
def test_the_example_plays_on_the_real_starter_model(deploy):
    server = deploy(start=False, LOOPWRIGHT_MODELS="").start("--example")
    eventually(lambda: "Still serving" in server.output or "Cannot play" in server.output, timeout=1500)
    api = server.api()
    [run] = api.all("/api/runs")
    assert (run["status"], run["usage"]["calls"], run["usage"]["cost"]) == ("completed", 7, 0)
    assert all(contents(api, run)) and "Loop 2/3" in server.output and "writes poorly" in server.output


@pytest.mark.slow
def test_a_second_server_on_the_folder_and_a_port_in_use_each_get_one_line(deploy):
    first, second = deploy(empty=True, **EMBEDDED), deploy(start=False, empty=True, **EMBEDDED)
    assert "Another server is using" in one_line(first.run("serve", "--port", free_port()))
    assert f"Port {first.port} is in use" in one_line(second.run("serve", "--port", first.port))
    assert "A worker needs PostgreSQL" in one_line(second.run("worker"))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", first.port), timeout=5)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LOOPWRIGHT_MODELS", "gpt-5"),
        ("LOOPWRIGHT_URL", "example.com"),
        ("LOOPWRIGHT_CONCURRENCY", "many"),
        ("LOOPWRIGHT_HOME", "/dev/null/home"),
        ("DATABASE_URL", "mysql://localhost/db"),
        ("DATABASE_URL", f"postgresql://user@127.0.0.1:{free_port()}/db"),
        ("REDIS_URL", "redis://127.0.0.1"),
    ],
    ids=lambda value: value[:11],
)
@pytest.mark.slow
def test_a_bad_setting_gets_one_line_that_names_it(deploy, name, value):
    assert name in one_line(deploy(start=False, empty=True, **EMBEDDED | {name: value}).run("serve"))


@pytest.mark.real_start
@pytest.mark.slow
def test_a_stop_lets_a_call_in_flight_finish_and_the_run_goes_on_after_the_next_start(deploy, model):
    server, hold = deploy(), Event()
    api = server.api()
    model.reply(Answer("kept", hold=hold))
    session = start(api, straight(2), autoplay=True)
    model.wait_for(1)
    processes = list(server.processes)
    for process in processes:
        process.terminate()
    time.sleep(0.7)
    hold.set()
    assert [process.wait(60) for process in processes] == [0] * len(processes)
    assert len(model.requests) == 1
    server.restart()
    api.settle(session, "completed")
    assert contents(api, session) == ["kept", "Reply 2"]
    assert "Traceback" not in server.output


BREAK_TASKS = """
from engine.store.doorbell import Doorbell
from engine.store.line import Line

async def fail(self):
    raise RuntimeError(f"A fault in the {type(self).__name__}")

Doorbell._forget_watchers = Line._ping = fail
"""


def test_a_background_task_that_dies_is_logged_at_once_by_each_process(deploy, tmp_path):
    (tmp_path / "faults.py").write_text(BREAK_TASKS)
    server = deploy(LOOPWRIGHT_PROVIDERS=tmp_path / "faults.py")
    processes = list(server.processes)
    for name in ("Doorbell", "Line"):
        logged = rf'"ERROR".*"{name}\.serve failed.*RuntimeError: A fault in the {name}'
        eventually(lambda logged=logged: len(re.findall(logged, server.output)) == len(processes))
    server.stop()
    assert [process.poll() for process in processes] == [0] * len(processes)
    assert server.output.count('"ERROR"') == 2 * len(processes)


@pytest.mark.slow
def test_doctor_passes_and_then_says_what_to_fix(deploy):
    server = deploy()
    assert server.run("doctor").returncode == 0, server.run("doctor").stdout
    server.stop()
    server.env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{free_port()}/v1"
    if server.scaled:
        server.env["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"
    done = server.run("doctor")
    failures = "\n".join(line for line in done.stdout.splitlines() if line.startswith("FAIL"))
    assert done.returncode == 1 and "OPENAI_BASE_URL" in failures and "anthropic" not in failures
    assert ("REDIS_URL" in failures, "loopwright worker" in failures) == (server.scaled, server.scaled)


def test_logs_are_json_and_a_slow_query_names_its_run_but_not_its_text(deploy):
    server = deploy(LOOPWRIGHT_SLOW_QUERY_SECONDS="0.000001")
    session = start(server.api(), straight(1), topic="private words", autoplay=True, wait=60)
    entries = [json.loads(line) for line in server.output.splitlines(keepends=True) if re.fullmatch(r"\{.*\}\n", line)]
    [entry] = [entry for entry in entries if "INSERT INTO engine_stepexecutionlog" in entry["message"]]
    assert (entry["run_id"], entry["level"]) == (session["id"], "WARNING")
    assert re.match(f"Slow query, {entry['duration_ms']} ms: (INSERT|WITH)", entry["message"])
    assert "private words" not in server.output

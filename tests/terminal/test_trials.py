"""`--test` as a person meets it: what they are asked and told, and what reaches the server and the model."""

import os
import shlex
import shutil
import signal
import socket
import threading

import pytest

from tests.support.sleeper import sleeper
from tests.terminal.checkouts import CHECK, ROUNDED, ROUNDS, contents, write

pytestmark = pytest.mark.once


@pytest.fixture
def no_bubblewrap(tmp_path, monkeypatch):
    (tmp_path / "programs").mkdir()
    for name in ("git", "env", "touch"):
        (tmp_path / "programs" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "programs"))


def test_without_bubblewrap_nothing_is_sent_or_run_until_the_person_agrees(
    command, model, shop, api, tmp_path, monkeypatch, typing, no_bubblewrap
):
    monkeypatch.setenv("DB_PASSWORD", "hunter2")
    change = ("change", "Round", "--test", f"touch {tmp_path}/ran; env; {CHECK}")

    said = command(*change, "--yes", status=2).err
    assert "apt install bubblewrap" in said and "--no-sandbox" in said
    for answer in ("n\n", "\n", ""):
        typing(answer)
        command(*change, "--yes", status=2)
    assert (api.all("/api/projects"), model.requests, (tmp_path / "ran").exists()) == ([], [], False)

    model.reply(ROUNDS)
    typing("y\nlater\n")
    way_back = shlex.split(command(*change, status=3).err.partition("To go on: ")[2].splitlines()[0])
    assert (tmp_path / "ran").exists() and way_back[-1] == "--no-sandbox"
    output = command(*way_back[1:], "--yes", "--json").json["checks"]["output"]
    assert "HOME=" in output and "DB_PASSWORD" not in output and api.token not in output
    assert (shop / "shop/cart.py").read_text() == ROUNDED


def test_a_failure_says_what_to_allow_and_what_is_allowed_is_masked(command, model, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "opal-river-91")
    write(tmp_path, {"prices/all.csv": "1,2\n", "shop/.env": "SHOP_PASSWORD=amber-field-17\n"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'python3 -c "import socket; socket.create_connection({server.getsockname()})"'
        test = f'cat .env {tmp_path}/prices/all.csv; {connect}; echo "${{SHOP_KEY:?}}"; false'
        model.reply(ROUNDS, "That test is broken.")
        said = command("change", "Round", "--test", test, "--yes", status=3).err
        allowed = ["--env SHOP_KEY", "--read .env", f"--read {tmp_path}/prices/all.csv", "--network"]
        assert [said.count(f"add {option}.") for option in allowed] == [1] * 4
        assert "only the person can allow: --env, --network, --read" in model.requests[1].text

        model.reply(ROUNDS, "That test is broken.")
        said = command("change", "Round", "--test", test, *" ".join(allowed).split(), "--yes", status=3).err

    assert "SHOP_PASSWORD=[secret]\n1,2\n[secret]\n" in model.requests[3].text
    assert not any(word in request.text for word in ("opal", "amber") for request in model.requests)
    assert "To allow that" not in said and " ".join(allowed) in said.partition("To go on: ")[2]


def test_a_failure_does_not_show_the_passwords_of_untracked_files(command, model, shop):
    write(shop, {"database.yml": "host: db\npassword: opal-river\n", "local.py": "API_KEY = 'amber-field'\n"})
    model.reply(ROUNDS, "That test is broken.")
    command("change", "Round", "--test", "cat *.yml loc*; false", "--yes", status=3)
    assert "host: db\npassword: [secret]\nAPI_KEY = '[secret]'" in model.requests[1].text
    assert not any(word in request.text for word in ("opal", "amber") for request in model.requests)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--test", "true", "--env", "NOT_SET_HERE"], "no such variable"),
        (["--test", "true", "--env", "KEY=hunter2"], "Export KEY first"),
        (["--test", "true", "--read", "none"], "no such file"),
        (["--read", "none"], "no such file"),
        (["--budget", "-1"], "above 0"),
    ],
)
def test_wrong_use_starts_nothing(command, shop, api, options, says):
    said = command("change", "Round", *options, status=2).err
    assert says in said and "hunter2" not in said and not api.all("/api/projects")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_tests_and_removes_their_copy(command, model, shop, tmp_path, monkeypatch, number):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    before, (test, until) = contents(shop), sleeper()
    model.reply(ROUNDS)
    threading.Thread(target=lambda: (until(running=True), os.kill(os.getpid(), number)), daemon=True).start()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        command("change", "Round", "--test", test, status=130)
    finally:
        signal.signal(signal.SIGINT, handler)
    until(running=False)
    assert contents(shop) == before and not os.listdir(tmp_path / "scratch")

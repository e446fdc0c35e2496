"""The model's commands, and the checkout's own settings."""

import os
import socket

import pytest

from tests.projects.workspace import calls, edit, shell
from tests.terminal.checkouts import CHECK, ROUNDED, ROUNDS, contents, git, write

pytestmark = pytest.mark.once


def test_what_commands_change_is_applied_only_once_it_is_approved(command, model, shop):
    before = contents(shop)
    renames = shell("sed -i s/total/amount/g shop/cart.py check.py; echo built > out.log")
    model.reply(calls(edit("README.md", "Shop", "Store"), renames, shell("cat out.log README.md")), "Renamed.")
    os.chdir("shop")

    run = command("change", "Rename total", "--json", status=3).json

    assert "built\nStore" in model.requests[1].text and contents(shop) == before
    assert run["changes"]["modified"] == ["README.md", "check.py", "shop/cart.py"]


def test_a_file_that_the_person_edits_before_the_first_command_is_seen_as_it_was_sent(command, model, shop):
    def reply(request):
        write(shop, {"README.md": "Mine\n"})
        return "A shop." if request.tool_results else calls(shell("cat README.md"))

    model.script(reply)
    command("ask", "What is it?")
    assert model.requests[1].tool_results == ["Shop"]


def test_a_model_that_takes_its_edits_back_with_git_leaves_the_persons_alone(command, model, shop):
    (shop / "check.py").unlink()
    write(shop, {"README.md": "Shop\nMine\n", "shop/cart.py": ROUNDED, "new.txt": "New\n", ".env": "KEY=swordfish\n"})
    write(shop, {"check.py/now-a-folder.txt": "Moved\n", "local.ini": "Shared\n"})
    git(shop, "add", "--force", "new.txt", ".env", "check.py", "local.ini")
    git(shop, "update-index", "--skip-worktree", "local.ini")
    write(shop, {"local.ini": "swordfish\n"})
    before, head = contents(shop), git(shop, "rev-parse", "HEAD")
    takes_back = ("git checkout README.md", "git stash", "git reset --hard")
    tries = [shell(f"echo Try >> README.md; {words}") for words in takes_back]
    model.reply(calls(*tries, shell("git show; echo Done > done.txt")), "Done.")

    assert command("change", "Add done.txt", "--yes").out == "Added done.txt\n"

    assert contents(shop).items() > before.items() and git(shop, "rev-parse", "HEAD") == head
    assert "+Mine" in model.requests[1].text and "swordfish" not in model.requests[1].text


@pytest.mark.slow
def test_the_shell_can_be_refused_and_the_network_waits_for_the_person(command, model, shop, typing):
    model.reply(ROUNDS)
    command("change", "Round", "--no-shell", status=3)
    assert "shell" not in [tool["function"]["name"] for tool in model.requests[0].body["tools"]]

    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'python3 -c "import socket; socket.create_connection({server.getsockname()})" && echo 2 > a.lock'
        model.reply(calls(*[shell(f"{connect} # {n}", network=True) for n in range(3)], shell(connect)), "Done.")
        run = command("change", "Upgrade", "--yes", "--json", status=3).json
        assert run["gate"]["content"]["command"].endswith("# 0")
        typing("n\nn\ny\n")
        command("watch", run["id"], "--yes")
    told = model.requests[-1].text
    assert told.count("does not allow the network") == 2 and told.count("ConnectionRefusedError") == 1
    assert (shop / "a.lock").read_text() == "2\n"


@pytest.mark.slow
def test_a_lock_file_that_the_tests_write_is_kept_and_a_wrong_command_can_be_corrected(command, model, shop):
    write(shop, {"uv.lock": "1\n"})
    model.reply(ROUNDS, "That test is broken.", "It is.")
    run = command("change", "Round", "--test", "false", "--json", status=3).json
    asked = len(model.requests)
    done = command("watch", run["id"], "--test", f"touch junk; echo 2 > uv.lock; {CHECK}", "--yes")
    assert done.out == "Changed shop/cart.py\nChanged uv.lock\n" and len(model.requests) == asked


@pytest.mark.slow
def test_settings_count_once_accepted_and_until_they_change(command, model, shop, typing):
    settings = f'test = "{CHECK}"\nformat = "sed -i s/0.2/0.20/"\nbudget = 200\nenv = ["NOT_SET_HERE"]\n'
    write(shop, {".loopwright.toml": settings})
    os.chdir("shop")
    model.script(lambda request: ROUNDS)
    done = command("change", "Round", "--json", status=3)
    assert "--accept-settings" in done.err and (done.json["checks"], done.json["budget"]["cost"]) == (None, None)

    run = command("change", "Round", "--json", "--accept-settings", "--model", "openai:priced", status=3).json
    assert (run["checks"]["status"], run["budget"]["cost"]) == ("passed", 200)
    assert "toml" not in command("watch", run["id"], "--yes").err
    assert (shop / "shop/cart.py").read_text() == ROUNDED.replace("0.2", "0.20")

    write(shop, {".loopwright.toml": f"{settings}network = true\n"})
    model.script(lambda request: "A shop.")
    typing("n\n")
    assert "has changed" in (said := command("ask", "What?").err) and "network = True" in said and "not used" in said


@pytest.mark.parametrize(
    ("text", "cause"), [("test = pytest", "line 1"), ("tests = 'a'", "settings are test"), ("budget = true", "dollars")]
)
def test_settings_that_cannot_be_meant(command, shop, text, cause):
    write(shop, {".loopwright.toml": text})
    assert cause in command("change", "Round", status=2).err

"""`change`, `ask` and `watch` in a checkout, against a real server."""

import os
import shlex
import signal

import pytest

from tests.projects.client import files
from tests.projects.editing import change, whole
from tests.support.model_server import Refusal
from tests.terminal.checkouts import BREAKS, CHECK, REPAIRS, ROUNDED, ROUNDS, SHOP, contents, git, write


def meanwhile(model, root, edits, reply):
    """The person edits while the model writes."""
    model.script(lambda request: write(root, edits) and reply)


def test_a_change_is_repaired_from_its_tests_and_the_next_command_goes_on_from_it(command, model, shop, api):
    model.reply(BREAKS, REPAIRS, "It rounds to cents.")
    untouched = contents(shop / ".git", with_git=True)

    done = command("change", "Round the total", "--test", CHECK, "--yes")

    assert (shop / "shop/cart.py").read_text() == ROUNDED
    assert "The total is 4" in model.requests[1].text and "/loopwright-" not in model.requests[1].text
    assert "+    return round(sum(prices), 2)" in done.err and done.out == "Changed shop/cart.py\n"
    assert contents(shop).keys() == SHOP.keys() and contents(shop / ".git", with_git=True) == untouched

    write(shop, {"notes.txt": "mine\n"})
    (shop / "README.md").unlink()
    os.chdir("shop")
    done = command("ask", "What did you do?")
    assert done.out == "It rounds to cents.\n" and "5 files, 1 sent" in done.err
    assert "Round the total" in model.requests[2].text
    (project,) = api.all("/api/projects")
    assert files(api, {"id": project["active_generation_id"]}) == {p: data for p, (data, _) in contents(shop).items()}


def test_what_is_sent_and_what_the_tests_see(command, model, shop, api, tmp_path):
    write(tmp_path, {"outside/a.txt": "outside"})
    write(shop, {"forced.log": "", "tests/fixture.key": "key"})
    git(shop, "add", "--force", "forced.log", "tests")
    write(shop, {"new.txt": "", "a.log": "built", ".env": "A=1", "token.py": f"'ghp_{'a1' * 18}'", "odd\nname": ""})
    write(shop, {"node_modules/a/b.js": "package", "inner/.git/HEAD": ""})
    (shop / "link").symlink_to(tmp_path / "outside")
    before = contents(shop)
    model.reply(whole("more.txt", "more\n"))
    test = "cat a.log node_modules/a/b.js tests/fixture.key more.txt link/a.txt; ls -A; rm -r shop; env"

    run = command("change", "Add more", "--test", test, "--yes", "--json").json

    assert files(api, run).keys() == {*SHOP, "forced.log", "new.txt", "more.txt"}
    assert run["checks"]["output"].startswith("builtpackagekeymore\ncat: link/a.txt: No such")
    assert "\n.env\n" not in run["checks"]["output"] and api.token not in run["checks"]["output"]
    assert {path: file for path, file in contents(shop).items() if path != "more.txt"} == before


def test_an_edit_made_meanwhile_is_merged_and_only_the_change_is_committed(command, model, shop):
    write(shop, {"README.md": "Staged\n", "shop/cart.py": SHOP["shop/cart.py"].replace("0.2", "0.3")})
    git(shop, "add", "--all")
    write(shop, {".git/hooks/reference-transaction": "#!/bin/sh\ntouch hooked\n"})
    (shop / ".git/hooks/reference-transaction").chmod(0o755)
    mine = SHOP["shop/cart.py"].replace("0.2", "0.3") + "# Mine.\n"
    meanwhile(model, shop, {"shop/cart.py": mine}, ROUNDS + "RENAME check.py -> checks/total.py")

    done = command("change", "Round the total", "--yes", "--commit")

    assert (shop / "shop/cart.py").read_text() == ROUNDED.replace("0.2", "0.3") + "# Mine.\n"
    assert "Changed shop/cart.py, merged with your own edits" in done.out
    assert git(shop, "show", "HEAD:shop/cart.py") == ROUNDED
    assert git(shop, "show", ":shop/cart.py") == ROUNDED.replace("0.2", "0.3")
    shown = git(shop, "show", "--name-status", "--format=%s")
    assert shown == "Round the total\n\nR100\tcheck.py\tchecks/total.py\nM\tshop/cart.py\n"
    assert git(shop, "status", "--short") == "M  README.md\nMM shop/cart.py\n"


def test_a_change_that_builds_on_uncommitted_work_is_applied_and_not_committed(command, model, shop):
    write(shop, {"new.py": "a = 1\n"})
    model.reply(change("new.py", "a = 1", "a = 2"))
    assert "not committed" in command("change", "Two", "--yes", "--commit", status=1).err
    assert (git(shop, "status", "--short"), (shop / "new.py").read_text()) == ("?? new.py\n", "a = 2\n")


def test_a_commit_that_git_refuses_can_be_made_later(command, model, shop, monkeypatch):
    model.reply(ROUNDS)
    with monkeypatch.context() as nameless:
        nameless.setenv("GIT_AUTHOR_NAME", "")
        said = command("change", "Round", "--yes", "--commit", status=1).err
    command(*said.partition("put right: loopwright ")[2].splitlines()[0].split())
    assert (git(shop, "show", "HEAD:shop/cart.py"), git(shop, "status", "--short")) == (ROUNDED, "")


def test_on_a_conflict_nothing_is_applied_and_the_patch_is_saved(command, model, shop):
    mine = SHOP["shop/cart.py"].replace("sum(", "max(")
    meanwhile(model, shop, {"shop/cart.py": mine}, ROUNDS + whole("README.md", "Store\n"))

    run = command("change", "Round the total", "--yes", "--json", status=1).json

    assert ((shop / "shop/cart.py").read_text(), (shop / "README.md").read_text()) == (mine, "Shop\n")
    assert not run["applied"] and "shop/cart.py" in run["conflict"]
    git(shop, "checkout", "--quiet", ".")
    git(shop, "apply", "--check", run["patch"])
    command("watch", run["id"])
    assert (shop / "shop/cart.py").read_text() == ROUNDED


@pytest.mark.parametrize("path", ["link/a.txt", "a.log", ".env", "inner/a.txt"])
def test_nothing_is_written_through_a_link_or_over_a_file_that_was_not_sent(command, model, shop, tmp_path, path):
    write(tmp_path, {"outside/b.txt": "", "shop/a.log": "mine", "shop/.env": "mine"})
    git(shop, "init", "--quiet", "--template=", "inner")
    (shop / "link").symlink_to(tmp_path / "outside")
    before = contents(tmp_path)
    model.reply(whole(path, "theirs\n"))

    run = command("change", "Add a file", "--yes", "--json", "--test", "true", status=1).json

    os.remove(run["patch"])
    assert contents(tmp_path) == before


def test_yes_approves_neither_a_removal_nor_failing_tests(command, model, shop, api):
    before = contents(shop)
    model.reply("DELETE README.md")
    run = command("change", "Tidy up", "--yes", "--json", status=3).json
    assert run["gate"]["kind"] == "removal" and run["id"] in command("inbox").out
    model.reply(ROUNDS, "That test is broken.")
    assert "The tests still fail" in command("change", "Round", "--yes", "--test", "false", status=3).err
    assert contents(shop) == before

    model.reply("DELETE README.md")
    assert command("change", "Tidy up", "--yes", "--may-remove", "README.md").out == "Removed README.md\n"


def test_the_models_question_is_answered_from_the_keyboard(command, model, shop, typing):
    model.reply("ASK To how many places?", ROUNDS)
    typing("\nTwo.\n")
    assert "To how many places?" in command("change", "Round", "--yes").err
    assert "The person answers: Two." in model.requests[1].text and (shop / "shop/cart.py").read_text() == ROUNDED


@pytest.mark.slow
def test_after_ctrl_c_watch_picks_the_run_up_and_runs_only_what_was_typed(command, model, shop, tmp_path):
    before, ran = contents(shop), tmp_path / "ran"
    model.reply(ROUNDS)
    interrupts = f"touch {ran}; kill -{signal.SIGINT} {os.getpid()}; sleep 60"
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        said = command("change", "Round", "--test", interrupts, "--no-sandbox", "--timeout", 900, status=130).err
    finally:
        signal.signal(signal.SIGINT, handler)
    _, _, run_id, *rest = shlex.split(said.partition("To go on: ")[2])
    assert contents(shop) == before and rest == ["--test", interrupts, "--no-sandbox", "--timeout", "900"]
    ran.unlink()

    assert "with --test" in command("watch", run_id, "--yes", status=3).err
    command("watch", run_id, "--test", CHECK, status=3)
    assert contents(shop) == before
    command("watch", run_id, "--yes")
    assert (shop / "shop/cart.py").read_text() == ROUNDED and not ran.exists()


def test_a_failed_run_leaves_the_tree_and_can_be_resumed(command, model, shop, tmp_path):
    before = contents(shop)
    model.reply(Refusal(401), ROUNDS)
    run = command("change", "Round", "--yes", "--json", status=1).json
    os.chdir(tmp_path)
    assert "No file here was changed" in command("watch", run["id"], "--resume", "--yes").out
    assert contents(shop) == before


def test_a_plain_folder(command, model, here, api):
    write(here, start := {"a.txt": "", ".gitignore": "*.log", "a.log": "", ".venv/a": ""})
    model.reply(whole("bin/run", "#!/bin/sh\n"))
    assert "needs a git checkout" in command("change", "Add a script", "--commit", status=2).err
    run = command("change", "Add a script", "--yes", "--json").json
    assert files(api, run).keys() == {*start, "bin/run"} - {"a.log", ".venv/a"}
    assert contents(here).keys() == {*start, "bin/run"} and os.access("bin/run", os.X_OK)

"""`change`, `ask` and `watch` in a checkout, against a real server."""

import os
import shlex
import signal
import sys
import venv

import pytest

from loopwright.checkout import trial
from tests.projects.client import files
from tests.projects.editing import change, whole
from tests.terminal.checkouts import BREAKS, CHECK, REPAIRS, ROUNDED, ROUNDS, SHOP, contents, git, repository, write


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
    test = "cat a.log node_modules/a/b.js link/a.txt tests/fixture.key more.txt; ls -A; rm -r shop a.log; env"

    run = command("change", "Add more", "--test", test, "--yes", "--json").json

    assert files(api, run).keys() == {*SHOP, "forced.log", "new.txt", "more.txt"}
    assert run["checks"]["output"].startswith("builtpackageoutsidekeymore\n")
    assert "\n.env\n" not in run["checks"]["output"] and api.token not in run["checks"]["output"]
    assert {path: file for path, file in contents(shop).items() if path != "more.txt"} == before


@pytest.mark.parametrize(("folder", "module"), [("", "rate"), ("src/", "rate"), ("src/", "acme.rate")])
def test_an_editable_install_does_not_hide_the_draft(command, model, here, monkeypatch, folder, module):
    path = f"{folder}{module.replace('.', '/')}.py"
    write(here, {"pyproject.toml": "", path: "RATE = 1\n"})
    monkeypatch.setenv("PYTHONPATH", str(here / folder))
    model.reply(change(path, "1", "2"))
    test = f"{sys.executable} -BP -c 'import {module}; print({module}.RATE)'"
    assert command("change", "Two", "--test", test, "--yes", "--json").json["checks"]["output"] == "2\n"


FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "billing" else None

sys.meta_path.append(Finder)
"""


def test_in_a_monorepo_the_tests_import_the_draft_of_each_installed_package(command, model, here, monkeypatch):
    paths = ["libs/core/src/core/rate.py", "libs/billing/code/__init__.py", "libs/late/late.py"]
    repository(here, dict.fromkeys(paths, "RATE = 1\n") | {"app/a.txt": ""})
    venv.create(here / ".venv", symlinks=True)
    # The two ways of an editable install: a folder on the path, and a finder.
    installed = {"core.pth": str(here / "libs/core/src"), "billing.pth": "import finder"}
    installed |= {"finder.py": FINDER.format(str(here / paths[1]))}
    write(next(here.glob(".venv/lib/*/site-packages")), installed)
    monkeypatch.setenv("PYTHONPATH", str(write(here.parent / "own", {"sitecustomize.py": "print('Mine.')"})))
    model.reply("".join(change(path, "1", "2") for path in paths))
    monkeypatch.chdir("app")
    code = f"import sys; sys.path.append({str(here / 'libs/late')!r}); import core.rate, billing, late; "
    test = shlex.join([str(here / ".venv/bin/python"), "-Bc", code + "print(core.rate.RATE, billing.RATE, late.RATE)"])

    output = command("change", "Two", "--test", test, "--yes", "--json").json["checks"]["output"]

    assert output == "Mine.\n2 2 2\n"


def test_a_workspaces_links_lead_to_the_draft(command, model, here):
    repository(here, {"packages/core/rate.js": "rate = 1\n"})
    write(here, {"node_modules/credentials/index.js": "theirs\n"})
    links = {"core": "../packages/core", "@acme/core": "../../packages/core", ".bin/rate": "../core/rate.js"}
    for name, target in links.items():
        (here / "node_modules" / name).parent.mkdir(exist_ok=True)
        (here / "node_modules" / name).symlink_to(target)
    model.reply(change("packages/core/rate.js", "1", "2"))
    test = "cd node_modules && cat core/rate.js @acme/core/rate.js .bin/rate credentials/index.js"
    output = command("change", "Two", "--test", test, "--yes", "--json").json["checks"]["output"]
    assert output == "rate = 2\n" * 3 + "theirs\n"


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


def test_after_ctrl_c_watch_picks_the_run_up_and_runs_only_what_was_typed(command, model, shop, tmp_path):
    before, ran = contents(shop), tmp_path / "ran"
    model.reply(ROUNDS)
    interrupts = f"touch {ran}; kill -{signal.SIGINT} {os.getpid()}; sleep 60"
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        said = command("change", "Round", "--test", interrupts, "--timeout", 900, status=130).err
    finally:
        signal.signal(signal.SIGINT, handler)
    _, _, run_id, *rest = shlex.split(said.partition("To go on: ")[2])
    assert contents(shop) == before and rest == ["--test", interrupts, "--timeout", "900"]
    ran.unlink()

    assert "with --test" in command("watch", run_id, "--yes", status=3).err
    command("watch", run_id, "--test", CHECK, status=3)
    assert contents(shop) == before
    command("watch", run_id, "--yes")
    assert (shop / "shop/cart.py").read_text() == ROUNDED and not ran.exists()


def test_a_failed_run_leaves_the_tree_and_can_be_resumed(command, model, shop, tmp_path):
    before = contents(shop)
    model.reply(*["No."] * 4, ROUNDS)
    run = command("change", "Round", "--yes", "--json", status=1).json
    os.chdir(tmp_path)
    assert "No file here was changed" in command("watch", run["id"], "--resume", "--yes").out
    assert contents(shop) == before


@pytest.mark.parametrize("start", [{}, {"a.txt": "", ".gitignore": "*.log", "a.log": "", ".venv/a": ""}])
def test_a_plain_folder(command, model, here, api, start):
    write(here, start)
    model.reply(whole("bin/run", "#!/bin/sh\n"))
    assert "needs a git checkout" in command("change", "Add a script", "--commit", status=2).err
    run = command("change", "Add a script", "--yes", "--json").json
    assert files(api, run).keys() == {*start, "bin/run"} - {"a.log", ".venv/a"}
    assert contents(here).keys() == {*start, "bin/run"} and os.access("bin/run", os.X_OK)


def test_a_test_command_that_never_ends_is_stopped_with_all_that_it_started(here):
    result = trial.run("(sleep 0.6; touch late) & echo first; yes", here, dict(os.environ), 0.3)
    assert result["exit_code"] is None and len(result["output"]) < 65_000
    assert result["output"].startswith("first") and result["output"].endswith("[Stopped after 0.3 seconds.]")
    assert trial.run("sleep 0.5; ls", here, dict(os.environ), 30) == {"exit_code": 0, "output": ""}

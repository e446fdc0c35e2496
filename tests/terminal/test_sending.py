"""What leaves the machine, and what a sync keeps."""

import os
import re

import pytest

from loopwright.checkout.listings import Listings
from loopwright.checkout.sync import catch_up, sync
from loopwright.checkout.tree import Tree
from tests.projects.client import edit_by_hand, files, zipped
from tests.projects.editing import change, whole
from tests.terminal.checkouts import ROUNDS, SHOP, git, repository, write

KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{'b3BlbnNzaC1r' * 5}\n-----END OPENSSH PRIVATE KEY-----\n"


@pytest.fixture
def ask(command, model):
    """Gives the prompt."""

    def give(question="What is this?"):
        model.reply("A shop.")
        command("ask", question)
        return model.requests[-1].text

    return give


def active(api):
    (project,) = api.all("/api/projects")
    return api.get(f"/api/generations/{project['active_generation_id']}")


def stored(api):
    return {path: data.decode() for path, data in files(api, active(api)).items()}


def test_a_repository_of_dotfiles_is_no_checkout(ask, command, api, here, monkeypatch):
    repository(here, {".zshrc": "alias l=ls\n", "code/README.md": "Mine\n"})
    write(here, {"diary.txt": "Dear diary\n", "code/shop/a.py": "A = 1\n"})
    monkeypatch.setenv("HOME", str(here))
    assert "no project's folder" in command("ask", "What?", status=2).err
    os.chdir("code/shop")
    assert "A = 1" in ask() and stored(api) == {"a.py": "A = 1\n"}


def test_a_repository_holds_a_folder_only_under_a_folder_that_it_tracks(shop):
    write(shop, {"shop/new/a.py": "", "elsewhere/app/a.py": "", "sh*/a.py": ""})
    for folder in ("", "shop", "shop/new"):
        assert Tree.around(shop / folder) == Tree(shop, True)
    for folder in ("elsewhere", "elsewhere/app", "sh*"):
        assert Tree.around(shop / folder) == Tree(shop / folder, False)


def test_no_data_folder_is_sent(ask, command, api, shop, monkeypatch):
    write(shop, {"own/tools.json": "{}", "var/other/loopwright.sqlite3": "", "var/other/logs/terminal.log": "Log"})
    git(shop, "add", "var")
    monkeypatch.setenv("LOOPWRIGHT_HOME", "own")
    ask()
    assert stored(api) == SHOP
    for source in ("own", "own/tools.json", "var/other"):
        assert "never sent" in command("research", "Why?", source, status=2).err
    monkeypatch.setenv("LOOPWRIGHT_HOME", ".")
    assert "never sent" in command("ask", "Why?", status=2).err


@pytest.mark.parametrize("is_git", [True, False])
def test_plain_text_behind_a_filter_stays(ask, api, here, is_git):
    plain = {"vault/db.yml": "password: hunter2\n", "a.csv": "1,2\n"}
    repository(here, plain) if is_git else write(here, plain)
    ask()
    write(here, {".gitattributes": "vault/** filter=git-crypt\n*.csv filter=lfs\n", "vault/new.yml": "hunter3\n"})
    assert "hunter" not in ask("What is in vault/db.yml and vault/new.yml?")
    assert stored(api).keys() == {".gitattributes", "a.csv"}


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_flagged_file_is_sent_as_git_has_it(ask, api, shop, flag):
    git(shop, "update-index", flag, "README.md", "check.py")
    write(shop, {"README.md": "Shop\npassword: hunter2\n"})
    assert "hunter" not in ask("What is in README.md?") and stored(api) == SHOP


def test_an_untracked_files_text_is_in_no_history(ask, shop):
    ask()
    write(shop, {"database.yml": "password: hunter2\n", "dump.sql": "hunter3\n", "README.md": "Store\n"})
    prompt = ask()
    assert "+Store" in prompt and "hunter" not in prompt
    write(shop, {"database.yml": "source: from-env\n", "new.py": "NEW = 1\n"})
    (shop / "dump.sql").unlink()
    git(shop, "add", "database.yml")
    prompt = ask()
    assert "from-env" in prompt and not re.search("hunter|NEW", prompt)
    git(shop, "add", "new.py")
    assert "NEW = 1" in ask()


def test_a_file_that_a_change_made_is_shown_until_the_person_writes_in_it(ask, command, model, shop):
    write(shop, {"mine.yml": "password: hunter2\nport: 1\n"})
    model.reply(whole("made.yml", "host: fill-in\n") + change("mine.yml", "port: 1", "port: 2"))
    command("change", "Add a template, and raise the port in mine.yml", "--yes")
    prompt = ask()
    assert "made.yml\n```\nhost: fill-in" in prompt and "hunter" not in prompt
    write(shop, {"made.yml": "password: hunter3\n"})
    assert "hunter" not in ask()


def test_a_folder_of_sources_sends_no_secret(client, api, here, tmp_path):
    write(tmp_path, {"outside/.env": "A=hunter1\n"})
    papers = {"a.txt": "Use postgres://app:hunter2@db now.", "deploy_key": KEY, "wide.txt": KEY.encode("utf-16")}
    papers |= {"data/terminal_token": "hunter3", "data/terminal.log": "hunter4", "b.txt": f"ghp_{'a1' * 18}"}
    papers |= {".gitattributes": "crypt.txt filter=git-crypt", "crypt.txt": "hunter5"}
    papers |= {"more.zip": zipped({"c.txt": "Plain.", "keys/deploy_key": KEY})}
    write(here / "papers", papers)
    write(here, {"named_key": KEY})
    (here / "papers/link.txt").symlink_to(tmp_path / "outside/.env")

    sources = api.all(f"/api/batches/{client.add_documents(['papers', 'named_key'])}/sources")

    texts = [api.get(f"/api/sources/{source['id']}")["text"].strip() for source in sources]
    assert sorted(texts) == ["Plain.", "Use postgres://app:[secret]@db now."]


def test_an_edit_in_the_console_is_kept_until_the_checkout_has_it(ask, command, model, api, shop):
    ask()
    cart = SHOP["shop/cart.py"]
    edit = edit_by_hand(api, active(api), {"shop/cart.py": cart.replace("0.2", "0.3"), "a.md": "A\n", "check.py": None})
    edited = stored(api)
    assert "TAX = 0.3" in ask() and active(api)["id"] == edit["id"]

    for name in ("b", "c", "a"):
        write(shop, {"shop/cart.py": cart.replace("(a)", f"({name})"), "README.md": f"{name}\n"})
        ask()
        both = edited["shop/cart.py"].replace("(a)", f"({name})")
        assert stored(api) == edited | {"shop/cart.py": both, "README.md": f"{name}\n"}

    model.reply("A shop.")
    told = command("ask", "What?").err
    assert "lack its change to a.md, check.py, shop/cart.py" in told
    command(*re.search(r"loopwright (watch \S+)", told)[1].split())
    assert "TAX = 0.3" in (shop / "shop/cart.py").read_text() and not (shop / "check.py").exists()
    ask()
    git(shop, "checkout", ".")
    (shop / "a.md").unlink()
    ask()
    assert stored(api) == SHOP


def test_what_the_checkout_lacks_and_overrules_is_reported(client, api, shop):
    first = sync(Listings(client, Tree(shop, True))).version
    second = first.edit({"README.md": "Store\n", "a.md": "1\n"})
    third = second.edit({"a.md": "2\n", "b.md": "B\n"})
    write(shop, {"README.md": "Mart\n", "a.md": "2\n"})

    synced = sync(Listings(client, Tree(shop, True)))

    assert [(change["id"], change["paths"]) for change in synced.lacking] == [(third.id, ["b.md"])]
    assert [(change["id"], change["paths"]) for change in synced.overruled] == [(second.id, ["README.md"])]
    assert stored(api) == SHOP | {"README.md": "Mart\n", "a.md": "2\n", "b.md": "B\n"}
    again = sync(Listings(client, Tree(shop, True)))
    assert (again.version.id, again.lacking, again.overruled) == (synced.version.id, synced.lacking, [])
    exact = catch_up(Listings(client, Tree(shop, True)), again.version)
    assert (
        "b.md" not in exact.files()
        and sync(Listings(client, Tree(shop, True))).version.files() == again.version.files()
    )


def test_a_change_that_was_taken_back_here_is_not_kept(ask, command, model, api, shop):
    ask()
    edit_by_hand(api, active(api), {"README.md": "Store\n"})
    model.reply(ROUNDS)
    command("change", "Round the total", "--yes")
    git(shop, "checkout", ".")
    ask()
    assert stored(api) == SHOP | {"README.md": "Store\n"}

"""The other three jobs, and what all commands share."""

import json
import subprocess
import sys

import docx
import pytest

from loopwright.terminal.screen import Screen
from tests.support import planning
from tests.support.deployment import ROOT, free_port
from tests.support.research import BULK, SOURCES, researcher
from tests.support.servers.mcp_server import lines
from tests.support.tools import CLERK, append, calling, mcp_file
from tests.terminal.checkouts import write

INTERVIEW = """
name: Debate
roles: [{name: host, prompt: You ask.}, {name: guest, human: true}]
steps: [{speaker: host}, {speaker: guest, instruction: Answer the host.}, {speaker: host}]
"""


def test_a_cited_answer_from_files_and_a_follow_up(command, client, model, here):
    model.script(researcher)
    write(here, {"nile.txt": SOURCES["Nile"], "long.txt": BULK["Bulk"]})
    done = command("ask", "How long is the Nile?", "nile.txt", "long.txt")
    assert "It is so. [1]" in done.out and "[1] nile.txt" in done.out and "Read in part: long.txt (" in done.out
    (first,) = client.runs()
    second = client.run(command("ask", "And its delta?", "--after", first.url, "--json").json["id"])
    assert (second["after"], second.content) == (first.id, "It is so. [1]")
    assert second.research().wait().gate.kind == "research_plan"
    command("ask", "Why?", "nile.txt", "--after", first.id, status=2)


def test_research_from_files_and_folders_to_a_document(command, model, here, api):
    model.script(researcher)
    write(here, {"nile.txt": SOURCES["Nile"], "more/deep/rhine.md": SOURCES["Rhine"], "more/a.bin": bytes(range(256))})
    write(here, {"more/.hidden": "Hidden.", "more/secrets.txt": "Secret."})

    done = command("research", "How do they compare?", "nile.txt", "-o", "report.docx", "more", "--yes")

    assert "1. Nile length" in done.err and "Left out more/a.bin" in done.err
    assert "On Nile length" in "".join(paragraph.text for paragraph in docx.Document("report.docx").paragraphs)
    assert [batch["source_count"] for batch in api.all("/api/batches")] == [2]
    (run,) = api.all("/api/runs")
    assert (api.run(run)["dig"], api.run(run)["verify"]) == (True, False)
    assert "a.bin" in command("research", "Why?", "nile.txt", "more/a.bin", status=2).err
    assert len(api.all("/api/batches")) == 1


def test_a_plan_waits_in_the_inbox_and_is_steered_from_the_keyboard(command, model, typing):
    model.script(planning.team)
    run = command("plan", "Open a bakery", "--iterations", "2", "--json", status=3).json
    assert [row["id"] for row in command("inbox", "--json").json] == [run["id"]]

    typing("what\na\nClose on Mondays.\ny\n")
    assert "The plan so far" in command("watch", run["id"], status=3).err
    assert "Close on Mondays." in planning.asked(model, "proposer")[1]
    typing("y\n")
    assert "# The plan" in command("watch", f"http://host/plans/{run['id']}").out
    assert "Nothing waits" in command("inbox").err

    typing("n\n")
    assert "rejected" in command("plan", "Open another", "--iterations", "2", status=1).err


def test_a_plan_is_saved_in_each_format_of_the_server(command, model, here):
    model.script(planning.team)
    run = command("plan", "Open a bakery", "--iterations", "1", "--yes", "--json", "-o", "plan.docx").json
    assert "The plan" in "".join(paragraph.text for paragraph in docx.Document("plan.docx").paragraphs)
    command("watch", run["id"], "-o", "plan.html")
    assert "The plan</h" in (here / "plan.html").read_text()


def test_a_flow_by_name_or_from_a_file_with_a_turn_of_ones_own(command, model, here, typing, api):
    assert "Reply 1" in command("play", "design-review", "A cache").out
    flows = api.all("/api/flows")
    write(here, {"interview.yaml": INTERVIEW})
    command("play", "interview.yaml", "Bread", "--yes", status=3)
    typing("Flour, \\\nand water.\n")
    command("play", "interview.yaml", "Bread", "-o", "talk.md")
    assert "Flour,\nand water." in (here / "talk.md").read_text() and api.all("/api/flows") == flows


@pytest.mark.slow
def test_yes_approves_no_tool(command, deploy, model, here, typing, monkeypatch):
    server = deploy(LOOPWRIGHT_MCP=mcp_file(here))
    monkeypatch.setenv("LOOPWRIGHT_URL", server.url)
    monkeypatch.setenv("LOOPWRIGHT_TOKEN", server.token)
    write(here, {"clerk.json": json.dumps({"name": "Clerk", "roles": CLERK, "steps": [{"speaker": "a"}]})})
    model.reply(calling(append("one")), "Done.")
    done = command("play", "clerk.json", "Books", "--yes", "--json", status=3)
    assert "books.append" in done.err and lines(here / "ledger.txt") == []
    typing("y\n")
    assert "Done." in command("watch", done.json["id"]).out and lines(here / "ledger.txt") == ["one"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["change"], "REQUEST"),
        (["ask", " "], "it is empty"),
        (["research", "Why?", "gone.pdf"], "no file or folder gone.pdf"),
        (["research", "Why?", "a.md", "-o", "a.pdf"], "Use .md or .html or .docx"),
        (["research", "Why?", "a.md", "-o", "a.md"], "would be overwritten"),
        (["plan", "Go", "-o", "gone/a.md"], "no folder gone"),
        (["plan", "Go", "--model", "none"], "none"),
        (["play", "gone", "Topic"], "You have: Debate"),
        (["watch", "12"], "not a run's id"),
    ],
)
def test_wrong_use_starts_nothing(command, here, api, arguments, cause):
    write(here, {"a.md": "Text."})
    assert cause in command(*arguments, status=2).err
    assert api.all("/api/runs") == []


def test_settings_that_cannot_work(command, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_TOKEN", "wrong")
    assert command("inbox", "--json", status=1).json["error"]["code"] == "authentication_failed"
    monkeypatch.setattr("loopwright.terminal.command.FIRST_PATIENCE", 0)
    monkeypatch.setenv("LOOPWRIGHT_URL", f"http://127.0.0.1:{free_port()}")
    assert "does not answer" in command("inbox", status=1).err
    monkeypatch.delenv("LOOPWRIGHT_TOKEN")
    assert "Set LOOPWRIGHT_TOKEN" in command("inbox", status=2).err
    monkeypatch.setenv("LOOPWRIGHT_URL", "localhost:8000")
    assert "an address like" in command("inbox", status=2).err


def test_a_remote_command_loads_no_django_and_makes_no_data_folder(api, tmp_path):
    variables = {"LOOPWRIGHT_URL": api.url, "LOOPWRIGHT_TOKEN": api.token, "HOME": str(tmp_path / "home")}

    def give(word):
        command = [sys.executable, "-X", "importtime", ROOT / "manage.py", word]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True)

    assert "django" not in give("inbox").stderr and not (tmp_path / "home").exists()
    shown = give("--help")
    assert shown.stdout.index("change") < shown.stdout.index("serve ") and "httpx" not in shown.stderr


def test_no_text_steers_the_terminal(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    screen, text = Screen(as_json=False), "a\x1b]52;c;b\x07 [red]c[/red] \rd &#27;]0;e &#x9b; \u202e"
    for show in (screen.say, screen.diff, screen.markdown, screen.result):
        show(text)
        shown = "".join(capsys.readouterr())
        assert "[red]c[/red]" in shown and not any(sign in shown for sign in ("\x1b]", "\x07", "\r", "\x9b", "\u202e"))
    screen.markdown("It gives a Vec<String>.")
    assert "Vec<String>" in capsys.readouterr().err


def test_a_schedule_is_added_listed_and_removed(command):
    assert "takes" in command("schedule", "0 7 * * *", status=2).err
    command("schedule", "0 7 30 2", "--play", "Debate", "Trains", status=2)
    made = command("schedule", "0 7 29 2 *", "--play", "Debate", "Trains", "--timezone", "Asia/Tokyo", "--json").json
    [own] = [row for row in made if row["topic"] == "Trains"]
    assert f"{own['id']}  0 7 29 2 * Asia/Tokyo  next " in command("schedule").out
    assert own["id"] not in command("schedule", "--remove", own["id"]).out

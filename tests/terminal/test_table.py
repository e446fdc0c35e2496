import csv

from tests.support.model_server import Refusal
from tests.support.tables import FEE, LAW, filler
from tests.terminal.checkouts import write

COLUMNS = ("--column", "Law: Law?", "--column", "Fee (EUR) (number): Fee?")


def test_a_folder_to_a_file_with_a_pilot_and_a_retry(command, model, here, api, typing):
    model.script(lambda request: Refusal(400, "Not now.") if "Fee: 7 " in request.text else filler(request))
    write(here, {f"deals/{number:02}.txt": f"Law: Peru.\n\nFee: {number} euros." for number in range(24)})
    write(here, {"deals/10a.txt": bytes(range(256)), "deals/secrets.txt": "Secret.", "deals/more/03.txt": "Law: Chad."})

    waiting = command("table", "deals", *COLUMNS, status=3)
    assert "Fee (EUR): 2\n    “Fee: 2 euros.”" in waiting.err and "Rows left: 22," in waiting.err
    assert "10a.txt" in waiting.err and "Left out deals/secrets.txt" in waiting.err and len(model.requests) == 3
    [run], [batch] = api.all("/api/runs"), api.all("/api/batches")

    typing("y\n")
    assert "2 failed: " in command("watch", run["id"], "-o", "deals.csv", status=1).err
    model.script(filler)
    command("watch", run["id"], "--resume", "-o", "deals.csv")
    with open(here / "deals.csv", encoding="utf-8-sig", newline="") as file:
        rows = [row[:3] for row in csv.reader(file)]
    assert rows[1:] == [
        *([f"{number:02}.txt", "Peru", str(number)] for number in range(24)),
        ["more/03.txt", "Chad", ""],
    ]
    assert len(model.requests) == 26

    # Its search is prepared only once something searches.
    assert not api.get(f"/api/batches/{batch['id']}")["indexed"]
    assert api.get(f"/api/batches/{batch['id']}/search?q=Chad")["results"][0]["source_title"] == "more/03.txt"


def test_a_flow_on_each_row_of_a_file(command, model, here):
    write(here, {"ideas.csv": "Idea\nTea\n"})
    done = command("table", "--rows", "ideas.csv", "--play", "Talk: Design review: On {Idea}", "--yes", "--json")
    assert done.json["rows"][0]["cells"]["Talk"]["status"] == "found" and "On Tea" in model.requests[0].text
    assert "NAME: QUESTION" in command("table", "ideas.csv", "--column", "Why?", status=2).err
    assert "circle" in command("table", "ideas.csv", "--column", "A: {A}?", status=2).err
    assert "overwritten" in command("table", "--rows", "ideas.csv", *COLUMNS, "-o", "ideas.csv", status=2).err


def test_the_client_edits_a_table(client, model):
    model.script(filler)
    table = client.table([LAW | {"name": "Said"}], rows=[{"Law": "Peru", "Fee": 4}]).wait()
    table = table.set_columns([*table.columns, FEE | {"name": "Sum"}]).add_rows([{"Law": "Chad"}])
    table = table.pin(1, {"Said": "Chile"}).wait()
    assert [(row["cells"]["Said"]["value"], row["cells"]["Sum"]["value"]) for row in table.rows()] == [
        ("Chile", 4),
        ("Chad", None),
    ]
    assert table.compare("Law", "Said")["rows"] == [1] and client.run(table.id).export("md").count(b"\n") == 4

"""Rows that a person gives, flows as columns, and the table as pages and files."""

import csv
import io
import json
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from engine.errors import BadInput, TooLarge
from knowledge.readers.office.package import Package
from knowledge.readers.office.sheet_size import first_sheet_shows
from tables import limits
from tables.files import rows_in_file
from tests.projects.client import zipped
from tests.support import flows
from tests.support.tables import FEE, LAW, OPENING, Table, filler


def test_a_flow_on_every_row_with_two_models_is_a_comparison(api, model):
    def player(request):
        if request.text.startswith(OPENING):
            return filler(request)
        return "Odd" if request.model == "priced" and "about tea" in request.text else "Fine"

    model.script(player)
    flow = api.post("/api/flows", flows.flow_of(flows.straight(1)))
    small, large = (each["id"] for each in api.all("/api/models")[:2])
    play = {"flow_id": flow["id"], "topic": "Talk about {Drink}"}
    columns = [play | {"name": "Small", "model": small}, play | {"name": "Large", "model": large}]
    table = Table(api, *columns, rows="Drink,Expected\ntea,fine\nmilk,secret\n")
    assert (table["status"], table["usage"]["calls"], table.column("Large")) == ("completed", 4, ["Odd", "Fine"])
    comparison = api.get(f"{table.path}/compare")
    assert (comparison["compared"], comparison["rows"]) == (2, [1])
    assert [(side["name"], side["cells"]) for side in comparison["columns"]] == [("Small", 2), ("Large", 2)]
    assert [row["title"] for row in table.rows("?column=Small&differ=Expected")] == ["milk"]
    session = api.get(f"/api/sessions/{table.column('Small', 'session_id')[1]}")
    assert (session["topic"], session["parent_id"]) == ("Talk about milk", table["id"])
    assert [run["id"] for run in api.all("/api/runs")] == [table["id"]]

    table.edit(*columns, {"name": "Asked", "ask": "Drink {Drink}"})
    assert not any("secret" in request.text for request in model.requests)
    table.pin(2, cells={"Drink": "more about tea"})
    assert table.settle().column("Large") == ["Odd", "Odd"]


def test_rows_are_sorted_filtered_and_paged(api, model):
    rows = [{"Law": law, "Fee": fee} for law, fee in (("Éire", "9"), ("peru", "10"), ("Chad", None), ("Peru", "-2"))]
    table = Table(api, LAW | {"name": "L"}, FEE | {"name": "F"}, rows=rows[:3])
    assert table.post("rows", rows=rows[3:])["usage"]["calls"] == 4

    def ids(query):
        return [row["id"] for row in table.rows(f"?{query}")]

    assert ids("sort=Fee") == [4, 1, 2, 3] and ids("sort=F&descending=true") == [2, 1, 4, 3]
    assert (ids("q=éIRE"), ids("column=L&value=PERU"), ids("column=L&status=absent")) == ([1], [2, 4], [])
    assert [run["id"] for run in api.all("/api/runs?text=éire")] == [table["id"]]
    page = api.get(f"{table.path}/rows?sort=title&limit=3")
    assert (page["count"], [row["id"] for row in api.get(page["next"])["results"]]) == (4, [1])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ('"rows": [{"A": 1e999}]', "too large"),
        ('"rows": [{"A": 1, "a ": 2}]', "twice"),
        ('"rows": [{"law": 1}]', "Two columns"),
        ('"rows": "A\\n"', "no rows"),
        ('"rows": [1]', "list of objects"),
        ('"pilot": 1', "batch_id"),
        ('"rows": "A' + "\\n1" * 10_001 + '"', "10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_rows_are_refused_with_the_cause_and_leave_nothing(local_api, fields, words):
    body = f'{{"columns": [{json.dumps(LAW)}], {fields}}}'
    answer = local_api.http.post("/api/tables", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code in (400, 413) and words in answer.text and local_api.all("/api/tables") == []


def test_no_text_becomes_a_formula_in_an_export(api, model):
    table = Table(api, LAW | {"name": "=Law"}, FEE, sources={"@Lease": "Law: =1+1.\n\nFee: -5 euros."})
    head, row = csv.reader(io.StringIO(table.export("csv").content.decode("utf-8-sig")))
    assert head[:5] == ["Source", "'=Law", "Fee", "'=Law (status)", "'=Law (quotes)"]
    assert row[:5] == ["'@Lease", "'=1+1", "-5", "found", "“Law: =1+1.”"]
    sheet = openpyxl.load_workbook(io.BytesIO(table.export("xlsx").content)).active
    assert [cell.value for cell in sheet[2][:3]] == ["@Lease", "=1+1", -5]
    assert "f" not in {cell.data_type for cells in sheet for cell in cells}
    assert table.export("json").json()["rows"] == table.rows()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_file_gives_the_rows(api, model):
    file = workbook([], ["Law", "Signed"], ["Peru", datetime(2024, 5, 1)], [None], ["Chad", date(2020, 1, 2), 7])
    form = {"columns": json.dumps([LAW | {"name": "Answer"}]), "pilot": 5}
    table = api.post("/api/tables", data=form, files={"rows": ("rows.xlsx", file)}, wait=60)
    assert (table["status"], table["inputs"]) == ("completed", ["Law", "Signed", "Column 3"])
    cells = api.get(f"/api/tables/{table['id']}/rows/1")["cells"]
    assert [cell["value"] for cell in cells.values()] == ["Peru", "2024-05-01", None, "Peru"]


def test_csv_as_people_save_it():
    rows = [{"Größe": "1,5", "Text": "two\n  lines; and a “quote”"}]
    text = 'Größe;Text\r\n1,5;"two\r\n  lines; and a “quote”"\r\n;\r\n'
    assert [rows_in_file(text.encode(name)) for name in ("utf-8-sig", "utf-16")] == [rows, rows]
    assert rows_in_file(b'Size\n5" nail\nwide, and long\n') == [{"Size": '5" nail'}, {"Size": "wide, and long"}]
    for bad, cause in ((b'A,B\n"open,1\n2,3\n', "quotes"), (b"A,A\n1,2\n", "twice"), (b"PK\x03\x04 no", "XLSX")):
        with pytest.raises(BadInput, match=cause):
            rows_in_file(bad)


def test_a_workbook_with_too_many_rows_is_refused_before_its_end_is_read():
    def with_rows(row):
        more = row * (limits.ROWS + 2000)
        with zipfile.ZipFile(io.BytesIO(workbook(["Law"], ["Peru"]))) as book:
            parts = {name: book.read(name).decode() for name in book.namelist()}
        return zipped({name: part.replace("</sheetData>", f"{more}</sheetData>") for name, part in parts.items()})

    # Read whole, this would be refused for its formulas, which have no results.
    with pytest.raises(TooLarge, match="over 10,000 rows"):
        rows_in_file(with_rows("<row><c><v>1</v></c><c><f>A1</f></c></row>"))
    unseen = '<row><c t="str"><f>""</f><v></v></c></row><row hidden="1"><c><v>1</v></c></row>'
    assert not first_sheet_shows(Package(with_rows(unseen)), 3)


def test_a_workbook_gives_what_it_shows_under_its_title():
    book = openpyxl.Workbook()
    rows = [
        ["Stock, 2024"],
        [],
        ["Code", "Share", "Note", "Units", "Key"],
        [7, 0.15, "two\nlines", 2.5, "k"],
        [8, 1, "old"],
    ]
    for row in rows:
        book.active.append(row)
    book.active["A4"].number_format, book.active["B4"].number_format = "000", "0%"
    book.active.row_dimensions[5].hidden = book.active.column_dimensions["E"].hidden = True
    book.save(file := io.BytesIO())
    assert rows_in_file(file.getvalue()) == [{"Code": "007", "Share": "15%", "Note": "two\nlines", "Units": 2.5}]
    assert rows_in_file(b"Stock\n\nName,Town\nAda,York\n") == [{"Name": "Ada", "Town": "York"}]
    with pytest.raises(BadInput, match="More than one row may name"):
        rows_in_file(b",Home,,Away\nTeam,Won,Lost,Drawn\nYork,1,2,3\n")
    with pytest.raises(BadInput, match="formula in B2"):
        rows_in_file(workbook(["A", "B"], [1, "=A2"]))

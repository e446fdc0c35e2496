"""A value stands under a name only if that is beyond doubt, and a grid keeps its names in every passage."""

import openpyxl
import pytest

from knowledge import limits
from knowledge.passages import passages
from knowledge.readers.delimited import csv_rows
from knowledge.readers.office.package import Package
from knowledge.readers.office.sheets import sheets_of
from knowledge.search import shards
from tests.knowledge.files import saved
from tests.knowledge.readers.reading import read


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ('Part\tSize\n"Long pipe\t12\nBolt\t3"\nNut\t4\n', ['"Long pipe|12', 'Bolt|3"', "Nut|4"]),
        ('Part,Size\n"Pipe,12\nNut,4\n', ['"Pipe|12', "Nut|4"]),
        ('Part,Size\n"Pipe,12\nNut,4\nBolt,3"\n', ['"Pipe|12', "Nut|4", 'Bolt|3"']),
        ('Day;Site;mm\n1;";3\n2;";4\n', ['1|"|3', '2|"|4']),
        ('No,Note,mm\n1,"wet, cold\ndry, hot",3\n', ["1|wet, cold dry, hot|3"]),
        ("12,50\n7,25\n", ["7,25"]),
        ("Name,Role\n\nAda,Chair\n\nBo,Clerk\n\n", ["Ada|Chair", "Bo|Clerk"]),
    ],
)
def test_the_cells_of_a_csv(table, rows):
    assert ["|".join(row) for row in csv_rows(table)][1:] == rows


@pytest.mark.parametrize(
    ("table", "records"),
    [
        ("Site,Temp, in C,Rain\nA,12,5\n", ["Site: A; Temp, in C: 12; Rain: 5"]),
        ("Site, Temp, Rain\nA,n/a,5\nB,3,\n", ["Site: A; Temp: n/a; Rain: 5", "Site: B; Temp: 3"]),
        ("Preis\n1.234,50 €\n7,25 €\n", ["Preis: 1.234,50 €", "Preis: 7,25 €"]),
        ("x,y\n12,50\n7,2019\n", ["x: 12; y: 50", "x: 7; y: 2019"]),
        (
            "Rivers;;\n\n;2020;2021\nNile;12;14\n\nBy our count;;\n",
            ["Rivers", "Nile; 2020: 12; 2021: 14", "By our count"],
        ),
        ("Site,mm\nA,1\nA,2\n", ["Site: A; mm: 1", "Site: A; mm: 2"]),
    ],
)
def test_names_that_are_beyond_doubt_stand_beside_each_value(table, records):
    document = read(table, "a.csv")
    assert (document.text.split("\n\n"), document.warnings) == (records, [])


@pytest.mark.parametrize(
    "table",
    [
        "Ada,Chair,Leeds\nBo,Clerk,York",
        "Ada,ada@example.org,Leeds\nBo,bo@example.com,York",
        "2024-01-05,Opened\n2024-11-20,Closed",
        "Customer,Harbour Cafe\nInvoice,4471\nDays,30",
        "Customer,Harbour Cafe,Seller,Mill\nInvoice,4471,Days,30",
        "Size,10,20,30\nA,1,,3",
        "Site,Depth,Rain\n,m,mm\nA,1,2",
        "Site,Share,Cost\n,%,$\nA,1,2",
        "Site,In,In\nA,1,2",
        "Made by,us\nSite,In,Out\nA,1,2",
        "Part,Units,Price\nNails,500,2\nShift,Hours\nDay,38",
        "Part,Units,Price\nNails,500,2\nNuts,7,3\nStaff,2023,2024\nDay,38,40",
        "Part,Units,Price\nNails,500,2\nStaff,2024-01-01,2024-02-01\nDay,38,40",
        "Part,Units,Price\nNails,500,2\n\nTax rate,20",
        "Part,Units,Price\n" + "Nails,500,2\n" * 55 + "Shift,Hours,Rate\nDay,38,21",
    ],
    ids=lambda table: table[-30:],
)
def test_any_doubt_keeps_the_grid(table):
    assert read(table, "a.csv").text == table.replace("\n\n", "\n").replace(",", " | ").replace("\n |", "\n|")


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("Site,mm\nA,1\nB,2,5\nC,3\n", "more cells than there are names"),
        ("Temp, in C\n12,5\n-3,25\n", "“Temp, in C” was read as one column"),
        ('No,Part,mm\n1,"Pipe,12\n2,Bolt",3\n', "join several lines in row 2"),
    ],
)
def test_a_table_that_can_be_read_in_two_ways_has_a_warning(table, warning):
    [given] = read(table, "a.csv").warnings
    assert warning in given


@pytest.mark.parametrize("row", ["Shift,Hours,Rate", "Staff,2023,2024", "Staff,1,2024-01-01", "Shifts,,", "a,1,2,3"])
def test_a_doubt_far_down_keeps_the_grid_too(row):
    rows = "Nails,500,2\nNuts,2019,3\nPins,7,n/a\n" * 400
    assert read(f"Part,Units,Price\n{rows}{rows}", "a.csv").text.startswith("Part: Nails")
    assert read(f"Part,Units,Price\n{rows}{row}\n{rows}", "a.csv").text.startswith("Part | Units")


def passages_of(table):
    text = read(table, "a.csv").text
    return [text[start:end].split("\n") for start, end in passages(text)]


def test_each_passage_of_a_grid_has_the_names_that_its_values_stand_under():
    first, second = ("".join(f"{name} {n},{n},{n}\n" for n in range(300)) for name in ("Farm", "Shift"))
    found = passages_of(f"Site,Yield,Yield\n,May,June\n{first}Shift,Hours,Rate\n{second}")
    assert all(lines[:2] == ["Site | Yield | Yield", "| May | June"] for lines in found)
    for lines in found:
        shifts = [at for at, line in enumerate(lines) if line.startswith("Shift ") and "Hours" not in line]
        assert not shifts or lines[shifts[0] - 1] == "Shift | Hours | Rate"
    assert sum(line[-1].isdigit() for lines in found for line in lines) == 600


def test_a_grid_too_wide_to_repeat_its_names_is_cut_into_bands():
    names = ["Person", *(f"What do you think of proposal {n}?" for n in range(80))]
    rows = [[f"P{person}", *(f"yes{person}-{n}" for n in range(80))] for person in range(30)]
    found = set()
    for top, *lines in passages_of("\n".join(map(",".join, [names, *rows]))):
        for cells in (line.split(" | ") for line in lines):
            found |= {(cells[0], *pair) for pair in zip(top.split(" | "), cells, strict=True)}
    assert found == {(row[0], *pair) for row in rows for pair in zip(names, row, strict=True)}


def test_a_sheet_that_its_names_would_make_too_long_stays_a_grid(monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_CHARACTERS", 500)
    assert read("Rainfall,Sunshine\n" + "1,2\n" * 50, "a.csv").text == "Rainfall | Sunshine" + "\n1 | 2" * 50


def test_a_sheet_has_its_hidden_rows_and_a_merged_number_once():
    book = openpyxl.Workbook()
    for row in [["Crop", "kg", "Key"], ["Beans", 4, "a"], ["Peas", None, "b"], [], [], ["Rye", 7, "c"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.row_dimensions[6].hidden = book.active.column_dimensions["C"].hidden = True
    [sheet] = sheets_of(Package(saved(book)))
    assert sheet.rows[2:] == [["Peas", "4"], [], ["Rye", "7"]]
    assert [row[1] for row in sheet.values[1:] if row] == [4, None, 7]
    assert (sheet.hidden_rows, sheet.hidden_columns) == ({4}, 1)
    assert read(saved(book)).text == "Sheet\n\nCrop | kg\nBeans | 4\nPeas | 4"


def test_a_long_sheet_gets_vectors_for_its_start_and_its_prose(monkeypatch):
    monkeypatch.setattr(shards, "ALWAYS_BY_MEANING", 1)
    rows = [f"Oak,2020,{n}.5" for n in range(3000)]
    rows[-1] = "It was felled long before anyone who lives here could have seen it,2020,1"
    text = read("\n".join(["Kind of tree,Year of planting,Age in years", *rows]), "a.csv").text
    [made] = shards.make_shards([shards.Text(text)])
    assert [shard.by_meaning for shard in made] == [True, False, True]

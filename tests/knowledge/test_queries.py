"""Queries on sheets."""

import io
import json
import re
import zipfile

import docx
import openpyxl
import pytest

from knowledge import limits
from knowledge.models import QueryTable, Source
from knowledge.queries.columns import typed
from knowledge.queries.database import Database, QueryFailed, Table
from knowledge.queries.files import tables_as_json
from knowledge.readers.layout.grids import grid_parts
from knowledge.reading import Shelf
from tests.support import flows, planning
from tests.support.research import Research, asked, new_batch, researcher
from tests.support.routes import browser_of
from tests.support.tools import calling

SALES = "Region;Code;Amount\n" + "North;007;1.200,10 €\nSouth;010;0,20 €\n" * 250
TOTAL = "SELECT sum(amount) AS total, count(*) AS n FROM sales_2024"
RESULT = "total | n\n300075.00 | 500\n\nAmount is in €."


def upload(api, batch, name, data):
    return api.post(f"/api/batches/{batch['id']}/sources", files={"file": (name, data)})


def computing(query, text):
    def script(request):
        if request.text.startswith("You are the verifier"):
            return planning.verdict()
        found = re.search(r"as the result of the query .*\n(\[cite:\d+\])", request.text)
        if found or request.messages[-1]["role"] == "tool":
            return text.format(found[1] if found else "")
        return calling(("sql", {"query": query}))

    return script


@pytest.fixture
def batch(api):
    batch = new_batch(api, {})
    return batch | {"source": upload(api, batch, "Sales 2024.csv", SALES.encode())}


def ask(api, batch):
    return api.post(f"/api/batches/{batch['id']}/ask", {"question": "What is the total?"}, wait=60)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "-20", "n/a"], "BIGINT", ["1", "-20", ""]),
        (["1.250", "-0.5", "3"], "DECIMAL(38,3)", ["1.250", "-0.5", "3"]),
        (["1.200,50 €", "(3,00 €)", "7 €"], "DECIMAL(38,2)", ["1200.50", "-3.00", "7"]),
        (["$1,200.5", "-$3", "4"], "DECIMAL(38,1)", ["1200.5", "-3", "4"]),
        (["12 kg", "1 300 kg"], "BIGINT", ["12", "1300"]),
        (["12345678901234567890"], "DECIMAL(38,0)", ["12345678901234567890"]),
        (["1.5e-7", "0.1234567890123"], "DOUBLE", ["1.5e-7", "0.1234567890123"]),
        (["October 25, 1998", "3 Jan 2001"], "DATE", ["1998-10-25", "2001-01-03"]),
        (["2024/01/31", "2024/2/1"], "DATE", ["2024-01-31", "2024-02-01"]),
        (["31/01/2024", "01/02/2024"], "DATE", ["2024-01-31", "2024-02-01"]),
        (["2024-01-31", "2024-02-01 10:30"], "TIMESTAMP", ["2024-01-31 00:00:00", "2024-02-01 10:30:00"]),
    ],
)
def test_a_column_is_typed(cells, kind, values):
    column = typed(cells)
    assert (column.type, column.given(cells)) == (kind, values)


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["007", "12"], "lose the start of “007”"),
        (["+4917012345678"], "lose the start"),
        (["1,250", "3,400"], "thousands or a fraction"),
        (["1.250", "3"], "thousands or a fraction"),
        (["1,5", "2.5"], "not all written one way"),
        (["5 kg", "3 g"], "different units"),
        (["15%", "16%", "0.2"], "different units"),
        (["1", "2", "<5"], "“<5” cannot be read"),
        (["1", "２"], "cannot be read"),
        (["01/02/2024", "03/04/2024"], "day or the month first"),
        (["31/01/2024", "31/02/2024"], "do not exist: “31/02/2024”"),
        (["May 1, 1998", "May 2, 1998", "Spring 1999"], "“Spring 1999” cannot be read as a date"),
        (["2024-02-30"], "do not exist"),
    ],
)
def test_a_column_that_would_lose_something_stays_text_and_says_why(cells, why):
    column = typed(cells)
    assert (column.type, column.values) == ("VARCHAR", {}) and why in column.note


def test_another_column_settles_what_a_separator_means():
    (table,) = json.loads(tables_as_json(b"Item;Count;Price\nA;1.250;2,5\nB;3.400;4\n", "csv", "utf-8"))
    assert table["rows"] == '"A","1250","2.5"\n"B","3400","4"\n'


def tables_of_book(book):
    book.save(file := io.BytesIO())
    return json.loads(tables_as_json(file.getvalue(), "xlsx", ""))


def test_a_hidden_row_counts_and_no_hidden_word_can_be_queried():
    book = openpyxl.Workbook()
    rows = [["secret_id", "secret_n"], ["Item", "Units", "Secret"], ["Nails", 5, "secret"], ["Nails", 1], ["Secret", 6]]
    for row in [*rows, ["Total", 12], [], ["Shift", "Hours"], ["Day", 38]]:
        book.active.append(row)
    book.active.row_dimensions[4].hidden = book.active.row_dimensions[5].hidden = True
    book.active.row_dimensions[1].hidden = book.active.column_dimensions["C"].hidden = True
    old = book.create_sheet("Secret prices")
    old.append(["Price"]), old.append([3])
    old.sheet_state = "hidden"
    first, total, second = tables = tables_of_book(book)
    assert "secret" not in json.dumps(tables).lower()
    assert [table["suffix"] for table in tables] == ["", "__totals", "__2"]
    assert first["rows"] == '"Nails","5","0"\n"Nails","1","1"\n"[hidden 3]","6","1"\n'
    assert (total["rows"], second["rows"]) == ('"Total","12","0"\n', '"Day","38"\n')
    assert "filters out 2 of its rows" in first["shape"]["warnings"][0]


def test_a_formula_tells_a_total_whatever_it_is_called():
    book = openpyxl.Workbook()
    for row in [["Item", "Units"], ["a", 1], ["b", 2], ["North", 3], ["c", 4], ["d", 6], ["South", 10], ["Usual", 5]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    formulas = {"B4": "SUM(B2:B3)", "B7": "SUBTOTAL(9,$B$5:B6)", "B8": "AVERAGE(B5:B6)"}
    with zipfile.ZipFile(file) as plain, zipfile.ZipFile(computed := io.BytesIO(), "w") as copy:
        for name in plain.namelist():
            part = plain.read(name).decode()
            copy.writestr(name, re.sub(r'<c r="(B[478])"[^>]*>', lambda c: f"{c[0]}<f>{formulas[c[1]]}</f>", part))
    rows, totals = (
        table["rows"].replace('"', "") for table in json.loads(tables_as_json(computed.getvalue(), "xlsx", ""))
    )
    assert (rows.split(), totals.split()) == (
        ["a,1,0", "b,2,0", "c,4,0", "d,6,0", "Usual,5,1"],
        ["North,3,0", "South,10,0"],
    )


def tables_in(lines):
    tables = json.loads(tables_as_json(lines.replace(" / ", "\n").encode(), "csv", "utf-8"))
    return {table["suffix"]: " / ".join(table["rows"].replace('"', "").splitlines()) for table in tables}


@pytest.mark.parametrize(
    ("lines", "rows", "totals"),
    [
        ("A,1.5 / B,2 / Total,3.5", "A,1.5 / B,2", "Total,3.5"),
        ("Total,3 / A,1 / B,2", "A,1 / B,2", "Total,3"),
        ("A,1 / B,2 / N total,3 / C,4 / S total,4 / Sum,7", "A,1 / B,2 / C,4", "N total,3 / S total,4 / Sum,7"),
        ("A,1 / B,2 / C,4 / ,7", "A,1 / B,2 / C,4", ",7"),
        ("A,33.3 / B,33.3 / C,33.3 / Total,100.0", "A,33.3 / B,33.3 / C,33.3", "Total,100.0"),
        ("A,10412 / B,20391 / Total,31000", "A,10412 / B,20391", "Total,31000"),
        ("Shell,5 / BP,4 / Total,6", "Shell,5,0 / BP,4,0 / Total,6,1", None),
        ("Eni,100 / Total,101 / BP,7", "Eni,100,0 / Total,101,1 / BP,7,0", None),
        ("Shell,1,9 / BP,2,7 / Total,3,6", "Shell,1,9,0 / BP,2,7,0 / Total,3,6,1", None),
        ("A,1 / B,2 / Total,3 / C,4 / Total,5", "A,1,0 / B,2,0 / Total,3,1 / C,4,0 / Total,5,1", None),
    ],
)
def test_a_proven_total_leaves_the_table_and_a_possible_one_is_flagged(lines, rows, totals):
    found = tables_in(f"Name,Units{',Sales' if 'Shell,1' in lines else ''} / {lines}")
    assert (found[""], found.get("__totals")) == (rows, totals)


@pytest.mark.parametrize(
    "amounts",
    [
        "120.50 80.25 *200.75 33.10 7.45 61.00 *101.55",
        "100 200 *300 150 250 *400 *700",
        "*7310 *2120 1205 915 *5190 3001 77 2112",
        "10.4 20.3 31.4 *62.2",
        "512 -37 *475 88 *88 219 -401 13 *-169",
        "4417 90 1312.07 77.19 *1389.26 15 2208",
        "1 1 2 5 1 3 4 2 2 9 7",
        "9.99 9.99 19.98 4.50 19.98 12.00",
        "812 455 1270 96",
    ],
)
def test_arithmetic_flags_a_total_in_any_language_and_takes_no_row_away(amounts):
    cells = amounts.split()
    found = tables_in("Erä,Määrä / " + " / ".join(f"r{at},{cell.lstrip('*')}" for at, cell in enumerate(cells)))
    flagged = [row.split(",")[2:] == ["1"] for row in found.pop("").split(" / ")]
    assert flagged == [cell.startswith("*") for cell in cells] and not found


@pytest.mark.parametrize(
    "rows",
    [
        ["1"] * 2000,
        ["850"] * 17 + ["1700"] + ["850"] * 40 + ["1700"] + ["850"] * 9 + ["1700"] + ["850"] * 30,
        [f"{amount}.25" for amount in (310, 77, 1904, 58) for _ in range(2)],
        [str(2**power) for power in range(20)],
        ["1", "2", "3", "5", "8", "13", "21", "34", "55", "89", "144", "233"],
        [f"{n},{n * 19.99:.2f},{n * 4.2:.2f},{n * 24.19:.2f}" for n in (4, 3, 1, 5, 2, 3, 5, 1, 3, 2, 4, 4)],
    ],
)
def test_repeated_growing_and_proportional_numbers_are_no_totals(rows):
    names = ["Name", "Units", "Net", "Tax", "Gross"][: rows[0].count(",") + 2]
    text = "\n".join([",".join(names), *(f"r{at},{row}" for at, row in enumerate(rows))])
    (table,) = json.loads(tables_as_json(text.encode(), "csv", "utf-8"))
    assert (table["shape"]["maybe_totals"], table["shape"]["warnings"]) == ("", [])


def test_a_total_that_adds_up_only_without_some_rows_vouches_for_them():
    found = tables_in("Name,Units / a,3 / b,4 / Osa,7 / c,2 / Total,9")
    assert found == {"": "a,3,0 / b,4,0 / Osa,7,1 / c,2,0", "__totals": "Total,9,0"}


def test_a_sum_that_may_be_chance_counts_and_the_result_says_so(local_api):
    upload(local_api, batch := new_batch(local_api, {}), "pets.csv", b"Name,Pets\nAnn,1\nBo,1\nCy,2\n")
    database = Database(local_api.user.id, Source.objects.filter(batch=batch["id"]))
    result = database.query("SELECT sum(pets) AS n FROM pets", 500).quote
    assert result.startswith("n\n4\n\npets: Rows that begin “Cy | 2” equal the sum of the rows beside them")


def test_a_query_must_say_whether_a_possible_total_counts(local_api):
    upload(local_api, batch := new_batch(local_api, {}), "oil.csv", b"Firm,Sales\nShell,5\nBP,4\nTotal,6\n")
    database = Database(local_api.user.id, Source.objects.filter(batch=batch["id"]))
    assert "WHERE maybe_total = 0" in database.describe(500)
    with pytest.raises(QueryFailed, match="may count a total beside its parts"):
        database.query("SELECT sum(sales) FROM oil", 500)
    result = database.query("SELECT sum(sales) AS n FROM oil WHERE maybe_total IN (0, 1)", 500).quote
    assert result.startswith("n\n15\n\noil: Rows that begin “Total | 6” may be totals")


def test_a_row_of_units_joins_the_names():
    (table,) = json.loads(tables_as_json(b"Site,Depth,Rain\n,m,%\nA,1,2\nB,3,4\n", "csv", "utf-8"))
    assert [column[:2] for column in table["shape"]["columns"][1:]] == [["Depth m", "BIGINT"], ["Rain %", "BIGINT"]]


def test_a_subtotal_may_follow_the_name_of_its_group():
    found = tables_in("Region,Item,Units / N,a,1 / N,b,2 / N,Subtotal,3 / S,a,4 / S,Subtotal,4 / ,Total,7")
    assert found[""] == "N,a,1 / N,b,2 / S,a,4"


@pytest.mark.parametrize(
    ("lines", "tables"),
    [
        ("Item,Units,,Shift,Hours / A,1,,Day,38 / B,2,,Night,12 / C,3,,,", ["A,1 / B,2 / C,3", "Day,38 / Night,12"]),
        ("Item,Units,,Item,Units / A,1,,C,3 / B,2,,D,4", ["A,1 / B,2", "C,3 / D,4"]),
        ("Item,Units,,, / A,1,,Shift,Hours / B,2,,Day,38", ["A,1 / B,2", "Day,38"]),
        ("Item,Units,,Q1,Q2 / A,1,,5,6 / B,2,,,", ["A,1,,5,6 / B,2,,,"]),
        ("Item,Units,,Maker,Price / A,1,,X,6 / B,2,,Y,7", ["A,1,,X,6 / B,2,,Y,7"]),
    ],
)
def test_tables_side_by_side_stand_alone_and_a_spaced_one_stays_whole(lines, tables):
    assert list(tables_in(lines).values()) == tables


def test_a_first_row_of_data_is_not_repeated_as_a_row_of_names():
    rows = [
        ["Time", "Athlete", "Date"],
        ["20.6y", "Stanfield", "May 26, 1951"],
        *[["20.5", "Baker", "June 2, 1956"]] * 90,
    ]
    parts = list(grid_parts(lambda: rows))
    assert len(parts) > 1 and "".join(parts).count("Stanfield") == 1


def test_a_long_sheet_is_shown_by_a_few_rows_unless_they_hold_prose(local_api):
    batch, remark = new_batch(local_api, {}), "the oak was felled long before anyone here could have seen it"
    for name, cell in (("counts.csv", "oak"), ("remarks.csv", remark)):
        upload(
            local_api, batch, name, "".join(["Tree,Year,Age\n", *(f"{cell},2020,{n}\n" for n in range(1500))]).encode()
        )
    shelf = Shelf(local_api.user.id, batch["id"])
    for name, is_few in (("counts.csv", True), ("remarks.csv", False)):
        titles = [passage.quotes()[0].source_title for passage in shelf.for_goal(f"Oak in {name}", 9000).passages]
        assert titles.count(name) > 0 and (titles.count(name) <= 4) == is_few


@pytest.fixture
def database(local_api):
    rows = [["A", "1.10"], ["B | C", ""], ["", "2.20"]]
    own = [
        Table.of("Fees", "Fees found", ["one", "two"], ["Name", "Fee"], rows),
        Table.of("none", "-", ["one"], ["a"], []),
    ]
    return Database(local_api.user.id, Source.objects.none(), own)


def test_a_run_may_offer_tables_of_its_own(database):
    assert '"Name" VARCHAR, "Fee" DECIMAL(38,2)' in database.describe(500)
    quote = database.query("WITH f AS (FROM Fees) SELECT * FROM f ANTI JOIN none ON a = name ORDER BY fee DESC;", 500)
    assert quote.quote == "Name | Fee\nNULL | 2.20\nA | 1.10\nB \\| C | NULL"
    assert quote.source_ids == ("one", "two")
    assert database.query("SELECT range FROM fees, range(500)", 100).quote.endswith("It has more rows than these.")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DROP TABLE fees", "Only one SELECT"),
        ("SELECT 1 FROM fees; COPY fees TO '{}'", "Only one SELECT"),
        ("SELECT * FROM fees, read_text('{}')", "cannot call read_text"),
        ("SELECT * FROM '{}'", "There is no table"),
        ('WITH "{0}" AS (FROM \'{0}\') SELECT * FROM fees, "{0}"', "has an error"),
        ("SELECT 460", "no evidence"),
        ("SELECT sum(hash(range)) FROM fees, range(1000000000000)", "longer than the limit of 0.2 seconds"),
    ],
)
def test_a_query_that_writes_reads_a_file_or_runs_away_is_refused(database, monkeypatch, tmp_path, query, cause):
    if "range" in query:
        monkeypatch.setattr(limits, "SQL_SECONDS", 0.2)
    (file := tmp_path / "mine.csv").write_text("a\nkept\n")
    with pytest.raises(QueryFailed, match=cause):
        database.query(query.format(file), 500)
    assert file.read_text() == "a\nkept\n"


def test_an_answer_cites_its_query_on_the_page_and_in_every_export(api, model, batch, server):
    model.script(computing(TOTAL, "It is €300,075 over 500 rows. {0} That is $300,075. {0}"))
    answer = ask(api, batch)
    assert '\\"sales_2024\\", from Sales 2024.csv, rows: 500' in json.dumps(model.requests[0].body["tools"])
    assert answer["content"].endswith(
        "rows. [1] That is $300,075. [1] [unsupported: $300,075 is in none of its quotes]"
    )
    (citation,) = answer["citations"]
    assert (citation["query"], citation["quote"], citation["source_id"]) == (TOTAL, RESULT, batch["source"]["id"])
    assert f'data-query="{TOTAL}"' in browser_of(server.url, api.user).http.get(f"/answers/{answer['id']}").text
    markdown, html, word = (api.http.get(f"/api/answers/{answer['id']}/export.{end}") for end in ("md", "html", "docx"))
    parts = docx.Document(io.BytesIO(word.content)).part.package.iter_parts()
    notes = next(part.blob.decode() for part in parts if "footnotes" in part.partname)
    assert all(TOTAL in text and "300075.00 | 500" in text for text in (markdown.text, html.text, notes))

    api.delete(f"/api/runs/{answer['id']}")
    api.delete(f"/api/sources/{citation['source_id']}")
    assert not QueryTable.objects.filter(source_id=citation["source_id"]).exists()


def test_plans_and_flows_compute_and_have_their_figures_checked(api, model, batch):
    text = "It is 300,075. {0} Spend 40. [judgement] It has 600 rows. {0}{1} It has 500 rows. It has 800 rows.{2}"
    model.script(computing(TOTAL, text.format("{0}", "", "")))
    written = text.format("[1]", *(f" [unsupported: {n} is in none of its quotes]" for n in (600, 800)))
    session = flows.play(api, [{"speaker": "a"}] * 2, roles=[{"name": "a", "tools": ["sql"]}], batch_id=batch["id"])
    # Nor does a figure pass for having been said before.
    first, second = flows.messages(api, session)
    assert (first["content"], second["content"], first["citations"][0]["query"]) == (written, written, TOTAL)
    plan = planning.at_checkpoint(api, batch_id=batch["id"])
    assert (plan["plan_content"], plan["citations"][0]["quote"]) == (written, RESULT)


def test_a_figure_that_a_person_wrote_into_the_plan_gets_no_label(api, model, batch):
    model.script(computing(TOTAL, "Rent is 950.\n\nIt has 800 rows."))
    plan = planning.at_checkpoint(api, batch_id=batch["id"])
    mine = plan["plan_content"].replace(" [unsupported: 950 is in none of its quotes]", "")
    assert mine != plan["plan_content"] and "[unsupported: 800 " in mine
    assert planning.decide(api, plan, 1, "adjust", feedback="Go on.", text=mine)["plan_content"] == mine


def test_data_takes_no_label_from_the_server_or_the_model(api, model, batch):
    model.script(computing(TOTAL, '{{"due": "2031-05-30 [judgement]", "rows": 800}}'))
    steps = [{"speaker": "a", "output": {"type": "object"}}, {"speaker": "a"}]
    session = flows.play(api, steps, roles=[{"name": "a", "tools": ["sql"]}], batch_id=batch["id"])
    typed, bare = flows.messages(api, session)
    assert json.loads(typed["content"]) == json.loads(bare["content"]) == {"due": "2031-05-30", "rows": 800}
    model.script(computing(TOTAL, "name,rows\nsales,800"))
    session = flows.play(api, steps[1:], roles=[{"name": "a", "tools": ["sql"]}], batch_id=batch["id"])
    (message,) = flows.messages(api, session)
    assert message["content"] == "name,rows\nsales,800" and "[unsupported: 800 " in message["doubts"][0]


def test_a_typed_value_stays_as_it_is_and_its_doubts_stand_beside_it(api, model, batch):
    model.script(computing(TOTAL, '{{"notes": ["It has 500 rows. {0}", "It has 600 rows. {0}"]}}'))
    steps = [{"speaker": "a", "output": {"type": "object"}}]
    session = flows.play(api, steps, roles=[{"name": "a", "tools": ["sql"]}], batch_id=batch["id"])
    (message,) = flows.messages(api, session)
    assert json.loads(message["content"]) == {"notes": ["It has 500 rows. [1]", "It has 600 rows. [1]"]}
    assert message["doubts"] == ["It has 600 rows. [1] [unsupported: 600 is in none of its quotes]"]
    exported = api.http.get(f"/api/sessions/{session['id']}/export.md").text
    assert message["doubts"][0] in exported and TOTAL in exported


def test_research_reports_a_computed_sum_and_marks_one_that_was_not_computed(api, model):
    """The sheet is too long to be shown whole, and has no word of the goal."""
    upload(api, batch := new_batch(api, {}), "Sales 2024.csv", (SALES + "West;011;0,00 €\n" * 3000).encode())
    step = computing(TOTAL, '{{"claims": [{{"text": "It is 300,075. {}", "evidence": []}}]}}')

    def script(request):
        if asked(request) == "mend":
            return {"mends": [{"claim": 1, "text": "It is large.", "evidence": [1]}]}
        if asked(request) == "report":
            return "It is 300,075. [cite:1] Twice that is 600,150. [cite:1]"
        return step(request) if asked(request) == "Overall takings" else researcher(request)

    model.script(script)
    plan = [{"step_id": 1, "goal": "Overall takings"}]
    report = Research(api, model, batch=batch, plan=plan, verify=True, dig=False).get()["report"]
    assert report["content"].endswith("600,150. [1] [unsupported: 600,150 is in none of its quotes]")
    assert [claim["support"] for claim in report["claims"]] == ["supported", "unsupported"]
    assert [citation["query"] for citation in report["citations"]] == [TOTAL]


def test_a_sheet_whose_file_was_not_kept_says_so_until_it_is_replaced(api, model, batch):
    Source.objects.filter(id=batch["source"]["id"]).update(original=None, filename="")
    model.script(computing(TOTAL, "It is 300,075. {}"))
    assert not ask(api, batch)["citations"]
    assert "Replace it with its file to query it." in model.requests[-1].messages[-1]["content"]
    file = {"file": ("Sales 2024.csv", SALES.encode())}
    api.http.put(f"/api/sources/{batch['source']['id']}", files=file).raise_for_status()
    assert ask(api, batch)["citations"][0]["quote"] == RESULT

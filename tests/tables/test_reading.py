"""Every row is read whole, and each cell is quoted, absent or failed."""

import re

import pytest

from tables.columns import Column
from tables.values import typed, unquoted_figures
from tests.support.model_server import Refusal
from tests.support.tables import FEE, LAW, SOURCES, Table, filler, questions_in


def test_a_row_is_one_call_and_each_cell_is_typed_and_quoted_or_absent(api, model):
    table = Table(api, LAW, FEE, {"name": "Renews", "ask": "Renews?", "type": "boolean"})
    assert (table["status"], table["kind"], table["usage"]["calls"]) == ("completed", "table", 3)
    assert [table.column(name) for name in ("Law", "Fee", "Renews")] == [
        ["Spain", "Peru", None],
        [1200, 40, None],
        [True, None, None],
    ]
    assert table.column("Fee", "status") == ["found", "found", "absent"]
    assert table["progress"]["cells"] == {"pending": 0, "found": 5, "absent": 4, "stale": 0, "failed": 0}
    [citation] = table.column("Fee", "citations")[0]
    assert citation["quote"] == SOURCES["Lease"][citation["start"] : citation["end"]] == "Fee: 1200 euros a month."

    table.edit(LAW, {"name": "Other", "ask": "Other?"})
    first, second = (request.text.partition("Questions:")[0] for request in model.requests if "Peru" in request.text)
    assert first == second


def test_anthropic_is_asked_to_cache_the_source_and_not_the_questions(api, model):
    table = Table(api, LAW, sources={"Loan": SOURCES["Loan"]}, model="anthropic:scripted")
    table.edit(LAW, FEE)
    first, second = (request.body["messages"][0]["content"] for request in model.requests)
    source = "Source: Loan\n[cite:1] Law: Peru.\n[cite:2] Fee: 40 dollars."
    assert first[0] == second[0] == {"type": "text", "text": source, "cache_control": {"type": "ephemeral"}}
    assert "Fee?" in second[1]["text"] and "cache_control" not in second[1] and table.column("Fee") == [40]


def test_a_later_part_neither_overwrites_nor_loses_an_earlier_ones_answer(api, model):
    # For each question, the value that the last part gives, and the sentences that it cites.
    later = {
        "Overwritten": ("Peru", ["Peru"]),
        "Weighed": ("Peru", ["Spain", "Peru"]),
        "Repeated": ("spain", []),
        "Confirmed": ("Spain", ["Peru"]),
        "Doubted": (None, ["Peru"]),
        "Withdrawn": (None, ["Spain", "Peru"]),
    }

    def answer(request):
        numbers = {law: int(number) for number, law in re.findall(r"\[cite:(\d+)\] Law: (\w+)", request.text)}
        answers = []
        for number, topic, _, _ in questions_in(request):
            is_first = "from the parts before it" not in request.text
            value, laws = later[topic] if "Peru" in numbers else ("Spain", ["Spain"]) if is_first else (None, [])
            answers.append({"question": int(number), "value": value, "cite": [numbers[law] for law in laws]})
        return {"answers": answers}

    model.script(answer)
    text = "\n\n".join(["Law: Spain.", "Nothing here is of any use. " * 80, "Law: Peru."])
    columns = ({"name": name, "ask": f"{name}?", "model": "openai:small"} for name in later)
    [row] = Table(api, *columns, sources={"Long": text}).rows()
    both = ["Law: Spain.", "Law: Peru."]
    assert [(c["status"], c["value"], [each["quote"] for each in c["citations"]]) for c in row["cells"].values()] == [
        ("failed", None, both),
        ("found", "Peru", both),
        ("found", "Spain", both[:1]),
        ("found", "Spain", both),
        ("failed", None, both),
        ("absent", None, both),
    ]
    assert "is “Peru”, but an earlier part gave “Spain”" in row["cells"]["Overwritten"]["error"]


@pytest.mark.slow
def test_a_long_source_is_read_in_parts_and_each_sees_the_answers_so_far(deploy, model):
    api = deploy(LOOPWRIGHT_MODELS="openai:scripted?context=2600&max_output=400").api()
    filling = [f"Clause {number} changes nothing at all in this long agreement." for number in range(300)]
    text = "\n\n".join(["Law: Spain.", *filling[:150], "# Money", *filling[150:], "Fee: 7 euros."])
    table = Table(api, LAW, FEE, {"name": "Term", "ask": "Term?"}, sources={"Long": text})
    [row] = table.rows()
    assert [(cell["status"], cell["value"]) for cell in row["cells"].values()] == [
        ("found", "Spain"),
        ("found", 7),
        ("absent", None),
    ]
    [law], [fee] = row["cells"]["Law"]["citations"], row["cells"]["Fee"]["citations"]
    assert (text[law["start"] : law["end"]], text[fee["start"] : fee["end"]]) == ("Law: Spain.", "Fee: 7 euros.")
    assert len(model.requests) > 3 and all("Law: Spain." in request.text for request in model.requests)
    assert [sum(line in request.text for request in model.requests) for line in filling] == [1] * 300


def test_a_bad_answer_fails_its_cell_and_a_bad_row_its_row_and_only_those_are_retried(api, model):
    def faulty(request):
        if "Peru" in request.text:
            return Refusal(400, "Not this one.")
        reply = filler(request)
        if "Spain" in request.text and len(reply["answers"]) == 2:
            reply["answers"][1]["value"] = 14400
        return reply

    model.script(faulty)
    table = Table(api, LAW, FEE, {"name": "Again", "ask": "Law? {Fee}"})
    assert table["status"] == "completed"
    assert table.column("Law", "status") == ["found", "failed", "absent"]
    assert table.column("Again", "status") == ["failed", "failed", "absent"]
    unquoted, refused, _ = table.column("Fee", "error")
    assert "14400" in unquoted and "Not this one." in refused

    model.reset()
    model.script(filler)
    assert table.post("retry")["preview"]["cells"] == 5
    assert table.column("Again") == ["Spain 1200", "Peru 40", None]
    assert sum(len(questions_in(request)) for request in model.requests) == 5


def test_a_table_whose_rows_all_fail_pauses(api, model):
    model.script(lambda request: Refusal(400, "No such model."))
    table = Table(api, LAW, rows=[{"Number": number} for number in range(200)])
    assert (table["status"], table["pause_reason"]) == ("paused", "stuck") and "No such model." in table["error"]
    assert len(model.requests) < 60


@pytest.mark.parametrize(
    ("kind", "given", "value", "quote", "is_held"),
    [
        ("number", "1500000", 1_500_000, "It costs $1.5 million.", True),
        ("number", 1500, 1500, "It costs $1.5 million.", False),
        ("number", 1500, 1500, "It is 1.5 km long.", False),
        ("number", 30.0, 30, "Give thirty days' notice.", True),
        ("number", 1234.5, 1234.5, "Es kostet 1.234,50 €.", True),
        ("date", "2007-06-29", "2007-06-29", "Version 3, 29 June 2007", True),
        ("date", "1991-06", "1991-06", "Juin 1991", True),
        ("date", "2007-06-28", "2007-06-28", "Version 3, 29 June 2007", False),
        ("date", "2007-06-29", "2007-06-29", "Stand: 29.06.07", True),
        ("date", "2007-06", "2007-06", "2007年6月29日", True),
        ("date", "2007-07-29", "2007-07-29", "Signed on 6/29/2007.", False),
        ("date", "2008-06-29", "2008-06-29", "From 2007-06-29 to 2008-01-31.", False),
        ("text", 60, "60", "Within 30 days.", False),
        ("number", "1,200", None, "", None),
        ("number", True, None, "", None),
        ("date", "2007-02-30", None, "", None),
        ("boolean", "perhaps", None, "", None),
    ],
)
def test_a_value_has_its_type_and_its_figures_are_in_its_quotes(kind, given, value, quote, is_held):
    column = Column(1, "A", type=kind)
    assert typed(column, given) == value
    assert value is None or is_held == (not unquoted_figures(column, value, [quote]))

"""Figures are checked wherever a reader sees them."""

import re

import pytest

from knowledge.citations import Cited, Quote
from knowledge.claims import checks
from knowledge.claims.proposals import with_doubts
from knowledge.claims.replies import Mend, read_prose

SHOWN = {
    1: Quote("s", "Sales", None, "The north sold 120 boats and the south 340.", 0, 43),
    2: Quote("s", "Sales", None, "total | share\n1234567.891 | 0.1534", 0, 0, query="SELECT … WHERE year = 2024"),
}
CITING = "\n\nThe north sold 120. [cite:1]"


def stray_in(text):
    return re.findall(r"\[unsupported: (.*?) is in none", text)


@pytest.mark.parametrize(
    "form",
    [
        "# Sales of {} boats",
        "Sales of {} boats\n===",
        "**{} boats sold**",
        "They sold {} boats, as follows:",
        "| Region | Of {} |\n|---|---|",
        "Nothing says why {} were sold. [gap in the sources]",
    ],
)
def test_a_figure_is_checked_outside_sentences_too(form):
    right, wrong = (read_prose("Why?", form.format(figure) + CITING, SHOWN) for figure in (340, 999))
    assert right.marked() == form.format(340) + CITING
    assert stray_in(wrong.marked()) == ["999"]
    assert [record["support"] for record in wrong.records(wrong.cited())] == ["unsupported", None]


def test_a_heading_may_be_numbered_and_count_its_own_points():
    text = "## 2.1 Sales\n\n### Step 4\n\nThere are 3 risks:" + CITING
    assert read_prose("Why?", text, SHOWN).marked() == text
    assert stray_in(read_prose("Why?", "## 3 boats" + CITING, SHOWN).marked()) == ["3"]


def test_a_computed_figure_may_be_rounded_and_no_other():
    right = "In 2024 it was 1,234,567.89, or 1.2 million, or 15.3%. [cite:2]"
    right += "\n\n| # | Sum |\n|-|-|\n| 1 | 1,234,568 [cite:2] |"
    assert read_prose("Why?", right, SHOWN).marked() == right
    wrong = read_prose("Why?", "It was 1.3 million, or 16%. [cite:2] It sold 0.1 thousand. [cite:1]", SHOWN)
    assert stray_in(wrong.marked()) == ["1.3; 16", "0.1"]


@pytest.mark.parametrize("mend", ["They sold boats.", "They sold 120 and 340 boats."])
def test_a_mend_never_takes_a_figure_away(mend):
    draft = read_prose("Why?", "They sold 460 boats in all. [cite:1]", SHOWN)
    checks.take_mends(draft, [Mend(claim=1, text=mend, evidence=[1])])
    assert not draft.claims[0].mended and stray_in(draft.marked()) == ["460"]


def swapped_in(text, *quotes, query=None):
    shown = {n: Quote("s", "Sales", None, quote, n, n + 1, query=query) for n, quote in enumerate(quotes, 1)}
    cited = "\n".join(re.sub(r"(?<=\d)(?=\.?$| \|$)", " [cite:1][cite:2]", line) for line in text.split("\n"))
    return re.findall(r"\[unsupported: its quotes give (.*?) for", read_prose("Why?", cited, shown).marked())


@pytest.mark.parametrize(
    ("quote", "form"),
    [
        ("Revenue was 5 and cost 3.", "Revenue {}, cost {}"),
        ("Revenue was 5 and cost 3.", "With costs of {1}, the firm's revenue came to {0}"),
        ("The north sold 5 and the south 3.", "The south sold {1} and the north {0}"),
        ("It sold 5 in 2023 and 3 in 2024.", "In 2024, sales were {1}, and in 2023, they were {0}"),
        ("It fell from EUR 5 to EUR 3.", "It went to €{1} from €{0}"),
        ("Plan: Basic; Seats: 5; Sites: 3", "Basic has {1} sites and seats for {0}"),
        ("Der Umsatz lag bei 5, die Kosten bei 3.", "Die Kosten betrugen {1} und der Umsatz {0}"),
        ("收入为5，成本为3。", "成本是{1}，收入是{0}"),
    ],
)
def test_figures_that_change_places_are_labelled_and_a_new_order_of_words_is_not(quote, form):
    assert not swapped_in(form.format(5, 3), quote)
    assert [set(found.split("; ")) >= {"3", "5"} for found in swapped_in(form.format(3, 5), quote)] == [True]


def test_figures_may_change_places_between_sentences_rows_and_columns():
    assert swapped_in("- Revenue: 3\n- Cost: 5", "Revenue was 5.", "Cost was 3.") == ["3", "5"]
    result = "region | sold | returned\nNorth | 120 | 7\nSouth | 340 | 9"
    table = "| Region | Returned | Sold |\n|-|-|-|\n| South | {} | {} |\n| North | {} | {} |"
    assert not swapped_in(table.format(9, 340, 7, 120), result, query="SELECT")
    assert swapped_in(table.format(9, 120, 7, 340), result, query="SELECT") == ["120", "340"]
    assert swapped_in(table.format(340, 9, 7, 120), result, query="SELECT") == ["340; 9"]


@pytest.mark.parametrize(
    ("quote", "claim"),
    [
        ("The north sold 5 and the south managed 3.", "The south sold 3 and the north managed 5"),
        ("Revenue and cost were 5 and 3, respectively.", "Cost was 3, and revenue 5"),
        ("It restated 2000, 2001 and 2002 results.", "It restated its results for 2002, 2001 and 2000"),
        ("Leeds beat York 24 to 10.", "York lost 10 to 24"),
    ],
)
def test_a_new_wording_is_no_swap(quote, claim):
    assert not swapped_in(claim, quote)


def test_an_uncited_figure_is_from_what_was_given_or_is_marked_as_the_writers_own():
    text = (
        "# Costs [judgement]\n\n- Rent is 700.\n\n# Steps\n\n1. Week 2: make 3 calls. Sell 340. Spend 900. [judgement]"
    )
    assert with_doubts("Sell boats", Cited(text), SHOWN[1].quote).text == text
    labelled = with_doubts("Sell boats", Cited(text.replace(" [judgement]", "")), SHOWN[1].quote)
    assert stray_in(labelled.text) == ["700", "900"]


def test_a_mark_of_judgement_covers_what_stands_under_it():
    text = (
        "## Costs [judgement]\n\n### Rent\n\n- It is 700.\n\n## Sales\n\nThey were 800.\n\n"
        "**Targets [judgement]**\n\n- Sell 900.\n\nSo far:\n\n- We sold 950."
    )
    assert stray_in(with_doubts("Sell boats", Cited(text), SHOWN[1].quote).text) == ["800", "950"]


def test_a_number_in_a_name_code_or_an_address_is_no_uncited_figure():
    text = "Run `sleep 300` with Python 3.12 on port 8080. ISO 27001 is at https://a.example/77. Pay Ann EUR 450."
    assert stray_in(with_doubts("Sell boats", Cited(text), SHOWN[1].quote).text) == ["450"]


def test_a_plan_keeps_its_own_figures_and_its_markers():
    text = "# In 6 weeks\n\n1. Spend 900. Week 2: sell 120, as the north did [7]. The south sold 430 [7]."
    labelled = with_doubts("Sell boats", Cited(text, {7: SHOWN[1]}))
    assert labelled == Cited(f"{text} [unsupported: 430 is in none of its quotes]", {7: SHOWN[1]})
    assert with_doubts("Sell boats", labelled) == labelled

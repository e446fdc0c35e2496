"""Figures are checked wherever a reader sees them."""

import re

import pytest

from knowledge.citations import Cited, Quote
from knowledge.claims import checks
from knowledge.claims.drafts import with_doubts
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


def test_a_plan_keeps_its_own_figures_and_its_markers():
    text = "# In 6 weeks\n\n1. Spend 900. Week 2: sell 120, as the north did [7]. The south sold 430 [7]."
    labelled = with_doubts("Sell boats", Cited(text, {7: SHOWN[1]}))
    assert labelled == Cited(f"{text} [unsupported: 430 is in none of its quotes]", {7: SHOWN[1]})
    assert with_doubts("Sell boats", labelled) == labelled

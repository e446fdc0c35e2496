import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.citations import Cited, Evidence, Quote, escape_markdown
from knowledge.citations.html import to_html
from knowledge.claims.figures import stray_figures
from knowledge.claims.replies import read_prose
from knowledge.claims.splitting import split
from knowledge.wording import wording_for
from research.writing.replies import Finding, Findings, FindingsAndGaps, read_findings

SENTENCE = "From 12 to 18 days, 1932 AC 562, 0 or 1, 50%, 3 October, at https://a.test/x"
SHOWN = {n: Quote("id", "Title", None, SENTENCE, n, n + 1) for n in (4, 5, 6)}


def stored(written):
    return read_prose("Why?", written, SHOWN).cited()


def seen(cited):
    """What a reader sees on the page."""
    return html.unescape(re.sub("<[^>]*>", "", to_html(cited, "[{}]".format))).strip()


@pytest.mark.parametrize(
    ("written", "checked"),
    [
        ("Long [cite:5]. Old. [cite:4][cite:5] Wet.", "Long [1]. Old. [2][1] Wet. [unsupported]"),
        ("Long.[cite:4] asyncio is old.", "Long.[1] asyncio is old. [unsupported]"),
        ("[cite_start]# Nile\n[cite_start]Long.\\[cite:4\\] [cite_start]Old [cite 5].", "# Nile\nLong.[1] Old [2]."),
        ("It is long [cite:99].", "It is long. [unsupported]"),
        ("长江很长【cite：4】。它很老。[cite:5]它很宽。", "长江很长[1]。它很老。[2]它很宽。 [unsupported]"),
        ("It is\nwrapped [cite:4].", "It is\nwrapped [1]."),
        ("It is wet. [unsupported] It is old [cite:4].", "It is wet. [unsupported] It is old [1]."),
        ("# Rivers\nThey are:\n7. Long [cite:4]\n8. Old", "# Rivers\nThey are:\n7. Long [1]\n8. Old [unsupported]"),
        (
            "| A | B |\n|---|---|\n| a [cite:4] | b [cite:5] |\n| c | d |",
            "| A | B |\n|---|---|\n| a [1] | b [2] |\n| c | d [unsupported] |",
        ),
        ("Use `a. B` here [cite:5].\n```\nb[6]\n```", "Use `a. B` here [1].\n```\nb[6]\n```"),
        ("See [the study](https://b.test/a_(b)).", "See the study. [unsupported]"),
        ("It is long [cite:4](https://b.test).", "It is long [1]."),
        ("Call f () now (https://b.test/x).", "Call f () now. [unsupported]"),
        ("It is at https://a.test/x [cite:4].", "It is at https://a.test/x [1]."),
        ("Long [cite:4].\n\n[4]: https://b.test", "Long [1]."),
        ("Long [cite:4]. Take it. [judgement] No word on 2024. [gap in the sources]", None),
        ("Take it. [judgement]", "Take it. [judgement] [unsupported]"),
        ("It takes 19 days [cite:4].", "It takes 19 days [1]. [unsupported: 19 is in none of its quotes]"),
        ("Allow 19. [cite:4] [judgment]", "Allow 19. [1] [judgment] [unsupported: 19 is in none of its quotes]"),
    ],
)
def test_prose(written, checked):
    assert stored(written).text == (checked or written.replace("[cite:4]", "[1]"))


@pytest.mark.parametrize(
    "text",
    [
        "the interval is [12, 18] days",
        "[1932] AC 562",
        "argv[0] and [0, 1] and argv[1]",
        "> 50% of them",
        "3. Oktober",
        r"\\server\share and \\.\pipe\x",
        "# of users",
        "+ joins lists",
        "handlers[0](event) in __init__ is 12*18*50",
    ],
)
def test_ordinary_text_is_stored_and_shown_as_it_was_written(text):
    marker = 2 if "[1]" in text else 1
    listed = read_findings("Why?", Findings(claims=[Finding(text=text, evidence=[4])]), SHOWN).cited()
    assert (listed.text, list(listed.quotes)) == (f"- {text} [{marker}]", [marker])
    assert seen(listed) == f"{text} [{marker}]"
    assert stored(f"## Sources\n\n- {text} [cite:4]").text == f"## Sources\n\n{listed.text}"


@pytest.mark.parametrize("text", [r"\\server\share\_x", "\\n or C:\\", "# of C #", "+ 1", "- a", "> b", "---"])
@pytest.mark.parametrize("place", ["", "- ", "# "])
def test_a_title_or_a_goal_is_shown_as_it_was_written(place, text):
    assert seen(Cited(place + escape_markdown(text))) == text


def test_dates_that_begin_lines_are_not_counted_up_as_a_list():
    assert seen(Cited("3. Oktober\n9. November")) == "3. Oktober\n9. November"
    assert "<ol" in to_html(Cited("3. Third\n4. Fourth"), str)


def test_claims():
    claims = [
        ("It is long.", [6, 99]),
        ("It is\nold [cite:4].", [4]),
        ("It is wet.", [0]),
        ("It is long.", [5]),
        ("", [4]),
    ]
    reply = Findings(claims=[Finding(text=text, evidence=evidence) for text, evidence in claims])
    cited = read_findings("Why?", reply, SHOWN).cited()
    assert cited.text == "- It is long. [1][2]\n- It is old [3].\n- It is wet. [unsupported]"
    assert cited.quotes == {1: SHOWN[6], 2: SHOWN[5], 3: SHOWN[4]}


def test_a_step_names_what_it_left_open_with_or_without_a_claim():
    gaps = ["Its depth in 2024 is not given. [gap in the sources]", "Nor its\nwidth [cite:5] (https://b.test).", " "]
    reply = FindingsAndGaps(claims=[Finding(text="It is long.", evidence=[4])], gaps=gaps)
    assert read_findings("Why?", reply, SHOWN).cited().text.splitlines() == [
        "- It is long. [1]",
        "- Its depth in 2024 is not given. [gap in the sources]",
        "- Nor its width. [gap in the sources]",
    ]
    assert (
        read_findings("Why?", FindingsAndGaps(claims=[], gaps=gaps), SHOWN).claims[1].text.startswith("Nor its width.")
    )


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        ("19 days [cite:4] | Not said", ["19"]),
        ("12 days | Not said", ["12"]),
        ("Nile | 19 days [cite:4]; none for 2024", ["19"]),
        ("12 days [cite:4] | Not for 2024", []),
        ("Nile | Not said", []),
    ],
)
def test_a_gap_in_a_row_excuses_no_figure_beside_it(cells, stray):
    text = stored(f"Long, 12 days [cite:5].\n\n| A | B |\n|---|---|\n| {cells} [gap in the sources] |").text
    assert re.findall(r"\[unsupported(?:: (\d+))?", text) == stray


PIECES = [
    *"[]()1aA|<>!#*\n\t 。",
    ". ",
    "\n\n",
    "\r\n",
    ": ",
    "- ",
    "[1]",
    "[12, 18]",
    "argv[0]",
    "> 50%",
    "3. Oktober",
]
PIECES += ["\n## Sources\n", "\n|-|-|\n", "`x[1]`", "\n```\n", "[^1]", "https://a.test/x ", "a[cite:4]", "b[cite:5]"]
LABEL = r" \[unsupported(?::[^\]]*)?\]"


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_apart_from_marks_and_labels_the_text_comes_through_unchanged(pieces):
    written = f"Text {pieces} end"
    claims, after = split(written)
    assert "".join(claim.before + claim.text for claim in claims) + after == written
    cited = stored(written)
    text = cited.replace_markers(lambda marker: f"[cite:{Evidence(SHOWN).number(cited.quotes[marker])}]")
    assert re.sub(LABEL, "", text) == written


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"[]()a<>!\n", ": ", "[cite:4]", "https://b.test", "/x", "www.b.test"]), max_size=14))
def test_no_invented_link_survives(pieces):
    assert "<a " not in to_html(stored("".join(pieces)), str)


@pytest.mark.parametrize(
    ("claim", "quote", "stray"),
    [
        ("6650 km, 6.650 km, 6 650 km", "It is 6,650 km long.", []),
        ("6,750 km, 665 km, 66.50 km, 650 km", "It is 6,650 km long.", ["6,750", "665", "66.50", "650"]),
        ("3,5 % and 0.5, not 35 or 5", "3.50% and .5", ["35", "5"]),
        ("20 °C, −20 °C, -5", "−20 °C and 5", ["20", "-5"]),
        ("from 5 to 10, 5–10, 5 - 10", "5-10 days", []),
        ("10^6 cells, not 106 or 10⁵", "10⁶ cells", ["106", "10⁵"]),
        ("3 October 1990, 3.11.2, 3.11.4", "am 3.10.1990, in 3.11.2", ["3.11.4"]),
        ("3 tries, H2O, utf8, x86_64", "three tries", []),
        ("长6300公里，不是６４００公里", "全长6,300公里", ["６４００"]),
        ("5 died, 1.5 mg, 7,000 km, 5000, 1.500", "5,000 died, 1,500 mg, 7 km", ["5", "1.5", "7,000"]),
        ("20 °C, −20 °C, 5–10", "–20 °C on days 5 to 10", ["20"]),
        ("$5 billion, 2 million, 3 million", "$5 million, 2 Million, 3 Millionen", ["$5 billion"]),
        (
            "5 miles, 20 mg, 3 weeks, €40, 9 °F",
            "5 km, 20 g, three days, $40, 9°C",
            ["5 miles", "20 mg", "3 weeks", "€40", "9 °F"],
        ),
        ("5 kilometres, a 30-second wait, 40 dollars, 8 percent", "5 km, 30 seconds, $40, 8%", []),
        ("5 km, 3 days, 7 ms, $2m", "5 to 10 km, 3 Tage, 7 kg in 7 ms, 2 million dollars", []),
        (
            "four days, Four tries, twenty-five million",
            "3 days, three tries, 20 million",
            ["four days", "Four tries", "twenty-five million"],
        ),
        ("thirty seconds, 45 days, the two options, one day", "30 seconds, forty-five days", []),
        ("two hundred and fifty days", "250 days", []),
        ("$40 or USD45", "$25", ["40", "45"]),
        ("$45, £7, €9, 9 euros", "EUR 45, 7 CHF and 9 €", ["$45", "£7"]),
        ("$45, €45, 45", "Amount (EUR): 45", ["$45"]),
        ("$45, CAD 45", "USD 45", ["CAD 45"]),
        (
            "6,650 million, 12, €3bn, 4k",
            "It has 6,650 of 12 million, €3m and 4.",
            ["6,650 million", "12", "€3bn", "4k"],
        ),
        ("6.65 billion, 2,000,000, 63 million", "6,650 million, 2 Mio. und 6300万", []),
        ("6,650 million, 6,650, 6,650 billion", "Sales (in millions): 6,650", ["6,650 billion"]),
        ("5 million, 5, 7 million users", "5 to 10 million, 7M users", []),
        ("It is 6.650 km, or 6,650 km", "It is 6,650 km long.", ["6.650"]),
        ("It rose 5%, or 5 per cent", "It rose 5 percentage points.", ["5%", "5 per cent"]),
        ("It rose 5 percentage points, or 5 points", "It rose 5%.", ["5 percentage points", "5 points"]),
        ("Up 5 pp, 5 points, a 5-percentage-point rise", "Es stieg um 5 Prozentpunkte.", []),
        ("Up 5% and 25%", "上升了5个百分点, 25 basis points", ["5%", "25%"]),
        ("By 2% to 3 percentage points", "By 2 to 3 percentage points.", ["2%"]),
        ("It has 40 km, 40 square miles or 40 square kilometres", "It has 40 km².", ["40 km", "40 square miles"]),
        ("It is 6.655 km", "Length: 6,655", ["6.655"]),
        ("It is 6,650 km, not 6.65 km", "Der Nil ist 6.650 km lang.", ["6.65"]),
        ("Der Nil ist 6.650 km lang", "It is 6,650 km long.", []),
    ],
)
def test_figures(claim, quote, stray):
    assert stray_figures(claim, [quote]) == stray


def test_a_persons_own_number_never_takes_on_a_quote():
    written = Cited("Long. [1] Old. [2]", {1: SHOWN[4], 2: SHOWN[5]}).rewritten(
        "Old. [2] As in my notes [1984] and [7]."
    )
    assert written.quotes == {2: SHOWN[5]}


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("Nile length", "en"),
        ("What is the length of 长江?", "en"),
        ("PostgreSQL 的索引有哪些？", "zh"),
        ("信濃川の長さは？", "ja"),
        ("Wie lang ist der Rhein?", "de"),
        ("Quelle est la longueur de la Loire ?", "fr"),
        ("¿Cuál es la longitud del Ebro?", "es"),
        ("Solicitar la licencia de actividad", "es"),
        ("Demander la licence de débit", "fr"),
        ("Pedido de licença de construção", "pt"),
        ("Какова длина Волги?", "ru"),
    ],
)
def test_the_servers_own_words_follow_the_question(question, language):
    assert wording_for(question).language == language

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knowledge.citations import Cited, Quote
from knowledge.wording import ENGLISH, wording_for
from research.prose import cite_claims, cite_prose

SHOWN = {n: Quote("id", "Title", None, f"Sentence {n} of https://a.test/x", n, n + 1) for n in (4, 5, 6)}


@pytest.mark.parametrize(
    ("written", "checked"),
    [
        ("It is long [5]. It is old. [4][5] It is wet.", "It is long. [1] It is old. [2][1] It is wet. [unsupported]"),
        ("It is long [99].", "It is long. [unsupported]"),
        ("It is long [4, 99]. It is old [4-6].", "It is long. [1] It is old. [1][2][3]"),
        ("长江很长【4】。它很老。[^5]", "长江很长。 [1]它很老。 [2]"),
        ("It is\nwrapped [4].", "It is wrapped. [1]"),
        ("It is wet. [unsupported] It is old [4].", "It is wet. [unsupported] It is old. [1]"),
        ("# Rivers\nThey are:\n1. Long [4]\n2. Old", "# Rivers\nThey are:\n1. Long [1]\n2. Old [unsupported]"),
        (
            "| A | B |\n|---|---|\n| a | b [4] |\n| c | d |",
            "| A | B |\n|---|---|\n| a | b [1] |\n| c | d [unsupported] |",
        ),
        ("Use `a[4]` here [5].\n```\nb[6]\n```", "Use `a[4]` here. [1]\n```\nb[6]\n```"),
        ("See [the study](https://b.test/a_(b)).", "See the study. [unsupported]"),
        ("It is long [4](https://b.test).", "It is long. [unsupported]"),
        ("It is long (https://b.test/x).", "It is long. [unsupported]"),
        ("It is at https://a.test/x [4].", "It is at `https://a.test/x`. [1]"),
        ("- [4]: It is long.", "- It is long. [1]"),
        ("Long [4].\n\n[4]: https://b.test", "Long. [1]"),
        ("Long [4].\n\n## References\n\n[4] Smith, 2020.\n1. Jones, 1999.", "Long. [1]"),
        ("## Sources\n\nThe Nile rises in Uganda [4].", "## Sources\n\nThe Nile rises in Uganda. [1]"),
    ],
)
def test_prose(written, checked):
    assert cite_prose(written, SHOWN, ENGLISH).text == checked


def test_claims():
    claims = [("It is long.", [6, 99]), ("It is\nold [4].", []), ("It is wet.", [0]), ("It is long.", [5]), ("", [4])]
    cited = cite_claims(claims, SHOWN, ENGLISH)
    assert cited.text == "- It is long. [1][2]\n- It is old. [3]\n- It is wet. [unsupported]"
    assert cited.quotes == {1: SHOWN[6], 2: SHOWN[5], 3: SHOWN[4]}


PIECES = [
    "[4]",
    "[9]",
    "[",
    "]",
    "(",
    ")",
    "1",
    "a",
    ". ",
    "\n",
    "\n\n",
    ": ",
    "https://b.test",
    "<",
    ">",
    "- ",
    "!",
    "|",
]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_link_and_no_marker_without_a_quote_survives(written):
    cited = cite_prose(written, SHOWN, ENGLISH)
    assert {int(marker) for marker in re.findall(r"\[(\d{1,9})\]", cited.text)} == set(cited.quotes)
    assert not re.search("<a |<img ", MarkdownIt("commonmark", {"html": False}).render(cited.text))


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
        ("Какова длина Волги?", "ru"),
    ],
)
def test_the_servers_own_words_follow_the_question(question, language):
    assert wording_for(question).language == language

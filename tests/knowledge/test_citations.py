import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.text.tokens import estimate_tokens
from knowledge.citations import Cited, Evidence, Quote, cite, unmarked, with_references
from knowledge.templatetags.citations import cited_html, reference_list

SOURCE = "00000000-0000-0000-0000-000000000001"
SHOWN = {n: Quote(SOURCE, "Title", None, f"Sentence {n}.", 12 * n, 12 * n + 11) for n in (4, 5, 6)}


def passage(*quotes):
    return SimpleNamespace(quotes=lambda: quotes)


@pytest.mark.parametrize(
    ("written", "stored", "quotes"),
    [
        ("Long [cite:5]. Old.[cite:4][cite:5]", "Long [1]. Old.[2][1]", {1: 5, 2: 4}),
        ("Long [cite: 4, 99]. Old 【cite：4-6】.", "Long [1]. Old [1][2][3].", {1: 4, 2: 5, 3: 6}),
        ("Long [Cite:4, cite:4][cite:4]. Wet [cite:99].", "Long [1]. Wet.", {1: 4}),
        ("It is [12, 18] days, see [1932] AC 562 [cite:4].", "It is [12, 18] days, see [1932] AC 562 [1].", {1: 4}),
        ("argv[1] and [2] are text [cite:4].", "argv[1] and [2] are text [3].", {3: 4}),
        ("[1[cite:99]] [cite:4]", "[1] [2]", {2: 4}),
        ("Use `a[cite:4]`.\n```\nb[cite:5]\n```", "Use `a[cite:4]`.\n```\nb[cite:5]\n```", {}),
    ],
)
def test_marks_become_markers(written, stored, quotes):
    assert cite(written, SHOWN) == Cited(stored, {marker: SHOWN[n] for marker, n in quotes.items()})


@pytest.mark.parametrize(
    "form",
    [
        *("[cite 4, 5]", "[Cite4][cite_5]", "[ cite : #4 and #5 ]", "[^cite:4][^cite-5]", "[citation:4][cite=5]"),
        *(r"\[cite:4\]\[cite\_5\]", r"\\[cite: 4, 5\\]", "[cite: 4, cite 5,]", "[cite:4, p. 6][cite:5; pages 6-7]"),
        *("【cite:4†L6】［cite：４—５］", "\ue200cite\ue2024\ue2025\ue201", "[cite:4][cite_start][cite:5]"),
    ],
)
def test_each_way_to_write_a_mark_cites_and_none_does_from_a_source(form):
    assert cite(f"Long {form}.", SHOWN) == Cited("Long [1][2].", {1: SHOWN[4], 2: SHOWN[5]})
    assert cite(f"Long {form}.", {}) == Cited("Long.")
    assert not cite(unmarked(form), SHOWN).quotes


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("[cite_start]Long. [cite_start]Old [cite: 4][cite_start]. Wet [cite_end].", "Long. Old [1]. Wet."),
        ("* [cite\\_start]**Long**\n[cite_start] - Old.\\[cite_end\\] Wet", "* **Long**\n- Old. Wet"),
        (r"In C:\data\[cite:4] and `a[cite_start]`", r"In C:\data\[1] and `a[cite_start]`"),
        *((text, text) for text in ("[cited 2020]", "[citation needed]", "[Citations: 4]", "[cite the 4 laws]")),
    ],
)
def test_a_mark_that_cites_nothing_goes_and_other_brackets_stay(written, stored):
    assert cite(written, SHOWN).text == stored


@pytest.mark.parametrize("more", [", cite 4", " cite : #4", " , 4", " and 4", "-cite-4"])
def test_a_long_mark_that_never_closes_stays_as_it_is(more):
    """A pattern that can read one item in two ways would never end."""
    written = "[cite 4" + more * 200
    assert cite(written, SHOWN) == Cited(written)


PIECES = [*"[]()1a|<>:\n ", "[1]", "[2]", "[4]", "[0, 1]", "argv[0]", "> 50%", "3. Oktober", "[^1]", "【1】", ". "]
PIECES += ["[cite:4]", "[cite:5]", "`x[1]`", "\n## Sources\n", "https://b.test", "- "]


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_apart_from_marks_the_text_comes_through_unchanged(written):
    written = re.sub(r"(\[cite:\d\])(?=\[cite)", r"\1 ", written)
    cited = cite(written, SHOWN)
    assert Evidence(SHOWN).marked(cited) == written
    assert cited.rewritten(cited.text) == cited


def test_sentences_stand_under_their_source_in_its_order_with_gaps_marked():
    other = Quote("other", "Nile [cite:1]", 3, "It\nfloods [cite:2] [7].", 0, 9, "Summer")
    far = replace(SHOWN[6], start=900, end=911)
    evidence = Evidence()
    listing = evidence.show([passage(far), passage(other), passage(SHOWN[4], SHOWN[5])], 1000)
    assert listing.text == (
        "Source: Title\n[cite:1] Sentence 4.\n[cite:2] Sentence 5.\n[…]\n[cite:3] Sentence 6.\n\n"
        "Source: Nile (cite:1), under “Summer”, page 3\n[cite:4] It floods (cite:2) [7]."
    )
    later = Evidence(evidence.quotes)
    assert later.show([passage(SHOWN[5], SHOWN[6])], 1000).text == "Source: Title\n[cite:5] Sentence 6."
    assert later.cite("Wet [cite:4].").citations[0]["section"] == "Summer"


def test_indentation_is_no_gap_and_a_sentence_left_out_is_one():
    first, second, third = (Quote("id", "Title", None, f"Part {n}.", 30 * n, 30 * n + 7) for n in range(3))
    assert "[…]" not in Evidence().show([passage(first, second, third)], 1000).text
    assert "Part 0.\n[…]\n" in Evidence({1: second}).show([passage(first, second, third)], 1000).text


@pytest.mark.parametrize("room", [0, 20, 300, 5000, 100_000])
def test_only_sentences_that_fit_can_be_cited(room):
    quotes = [Quote(f"s{n % 7}", "Nile", n // 9, f"Rose {n}. 河涨了。", 40 * n, 40 * n + 20) for n in range(1200)]
    evidence = Evidence()
    listing = evidence.show([passage(*quotes[n : n + 3]) for n in range(0, 1200, 3)], room)
    assert estimate_tokens(listing.text) == listing.tokens <= room
    assert list(map(int, re.findall(r"\[cite:(\d+)\]", listing.text))) == list(evidence.quotes)
    assert bool(listing.omitted) == (room < 100_000)


def test_a_page_links_markers_and_shows_all_other_text_as_it_is():
    text = "> 50% of handlers[0](event) [12] [1](sic) `[1] [unsupported]` [unsupported: <b>no]\n\n[0, 1]: closed"
    html = cited_html(text, Cited("", {1: SHOWN[4]}).citations)
    assert html.count("<a ") == 1 and f'href="/sources/{SOURCE}?start=48&amp;end=59#quote"' in html
    assert re.findall(r'<span class="verdict (\w+)">', html) == ["unsupported"]
    assert re.sub("<[^>]*>", "", html).split("\n")[:2] == [
        "&gt; 50% of handlers[0](event) [12] [1](sic) [1] [unsupported] [unsupported: &lt;b&gt;no]",
        "[0, 1]: closed",
    ]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("> $5 million", "&gt; $5 million"),
        ("1. > −20 °C", "&gt; −20 °C"),
        ("- - 5 °C", "- 5 °C"),
        ("a*b*c, x**2 + y**2 and **5** *in all*", "a*b*c, x**2 + y**2 and 5 in all"),
        ("| A | B |\n|-|-|\n| `int | None` | 2 [1] |", "A/B/int | None/2 [1]"),
        ("| A | B |\n|-|-|\n| a | 2 | [1] |", "A/B/a/2 [1]"),
        ("| A | B |\n|-|-|\n| a | 2 | [1] [unsupported]\n| b | 3 | 4 |", "A/B/a/2 [1] [unsupported]/b/3 | 4"),
    ],
)
def test_no_sign_or_cell_is_taken_for_markdown(text, seen):
    html = cited_html(text, Cited("", {1: SHOWN[4]}).citations)
    assert re.sub("\n+", "/", re.sub("<[^>]*>", "", html).strip()) == seen


def test_citations_that_were_stored_without_a_section_still_open():
    row = {"marker": 1, "source_id": SOURCE, "source_title": "T", "page": 2, "quote": "Q", "start": 0, "end": 1}
    assert Cited.from_citations("Old. [1]", [row]).citations == [row | {"section": None}]
    assert list(reference_list("Old. [1]", [row])["references"][0].places) == ["p. 2"]


def test_references_name_each_source_and_place_once():
    quotes = {n - 3: replace(SHOWN[n], section="Floods" if n > 4 else "Length", page=2) for n in SHOWN}
    cited = Cited("Text.", quotes | {4: Quote("other", "<Rhine>", None, "It is busy.", 0, 11)})
    assert with_references(cited, urls={"other": "https://a.test"}) == (
        "Text.\n\n## References\n\n- Title\n  - [1] Length, p. 2\n  - [2][3] Floods, p. 2\n"
        "- [4] \\<Rhine>, https://a.test\n"
    )
    assert with_references(cited, quotes=True).endswith("- [4] \\<Rhine>\n  - [4] “It is busy.”\n")
    assert with_references(Cited("Text.")) == "Text.\n"

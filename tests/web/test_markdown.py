"""No text costs more to show than its length suggests, and none is parsed at other users' expense."""

import io
import re
import zipfile

import pytest

from knowledge.citations import Cited
from knowledge.citations.exports import Export
from knowledge.claims.splitting import split
from loopwright.markdown import weight
from loopwright.terminal.screen import Screen
from web import formatting, markdown


def table(columns, rows, row):
    return "\n".join(["|a" * columns + "|", "|-" * columns + "|", *[row] * rows, "", ""])


RAGGED = table(250, 250, "word") * 15


@pytest.mark.parametrize(
    "text",
    [RAGGED, re.sub(r"(?m)^", "> ", RAGGED), RAGGED.replace("\n", "\r"), table(2000, 3750, "word")],
    ids=["plain", "quoted", "carriage returns", "wide"],
)
def test_short_rows_are_not_filled_up_without_end_and_none_is_lost(text):
    shown = markdown.render(text)
    assert shown.count("word") == 3750 and 0 < shown.count("<td>") < len(text) + 3000
    assert weight(text) > formatting.HEAVY


def test_claims_are_cut_from_the_same_table_that_is_shown():
    claims, rest = split(RAGGED)
    assert "".join(claim.before + claim.text for claim in claims) + rest == RAGGED and len(claims) < 1000


def test_an_ordinary_table_with_short_rows_is_whole():
    assert markdown.render(table(12, 300, "| Section two |")).count("<td>") == 12 * 300


def test_a_long_address_is_not_repeated_without_end():
    text = f"[a]: https://example.org/{'x' * 5000}\n\n{'[a] ' * 1000}"
    shown = markdown.render(text)
    assert shown.count(">a</a>") == 1000 and "href" in shown and len(shown) < 20 * len(text)


def test_word_takes_any_depth_of_emphasis_and_links_that_lost_their_address():
    text = f"{'*a **b ' * 700}middle {'c** d* ' * 700}\n\n{'[a] ' * 200}\n\n[a]: https://example.org/{'x' * 5000}"
    with zipfile.ZipFile(io.BytesIO(Export("Deep", Cited(text)).docx())) as file:
        assert b"middle" in file.read("word/document.xml")


def test_a_heavy_text_is_parsed_elsewhere_once_and_reads_the_same(monkeypatch):
    text = table(4, 1500, "| *é* | <b> | [x](https://example.org) | 中 |")
    expected = markdown._render(text)
    monkeypatch.setattr(markdown, "parser", None)
    assert markdown.render(text) == expected
    monkeypatch.setattr(formatting, "call_apart", None)
    assert markdown.render(text) == expected


def test_past_the_limits_a_text_is_shown_as_it_was_written(monkeypatch):
    monkeypatch.setattr(formatting, "SECONDS", 0.01)
    shown = markdown.render("<script>1</script>\n" + "- a\n" * 10_000)
    assert shown.startswith(markdown.UNFORMATTED) and "&lt;script&gt;" in shown and shown.count("- a\n") == 10_000


def test_the_terminal_lays_out_an_ordinary_table_and_prints_a_heavy_one_as_it_is(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    screen = Screen(as_json=False)
    screen.markdown(table(2, 2, "| word |"))
    assert "word" in (shown := capsys.readouterr().err) and "|" not in shown
    screen.markdown(RAGGED)
    assert capsys.readouterr().err.strip() == RAGGED.strip()

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.text.tokens import estimate_tokens
from knowledge.passages import PASSAGE_TOKENS, cut
from knowledge.search.index import Passage
from knowledge.search.shards import Text, pieces_of
from knowledge.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Smith paid 3.5 million, e.g. in gold.", "Why?", "“Nobody knows.”", "It is\r\nwrapped."],
        ["Sen. Ward left on Jan. 5 for Rome.", "He had 3.", "Then 10⁶.²", "It was\n-20 °C."],
        ["Am 3. Oktober kam sie.", "Im 19. Jahrhundert war es z. B. kalt.", "Bis 4. Mai bleibt sie."],
        ["Ask Sra. García.", "It was long ago.", "That is the best.", "It runs 5 km.", "Then it ends."],
        ["La Srta. Ruiz vive en la Av. Sol.", "Vea la pág. 12.", "O Exmo. Senhor chegou."],
        ["Il dott. Rossi è qui.", "Het huis van dhr. Jansen staat daar.", "Mieszka przy ul. Długiej."],
        ["Он живёт на ул. Ленина.", "Там был проф. Иванов.", "Er kam an.", "Dann ging er."],
        ["Wait . . . what?", "Name . . . . . . 2", "\n\nUse … 3", "\nFiles … 14"],
        ["Flag   Size", "\n-1     1200k", "\n-2     2000k"],
        ["Crop | May", "\nBeans | 4", "\nPeas | 5"],
        ["1. The fee is EUR 1,200.", "2. The term is a year.", "2.1. See No. 5.", "It is on p. 12.", "Then go."],
        ["It is old.[12]", "It is long."],
        ["长江很长。", "它流入东海！", "真的吗？"],
        ["गंगा लंबी है।", "वह पवित्र है।"],
        ["Rivers", "\n- the Nile", "\n1. The Rhine", "\n\nthe end"],
    ],
)
def test_sentences(expected):
    text = " ".join(expected)
    assert [text[start:end] for start, end in sentences(text)] == [sentence.strip() for sentence in expected]


PIECES = st.sampled_from(["word ", "End. ", "\n", "\n\n", "\r\n", "长江。", "😀", "x" * 700, "A long one. " * 200, " "])


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=1, max_size=3))
def test_quotes_are_exact_on_their_page_and_miss_nothing(pages):
    text, starts = "".join(pages), [len("".join(pages[:index])) for index in range(len(pages))]
    passages = [Passage.of("id", "Title", piece) for piece in pieces_of(Text(text, starts))]
    quotes = [quote for passage in passages for quote in passage.quotes()]
    assert "".join("".join(quote.quote for quote in quotes).split()) == "".join(text.split())
    for quote in quotes:
        assert text[quote.start : quote.end] == quote.quote
        assert quote.quote in pages[quote.page - 1]
    assert all(estimate_tokens(passage.text) < 3 * PASSAGE_TOKENS for passage in passages)


def test_passages_stay_in_their_section_and_carry_its_headings():
    text = "Foreword.\n\nRivers\n\nNile\n\nIt is long.\n\nRhine\n\nIt is busy.\n\nLakes\n\nThey are still."
    levels = {"Rivers": 1, "Nile": 2, "Rhine": 2, "Lakes": 1}
    found = cut(text, sections=[[text.index(heading), heading, level] for heading, level in levels.items()])
    assert [(text[start:end], headings) for start, end, headings in found] == [
        ("Foreword.", ()),
        ("Rivers\n\nNile\n\nIt is long.", ("Rivers", "Nile")),
        ("Rhine\n\nIt is busy.", ("Rivers", "Rhine")),
        ("Lakes\n\nThey are still.", ("Lakes",)),
    ]
    assert [passage.section for passage in found] == ["", "Nile", "Rhine", "Lakes"]

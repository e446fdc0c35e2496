import struct
import zlib

import pytest

from engine.text.search import Index, pack

TEXTS = [
    "The rivers of the nation flood in spring.",
    "A motion was passed after the war.",
    "长江是中国最长的河流。",
    "Волга впадает в Каспийское море.",
    "गंगा भारत की सबसे लंबी नदी है।",
    "แม่น้ำเจ้าพระยาไหลผ่านกรุงเทพมหานคร",
    "نَهْرُ النِّيلِ هو أطول نهر في أفريقيا",
    "한강은 서울을 가로질러 흐른다.",
    "Le café de Besançon.",
    "def parse_config(path): return loadSettings(path)",
    "My cat sleeps.",
]


def positions(query):
    return [position for position, _ in Index(TEXTS).search(query, 5)]


@pytest.mark.parametrize(
    ("query", "position"),
    [
        ("When does the river flood?", 0),
        ("nation", 0),
        ("the war", 1),
        ("哪条河流最长？", 2),
        ("Куда впадает Волга?", 3),
        ("सबसे लंबी नदी", 4),
        ("กรุงเทพอยู่ที่ไหน", 5),
        ("النيل", 6),
        ("서울", 7),
        ("BESANCON", 8),
        ("config", 9),
        ("settings", 9),
        ("cats", 10),
    ],
)
def test_finds_only_the_text_with_the_words(query, position):
    assert positions(query) == [position]


@pytest.mark.parametrize("query", ["What is the airspeed of a swallow?", "量子计算的原理是什么", "", "?!"])
def test_filler_and_fragments_are_no_match(query):
    assert positions(query) == []


def test_best_first_with_ties_in_order():
    results = Index(["tea", "green tea", "tea", "green tea"]).search("green tea", 3)
    assert [position for position, _ in results] == [1, 3, 0]
    assert results[0][1] == results[1][1] > results[2][1] > 0


@pytest.mark.parametrize("texts", [[], [""], ["", "..."]])
def test_nothing_to_index(texts):
    assert Index(texts).search("tea", 5) == []


def test_a_gram_is_stored_as_its_crc_so_that_stored_packs_stay_valid():
    grams = [" a ", " caf", "cafe", "afe ", " 𐐨ж ", "长", "江", "长江", " 07 "]
    packed = pack(["A café_𐐀Ж长江07"])
    assert struct.unpack_from("<III9I", packed) == (1, 9, 9, *sorted(zlib.crc32(gram.encode()) for gram in grams))

"""Takes out running headers and footers: lines at a page's edge that nearby pages repeat, but for the page's number."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from knowledge.readers.pdf.lines import Line

EDGE_LINES = 3
MARGIN = 0.1  # Of the page's height.
NEARBY_PAGES = 4
UNNUMBERED_PAGES = 60  # The most by which a page's number differs from its place, unless it stands in the margin.

_NUMBER = re.compile(r"\d{1,6}")
_ROMAN = re.compile(r"(?<![^ ])(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})(?![^ ])")
_LABELLED = re.compile(r"([^\W\d_]+)[.:]? ?#?$")
_PAGE_WORDS = frozenset(
    """page p pp pg sheet slide seite s blatt página pagina pág pag blz strona strana str sida side sivu oldal sayfa
    halaman trang страница стр с сторінка σελίδα 第 页 頁 ページ 페이지 עמוד صفحة""".split()  # noqa: SIM905
)


@dataclass
class Page:
    lines: list[Line]
    bottom: float = 0
    top: float = 0


@dataclass
class _Edge:
    line: Line
    page: int
    place: float
    shape: str
    numbers: list[int]
    is_in_margin: bool
    is_apart: bool  # A gap, or its smaller type, sets it off from the text.
    named: list[int]  # Numbers that a word before them gives to something other than the page.


def drop_running_lines(pages: list[Page], body_size: float) -> None:
    edges = [list(_edges(page, index, body_size)) for index, page in enumerate(pages)]
    running: dict[int, _Edge] = {}
    offsets: Counter[tuple[int, int]] = Counter()  # By place on the page: how far its number is from its index.
    for index, own in enumerate(edges):
        nearby = [edge for page in edges[max(index - NEARBY_PAGES, 0) : index + NEARBY_PAGES + 1] for edge in page]
        for edge in own:
            if (repeats := [other for other in nearby if _repeats(edge, other)]) and any(
                other.is_apart for other in (edge, *repeats)
            ):
                is_numbered = edge.numbers != repeats[0].numbers
                if is_numbered or len(repeats) > 1 or edge.is_in_margin:
                    running[id(edge.line)] = edge
                    offsets.update((round(edge.place), number - index) for number in _ends(edge) if is_numbered)
    # A header that names its section may never repeat, but it has the page's number where the others have theirs.
    for edge in (edge for own in edges for edge in own):
        if any(offsets[round(edge.place), number - edge.page] > 2 for number in _ends(edge)):
            running[id(edge.line)] = edge
    # Where most of the text repeats, as on a pile of labels, it is the content.
    size = sum(len(line.text) for page in pages for line in page.lines)
    if 2 * sum(len(edge.line.text) for edge in running.values()) < size:
        for page in pages:
            page.lines = [line for line in page.lines if id(line) not in running]


def _edges(page: Page, index: int, body_size: float) -> Iterator[_Edge]:
    """The outermost line at each end, and those next to it that a gap parts from the text."""
    turn = Counter(line.turn for line in page.lines).most_common(1)
    level = [line for line in page.lines if line.turn in (0, turn[0][0])]
    level = [line for line in level if not line.turn] or level
    margin = MARGIN * (page.top - page.bottom)
    for sign, side in ((1, page.bottom), (-1, page.top)):
        lines = sorted(level, key=lambda line: sign * line.baseline)
        heights = sorted({round(sign * line.baseline) for line in lines})[: EDGE_LINES + 1]
        gaps = [low for low, high in zip_longest(heights, heights[1:]) if _is_gap(low, high, body_size)]
        reach = max((low for low in gaps if low in heights[:EDGE_LINES]), default=None)
        for line, inner in zip_longest(lines, lines[1:]):
            height, place = round(sign * line.baseline), abs(line.baseline - side)
            is_outermost, is_apart = height == heights[0], reach is not None and height <= reach
            if not (is_outermost or is_apart):
                break
            if (place < margin or is_outermost) and line.size < 1.3 * body_size and not _is_table_row(line, inner):
                is_apart = is_apart or line.size < 0.9 * body_size
                text = _ROMAN.sub("0", line.text)
                numbers = [int(number) for number in _NUMBER.findall(text)]
                shape, named = _NUMBER.sub("0", text), _named_numbers(line)
                yield _Edge(line, index, sign * place, shape, numbers, place < margin, is_apart, named)


def _named_numbers(line: Line) -> list[int]:
    """“Batch 3” may count up with the pages. Nothing tells it from an author and a page, so both stay."""
    return [
        int(number[0])
        for piece in line.pieces
        for number in _NUMBER.finditer(piece.text[:200])
        if (label := _LABELLED.search(piece.text[: number.start()]))
        if label[1].lower() not in _PAGE_WORDS
    ]


def _is_table_row(line: Line, inner: Line | None) -> bool:
    """The names of a table's columns repeat at the top of each page, and its rows may count up."""
    if inner is None or min(len(line.pieces), len(inner.pieces)) < 2 or abs(line.size - inner.size) > 0.12 * line.size:
        return False
    return 0 < abs(line.baseline - inner.baseline) < 3 * line.size and len(line.pieces) >= len(inner.pieces)


def _is_gap(low: int, high: int | None, size: float) -> bool:
    return high is None or high - low > 1.7 * size


def _repeats(edge: _Edge, other: _Edge) -> bool:
    if edge.page == other.page or edge.shape != other.shape or abs(edge.place - other.place) > 3:
        return False
    changed = [(a, b) for a, b in zip(edge.numbers, other.numbers, strict=True) if a != b]
    if not changed:
        return edge.is_in_margin or (len(edge.line.pieces) == 1 and not edge.line.text.endswith("."))
    if any(a in edge.named and b in other.named for a, b in changed):
        return False
    is_page = edge.is_in_margin or edge.shape == "0" or abs(changed[0][0] - edge.page) <= UNNUMBERED_PAGES
    return is_page and all(a - b == edge.page - other.page for a, b in changed) and not edge.shape.endswith(".")


def _ends(edge: _Edge) -> list[int]:
    first = edge.numbers[:1] if edge.shape.startswith("0") else []
    last = edge.numbers[-1:] if edge.shape.endswith("0") else []
    return first + last

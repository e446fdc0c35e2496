"""Gathers words into rows, in the order that they were drawn, which is nearly always the order of reading."""

from collections import defaultdict
from collections.abc import Iterator

from knowledge.readers.pdf.words import RIGHT_TO_LEFT, Word

# Each is a share of the font's size.
LINE_SHIFT = 0.72
SCRIPT_GAP = 0.45
OVERLAP = 0.25


def rows_of(words: list[Word]) -> list[list[Word]]:
    """Browsers draw an exponent after the rest of its page, and others a sign from a second font. Each is put back."""
    rows: list[list[Word]] = []
    by_height: defaultdict[int, list[list[Word]]] = defaultdict(list)
    for row in _as_drawn(words):
        taken = 0
        for word in row:
            band = int(word.baseline // 10)
            nearby = (other for offset in (0, -1, 1) for other in by_height[band + offset][-20:])
            if not any(_belongs(word, other) and _put_back(word, other) for other in nearby):
                break
            taken += 1
        if rest := row[taken:]:
            rows.append(rest)
            by_height[int(rest[0].baseline // 10)].append(rest)
    return rows


def has_right_to_left(row: list[Word]) -> bool:
    return any(not word.text.isascii() and RIGHT_TO_LEFT.search(word.text) for word in row)


def _as_drawn(words: list[Word]) -> Iterator[list[Word]]:
    row: list[Word] = []
    for word in words:
        if row:
            last, size = row[-1], max(row[-1].size, word.size)
            shift = abs(word.baseline - last.baseline)
            # An index may follow an exponent.
            if min(last.size, word.size) < 0.93 * row[0].size:
                shift = min(shift, abs(word.baseline - row[0].baseline))
            is_level = word.turn == last.turn and shift <= LINE_SHIFT * size
            if is_level and word.right < last.left + OVERLAP * size and not has_right_to_left([word, *row]):
                if _put_back(word, row):
                    continue
                is_level = word.right > last.left - 3 * size or shift < 0.1 * size
            if not is_level:
                yield row
                row = []
        row.append(word)
    if row:
        yield row


def _belongs(word: Word, row: list[Word]) -> bool:
    def touches(other: Word) -> bool:
        shift, size = abs(word.baseline - other.baseline), max(word.size, other.size)
        is_script = min(word.size, other.size) < 0.93 * size or word.text.lstrip("-−").isdigit()
        gap = max(word.left - other.right, other.left - word.right)
        return shift < (0.6 if is_script else 0.1) * size and gap < SCRIPT_GAP * size

    return word.turn == row[0].turn and any(map(touches, row))


def _put_back(word: Word, row: list[Word]) -> bool:
    """Puts the word in its place in the row, if that is free."""
    room = min(OVERLAP * word.size, (word.right - word.left) / 2)
    if any(min(word.right, other.right) - max(word.left, other.left) > room for other in row):
        return False
    position = next((index for index, other in enumerate(row) if other.left > word.left), len(row))
    row.insert(position, word)
    for before, after in zip(
        row[max(position - 1, 0) : position + 1], row[max(position, 1) : position + 2], strict=False
    ):
        least = 0.04 if before.text[-1].isdigit() and after.text[0].isdigit() else 0.14
        after.is_spaced = after.left - before.right > least * max(before.size, after.size)
    return True

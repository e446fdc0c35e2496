"""Recognises the text of a picture, with the optional rapidocr."""

import io
import time
from collections.abc import Iterator
from typing import Any

from knowledge.readers.document import Unreadable
from knowledge.readers.pdf.drawn import Drawn
from knowledge.readers.pdf.lines import Line, lines_of
from knowledge.readers.pdf.words import Word

LONG_SIDE_PIXELS = 2000
LONG_SIDE_POINTS = 842


class Recogniser:
    def __init__(self, seconds: float) -> None:
        from rapidocr import RapidOCR

        self._deadline = time.monotonic() + seconds
        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 2}
        self._engine = RapidOCR(params={"Global.log_level": "critical", **threads})

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def lines(self, page: Any) -> list[Line]:
        scale = LONG_SIDE_PIXELS / max(page.get_size())
        found: Any = self._engine(page.render(scale=scale).to_numpy())
        if not found.txts:
            return []
        # The height of a box varies with the letters in it, and says little of the size of the type.
        size = float(sorted(box[3][1] - box[0][1] for box in found.boxes)[len(found.txts) // 2]) / scale
        words = [
            Word(text, box[0][0] / scale, box[1][0] / scale, page.get_height() - box[:, 1].mean() / scale, size)
            for text, box in zip(found.txts, found.boxes.astype(float), strict=True)
            if text.strip()
        ]
        return lines_of(list(_by_column(words, page.get_width() / 2)), Drawn())


def as_pdf(picture: bytes) -> bytes:
    from PIL import Image, ImageOps, ImageSequence

    try:
        frames = [ImageOps.exif_transpose(frame) for frame in ImageSequence.Iterator(Image.open(io.BytesIO(picture)))]
        pages = [Image.alpha_composite(Image.new("RGBA", f.size, "white"), f.convert("RGBA")) for f in frames]
        first, *rest = (page.convert("RGB") for page in pages)
        resolution = 72 * max(first.size) / LONG_SIDE_POINTS
        first.save(file := io.BytesIO(), "PDF", save_all=True, append_images=rest, resolution=resolution, quality=95)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Unreadable("It is a corrupt or oversized picture.") from error
    return file.getvalue()


def _by_column(words: list[Word], middle: float) -> Iterator[Word]:
    """Boxes come row by row. Where long lines lie on each side of the middle, those are two columns of prose."""
    held: list[Word] = []
    for word in [*words, None]:
        if word and not word.left < middle < word.right:
            held.append(word)
            continue
        sides = [[other for other in held if (other.left < middle) == is_left] for is_left in (True, False)]
        is_prose = all(2 * sum(o.right - o.left > 0.6 * middle for o in side) > max(len(side), 4) for side in sides)
        yield from sides[0] + sides[1] if is_prose else held
        yield from [word] if word else []
        held = []

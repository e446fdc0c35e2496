"""Recognises the text of a picture, with the optional rapidocr."""

import io
import time
from collections.abc import Iterator
from typing import Any

import numpy

from knowledge.readers.document import Unreadable
from knowledge.readers.pdf.drawn import Drawn
from knowledge.readers.pdf.lines import Line, lines_of
from knowledge.readers.pdf.words import Word

LONG_SIDE_PIXELS = 2000
LONG_SIDE_POINTS = 842
SAMPLE_LINES = 3


class Recogniser:
    def __init__(self, seconds: float) -> None:
        from rapidocr import RapidOCR

        self._deadline = time.monotonic() + seconds
        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 2}
        self._engine: Any = RapidOCR(params={"Global.log_level": "critical", **threads})

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def lines(self, page: Any) -> list[Line]:
        scale = LONG_SIDE_PIXELS / max(page.get_size())
        picture = self._upright(page.render(scale=scale).to_numpy())
        found = self._engine(picture, use_det=True, use_cls=False, use_rec=True)
        if not getattr(found, "txts", None):
            return []
        boxes, (height, width) = found.boxes.astype(float) / scale, (side / scale for side in picture.shape[:2])
        # The height of a box varies with the letters in it, and it has a margin around them.
        size = 0.8 * float(numpy.median(boxes[:, 3, 1] - boxes[:, 0, 1]))
        words = [
            Word(text, box[0][0] + size / 3, box[1][0] - size / 3, height - box[:, 1].mean(), size)
            for text, box in zip(found.txts, boxes, strict=True)
            if text.strip()
        ]
        return lines_of(list(_by_column(words, width / 2)), Drawn())

    def _upright(self, picture: Any) -> Any:
        """A page may have gone through the scanner sideways, or upside down."""
        boxes = getattr(self._engine(picture, use_det=True, use_cls=False, use_rec=False), "boxes", None)
        if boxes is None or not len(boxes):
            return picture
        corners = [(*box.min(axis=0), *box.max(axis=0)) for box in boxes.astype(int).clip(0)]
        strips = sorted((picture[top : low + 1, left : right + 1] for left, top, right, low in corners), key=numpy.size)
        strips = strips[-SAMPLE_LINES:]
        turns = int(2 * sum(strip.shape[0] > strip.shape[1] for strip in strips) > len(strips))

        def confidence(turns: int) -> float:
            turned = (numpy.ascontiguousarray(numpy.rot90(strip, turns)) for strip in strips)
            return sum(sum(self._engine(s, use_det=False, use_cls=False, use_rec=True).scores) for s in turned)

        return numpy.ascontiguousarray(numpy.rot90(picture, max(turns, turns + 2, key=confidence)))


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

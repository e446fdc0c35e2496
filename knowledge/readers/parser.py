"""The process that `isolated` starts. It takes a file on its input, and answers in JSON."""

import contextlib
import json
import sys
from typing import Any

from engine.confined import limit_this_process
from knowledge.readers.document import Document, NeedsOcr, Unreadable

OCR_SHARE = 0.85  # Of the time allowed. The rest is for finishing the page in hand and the document.


def read(reader: str, data: bytes, seconds: float, *, can_ocr: bool) -> Document:
    if reader == "html":
        from knowledge.readers.html.page import read_html

        return read_html(data.decode())
    if reader == "package":
        from knowledge.readers.office.formats import read_package

        return read_package(data)

    from knowledge.readers.pdf.document import read_pdf

    if reader == "pdf":
        return read_pdf(data, can_ocr=can_ocr)

    from knowledge.readers.pdf.scans import Recogniser, as_pdf

    return read_pdf(as_pdf(data) if reader == "picture" else data, ocr=Recogniser(OCR_SHARE * seconds))


def _main(reader: str, memory: str, seconds: str, ocr: str) -> None:
    limit_this_process(int(memory), float(seconds))
    answer: dict[str, Any]
    try:
        with contextlib.redirect_stdout(sys.stderr):
            document = read(reader, sys.stdin.buffer.read(), float(seconds), can_ocr=bool(ocr))
        answer = {name: value for name, value in vars(document).items() if name != "original"}
    except Unreadable as error:
        answer = {"error": str(error)}
    except NeedsOcr:
        answer = {"needs_ocr": True}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    _main(*sys.argv[1:])

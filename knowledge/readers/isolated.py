"""Runs a parser in a process of its own, so that a hostile file costs bounded time and memory."""

import importlib.util
import json
from uuid import UUID

from engine.slow import Turns
from engine.slow.apart import run_module, turn_at
from knowledge import limits
from knowledge.passages import Section
from knowledge.readers.document import Document, Unreadable

# Each parser may use its whole memory cap, so only a few run at once.
_parsers = Turns(each=2, in_all=4)
_recognisers = Turns(each=1, in_all=2)


def has_ocr() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


def read_isolated(reader: str, data: bytes, user: UUID | None = None) -> Document:
    """`reader` is one of those that `parser` knows."""
    needs_ocr = reader in ("scan", "picture")
    memory = limits.OCR_MEMORY_BYTES if needs_ocr else limits.PARSE_MEMORY_BYTES
    seconds = limits.OCR_SECONDS if needs_ocr else limits.PARSE_SECONDS
    arguments = [reader, str(memory), str(seconds), "ocr" if has_ocr() else ""]
    try:
        with turn_at(_recognisers if needs_ocr else _parsers, user):
            output = run_module("knowledge.readers.parser", arguments, data, seconds)
    except TimeoutError:
        raise Unreadable(f"Reading it took longer than the limit of {seconds} seconds.") from None
    if output is None:
        megabytes = memory // limits.MEGABYTE
        raise Unreadable(f"It is corrupt, or reading it needs more than the limit of {megabytes} MB of memory.")
    answer = json.loads(output)
    if "needs_ocr" in answer:
        return read_isolated("scan", data, user)
    if "error" in answer:
        raise Unreadable(answer["error"])
    return Document(**answer | {"sections": [Section(*section) for section in answer["sections"]]})

"""Cuts texts into shards: their passages and the index of their words, ready to store. Imports no Django."""

import contextlib
import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from knowledge.passages import cut

# More than this is cut in another process: in a thread it would hold the interpreter against every other request.
APART_CHARACTERS = 200_000
APART_SECONDS = 900
# Passages of one text. Later ones get vectors only where there is prose: a million rows of figures would take an hour.
ALWAYS_BY_MEANING = 2_000
_PROSE = re.compile(rb"(?:^|[;|:])[^;|:]{60}")


class Text(NamedTuple):
    text: str
    page_starts: Sequence[int] = ()
    sections: Sequence[Sequence[Any]] = ()
    title: str = ""  # Searched with each passage.
    lead: str = ""  # Searched on its own, as an empty first passage, so that it counts the same in a long text.


class Piece(NamedTuple):
    """A passage as it is stored."""

    start: int
    end: int
    page: int | None
    section: str | None
    context: str  # The title and the headings that it stands under.
    text: str

    @property
    def searched(self) -> str:
        return f"{self.context}\n{self.text}".strip()


class NewShard(NamedTuple):
    start: int
    size: int
    passages: bytes
    words: bytes
    by_meaning: bool


def pieces_of(text: Text) -> list[Piece]:
    # A title that is only the text's first line says nothing about the rest.
    title = "" if " ".join(text.text[:1000].split()).startswith(text.title) else text.title
    pieces = [Piece(0, 0, None, None, text.lead, "")] if text.lead else []
    for span in cut(text.text, text.page_starts, text.sections):
        passage, page = text.text[span.start : span.end], bisect_right(text.page_starts, span.start) or None
        context = "\n".join(line for line in dict.fromkeys([title, *span.headings]) if line not in passage)
        pieces.append(Piece(span.start, span.end, page, span.section or None, context, passage))
    return pieces


def unpack(passages: bytes | memoryview) -> list[Piece]:
    return [Piece(*fields) for fields in json.loads(zlib.decompress(passages))]


def make_shards(texts: Sequence[Text], check: Callable[[], None] = lambda: None) -> list[list[NewShard]]:
    """Each text's shards. Slow. `check` is called now and then, and may raise to stop the work."""
    if sum(len(text.text) for text in texts) <= APART_CHARACTERS:
        return [list(_shards(text)) for text in texts]
    made: list[list[NewShard]] = [[] for _ in texts]
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as answer:
        pickle.dump([tuple(text) for text in texts], given)
        given.seek(0)
        _run_apart(given, answer, check)
        answer.seek(0)
        for position, fields in iter(lambda: pickle.load(answer), None):
            made[position].append(NewShard(*fields))
    return made


def _run_apart(given: IO[bytes], answer: IO[bytes], check: Callable[[], None]) -> None:
    deadline, root = time.monotonic() + APART_SECONDS, Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-m", __name__], stdin=given, stdout=answer, cwd=root) as process:
        try:
            while process.poll() is None and time.monotonic() < deadline:
                check()
                time.sleep(0.02)
        finally:
            process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)


def _shards(text: Text) -> Iterator[NewShard]:
    from engine.text.search import PACK_TEXTS, pack

    pieces = pieces_of(text)
    for first in range(0, len(pieces), PACK_TEXTS):
        some = pieces[first : first + PACK_TEXTS]
        passages = zlib.compress(json.dumps(some, ensure_ascii=False).encode(), 3)
        by_meaning = first < ALWAYS_BY_MEANING or any(_PROSE.search(piece.text.encode()) for piece in some)
        yield NewShard(some[0].start, len(some), passages, pack([piece.searched for piece in some]), by_meaning)


def _main() -> None:
    with contextlib.suppress(AttributeError, OSError):  # Windows has no `nice`.
        os.nice(10)
    for position, fields in enumerate(pickle.load(sys.stdin.buffer)):
        for shard in _shards(Text(*fields)):
            pickle.dump((position, tuple(shard)), sys.stdout.buffer)
    pickle.dump(None, sys.stdout.buffer)


if __name__ == "__main__":
    _main()

"""What is kept of a command's output: its start and its end, without the secrets that it was given."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from loopwright.secrets import MASK, passwords_in

KEPT_HEAD, KEPT_TAIL = 16_000, 48_000
SHORTEST_SECRET = 4  # To mask "1" or "on" would make the output unreadable, and hide nothing.
PIECE = 8  # Test runners shorten and wrap long values, so any piece of this length is masked too.


_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ELLIPSIS = re.compile(r"\.\.\.|…")


class Output:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.size = 0
        self._kept = bytearray()
        self._secrets = forms_of(secrets)

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._kept += chunk
        del self._kept[KEPT_HEAD:-KEPT_TAIL]

    def text(self, *, stopped: bool = False) -> str:
        if not (left_out := self.size - len(self._kept)):
            return self._masked(_decoded(self._kept), False, stopped)
        # A cut may fall inside a character.
        head, tail = (
            _decoded(self._kept[:KEPT_HEAD]).rstrip("\ufffd"),
            _decoded(self._kept[KEPT_HEAD:]).lstrip("\ufffd"),
        )
        return f"{self._masked(head, False, True)}\n[{left_out:,} bytes left out]\n{self._masked(tail, True, stopped)}"

    def _masked(self, text: str, is_start_cut: bool, is_end_cut: bool) -> str:
        if not self._secrets:
            return text
        # Where the text begins or ends at a cut, and the least of a secret that is masked there.
        dots = list(_ELLIPSIS.finditer(text))
        starts = {found.end(): 3 for found in dots} | ({0: 1} if is_start_cut else {})
        ends = {found.start(): 3 for found in dots} | ({len(text): 1} if is_end_cut else {})
        spans = list(self._pieces_in(text))
        for size in range(1, PIECE):
            firsts, lasts = {secret[:size] for secret in self._secrets}, {secret[-size:] for secret in self._secrets}
            spans += [
                (at, at + size) for at, least in starts.items() if size >= least and text[at : at + size] in lasts
            ]
            spans += [
                (at - size, at) for at, least in ends.items() if at >= size >= least and text[at - size : at] in firsts
            ]
        parts: list[str] = []
        done = 0
        for start, end in sorted(spans):
            if start > done or not parts:
                parts += [text[done:start], MASK]
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _pieces_in(self, text: str) -> Iterator[tuple[int, int]]:
        pieces = {secret[at : at + PIECE] for secret in self._secrets for at in range(max(len(secret) - PIECE, 0) + 1)}
        pieces = {piece for piece in pieces if piece.strip()}
        for size in {len(piece) for piece in pieces}:
            yield from ((at, at + size) for at in range(len(text) - size + 1) if text[at : at + size] in pieces)


def forms_of(secrets: Iterable[str]) -> set[str]:
    return {form for secret in secrets for form in _forms(secret) if len(form) >= SHORTEST_SECRET}


def _forms(secret: str) -> Iterator[str]:
    """As programs print it, and as they print the password if it is a URL."""
    secret = os.fsencode(secret).decode(errors="replace")
    passwords = passwords_in(secret)
    for value in (secret, *passwords, *map(unquote, passwords)):
        yield from (value, repr(value)[1:-1], json.dumps(value)[1:-1], quote(value, safe=""))


def _decoded(data: bytearray) -> str:
    return _ESCAPES.sub("", data.decode(errors="replace")).replace("\0", "\ufffd")

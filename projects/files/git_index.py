"""The modes in a git index, for an upload that has none of its own. The format is in gitformat-index(5)."""

import stat
import struct
from collections.abc import Container, Iterator
from contextlib import suppress

INDEX = ".git/index"
MAX_INDEX_BYTES = 32 * 2**20

_HEADER = struct.Struct(">4sLL")  # Signature, version and count.
_ENTRY = struct.Struct(">24xL12x20xH")  # Mode and flags, around a SHA-1.
_EXTENDED, _NAME_LENGTH, _LONGEST_NAME = 0x4000, 0xFFF, 4_096


def executables_in(index: bytes, paths: Container[str]) -> dict[str, bool]:
    """Whether git has each file as executable. Empty if the index is damaged, or of a repository that uses SHA-256."""
    with suppress(struct.error, ValueError, IndexError):
        signature, version, count = _HEADER.unpack_from(index)
        if signature == b"DIRC" and version in (2, 3, 4):
            return {path: is_set for path, is_set in _entries(index, version, count) if path in paths}
    return {}


def _entries(index: bytes, version: int, count: int) -> Iterator[tuple[str, bool]]:
    at, name = _HEADER.size, b""
    for _ in range(count):
        start, (mode, flags) = at, _ENTRY.unpack_from(index, at)
        at += _ENTRY.size + (2 if flags & _EXTENDED else 0)
        shared = b""
        if version == 4:  # A name begins as the one before it does, less so many bytes.
            dropped, at = _number(index, at)
            shared = name[: len(name) - dropped]
        end = index.index(b"\0", at)
        name = shared + index[at:end]
        if len(name) > _LONGEST_NAME or min(len(name), _NAME_LENGTH) != flags & _NAME_LENGTH:
            raise ValueError("That is no entry.")
        at = end + 1 if version == 4 else end + 8 - (end - start) % 8
        yield name.decode(errors="replace"), bool(mode & stat.S_IXUSR)


def _number(index: bytes, at: int) -> tuple[int, int]:
    """With the place after it. Two bytes hold any that a name needs."""
    if index[at] < 0x80:
        return index[at], at + 1
    return (index[at] - 0x7F) * 0x80 + index[at + 1], at + 2

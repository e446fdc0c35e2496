"""Differences between two snapshots, as a patch that `git apply` accepts."""

import base64
import hashlib
import io
import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from engine.text.diff import signed_hunks, span
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.snapshot import File, Snapshot, compare


class FilePatch(NamedTuple):
    old_path: str | None
    new_path: str | None
    patch: bytes


def file_patches(old: Snapshot, new: Snapshot, renames: Mapping[str, str] | None = None) -> Iterator[FilePatch]:
    comparison = compare(old, new, renames)
    pairs: list[tuple[str | None, str | None]] = [
        *((path, None) for path in comparison.removed),
        *comparison.renamed.items(),
        *((path, path) for path in comparison.modified),
        *((None, path) for path in comparison.added),
    ]
    old_files = old.read_many(path for path, _ in pairs if path)
    new_files = new.read_many(path for _, path in pairs if path)
    for old_path, new_path in pairs:
        before = next(old_files)[1] if old_path else None
        after = next(new_files)[1] if new_path else None
        lines = _file_patch(old_path or new_path or "", new_path or old_path or "", before, after)
        yield FilePatch(old_path, new_path, b"".join(lines))


def patch(old: Snapshot, new: Snapshot, renames: Mapping[str, str] | None = None) -> bytes:
    return b"".join(part.patch for part in file_patches(old, new, renames))


def _file_patch(old_path: str, new_path: str, before: File | None, after: File | None) -> Iterator[bytes]:
    old_name, new_name = _quoted(f"a/{old_path}"), _quoted(f"b/{new_path}")
    header = [f"diff --git {old_name} {new_name}"]
    if before and after:
        if before.executable != after.executable:
            header += [f"old mode {_mode(before)}", f"new mode {_mode(after)}"]
        if old_path != new_path:
            header += [f"rename from {_quoted(old_path)}", f"rename to {_quoted(new_path)}"]
    else:
        header.append(f"deleted file mode {_mode(before)}" if before else f"new file mode {_mode(after)}")
    if (before and before.data) != (after and after.data):
        header.append(f"index {_object_id(before)}..{_object_id(after)}")
    yield "".join(f"{line}\n" for line in header).encode()

    old_data, new_data = before.data if before else b"", after.data if after else b""
    if old_data == new_data:
        return
    if _is_binary(old_data) or _is_binary(new_data):
        yield b"GIT binary patch\n"
        yield from _literal(new_data)
        yield from _literal(old_data)
        return
    yield f"--- {old_name if before else '/dev/null'}\n+++ {new_name if after else '/dev/null'}\n".encode()
    yield from _hunks(io.BytesIO(old_data).readlines(), io.BytesIO(new_data).readlines())


def _is_binary(data: bytes) -> bool:
    """Other encodings go as binary too, so that the patch itself is UTF-8 and survives being handled as text."""
    if b"\0" in data or len(data) > MAX_SOURCE_BYTES:
        return True
    try:
        data.decode()
    except UnicodeDecodeError:
        return True
    return False


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for before, after, lines in signed_hunks(old, new):
        yield f"@@ -{span(before)} +{span(after)} @@\n".encode()
        for sign, line in lines:
            yield sign.encode() + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _literal(data: bytes) -> Iterator[bytes]:
    packed = zlib.compress(data)
    yield f"literal {len(data)}\n".encode()
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = ord("A") + len(chunk) - 1 if len(chunk) <= 26 else ord("a") + len(chunk) - 27
        yield bytes([length]) + base64.b85encode(chunk, pad=True) + b"\n"
    yield b"\n"


def _mode(file: File | None) -> str:
    return "100755" if file and file.executable else "100644"


def _object_id(file: File | None) -> str:
    if file is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0%b" % (len(file.data), file.data), usedforsecurity=False).hexdigest()


def _quoted(path: str) -> str:
    return '"{}"'.format(path.replace('"', '\\"')) if '"' in path or " " in path else path

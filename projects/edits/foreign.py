"""Forms that models use unasked: unified diffs, "*** Begin Patch" envelopes, and a JSON object of files."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from projects.edits.operations import BadReply, Delete, Hunk, Operation, Rename, Replace, Write

_ENVELOPE = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to): (.+)")
_GIT_HEADER = re.compile(
    r"diff --git |index [0-9a-f]+\.\.|(new|deleted) file mode |(old|new) mode |similarity index |rename (from|to) "
    r"|\*\*\* (Begin Patch|End Patch|End of File)"
)


def json_files(text: str, *, bare: bool = False) -> list[Operation] | None:
    """From {"files": {path: text or null}} or {"files": [{"path", "content"}]}. None if there is no such object.

    With `bare`, the whole text may also be {path: text}.
    """
    if bare and re.match(r'\s*\{\s*"[\w./-]+\.[A-Za-z]\w*"\s*:\s*"', text):
        text = f'{{"files": {text}}}'
    if not (start := re.search(r'(?m)^\s*\{(?=\s*"(?s:.{0,2000}?)(?<=")files"\s*:)', text)):
        return None
    try:
        value = json.JSONDecoder(strict=False).raw_decode(text, start.end() - 1)[0].get("files")
    except (ValueError, RecursionError):
        return None
    if isinstance(value, list) and all(isinstance(item, dict) and "content" in item for item in value):
        pairs = [(item.get("path") or item.get("filename") or item.get("name"), item["content"]) for item in value]
    elif isinstance(value, dict):
        pairs = list(value.items())
    else:
        return None
    if not all(isinstance(path, str) and isinstance(content, str | None) for path, content in pairs):
        raise BadReply('In the JSON object, "files" must give each path its whole text as a string.')
    return [Delete(path) if content is None else Write(path, content) for path, content in pairs]


def is_patch(lines: list[str], language: str, *, of_known_file: bool) -> bool:
    first = next((number for number, line in enumerate(lines) if line.strip()), None)
    if first is None:
        return False
    hunk = re.fullmatch(r"@@( .* @@.*| *@@)?\s*", lines[first])
    signed = of_known_file and all(line[:1] in "+- " for line in lines) and any(line[:1] == "+" for line in lines)
    return bool(language in ("diff", "patch", "udiff") or hunk or signed or _starts_patch(lines, first))


def check_ending(lines: list[str]) -> None:
    """With no fence to close it, a diff that stops after the lines it removes may have lost those it adds."""
    start = max((number for number, line in enumerate(lines) if line.startswith("@@")), default=0)
    header, *hunk = [line for line in lines[start:] if line]
    promised = re.match(r"@@ -\S+ \+\d+(?:,(\d{1,7}))? @@", header)
    if promised and hunk and hunk[-1].startswith("-") and int(promised[1] or 1) > len(list(_side(hunk, "-"))):
        raise BadReply("The diff ends before its last hunk does, so it is incomplete. Send all of it again.")


def patch_length(lines: list[str], start: int) -> int:
    """How many lines a patch with no fence around it takes, or 0 if none starts here."""
    if not _starts_patch(lines, start):
        return 0
    end = start
    while end < len(lines):
        line = lines[end]
        if not (line[:1] in " +-@\\" or _GIT_HEADER.match(line) or _ENVELOPE.match(line)):
            break
        end += 1
        # After a blank line, "- " and "+ " more likely begin a list in prose, unless the hunk plainly goes on.
        if not line and end < len(lines) and re.match(r"- \w", lines[end]):
            break
        if line.startswith("*** End Patch"):
            break
    return end - start


def _starts_patch(lines: list[str], at: int) -> bool:
    return lines[at].startswith(("diff --git ", "*** Begin Patch")) or _is_file_header(lines, at)


def _is_file_header(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def patch_operations(lines: list[str], path: str | None, known: Collection[str]) -> list[Operation]:
    """Line numbers are ignored, since models get them wrong: each hunk must match by its text."""
    if any(line.startswith("*** Begin Patch") for line in lines) and not any("*** End Patch" in x for x in lines):
        raise BadReply("The patch has no *** End Patch line, so it may be incomplete.")
    patch = _Patch(path)
    at = 0
    while at < len(lines):
        line = lines[at]
        if _is_file_header(lines, at):
            patch.start(_header_path(line[4:], known), _header_path(lines[at + 1][4:], known))
            at += 1
        elif found := _ENVELOPE.match(line):
            action, name = found[1], found[2].strip()
            old = patch.path if action == "Move to" else name
            patch.start(None if action == "Add File" else old, None if action == "Delete File" else name)
        elif line.startswith("diff --git "):
            patch.start(*[_header_path(re.split(r' (?="?b/)', line)[-1], known)] * 2)
        elif line.startswith(("new file mode", "deleted file mode")):
            patch.start(*((None, patch.path) if line.startswith("new") else (patch.path, None)))
        elif line.startswith("rename from "):
            patch.start(_unquoted(line.removeprefix("rename from ")), patch.path)
        elif line.startswith("@@"):
            patch.open_hunk(line)
        elif not _GIT_HEADER.match(line):
            patch.hunk.append(line)
        at += 1
    patch.end_hunk()
    return patch.operations


class _Patch:
    def __init__(self, path: str | None) -> None:
        self.path = path
        self.hunk: list[str] = []
        self.operations: list[Operation] = []
        self._creates = self._deletes = False
        self._anchors: list[str] = []

    def start(self, old: str | None, new: str | None) -> None:
        self.end_hunk()
        self.path, self._creates, self._deletes = new or old, old is None, new is None
        if old and new and old != new:
            self.operations.append(Rename(old, new))
        elif old and not new:
            self.operations.append(Delete(old))
        elif new and not old:
            self.operations.append(Write(new, ""))

    def open_hunk(self, header: str) -> None:
        """Several headers in a row narrow the place down. What follows line numbers is only git's guess."""
        outer = [] if self.hunk else self._anchors
        self.end_hunk()
        anchor = "" if re.match(r"@@ -\d", header) else header.strip("@ \t")
        self._anchors = [*outer, anchor] if anchor else outer

    def end_hunk(self) -> None:
        lines, anchors, self.hunk, self._anchors = self.hunk, tuple(self._anchors), [], []
        while lines and not lines[-1]:
            lines.pop()
        if self._deletes or not any(line.startswith(("+", "-")) for line in lines):
            return
        if self.path is None:
            raise BadReply("A diff names no file. Put the file's path alone on the line before the fence.")
        search, replace = tuple(_side(lines, "+")), tuple(_side(lines, "-"))
        if self._creates:
            text = "\n".join(replace) + ("" if lines[-1].startswith("\\") else "\n")
            self.operations = [op for op in self.operations if op != Write(self.path, "")] + [Write(self.path, text)]
        else:
            hunk = Hunk(search, replace, final_newline=_final_newline(lines), anchors=anchors)
            self.operations.append(Replace(self.path, (hunk,)))


def _final_newline(lines: list[str]) -> bool | None:
    """From the sides that "\\ No newline at end of file" follows."""
    sides = {above[:1] for above, line in pairwise(lines) if line.startswith("\\ ")}
    return None if sides not in ({"-"}, {"+"}) else sides == {"-"}


def _side(lines: list[str], without: str) -> Iterator[str]:
    for line in lines:
        if not line.startswith((without, "\\")):
            yield line[1:] if line[:1] in "+- " else line


def _unquoted(path: str) -> str:
    """Git quotes a name that is not ASCII, with its bytes in octal."""
    if not path.startswith('"'):
        return path
    data = re.sub(
        rb"\\([0-3][0-7]{2})", lambda byte: bytes([int(byte[1], 8)]), path.strip('"').encode(errors="replace")
    )
    return data.decode(errors="replace")


def _header_path(text: str, known: Collection[str]) -> str | None:
    path = _unquoted(text.partition("\t")[0].strip())
    if path == "/dev/null":
        return None
    return path[2:] if path.startswith(("a/", "b/")) and (path not in known or path[2:] in known) else path

"""Which line ends a file is to have, where it does not keep its own."""

import re
import tempfile
from pathlib import Path

import editorconfig

from projects.files.paths import folders_of
from projects.files.snapshot import Snapshot

_ENDS = {"crlf": "\r\n", "cr": "\r"}


def line_end_asked(request: str) -> str:
    """The kind that the request converts to, or else the last that it names. Empty if it names none."""
    kinds = r"(CRLF|LF|(?:unix|dos|windows)(?=[- ](?:style )?(?:line|newline|format|eol)))"
    named = re.findall(rf"(?i)\bto {kinds}\b", request) or re.findall(rf"(?i)\b{kinds}\b", request)
    if not named:
        return ""
    return "\n" if named[-1].lower() in ("lf", "unix") else "\r\n"


def line_end_for(path: str, files: Snapshot) -> str:
    """Of a new file, as the project's .editorconfig files say."""
    places = [f"{folder}.editorconfig" for folder in ("", *(f"{folder}/" for folder in folders_of(path)))]
    if not (present := [place for place in places if place in files]):
        return "\n"
    # The library reads only from a disk.
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        (root / path).parent.mkdir(parents=True)
        Path(scratch, ".editorconfig").write_text("root = true\n")
        for place, file in files.read_many(present):
            (root / place).write_text(file.text or "", encoding="utf-8")
        try:
            return _ENDS.get(editorconfig.get_properties(str(root / path)).get("end_of_line", ""), "\n")
        except editorconfig.EditorConfigError:
            return "\n"

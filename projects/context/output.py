"""The part of a command's output that is worth a model's reading."""

import re
from collections import Counter
from typing import NamedTuple

from engine.text.clean import clean
from engine.text.tokens import clip, estimate_tokens
from loopwright.secrets import MASK, replace_settings, secret_values
from projects.context.veil import passwords_of, secret_texts
from projects.files.snapshot import Snapshot

LINE_TOKENS = 150
LINES_BEFORE, LINES_AFTER = 6, 8

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FAILURE = re.compile(r"FAIL|Traceback|Error\b|ERROR|\berror\b|panic|^E  |^not ok|[✗✕●]|\bfailing\b|[Aa]ssert")
_PROGRESS = re.compile(
    r"(\S+ )?[.FEsx]+ *(\[ *\d+%\])?|.{0,500}(\bPASSED|\.\.\. ok)[ \[\]\d%]*|\s*(ok|PASS|--- PASS:|=== RUN|[✓✔])\s.*"
    r"|(Ran|collected) \d+ .*"
)
_PASSING = re.compile(
    r"(\S+ )?[.FEsxX]+ *\[ *\d+%\]|\S+ PASSED[ \[\]\d%]*|.{0,500} \.\.\. ok|\s*(--- PASS:|=== RUN|[✓✔])\s.*"
)
_VARYING = re.compile(
    r"0x[0-9a-f]+|[\d.]{1,12} ?m?s\b|(?<=:)\d+|(?<=line )\d+|(, )?\d{1,9} (passed|passing|total)|/tmp/\S+"
)
_WORD = re.compile("[a-z]{1,10}")


def readable(output: str) -> str:
    """As a terminal would leave it: no colours, and of a line that was redrawn, its last state."""
    lines = clean(_COLOURS.sub("", output)).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def useful_part(output: str, tokens: int) -> str:
    """The first lines, those around the first failures, and the end, where runners sum up. Each gap is marked."""
    if estimate_tokens(output) <= tokens:
        return output
    width = min(LINE_TOKENS, tokens // 4)
    lines = [line if (cut := clip(line, width)) == line else f"{cut}…" for line in output.rstrip().split("\n")]
    kept: set[int] = set()

    def keep(numbers: range, left: int) -> int:
        for number in numbers:
            if number not in kept:
                if (left := left - estimate_tokens(lines[number]) - 2) < 0:
                    break
                kept.add(number)
        return left

    from_the_end = range(len(lines) - 1, -1, -1)
    keep(from_the_end, tokens // 3)
    left = keep(range(min(3, len(lines))), tokens * 3 // 5)
    for at, line in enumerate(lines):
        if left > 0 and _FAILURE.search(line):
            left = keep(range(at, min(at + LINES_AFTER + 1, len(lines))), left)
            left = keep(range(at - 1, max(at - LINES_BEFORE - 1, -1), -1), left)
    keep(from_the_end, left)
    return "\n".join(("[…]\n" if at and at - 1 not in kept else "") + lines[at] for at in sorted(kept))


def without_progress(output: str) -> str:
    """Without the rows of dots and the tests that passed."""
    return "\n".join(line for line in output.split("\n") if not _PASSING.fullmatch(line))


def gist(output: str) -> Counter[str]:
    """Its lines, without those that only report progress, and without what differs from one run to the next."""
    lines = (_VARYING.sub("", line).strip("=-_ \t") for line in output.split("\n") if not _PROGRESS.fullmatch(line))
    return Counter(filter(None, lines))


class Secrets(NamedTuple):
    """What a command may print of a project's secret files, and of the passwords in its others."""

    values: list[str]  # Masked wherever they stand, the longest first.
    passwords: frozenset[str]  # Masked where they are set.

    @classmethod
    def of(cls, files: Snapshot) -> "Secrets":
        passwords = passwords_of(files)
        # A password such as "postgres" is also a word that a failure needs.
        values = {password for password in passwords if len(password) >= 6 and not _WORD.fullmatch(password)}
        for path, text in secret_texts(files).items():
            values.update(secret_values(path, text))
        return cls(sorted(values, key=len, reverse=True), passwords)

    def masked(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, MASK)
        return replace_settings(text, self.passwords, lambda password: MASK)

"""Applies .gitignore files as git does, in time that no rule can make exponential."""

import codecs
import re
import string
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from projects.files import limits
from projects.files.limits import TooLarge
from projects.files.paths import folders_of

_TOKEN = re.compile(r"\*+|\\.|\[[!^]?+\]?+(?:\[:[a-z]*:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_MEMBER = re.compile(r"\[:([a-z]*):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": re.escape(string.punctuation),
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NEVER = "(?!)"
_FOLDERS = "(?:[^/]+/)"


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    ignores: bool
    folders_only: bool
    by_name: bool  # It has no slash, so it holds at any depth.


class IgnoreRules:
    def __init__(self, files: Collection[str], read: Callable[[str], bytes]) -> None:
        self._files = files
        self._read = read
        self._rules: dict[str, list[_Rule]] = {}
        self._count = 0
        self._deadline = time.thread_time() + limits.MAX_IGNORE_SECONDS

    def reason_for(self, place: str) -> str | None:
        """Of a file, or of a folder with a slash at its end. The caller asks about the folders above it first."""
        if self._rules and time.thread_time() > self._deadline:
            raise TooLarge("The .gitignore rules take too long to apply. Leave the ignored files out of the archive.")
        path = place.rstrip("/")
        for folder in reversed(["", *(f"{folder}/" for folder in folders_of(path))]):
            if (file := f"{folder}.gitignore") not in self._files:
                continue
            # Git matches bytes: to it, "?" is half of an "é".
            inner = path[len(folder) :].encode(errors="surrogatepass").decode("latin-1") + "/"
            name_at = inner.rfind("/", 0, -1) + 1
            for rule in reversed(self._rules_in(file)):
                if (path != place or not rule.folders_only) and rule.pattern.fullmatch(inner, name_at * rule.by_name):
                    return f"named in {file}" if rule.ignores else None
        return None

    def _rules_in(self, file: str) -> list[_Rule]:
        if file not in self._rules:
            text = self._read(file).removeprefix(codecs.BOM_UTF8).decode("latin-1")
            lines = [line for line in re.split(r"\r?\n|\r\Z", text) if line and line[0] != "#"]
            self._count += sum(1 + len(line) // 100 for line in lines)
            if self._count > limits.MAX_IGNORE_RULES:
                raise TooLarge(f"The .gitignore files have more than {limits.MAX_IGNORE_RULES:,} rules.")
            self._rules[file] = [_rule(line) for line in lines]
        return self._rules[file]


def _rule(line: str) -> _Rule:
    tokens = _TOKEN.findall(line.removeprefix("!"))
    while tokens[-1:] == [" "]:
        tokens.pop()
    if folders_only := tokens[-1:] == ["/"]:
        tokens.pop()
    by_name = "/" not in "".join(tokens)
    names: list[list[str]] = [[]]
    for token in tokens[tokens[:1] == ["/"] :]:
        if token in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    runs = [""]  # Of names, with "**" between one run and the next.
    for number, name in enumerate(names, 1):
        if len(name) == 1 and name[0].startswith("**"):
            runs.append("[^/]+/" if number == len(names) else "")
        else:
            runs[-1] += f"{_name_pattern(name)}/"
    return _Rule(re.compile(_joined(runs, _FOLDERS)), line[0] != "!", folders_only, by_name)


def _name_pattern(tokens: list[str]) -> str:
    runs = [""]
    for token in tokens:
        if token[0] == "*":
            runs.append("")
        elif token in ("[", "\\"):  # Never closed, or with nothing to escape.
            runs[-1] += _NEVER
        else:
            runs[-1] += "[^/]" if token == "?" else _set_pattern(token) if token[0] == "[" else re.escape(token[-1])
    return f"(?>{_joined(runs, '[^/]')}(?=/))"


def _joined(runs: list[str], filler: str) -> str:
    """Taking each middle run at its first place is always right, so the search never has to go back on one."""
    first, *rest = runs
    return first + "".join(f"(?>{filler}*?{run})" for run in rest[:-1]) + (f"{filler}*{rest[-1]}" if rest else "")


def _set_pattern(token: str) -> str:
    negated = token[1] in "!^"
    members = []
    for found in _MEMBER.finditer(token[1 + negated : -1]):
        if found[1] is None:
            members.append(f"{re.escape(found[2])}-{re.escape(max(found[2], found[3] or ''))}")
        elif found[1] in _CLASSES:
            members.append(_CLASSES[found[1]])
        else:
            return _NEVER
    return f"(?!/)[{'^' if negated else ''}{''.join(members)}]"

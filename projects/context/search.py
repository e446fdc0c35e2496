"""Finds lines in a project's files, and lists them in a bounded space."""

import math
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatch
from functools import partial
from typing import Any

import regex

from engine.text.tokens import clip, estimate_tokens
from projects.code.facts import Facts, facts_of
from projects.code.words import count_terms
from projects.context.ranking import is_bulk
from projects.files.snapshot import Snapshot

LONGEST_LINE = 200
MOST_LINES_OF_A_FILE = 500
MOST_UNREAD = 20
MOST_REPEATS = 10_000
SEARCH_SECONDS = 10

Matches = dict[str, list[tuple[int, str]]]  # By path, each line with its number.
Search = Callable[[str], Any]  # Gives a match or None.


class BadPattern(Exception):
    """Its message is for the model."""


def grep(files: Snapshot, pattern: str, tokens: int, under: str = "", *, grouped: bool = False) -> str:
    """The lines that match, in one file or folder if given. Raises BadPattern."""

    def is_wanted(path: str) -> bool:
        return not under or f"{path}/".startswith(f"{under}/") or fnmatch(path, under)

    facts = facts_of(files)
    paths = sorted((path for path in facts if not facts[path].hidden), key=is_bulk)
    search = _timed(pattern)
    found = _search(files, filter(is_wanted, paths), search)
    listed = list_matches(found, tokens, partial(_grouped, facts) if grouped else _plain)
    # A change that missed these would break them.
    if unread := list(_search(files, filter(is_wanted, sorted(files.withheld)), search)):
        more = f" and {len(unread) - MOST_UNREAD:,} more" if len(unread) > MOST_UNREAD else ""
        listed += f"It is in untracked files, which only READ shows: {', '.join(unread[:MOST_UNREAD])}{more}\n"
    return listed or "No line matches."


def as_pattern(text: str) -> str:
    """In any letter case unless it has a capital."""
    return f"{'(?i)' if text.islower() else ''}{re.escape(text)}"


def _timed(pattern: str) -> Search:
    """A model wrote the pattern, so neither compiling it nor matching may take long."""
    if math.prod(int(count) or 1 for count in re.findall(r"\{\s*(\d{1,20})", pattern)) > MOST_REPEATS:
        raise BadPattern("The pattern repeats too often.")
    try:
        compiled = regex.compile(pattern, regex.MULTILINE, cache_pattern=False)
    except (regex.error, RecursionError, ValueError) as error:
        raise BadPattern(f"That is no regular expression: {error}.") from None
    deadline = time.monotonic() + SEARCH_SECONDS

    def search(text: str) -> Any:
        try:
            return compiled.search(text, timeout=max(deadline - time.monotonic(), 0.001), concurrent=True)
        except TimeoutError:
            raise BadPattern("The pattern takes too long to match. Give a simpler one.") from None

    return search


def find_symbols(files: Snapshot, facts: Mapping[str, Facts], symbols: Sequence[str]) -> Matches:
    """Only the files that have all of some symbol's words are read."""
    wanted = [terms.keys() for symbol in symbols if (terms := count_terms(symbol))]
    paths = [path for path, file in facts.items() if any(terms <= file.terms.keys() for terms in wanted)]
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, symbols))})\b")
    return _search(files, [path for path in paths if not is_bulk(path)], pattern.search)


def _plain(path: str, lines: list[tuple[int, str]], left_out: int) -> str:
    more = f"{path}: {left_out:,} {'more' if lines else 'matching'} lines\n" if left_out else ""
    return "".join(f"{path}:{number}:{line}\n" for number, line in lines) + more


def _grouped(facts: Mapping[str, Facts], path: str, lines: list[tuple[int, str]], left_out: int) -> str:
    """Under the file's path, and the name and lines of the definition that holds each."""
    if not lines:
        return _plain(path, lines, left_out)
    listed, last = [path], None
    for number, line in lines:
        around = (item for item in facts[path].places if item.first_line <= number <= item.last_line)
        holder = max(
            (item for item in around if item.last_line > item.first_line),
            key=lambda item: item.first_line,
            default=None,
        )
        if holder is None:
            listed.append(f"{number}: {line.strip()}")
        elif holder.first_line == number and holder.name in line:  # A heading would only repeat it.
            listed.append(f"{holder.span}: {line.strip()}")
        elif holder == last:
            listed.append(f" {number}: {line.strip()}")
        else:
            listed += [f"[{holder.name} {holder.span}]", f" {number}: {line.strip()}"]
        last = holder
    return "\n".join(listed) + (f"\n(and {left_out:,} more)\n" if left_out else "\n")


def list_matches(found: Matches, tokens: int, form: Callable[[str, list[tuple[int, str]], int], str] = _plain) -> str:
    """Each file gets a line before any gets a second, and what is left out is counted."""
    listed = ""
    for most in (MOST_LINES_OF_A_FILE, 40, 20, 10, 5, 3, 2, 1, 0):
        listed = "".join(form(path, lines[:most], max(len(lines) - most, 0)) for path, lines in found.items())
        if estimate_tokens(listed) <= tokens:
            return listed
    kept = clip(listed, tokens - 15).splitlines(keepends=True)[:-1]
    return f"{''.join(kept)}(and {len(found) - len(kept):,} more files)\n" if kept else ""


def _search(files: Snapshot, paths: Iterable[str], search: Search) -> Matches:
    found: Matches = {}
    for path, file in files.read_many(paths):
        if not search(text := file.text or ""):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if match := search(line):
                start = max(match.start() - LONGEST_LINE // 2, 0) if len(line) > LONGEST_LINE else 0
                end = start + LONGEST_LINE
                shown = f"{'…' if start else ''}{line[start:end]}{'…' if len(line) > end else ''}"
                found.setdefault(path, []).append((number, shown))
    return found

"""The facts of a project's files, worked out once per content."""

import os
import pickle
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from typing import NamedTuple

from engine.slow.apart import call_apart
from loopwright.entries import FileEntry, differing_paths
from projects.code.imports import Resolver, read_to_resolve
from projects.code.known import known_facts
from projects.code.study import Facts, study, study_pickled
from projects.code.syntax import is_checked
from projects.files.limits import MAX_SOURCE_BYTES, MAX_STUDIED_BYTES, MEGABYTE
from projects.files.snapshot import File, Snapshot, once_per_snapshot

# Less than this is studied sooner than a process starts.
APART_BYTES = MEGABYTE
HELPERS = min(os.cpu_count() or 1, 4)
HELPER_BYTES, HELPER_MEMORY, HELPER_SECONDS = 32 * MEGABYTE, 2048 * MEGABYTE, 300

_TOO_LARGE, _UNTRACKED = Facts("too large"), Facts("untracked")


class _Studied(NamedTuple):
    entries: Mapping[str, FileEntry]
    code_page: str
    facts: dict[str, Facts]


_recent: deque[_Studied] = deque(maxlen=2)


def facts_of(snapshot: Snapshot, first: Collection[str] = ()) -> Mapping[str, Facts]:
    """In a project too large to study whole, the `first` paths of a change are studied closely besides."""
    facts = _of_shown(snapshot)
    changed = [path for path in first if path in snapshot and path not in snapshot.withheld]
    return facts | _study(snapshot, changed) if 0 < len(changed) < len(snapshot) else facts


@once_per_snapshot
def _of_shown(snapshot: Snapshot) -> dict[str, Facts]:
    return _of_all(snapshot) | {path: _UNTRACKED for path in snapshot.withheld if path in snapshot}


def _of_all(snapshot: Snapshot) -> dict[str, Facts]:
    """Each step of a change has files much like those of the last."""
    for last in list(_recent):
        if last.code_page == snapshot.code_page:
            differing = differing_paths(snapshot.entries, last.entries)
            if len(differing) <= len(snapshot) // 10:
                known = last.facts | dict.fromkeys(differing, _TOO_LARGE) | _study(snapshot, differing)
                break
    else:
        known = _study(snapshot, snapshot)
    facts = known if list(known) == list(snapshot) else {path: known.get(path, _TOO_LARGE) for path in snapshot}
    _recent.appendleft(_Studied(snapshot.entries, snapshot.code_page, facts))
    return facts


def _study(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, Facts]:
    entries = snapshot.entries
    sizes = {path: size for path in paths if (size := entries[path].size) <= MAX_SOURCE_BYTES}
    close = _studied_closely(sizes)
    keys = {path: (path, entries[path].sha256, path in close, snapshot.code_page) for path in sizes}
    known = known_facts.find(keys.values())
    unknown = {path: size for path, size in sizes.items() if path not in known}
    if sum(unknown.values()) < APART_BYTES:
        found = {path: study(path, file, closely=path in close) for path, file in snapshot.read_many(unknown)}
    else:
        found = dict(_study_apart(snapshot, unknown, close))
    for path, facts in found.items():
        known_facts.put(keys[path], facts)
    return known | found


def _studied_closely(sizes: Mapping[str, int]) -> Collection[str]:
    """Code goes first, and the smaller files before others."""
    if sum(sizes.values()) <= MAX_STUDIED_BYTES:
        return sizes
    by_size = sorted(sizes, key=sizes.__getitem__)
    close, room = set(), MAX_STUDIED_BYTES
    for path in sorted(by_size, key=is_checked, reverse=True):
        room -= sizes[path]
        if room < 0:
            break
        close.add(path)
    return close


def _study_apart(snapshot: Snapshot, sizes: Mapping[str, int], close: Collection[str]) -> Iterator[tuple[str, Facts]]:
    """On every core, and without holding up the server's interpreter. Each process gets its share of the code."""
    paths = sorted(sizes, key=lambda path: (is_checked(path), sizes[path]))
    rounds = 1 + sum(sizes.values()) // (HELPERS * HELPER_BYTES)
    with ThreadPoolExecutor(HELPERS) as pool:
        for start in range(rounds):
            tasks = []
            for helper in range(HELPERS):
                share = snapshot.read_many(paths[start::rounds][helper::HELPERS])
                files = [(path, file, path in close) for path, file in share]
                tasks.append(pool.submit(copy_context().run, _in_a_process, files))
            for task in tasks:
                yield from task.result().items()


def _in_a_process(files: list[tuple[str, File, bool]]) -> dict[str, Facts]:
    """Or in this one, if the system refuses another or that passes its limits."""
    call, answer = partial(study_pickled, files), None
    with suppress(OSError):
        answer = call_apart(call, HELPER_MEMORY, HELPER_SECONDS)
    return pickle.loads(answer or call())


def resolver_of(snapshot: Snapshot) -> Resolver:
    @cache
    def read(path: str) -> str:
        assert read_to_resolve([path]), "A review's findings are kept for as long as those files are the same."
        return snapshot.read(path).text or ""

    return Resolver(snapshot.entries, read)

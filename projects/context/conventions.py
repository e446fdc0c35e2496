"""The files in which a project tells models how to work."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from engine.text.tokens import clip
from projects.code.facts import Facts
from projects.edits.operations import Read
from projects.files.paths import folders_of, is_prose
from projects.files.snapshot import Snapshot

# Written for models to read, whether or not git tracks them.
CONVENTIONS = ("AGENTS.md", "CLAUDE.md", "CONVENTIONS.md")
MOST_FILES = 8
# An import, as in `@docs/style.md`, or all that a link has where it is checked out as a file.
_LINK = re.compile(r"(?<![\w`])@([\w./-]+\w)|\A([\w./-]+)\s*\Z")


def places_above(paths: Iterable[str]) -> list[str]:
    """Where conventions for these files may be."""
    folders = dict.fromkeys(["", *(f"{folder}/" for path in paths for folder in folders_of(path))])
    return [folder + name for folder in folders for name in CONVENTIONS]


def conventions_for(paths: Iterable[str], files: Snapshot, facts: Mapping[str, Facts], tokens: int) -> list[Read]:
    """Those at the root and above each path, with what they link to. Each whole, or as much of its start as fits."""
    wanted = places_above(paths)
    texts: dict[str, str] = {}
    for path in wanted:
        if path not in facts or facts[path].hidden or len(texts) == MOST_FILES:
            continue
        if (text := files.read(path).text or "") not in texts.values():
            texts[path] = text
            links = (posixpath.join(posixpath.dirname(path), "".join(link)) for link in _LINK.findall(text))
            wanted += filter(is_prose, map(posixpath.normpath, links))
    reads = []
    for position, path in enumerate(sorted(texts, key=lambda path: facts[path].tokens)):
        share = tokens // (len(texts) - position)
        tokens -= min(share, facts[path].tokens)
        lines = None if facts[path].tokens <= share else (1, max(clip(texts[path], share).count("\n"), 1))
        reads.append(Read(path, lines))
    return sorted(reads, key=lambda read: wanted.index(read.path))

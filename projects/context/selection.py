"""Fits a project into a prompt: whole files first, then passages and outlines. No file is ever clipped in silence."""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from engine.text.tokens import estimate_tokens
from projects.code.facts import Facts, facts_of, resolver_of
from projects.code.outline import outline
from projects.context.passages import Span, chances, joined
from projects.context.ranking import Query, is_bulk, named_symbols, rank
from projects.context.search import find_symbols, list_matches
from projects.context.tree import file_tree
from projects.edits.operations import Read
from projects.files.snapshot import Snapshot

# Shares of the room. The tree is folded only if it is longer than the first, and then to the second.
WHOLE_TREE_SHARE, TREE_SHARE = 0.1, 0.06
OUTLINE_SHARE = 0.04
MATCHES_SHARE = 0.1
# A file is shown whole or not at all up to this share of the room. A longer one is offered passage by passage.
WHOLE_SHARE = 0.25
# Added to a file's size, so that being tiny is not enough.
SMALL_FILE_TOKENS = 100
MOST_LONG_FILES = 16
MOST_SYMBOLS = 6
# A file with under this share of the best one's chance is left for the model to ask for. The second is for a file that
# has none of the request's words.
LEAST_SHARE, LEAST_UNMATCHED_SHARE = 0.001, 0.01
# Unlike a whole file, these are stored anew with each prompt.
MAX_TREE_TOKENS = MAX_OUTLINE_TOKENS = 8_000
MIN_TREE_TOKENS = 300
# Far down the ranking, a file that happens to be small is only noise. One is tried for every so many tokens.
TOKENS_PER_CANDIDATE = 400
MIN_CANDIDATES = 40
FRAME_TOKENS = 16  # The heading and fence around each part, apart from the path.


class Part(NamedTuple):
    path: str
    kind: Literal["whole", "lines", "outline"]
    text: str
    lines: tuple[int, int] | None = None

    @property
    def tokens(self) -> int:
        return _framed(self.path, estimate_tokens(self.text))


@dataclass
class Context:
    tree: str
    file_count: int
    complete: bool  # Every file that a model may see is shown whole.
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Why something that was asked for is not shown whole.
    matches: str = ""  # Where the symbols that the request names are, in the files that are not shown whole.

    def paths(self, kind: str) -> list[str]:
        return list(dict.fromkeys(part.path for part in self.parts if part.kind == kind))


def select_context(
    files: Snapshot,
    request: str,
    tokens: int,
    wanted: Sequence[Read] = (),
    *,
    lean: int | None = None,
    recent: Collection[str] = (),
) -> Context:
    """What to show for the request in so many tokens. `wanted` comes first, in its own order.

    Only those and the files that the request names may take it past `lean` tokens.
    """
    facts = facts_of(files)
    notes = _notes_on(wanted, facts)
    tokens -= estimate_tokens("\n".join(notes))
    lean = tokens if lean is None else min(lean, tokens)
    if whole_context := whole_project(files, wanted, lean):
        return whole_context

    tree = file_tree(facts, (), sys.maxsize)
    query = Query.of(request, facts)
    found = find_symbols(files, facts, named_symbols(request, facts)[:MOST_SYMBOLS])
    shares = rank(request, query, facts, resolver_of(files), found, recent)
    ranked = list(shares)
    least_tree = min(MIN_TREE_TOKENS, tokens // 20)
    if estimate_tokens(tree) > max(min(lean * WHOLE_TREE_SHARE, MAX_TREE_TOKENS), least_tree):
        tree = file_tree(facts, ranked, max(min(int(lean * TREE_SHARE), MAX_TREE_TOKENS), least_tree))
    context = Context(tree, len(files), False, notes=notes)
    packer = _Packer(files, facts, request, context, tokens - estimate_tokens(tree))
    for read in wanted:
        packer.add_wanted(read)
    for_matches = min(int(lean * MATCHES_SHARE), estimate_tokens(list_matches(found, sys.maxsize)), max(packer.room, 0))
    packer.room -= for_matches
    for path in ranked:
        if shares[path] == math.inf:
            packer.add_whole(path)
    # However much those took, there is room for a look at the rest.
    packer.room = min(packer.room, max(packer.room - (tokens - lean), lean // 8))

    candidates = max(lean // TOKENS_PER_CANDIDATE, MIN_CANDIDATES)
    for_outlines = min(int(lean * OUTLINE_SHARE), MAX_OUTLINE_TOKENS, max(packer.room, 0))
    packer.room -= for_outlines
    likely = {
        path: min(shares[path], 1)
        for path in ranked[:candidates]
        if shares[path] >= (LEAST_SHARE if query.touches(path, facts[path]) else LEAST_UNMATCHED_SHARE)
    }
    packer.add_best(likely, packer.room, int(lean * WHOLE_SHARE))
    packer.room = for_outlines
    for path in ranked[: 2 * candidates]:
        if not is_bulk(path):
            packer.add_outline(path)
    whole = set(context.paths("whole"))
    context.matches = list_matches(
        {path: found[path] for path in ranked if path in found and path not in whole}, for_matches
    )
    return context


def whole_project(files: Snapshot, wanted: Sequence[Read], tokens: int) -> Context | None:
    """If all of it fits."""
    facts = facts_of(files)
    visible = []
    for path, item in facts.items():
        if not item.hidden:
            visible.append(path)
            tokens -= _framed(path, item.tokens)
        if tokens < 0:
            return None
    if estimate_tokens(tree := file_tree(facts, visible, sys.maxsize)) > tokens:
        return None
    parts = [Part(path, "whole", file.text or "") for path, file in files.read_many(visible)]
    return Context(tree, len(files), not files.withheld, parts, _notes_on(wanted, facts))


def read_files(
    files: Snapshot, facts: Mapping[str, Facts], request: str, tokens: int, wanted: Sequence[Read]
) -> Context:
    """Just what is wanted. Of a file too long for so many tokens, the passages that suit the request."""
    context = Context("", len(files), False, notes=_notes_on(wanted, facts))
    packer = _Packer(files, facts, request, context, tokens)
    for read in wanted:
        packer.add_wanted(read)
    return context


def _notes_on(wanted: Sequence[Read], facts: Mapping[str, Facts]) -> list[str]:
    return [note for path in dict.fromkeys(read.path for read in wanted) if (note := _unavailable(path, facts))]


def _framed(path: str, tokens: int) -> int:
    return tokens + estimate_tokens(path) + FRAME_TOKENS


def _unavailable(path: str, facts: Mapping[str, Facts]) -> str | None:
    if path in facts and facts[path].hidden == "untracked":
        return f"{path} is untracked, so it is shown only if you READ it."
    if path in facts:
        return f"{path} cannot be shown: {facts[path].hidden}." if facts[path].hidden else None
    folder = f"{path.rstrip('/')}/" if path else ""
    if inside := [known for known in facts if known.startswith(folder)]:
        names = dict.fromkeys("".join(known[len(folder) :].partition("/")[:2]) for known in inside)
        more = " and more" if len(names) > 100 else ""
        return f"{path or '.'} is a folder. It holds: {', '.join(list(names)[:100])}{more}."
    return f"There is no file {path[:200]}."


class _Packer:
    def __init__(self, files: Snapshot, facts: Mapping[str, Facts], request: str, context: Context, room: int) -> None:
        self._files = files
        self._facts = facts
        self._request = request
        self.room = room
        self._whole: set[str] = set()
        self.context = context

    @cached_property
    def _query(self) -> Query:
        """It takes a pass over all files, and only passages need it."""
        return Query.of(self._request, self._facts)

    def add_wanted(self, read: Read) -> None:
        path = read.path
        if _unavailable(path, self._facts) or path in self._whole:
            return
        if read.lines is None and self.add_whole(path):
            return
        lines = lines_of(self._files, path)
        if read.lines and read.lines[0] > len(lines):
            self.context.notes.append(f"{path} has only {len(lines)} lines.")
            return
        note = f"{path} has {len(lines)} lines, too many to show here. READ a part, by its first and last lines."
        self.room -= estimate_tokens(note)
        if read.lines is None:
            self.context.notes.append(note)
            self.add_best({path: 1}, self.room // 3, 0)
            self.add_outline(path)
            return
        first, last = max(read.lines[0], 1), min(read.lines[1], len(lines))
        if (first, last) == (1, len(lines)) and self.add_whole(path):
            return
        while first <= last and not self._add(passage(path, lines, first, last)):
            last = first + (last - first) // 2 - (first == last)
        if first > last or last < min(read.lines[1], len(lines)):
            self.context.notes.append(note)

    def add_whole(self, path: str) -> bool:
        if path not in self._whole and _framed(path, self._facts[path].tokens) <= self.room:
            self._add(Part(path, "whole", self._files.read(path).text or ""))
            self._whole.add(path)
        return path in self._whole

    def add_best(self, shares: Mapping[str, float], tokens: int, longest_whole: int) -> None:
        """Short files and passages of long ones, by how likely each is to be needed for its size."""
        offers: list[tuple[float, int, str, Span | None]] = []
        lines: dict[str, list[str]] = {}
        for path, share in shares.items():
            if path in self._whole or path in self.context.paths("lines"):
                continue
            size = _framed(path, self._facts[path].tokens)
            if size <= longest_whole:
                offers.append((share / (size + SMALL_FILE_TOKENS), size, path, None))
            elif len(lines) < MOST_LONG_FILES:
                lines[path] = lines_of(self._files, path)
                for span, part in chances(lines[path], self._facts[path].definitions, self._query).items():
                    size = passage(path, lines[path], *span).tokens
                    offers.append((share * part / size, size, path, span))
        chosen: dict[str, list[Span]] = {}  # With no span for a short file.
        tokens = min(tokens, self.room)
        for _, size, path, taken in sorted(offers, key=lambda offer: -offer[0]):
            # Passages that touch share one frame.
            spans = chosen.get(path, [])
            touching = sum(taken[0] == last + 1 or taken[1] == first - 1 for first, last in spans) if taken else 0
            if (cost := size - touching * _framed(path, 0)) <= tokens:
                tokens -= cost
                chosen[path] = [*spans, taken] if taken else []
        for path in filter(chosen.__contains__, shares):
            spans = joined(chosen[path])
            if not spans or spans == [(1, len(lines[path]))]:
                self.add_whole(path)
            else:
                for span in spans:
                    self._add(passage(path, lines[path], *span))

    def add_outline(self, path: str) -> None:
        found = self._facts[path].definitions
        if path in self._whole or self.room < FRAME_TOKENS or path in self.context.paths("outline"):
            return
        for shown in (found, [item for item in found if "." not in item.name]):
            if (text := outline(shown, values=False)) and self._add(Part(path, "outline", text + "\n")):
                return

    def _add(self, part: Part) -> bool:
        if fits := part.tokens <= self.room:
            self.room -= part.tokens
            self.context.parts.append(part)
        return fits


def lines_of(files: Snapshot, path: str) -> list[str]:
    return (files.read(path).text or "").removesuffix("\n").split("\n")


def passage(path: str, lines: list[str], first: int, last: int) -> Part:
    return Part(path, "lines", "".join(f"{line}\n" for line in lines[first - 1 : last]), (first, last))

"""Tells a model that has tools where to look. Text that it did not ask for is seldom what it needs."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import filterfalse, islice, takewhile

from engine.text.tokens import estimate_tokens
from projects.code.definition import Definition
from projects.code.facts import Facts, facts_of, resolver_of
from projects.context.passages import Span, chances, chances_of, joined
from projects.context.ranking import Query, is_bulk, named_paths, named_symbols, rank
from projects.context.search import find_symbols
from projects.context.selection import MOST_SYMBOLS, Context, Part, lines_of, passage, read_files, whole_project
from projects.context.tree import is_change_log, short_map
from projects.edits.operations import Read
from projects.files.paths import is_test
from projects.files.snapshot import Snapshot

SMALL_PROJECT_TOKENS = 2_400
MAP_TOKENS = 240
# For the files that a request names: in its first line, or only further on, as a traceback does.
SUBJECT_TOKENS, MENTIONED_TOKENS = 5_000, 1_500
MOST_DEFINITIONS, MOST_DEFINITION_TOKENS = 2, 500
# How many definitions are named of the best file, of the next, and so on.
SOURCE_LEADS, TEST_LEADS = (5, 3, 2, 2), (2, 1)
LEADS_TOKENS = 250  # As a rule, fewer.
OUTLINE_TOKENS = 500
HEAD_LINES, TAIL_LINES = 25, 15


def first_look(files: Snapshot, request: str, tokens: int, wanted: Sequence[Read], recent: Collection[str]) -> Context:
    """A map, what is wanted, what the request names, and where its likeliest definitions are."""
    if context := whole_project(files, wanted, min(tokens, SMALL_PROJECT_TOKENS)):
        return context
    facts = facts_of(files)
    # A pasted report's title comes after a line that only says what to do with it.
    titled = re.sub(r"\s*\n\s*", " ", request.strip(), count=1)
    query, spelled = Query.of(titled, facts), _spelled_out(titled.partition("\n")[0], facts)
    mentioning = find_symbols(files, facts, named_symbols(request, facts)[:MOST_SYMBOLS])
    shares = rank(request, query, facts, resolver_of(files), mentioning, recent)
    tree = short_map(facts, list(shares), MAP_TOKENS)
    named = _small(request, facts, [path for path, share in shares.items() if share == math.inf])
    named += [Read(path, (item.first_line, item.last_line)) for path, item in spelled if _is_short(item, facts[path])]
    # Some lines of a file would only repeat what the whole of it shows.
    reads = [read for read in dict.fromkeys([*wanted, *named]) if not (read.lines and Read(read.path) in named)]
    context = read_files(files, facts, request, tokens - estimate_tokens(tree) - LEADS_TOKENS, reads)
    whole = context.paths("whole")
    in_order = sorted(shares, key=dict(spelled).__contains__, reverse=True)

    def is_lead(path: str) -> bool:
        return path not in whole and query.touches(path, facts[path]) and not (is_bulk(path) or is_change_log(path))

    best = [
        *zip(filter(is_lead, filterfalse(is_test, in_order)), SOURCE_LEADS, strict=False),
        *zip(filter(is_lead, filter(is_test, in_order)), TEST_LEADS, strict=False),
    ]
    context.tree = tree
    context.matches = "".join(_lead(path, lines_of(files, path), facts[path], query, most) for path, most in best)
    return context


def _small(request: str, facts: Mapping[str, Facts], paths: Sequence[str]) -> list[Read]:
    """Of the files that the request names."""
    headline, reads, spent = request.strip().partition("\n")[0], [], 0
    subjects = named_paths(headline, paths)
    for path in sorted(paths, key=lambda path: path not in subjects):
        if spent + facts[path].tokens <= (SUBJECT_TOKENS if path in subjects else MENTIONED_TOKENS):
            reads.append(Read(path))
            spent += facts[path].tokens
    return reads


def _spelled_out(title: str, facts: Mapping[str, Facts]) -> list[tuple[str, Definition]]:
    """The definitions that it writes as code, if they have no namesake."""
    found = (
        [(path, item) for path, file in facts.items() for item in called(symbol, file.places)]
        for symbol in Query.of(title, {}).symbols[:MOST_SYMBOLS]
    )
    return [each[0] for each in found if len(each) == 1][:MOST_DEFINITIONS]


def _is_short(item: Definition, facts: Facts) -> bool:
    return (item.last_line - item.first_line) * facts.tokens <= MOST_DEFINITION_TOKENS * facts.lines


def called(name: str, definitions: Sequence[Definition]) -> list[Definition]:
    """With or without what holds it."""
    return [item for item in definitions if f".{item.name}".endswith(f".{name}")]


def _lead(path: str, lines: list[str], facts: Facts, query: Query, most: int) -> str:
    if found := _likeliest(lines, facts.places, query)[:most]:
        return f"{path}: {_listed(found)}\n"
    first, last = _likeliest_passage(lines, query)
    return f"{path}: lines {first}-{last}\n"


def _likeliest(lines: list[str], definitions: Sequence[Definition], query: Query) -> list[Definition]:
    """Those that hold no other, best first. One line is found sooner by a search."""
    holders = {item.name.rpartition(".")[0] for item in definitions if not item.is_value}
    inner = [
        item
        for item in definitions
        if item.name not in holders and (item.last_line > item.first_line or not item.is_value)
    ]
    odds = chances_of([(item.first_line, item.last_line) for item in inner], lines, definitions, query) if inner else {}
    return sorted(inner, key=lambda item: -odds[item.first_line, item.last_line])


def _likeliest_passage(lines: list[str], query: Query) -> Span:
    odds = chances(lines, (), query)
    return max(odds, key=odds.__getitem__)


def _listed(definitions: Sequence[Definition]) -> str:
    """In the file's order. A member that follows its holder, or another of its members, begins at the dot."""
    names, scope = [], ""
    for item in sorted(definitions, key=lambda item: item.first_line):
        holder = item.name.rpartition(".")[0]
        names.append(f"{item.name.removeprefix(holder) if holder == scope else item.name} {item.span}")
        scope = holder or item.name
    return ", ".join(names)


def glance(files: Snapshot, facts: Mapping[str, Facts], request: str, path: str) -> Context:
    """Of a long file: its start, where its definitions are, and for tests their end, which shows how to add one."""
    lines, defined, query = lines_of(files, path), facts[path].places, Query.of(request, facts)
    ranked = _likeliest(lines, defined, query)
    # Nobody needs the licence.
    first = 1 + sum(1 for _ in takewhile(lambda line: line.lstrip()[:1] in ("", "#", "/", "*"), lines)) if ranked else 1
    body = min((item.first_line for item in defined if not item.is_value), default=len(lines))
    spans = [(first, min(first + HEAD_LINES, body) - 1)]
    spans += [] if ranked or is_change_log(path) else [_likeliest_passage(lines, query)]
    spans += [(max(len(lines) - TAIL_LINES, 0) + 1, len(lines))] if is_test(path) else []
    context = Context("", len(files), False)
    parts = (passage(path, lines, *span) for span in joined(span for span in spans if span[0] <= span[1]))
    context.parts = [part for part in parts if part.tokens <= 2 * OUTLINE_TOKENS]
    room = OUTLINE_TOKENS // 6 if is_test(path) else OUTLINE_TOKENS
    holders = [] if is_test(path) else [item for item in defined if "." not in item.name and not item.is_value]
    kept: list[Definition] = []
    for item in dict.fromkeys([*islice(ranked, 10), *holders, *ranked]):
        if (room := room - estimate_tokens(f"{item.short_name} {item.span}, ")) < 0 and kept:
            break
        kept.append(item)
    if kept:
        more = f", and {left:,} more" if (left := len(set(ranked) - set(kept))) else ""
        context.parts.append(Part(path, "outline", f"{_listed(kept)}{more}"))
    context.notes.append(f"It has {len(lines):,} lines. Read more by lines or `names`, or all with first_line 1.")
    return context

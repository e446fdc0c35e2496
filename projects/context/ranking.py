"""Orders a project's files by how likely a request is to be about them.

The text score is BM25 over each file's own word counts. `engine.text.search` indexes a fixed list of texts, which
would mean a new index for every version; these counts are shared by all versions that have the file.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache

from projects.code.facts import Facts
from projects.code.imports import Resolver
from projects.code.words import count_terms
from projects.files.paths import is_prose, is_test, name_of, stem_of, suffix_of

K1, B = 1.2, 0.6
# What a word adds by being in a file's name, its folders or a definition's name. In its text it adds up to K1 + 1.
NAME_WEIGHT, FOLDER_WEIGHT, DEFINED_WEIGHT = 1.5, 0.7, 0.7
NEIGHBOUR_SHARE = 0.1
LEADERS = 3
# "Now do the same for…" is likely about what the last change touched.
RECENT_SHARE = 0.3
# A leading file's own tests come this close behind it. Other tests and documents repeat the words of the code that a
# request is about, and count for less.
OWN_TEST_SHARE = 0.7
ASIDE_SHARE = 0.5
# Most changes fall in the few large source files. This is what the largest gains by that.
SIZE_SHARE = 0.15
MAX_TERMS = 200
# A name that more files than this share, such as __init__.py, points at none of them.
MAX_NAMESAKES = 5

_FILLER = frozenset(
    count_terms(
        "the an and or of to in on for with from by at as is are be it its this that these those when so not no than "
        "should would could can must please make add change fix update instead also only let we our there into has have"
    )
)
_KEY_FILE = re.compile(
    r"(?i)(readme|main|app|index|server|settings|config|models?|schemas?|routes|urls|lib)\.\w+"
    r"|package\.json|pyproject\.toml|requirements\.txt|go\.mod|cargo\.toml|pom\.xml"
)
_BULK = re.compile(
    r"(?i)(^|/)((un)?licen[cs]e|copying|notice|authors|pkg-info)([.-](md|txt|rst|mit|apache))?$"
    r"|(\.lock|[.-]lock\.(json|yaml)|go\.sum|\.min\.(js|css)|\.map|\.snap|_pb2\.py|\.pb\.go|[._]generated\.\w+)$"
    r"|(^|/)(vendor|dist|generated|[^/]+\.(egg|dist)-info)/"
)
_EXAMPLE = re.compile(r"(?i)(docs?|examples?|samples?|demos?)/")
_ADDRESS = re.compile(r"\bhttps?://\S+|<\S+@\S+>")
_TEST_AFFIX = re.compile(r"^test_?|[._-]?(tests?|spec)$", re.IGNORECASE)
_PATH = re.compile(r"[A-Za-z0-9_.@\[\]-]*[./\\][A-Za-z0-9_./\\@\[\]-]*[A-Za-z0-9_]")
_SYMBOL = re.compile(r"`(\w+)|([A-Za-z_]\w*)\(|([A-Za-z0-9]*(?:_|[a-z][A-Z])[A-Za-z0-9_]*)|(?<=[a-z] )([A-Z][a-z]+)")


def term_weights(request: str, facts: Mapping[str, Facts]) -> dict[str, float]:
    """The request's words, each weighted by how few files have it."""
    searched = [item.terms for item in facts.values() if item.terms]
    weights = {}
    for term in [term for term in count_terms(_ADDRESS.sub(" ", request)) if term not in _FILLER][:MAX_TERMS]:
        count = sum(term in terms for terms in searched)
        weights[term] = math.log(1 + (len(searched) - count + 0.5) / (count + 0.5))
    return weights


def named_paths(request: str, paths: Collection[str]) -> list[str]:
    """Files that the request names: by path, by the end of one, or as a dotted module."""
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(name_of(path).lower(), []).append(path)
    named = []
    for word in dict.fromkeys(_PATH.findall(request.lower())):
        word = word.replace("\\", "/").removeprefix("./").lstrip("/")
        for ending in (word, word.replace(".", "/") + ".py"):
            found = [path for path in by_name.get(name_of(ending), ()) if f"/{path.lower()}".endswith(f"/{ending}")]
            named += found if len(found) <= MAX_NAMESAKES else [path for path in found if path.lower() == ending]
    return list(dict.fromkeys(named))


def is_bulk(path: str) -> bool:
    """A licence, a lock file or a generated one."""
    return bool(_BULK.search(path))


def is_aside(path: str) -> bool:
    """A test, an example or a document."""
    return is_test(path) or is_prose(path) or bool(_EXAMPLE.match(path))


def named_symbols(request: str, facts: Mapping[str, Facts]) -> list[str]:
    """Words written as code, then plain ones that name a definition at the top of some file."""
    spelled = ["".join(groups[:3]) for groups in _SYMBOL.findall(request)]
    defined = {item.name for path, file in facts.items() if not is_test(path) for item in file.definitions}
    plain = [word for word in re.findall(r"\w{4,}", request) if word in defined]
    return [word for word in dict.fromkeys([*spelled, *plain]) if len(word) > 2]


def rank(
    request: str,
    weights: Mapping[str, float],
    facts: Mapping[str, Facts],
    resolver: Resolver,
    recent: Collection[str] = (),
) -> dict[str, float]:
    """Every file that a model may see, best first, with its share of the best score. A named file's is infinite."""
    visible = {path: item for path, item in facts.items() if not item.hidden}
    lengths = [item.length for item in visible.values() if item.length]
    average = sum(lengths) / len(lengths) if lengths else 1
    scores = {path: 0 if is_bulk(path) else _score(path, item, weights, average) for path, item in visible.items()}
    for path in filter(is_aside, visible):
        scores[path] *= ASIDE_SHARE
    best = max(scores.values(), default=0) or 1

    sizes = {path: item.tokens for path, item in visible.items() if item.definitions and not is_aside(path)}
    largest = max(sizes.values(), default=1)
    for path in [path for path in sizes if scores[path]] or sizes:
        scores[path] += best * SIZE_SHARE * math.sqrt(sizes[path] / largest)
    for path, share in _definers(request, visible).items():
        scores[path] += best * share
    for path in visible.keys() & set(recent):
        scores[path] += best * RECENT_SHARE
    named = [path for path in named_paths(request, facts) if path in visible]
    leaders = named or sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True)[:LEADERS]
    for path in _neighbours(leaders, visible, resolver):
        scores[path] += best * NEIGHBOUR_SHARE
    tested = {_subject(path).lower(): best if named else scores[path] for path in leaders[::-1] if not is_test(path)}
    for path in visible:
        if _KEY_FILE.fullmatch(name_of(path)):
            scores[path] += best * NEIGHBOUR_SHARE / (1 + path.count("/")) ** 2
        if is_test(path) and (subject := _TEST_AFFIX.sub("", stem_of(path)).lower()) in tested:
            scores[path] = max(scores[path], tested[subject] * OWN_TEST_SHARE)
    best = max(scores.values(), default=0) or 1
    shares = {path: math.inf if path in named else -1 if is_bulk(path) else scores[path] / best for path in visible}
    return dict(sorted(shares.items(), key=lambda item: (-item[1], item[0])))


def _subject(path: str) -> str:
    """What a file is called by: its own name, or its folder's if it stands for that."""
    folders = path.split("/")[:-1]
    return folders[-1] if folders and stem_of(path) in ("__init__", "index", "mod") else stem_of(path)


def _score(path: str, facts: Facts, weights: Mapping[str, float], average: float) -> float:
    name, folders = _path_terms(path)
    damping = K1 * (1 - B + B * facts.length / average)
    score = 0.0
    for term, weight in weights.items():
        count = facts.terms.get(term, 0)
        # File names often run words together: createsuperuser.py.
        in_name = term in name or (len(term) > 3 and any(term in word for word in name))
        score += weight * (
            count * (K1 + 1) / (count + damping)
            + (NAME_WEIGHT if in_name else FOLDER_WEIGHT if term in folders else 0)
            + (DEFINED_WEIGHT if term in facts.defined_terms else 0)
        )
    return score if facts.terms else score / 4


@lru_cache(maxsize=100_000)
def _path_terms(path: str) -> tuple[frozenset[str], frozenset[str]]:
    folders = path.split("/")[:-1]
    return frozenset(count_terms(_subject(path))), frozenset(count_terms(" ".join([*folders, suffix_of(path)])))


def _definers(request: str, facts: Mapping[str, Facts]) -> dict[str, float]:
    """Files that define a symbol which the request spells out. A symbol defined in many places counts for less."""
    symbols = {"".join(groups) for groups in _SYMBOL.findall(request)}
    if not symbols:
        return {}
    found = {(path, d.short_name) for path, item in facts.items() for d in item.definitions if d.short_name in symbols}
    counts = Counter(name for _, name in found)
    shares: dict[str, float] = {}
    for path, name in found:
        shares[path] = shares.get(path, 0) + (0.2 if name.istitle() and name.isalpha() else 1) / counts[name]
    return shares


def _neighbours(leaders: list[str], facts: Mapping[str, Facts], resolver: Resolver) -> set[str]:
    """What the leading files import, and what imports them."""
    found = {
        path for leader in leaders for item in facts[leader].imports for path in resolver.resolve(leader, item).paths
    }
    stems = {stem_of(leader) for leader in leaders} | {name_of(leader.rpartition("/")[0]) for leader in leaders}
    for path, file in facts.items():
        # Resolving is the slow part, so first see whether the import could name a leader at all.
        likely = (
            item for item in file.imports if not stems.isdisjoint([*re.split("[./]", item.module)[-2:], *item.names])
        )
        if any(target in leaders for item in likely for target in resolver.resolve(path, item).paths):
            found.add(path)
    return {path for path in found if path in facts and path not in leaders}

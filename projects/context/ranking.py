"""Orders a project's files by how likely a request is to be about them.

Each sign adds to the logarithm of a file's chance. The weights are rounded from a fit to real commits, and lean further
toward tests, documents and imported files than the fit does: a model needs to read more than it changes.

The text score is BM25 over each file's own word counts. `engine.text.search` indexes a fixed list of texts, which
would mean a new index for every version; these counts are shared by all versions that have the file.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from heapq import nlargest
from itertools import chain

from projects.code.facts import Facts
from projects.code.imports import Resolver
from projects.code.words import count_terms
from projects.files.paths import is_prose, is_test, name_of, stem_of, suffix_of

K1, B = 1.2, 0.6
# What a word adds by being in a file's name, its folders or a definition's name. In its text it adds up to K1 + 1.
NAME_WEIGHT, FOLDER_WEIGHT, DEFINED_WEIGHT = 1.8, 1.3, 0.6
# For the best match of the request's first line, and for the root of the best score of all its words.
HEADLINE, WORDS = 2.7, 0.55
# A file's name can match far better than any text does, which must not hide what the other lines mention.
MOST_HEADLINES = 2
# Added to the best score before others are divided by it, so that the best of weak matches stays weak.
WEAK_SCORE = 2
# For a symbol that the request names.
DEFINES, MENTIONS = 1.5, 0.8
# Most changes fall in large files of code that import much. The last two are for the logarithms.
CODE, SIZE, IMPORTS = 1.0, 0.2, 0.3
# These repeat the words of the code that a request is about.
TEST, EXAMPLE, PROSE = -2.6, -1.5, -0.8
KEY_FILE = 0.7
# "Now do the same for…" is likely about what the last change touched.
RECENT = 2.0
LEADERS = 3
# A leading file's own tests come at most this far behind it, and its neighbours by import this far behind the best.
OWN_TEST_LAG, NEIGHBOUR_LAG = 2.0, 4.5
MAX_TERMS = 200
# A name that more files than this share, such as __init__.py, points at none of them.
MAX_NAMESAKES = 5

_FOR_FOLDERS = ("__init__", "index", "mod")  # A file of such a name stands for its folder.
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


@dataclass(frozen=True)
class Query:
    weights: dict[str, float]  # The request's words, each by how few files have it.
    headline: dict[str, float]  # Those of its first line, which says what the rest is about.
    names: frozenset[str]  # Its words as they are written.
    symbols: list[str]  # Those written as code.

    @classmethod
    def of(cls, request: str, facts: Mapping[str, Facts]) -> "Query":
        text = _ADDRESS.sub(" ", request).strip()
        searched = [item.terms for item in facts.values() if item.terms]
        asked = [term for term in count_terms(text) if term not in _FILLER][:MAX_TERMS]
        counts = Counter(chain.from_iterable(filter(terms.__contains__, asked) for terms in searched))
        weights = {term: math.log(1 + (len(searched) - counts[term] + 0.5) / (counts[term] + 0.5)) for term in asked}
        headline = {term: weights[term] for term in count_terms(text.partition("\n")[0]) if term in weights}
        return cls(weights, headline, frozenset(re.findall(r"\w+", text)), _spelled(text)[:MAX_TERMS])

    def touches(self, path: str, facts: Facts) -> bool:
        """Whether the file's text or path has any of the words."""
        name, folders = _path_terms(path)
        words = self.weights.keys()
        return not (words.isdisjoint(name) and words.isdisjoint(folders) and words.isdisjoint(facts.terms.keys()))


def _spelled(request: str) -> list[str]:
    return list(dict.fromkeys(word for groups in _SYMBOL.findall(request) if len(word := "".join(groups[:3])) > 2))


def named_paths(request: str, paths: Collection[str]) -> list[str]:
    """Files that the request names: by path, by the end of one, or as a dotted module."""
    words = [word.replace("\\", "/").removeprefix("./").lstrip("/") for word in _PATH.findall(request.lower())]
    endings = dict.fromkeys(ending for word in words for ending in (word, word.replace(".", "/") + ".py"))
    by_name: dict[str, list[str]] = {name_of(ending): [] for ending in endings}
    for path in paths if endings else ():
        if (name := path.rpartition("/")[2].lower()) in by_name:
            by_name[name].append(path)
    named = []
    for ending in endings:
        found = [path for path in by_name[name_of(ending)] if f"/{path.lower()}".endswith(f"/{ending}")]
        named += found if len(found) <= MAX_NAMESAKES else [path for path in found if path.lower() == ending]
    return list(dict.fromkeys(named))


@lru_cache(maxsize=100_000)
def is_bulk(path: str) -> bool:
    """A licence, a lock file or a generated one."""
    return bool(_BULK.search(path))


def named_symbols(request: str, facts: Mapping[str, Facts]) -> list[str]:
    """Words written as code, then plain ones that name a definition at the top of some file."""
    terms = count_terms(request).keys()
    likely = [file for path, file in facts.items() if not (file.defined_terms.isdisjoint(terms) or is_test(path))]
    defined = {item.name for file in likely for item in file.definitions}
    plain = [word for word in re.findall(r"\w{4,}", request) if word in defined]
    return list(dict.fromkeys([*_spelled(request), *plain]))


def rank(
    request: str,
    query: Query,
    facts: Mapping[str, Facts],
    resolver: Resolver,
    mentioning: Collection[str],
    recent: Collection[str],
) -> dict[str, float]:
    """Every file that a model may see, best first, with its share of the best chance. A named file's is infinite."""
    visible = {path: item for path, item in facts.items() if not item.hidden}
    named = [path for path in named_paths(request, facts) if path in visible]
    ranked = {path: item for path, item in visible.items() if not is_bulk(path)}
    words, best = _matches(ranked, query.weights)
    headline, best_headline = (words, best) if query.headline == query.weights else _matches(ranked, query.headline)
    definers = _definers(request, ranked)
    scores = {
        path: _prior(path, item)
        + WORDS * words[path] / math.sqrt(best)
        + HEADLINE * min(headline[path] / best_headline, MOST_HEADLINES)
        + DEFINES * min(definers.get(path, 0), 1)
        + MENTIONS * (path in mentioning)
        + RECENT * (path in recent)
        for path, item in ranked.items()
    }
    top = max(scores.values(), default=0)
    leaders = named or [path for path in nlargest(LEADERS, scores, key=scores.__getitem__) if words[path]]
    tested = {_subject(path).lower(): top if named else scores[path] for path in leaders[::-1] if not is_test(path)}
    for path in _neighbours(leaders, visible, resolver) & scores.keys():
        scores[path] = max(scores[path], top - NEIGHBOUR_LAG)
    for path in filter(is_test, ranked):
        if (subject := _TEST_AFFIX.sub("", stem_of(path)).lower()) in tested:
            scores[path] = max(scores[path], tested[subject] - OWN_TEST_LAG)
    shares = dict.fromkeys(visible, 0.0) | {path: math.exp(score - top) for path, score in scores.items()}
    shares |= dict.fromkeys(named, math.inf)
    return {path: shares[path] for path in sorted(sorted(shares), key=shares.__getitem__, reverse=True)}


def _prior(path: str, facts: Facts) -> float:
    """Whatever the request."""
    return (
        CODE * bool(facts.definitions)
        + SIZE * math.log(facts.tokens + 100)
        + IMPORTS * math.log(len(facts.imports) + 1)
        + _prior_of_path(path)
    )


@lru_cache(maxsize=100_000)
def _prior_of_path(path: str) -> float:
    key = KEY_FILE / (1 + path.count("/")) ** 2 if _KEY_FILE.fullmatch(name_of(path)) else 0
    return key + TEST * is_test(path) + EXAMPLE * bool(_EXAMPLE.match(path)) + PROSE * is_prose(path)


def _subject(path: str) -> str:
    """What a file is called by: its own name, or its folder's if it stands for that."""
    folders = path.split("/")[:-1]
    return folders[-1] if folders and stem_of(path) in _FOR_FOLDERS else stem_of(path)


def _matches(facts: Mapping[str, Facts], weights: Mapping[str, float]) -> tuple[dict[str, float], float]:
    """Each file's score for the words, and what to measure it by: the best score of any file's text alone."""
    lengths = [item.length for item in facts.values() if item.length]
    average = sum(lengths) / len(lengths) if lengths else 1
    scores, best = {}, 0.0
    score_of_path = _path_scorer(weights)
    for path, file in facts.items():
        labels = score_of_path(*_path_terms(path))
        if not (terms := file.terms):
            scores[path] = labels / 4
            continue
        text, damping = 0.0, K1 * (1 - B + B * file.length / average)
        for term in filter(terms.__contains__, weights):
            text += weights[term] * terms[term] * (K1 + 1) / (terms[term] + damping)
            if term in file.defined_terms:
                labels += weights[term] * DEFINED_WEIGHT
        scores[path], best = text + labels, max(best, text)
    return scores, best + WEAK_SCORE


def _path_scorer(weights: Mapping[str, float]) -> Callable[[frozenset[str], frozenset[str]], float]:
    """For the words of a file's name and of its folders. Many paths have the same words."""
    # File names often run words together: createsuperuser.py.
    in_word = cache(lambda word: {term for term in weights if term == word or (len(term) > 3 and term in word)})
    in_folders = cache(lambda folders: weights.keys() & folders)

    @cache
    def score(name: frozenset[str], folders: frozenset[str]) -> float:
        named = set().union(*map(in_word, name))
        shares = [weights[term] * NAME_WEIGHT for term in named]
        return math.fsum([*shares, *(weights[term] * FOLDER_WEIGHT for term in in_folders(folders) - named)])

    return score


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
    stems = {stem_of(leader) for leader in leaders}
    # The root has no name, and `require("../")` leads to the file that stands for it.
    in_folders = [leader for leader in leaders if "/" in leader or stem_of(leader) in _FOR_FOLDERS]
    stems |= {name_of(leader.rpartition("/")[0]) for leader in in_folders}
    for path, file in facts.items():
        # Resolving is the slow part, so first see whether the import could name a leader at all.
        if file.imports and not stems.isdisjoint(file.imported_names):
            likely = [item for item in file.imports if not stems.isdisjoint(item.last_names)]
            if any(target in leaders for item in likely for target in resolver.resolve(path, item).paths):
                found.add(path)
    return {path for path in found if path in facts and path not in leaders}

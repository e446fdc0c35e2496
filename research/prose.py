"""Checks what a model wrote, claim by claim: its numbers become citations and its own links and references go."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from engine.text.tidy import unfence
from knowledge.citations import Cited, Quote
from knowledge.sentences import sentence_ends
from knowledge.wording import ALL, Wording
from research.numbering import CODE, NUMBERS, UNSUPPORTED, Citer

_FENCE = re.compile(r"[ \t]*(```+|~~~+)[^`]*$")
_HEADING = re.compile(r" {0,3}#{1,6} |\*\*[^*.。]+\*\*:?$")
_PREFIX = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,3}[.)])[ \t]+|>[ \t]*)*")
_TABLE_RULE = re.compile(r"(?=.*\|)[ |:]*-[ |:-]*$")
_REFERENCE_TITLES = "|".join(["sources", "bibliography", "citations", "works cited", "参考资料", "资料来源"])
_REFERENCE_HEADING = re.compile(
    rf"[#* ]*(?:{_REFERENCE_TITLES}|{'|'.join(wording.references for wording in ALL)})[*:： ]*$", re.IGNORECASE
)
_DEFINITION = re.compile(r"\[[^\]]+\]:")
_TRAILING_MARKS = re.compile(rf"(?: ?{NUMBERS}|{UNSUPPORTED})*")
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_LINK = re.compile(
    rf"{CODE}| ?\[\d+\]{_TARGET}|!?\[(?P<label>[^\[\]\n]*)\]{_TARGET}|</?(?:a|img)\b[^<>]*>", re.IGNORECASE
)
_URL = re.compile(rf"{CODE}| ?<?(?P<url>(?:\b[a-z]{{2,9}}://|\bwww\.|mailto:)[!#-'*-;=?-Z^_a-~]*[\w/])>?", re.I | re.A)


def cite_claims(claims: Iterable[tuple[str, list[int]]], shown: Mapping[int, Quote], wording: Wording) -> Cited:
    """A bulleted list from claims, each with the numbers of its evidence."""
    citer = Citer(shown, wording)
    evidence_of: dict[str, list[int]] = {}
    for text, evidence in claims:
        text = _unlinked(" ".join(text.split()), shown)
        evidence_of.setdefault(text[_prefix_length(text) :], []).extend(evidence)
    lines = [citer.claim(text, evidence).strip() for text, evidence in evidence_of.items()]
    text = "\n".join(f"- {_inert(line)}" for line in lines if re.search(r"\w", line))
    return Cited(text, citer.numbering.quotes)


def cite_prose(markdown: str, shown: Mapping[int, Quote], wording: Wording) -> Cited:
    """Markdown in which every sentence and table row is followed by its markers, or marked as unsupported."""
    citer = Citer(shown, wording)
    lines = list(_without_references(_lines(markdown)))
    checked = []
    for (line, is_code), (following, _) in pairwise([*lines, ("", False)]):
        if not is_code:
            line = _inert(_cite_line(_unlinked(line, shown), citer, heads_table=bool(_TABLE_RULE.match(following))))
        checked.append(line)
    return Cited("\n".join(checked).strip(), citer.numbering.quotes)


def _cite_line(line: str, citer: Citer, *, heads_table: bool) -> str:
    if _HEADING.match(line) or heads_table:
        return citer.claim(line, needs_evidence=False)
    if line.lstrip().startswith("|") and not _TABLE_RULE.match(line):
        return citer.claim(line.removesuffix("|")) + " |"
    start = _prefix_length(line)
    line = line[:start] + re.sub(rf"^({NUMBERS}):? +", r"\1", line[start:])
    ends = {found.end() for end in sentence_ends(line) if end > start and (found := _TRAILING_MARKS.match(line, end))}
    code = [found.span() for found in re.finditer(CODE, line)]
    cuts = sorted({end for end in ends if not any(a < end < b for a, b in code)} | {start, len(line)})
    claims = [line[a:b] for a, b in pairwise(cuts)]
    # A lead-in to a list or table claims nothing by itself.
    return line[:start] + "".join(
        citer.claim(c, needs_evidence=not c.rstrip("*").endswith((":", "："))) for c in claims
    )


def _lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code. A paragraph that was wrapped by hand becomes one line."""
    fence = pending = ""
    for line in map(str.rstrip, unfence(markdown).splitlines()):
        opens = _FENCE.match(line)
        stands_alone = bool(fence or opens or _stands_alone(line))
        if pending and not stands_alone and not line[: _prefix_length(line)].strip():
            pending += " " + line.strip()
            continue
        if pending:
            yield pending, False
        pending = "" if stands_alone else line
        if stands_alone:
            yield line, bool(fence or opens)
        if opens and not fence:
            fence = opens[1]
        elif fence and line.strip().startswith(fence) and not line.strip(fence[0] + " \t"):
            fence = ""
    if pending or fence:
        yield pending or fence, bool(fence)


def _stands_alone(line: str) -> bool:
    patterns = (_HEADING, _REFERENCE_HEADING, _DEFINITION)
    return not re.search(r"\w", line) or "|" in line or any(pattern.match(line.strip()) for pattern in patterns)


def _without_references(lines: Iterable[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    """Drops the model's own reference list. A section that only shares its name, such as a river's sources, stays."""
    held: list[tuple[str, bool]] = []
    for line, is_code in lines:
        if not is_code and _REFERENCE_HEADING.match(line):
            held = [(line, False)]
            continue
        if not is_code and (_DEFINITION.match(line.lstrip()) or (held and _is_reference(line))):
            continue
        if held:
            yield from (*held, ("", False))
            held = []
        yield line, is_code


def _is_reference(line: str) -> bool:
    """A blank line, one that begins with a number in brackets, or an item or link that is not a cited claim."""
    start = _prefix_length(line)
    if not line or re.match(NUMBERS, line[start:]):
        return True
    return (start > 0 or "://" in line) and not re.search(rf"{NUMBERS}[.。]?$", line)


def _unlinked(text: str, shown: Mapping[int, Quote]) -> str:
    """A link keeps its words. A URL stays, as code, only if the evidence has it."""

    def unlink(found: re.Match[str]) -> str:
        return found["code"] or found["label"] or ""

    def drop_url(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        return f" `{found['url']}`" if any(found["url"] in quote.quote for quote in shown.values()) else ""

    while (bare := _LINK.sub(unlink, text)) != text:
        text = bare
    return _URL.sub(drop_url, text).replace(" ()", "")


def _inert(line: str) -> str:
    """Break whatever could still be read as a link, also one that appeared when markers were moved."""
    return re.sub(rf"{CODE}|\](?=[(:])", lambda found: found["code"] or "] ", line)


def _prefix_length(line: str) -> int:
    found = _PREFIX.match(line)
    return found.end() if found else 0

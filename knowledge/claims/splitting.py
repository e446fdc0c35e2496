"""Cuts a model's text into claims. Joined again they are that text, character for character."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from knowledge.citations import labels
from knowledge.citations.marks import MARK
from knowledge.citations.text import CODE, COMPARED
from knowledge.sentences import sentence_ends
from web.markdown import parser

_TAG = rf"{MARK}|{labels.pattern(*labels.KINDS)}"
_CODE_OR_TAG = re.compile(rf"{CODE}| ?(?:{_TAG})", re.MULTILINE)
_TAGS = re.compile(rf"(?:[ \t]*(?:{_TAG}))*")
_CITED_END = re.compile(rf"[.!?。！？][\"”’)*_]*(?:[ \t]*{MARK})+(?=\s|(?<=\])[^\x00-\x7f])")
_PREFIX = re.compile(rf"(?:[ \t]|(?:[-*+]|\d{{1,9}}[.)]|#{{1,6}})[ \t]|>(?!{COMPARED}))*")
_UNLISTED_ITEM = re.compile(r"(\n[ \t]*\d{1,2}[.)] )")  # Right after a paragraph, only "1." begins a list.
_ONLY_BOLD = re.compile(r"\*\*[^*.。]+\*\*")
_ADDRESS = re.compile(r"://[^\s|]+")
_CONTEXT_CHARACTERS = 300


@dataclass
class Claim:
    before: str  # What stands between it and the claim before: space, a bullet, a heading, code.
    text: str  # With its marks, and any labels that the writer gave it.
    context: str = ""  # What it needs to be understood: its table's head, or the claim or heading before it.
    support: str = ""  # The check's verdict, once there is one.
    reason: str = ""
    mended: str = ""  # A new text that waits for its check.
    was: str = ""  # Its words before they were mended.
    frames: bool = False  # A heading, a table's head or a lead-in. It need cite nothing, but its figures are checked.


def plain(text: str) -> str:
    """Without marks and labels."""
    return _CODE_OR_TAG.sub(lambda found: found["code"] or "", text).strip()


def prose_of(text: str) -> str:
    """Without code and addresses, whose numbers state nothing."""
    return _ADDRESS.sub("", _CODE_OR_TAG.sub("", text)).strip()


def without_marks(text: str) -> str:
    """With its writer's labels, which say what kind of claim it is."""
    return _CODE_OR_TAG.sub(lambda found: found[0] if found["code"] or found["judgement"] or found["gap"] else "", text)


def tags_in(text: str) -> list[re.Match[str]]:
    """The marks and labels that stand outside code."""
    return [found for found in _CODE_OR_TAG.finditer(text) if not found["code"]]


def has_marks(text: str) -> bool:
    return any(tag["numbers"] for tag in tags_in(text))


def split(markdown: str) -> tuple[list[Claim], str]:
    """Each sentence and table row, each heading that has marks or a figure, and what follows the last."""
    claims: list[Claim] = []
    position = 0
    for start, end, head, frames in _spans(markdown):
        before, text = markdown[position:start], markdown[start:end]
        frames = (frames or introduces(text)) and not has_marks(text)
        if not re.search(r"\d" if frames else r"\w", plain(text)):
            continue
        earlier = head or (claims[-1].text if claims and "\n#" not in before else "") + before
        claims.append(Claim(before, text, " ".join(plain(earlier).split())[-_CONTEXT_CHARACTERS:], frames=frames))
        position = end
    return claims, markdown[position:]


def listed(texts: Iterable[str]) -> list[Claim]:
    """As the items of a list."""
    return [Claim("\n- " if number else "- ", text) for number, text in enumerate(texts)]


def _spans(text: str) -> Iterator[tuple[int, int, str, bool]]:
    """Where each claim may lie, with its table's head, and whether it is a head or a heading itself."""
    offsets = [0, *accumulate(len(line) for line in re.split(r"(?<=\n)|(?<=\r)(?!\n)", text))]
    head = ""
    for token in parser("inline", "reference", "code").parse(text):
        if token.type == "table_open":
            head = ""
        if token.type not in ("paragraph_open", "heading_open", "tr_open") or not token.map:
            continue
        start, end = (offsets[line] for line in token.map)
        start = prefix.end() if (prefix := _PREFIX.match(text, start, end)) else start
        block = text[start:end].rstrip()
        if token.type == "tr_open":
            yield start, start + len(block.removesuffix("|").rstrip()), head, not head
            head = head or block
        elif token.type == "heading_open":
            yield start, start + len(re.sub(r"(?: +#+)?\s*\n[ \t>]*[-=]+$| +#+$", "", block)), "", True
        else:
            for part in _UNLISTED_ITEM.split(block):
                if not _UNLISTED_ITEM.fullmatch(part):
                    yield from ((start + first, start + last, "", False) for first, last in _sentences(part))
                start += len(part)


def _sentences(block: str) -> Iterator[tuple[int, int]]:
    # The same length, so that offsets hold. No sentence ends in code, in a label or at a wrapped line.
    masked = _CODE_OR_TAG.sub(lambda found: ("X" if found["code"] else " ") * len(found[0]), block).replace("\n", " ")
    cited = (found.end() for found in _CITED_END.finditer(block) if masked[found.end() - 1] == " ")
    ends = {tags.end() for end in (*sentence_ends(masked), *cited) if (tags := _TAGS.match(block, end))}
    for first, last in pairwise(sorted({0, *ends, len(block)})):
        if sentence := block[first:last].strip():
            first = block.index(sentence, first)
            yield first, first + len(sentence)


def introduces(text: str) -> bool:
    """As a lead-in to a list or table does, or a line in bold that serves as a heading."""
    words = plain(text)
    return words.rstrip("*").endswith((":", "：")) or bool(_ONLY_BOLD.fullmatch(words))

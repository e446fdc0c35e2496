"""What keeps the cost of Markdown in proportion to its length, for the server and the terminal."""

import string

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

_MAY_BE_MARKUP = f"{string.punctuation}\r\n"
_TOKENS_OF_A_CELL = 3
SPARE_CELLS = 1000
_DEEPEST_EMPHASIS = 20
_ADDRESS_CHARACTERS_PER_CHARACTER = 10


def in_proportion(parser: MarkdownIt) -> None:
    """A plugin for what a short text can multiply or pile up. A reader loses none of its words."""
    # A table asks the rules that can end a quotation whether it ends too.
    parser.block.ruler.push("end_padded_table", _end_padded_table, {"alt": ["blockquote"]})
    parser.core.ruler.push("unlink_repeats", _unlink_repeats)
    parser.core.ruler.push("flatten_emphasis", _flatten_emphasis)


def _end_padded_table(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Short rows are filled up to the head's width. Once cells outnumber characters, the other rows stay text."""
    cells = len(state.tokens) // _TOKENS_OF_A_CELL
    return silent and state.parentType == "table" and cells > state.bMarks[line] + SPARE_CELLS


def _unlink_repeats(state: StateCore) -> None:
    """Each `[name]` repeats the whole address and title that it stands for."""
    room = _ADDRESS_CHARACTERS_PER_CHARACTER * len(state.src)
    for block in state.tokens if state.env.get("references") else ():
        for token in block.children or ():
            room -= sum(len(str(value)) for value in token.attrs.values())
            if room < 0:
                token.attrs = {}


def _flatten_emphasis(state: StateCore) -> None:
    """The parser limits the depth of everything else, and what walks its tokens as a tree recurses."""
    for block in state.tokens:
        for token in block.children or ():
            if token.level > _DEEPEST_EMPHASIS and token.tag in ("em", "strong", "s"):
                token.type, token.tag, token.nesting, token.content = "text", "", 0, token.markup


def weight(text: str) -> int:
    """Roughly the most things that parsing can make of the text, such as cells, items and emphases."""
    lines = text.replace("\r", "\n").split("\n")
    cells = len(lines) * max(line.count("|") for line in lines)
    return cells + sum(map(text.count, _MAY_BE_MARKUP)) + len(text) // 20

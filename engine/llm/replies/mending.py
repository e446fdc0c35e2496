"""Mends the punctuation between JSON's values. The values stay as they were written, and the decoder judges them."""

import json
import re

# Between single or curly quotes, a backslash may or may not escape. So such a string is left to fail, but for \'.
_TOKEN = re.compile(
    r"""(?P<gap>\s*)(?P<token>
        (?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
        | (?:"(?:[^"\\]|\\.)*"? | '(?P<single>(?:[^'\\\n]|\\')*)' | “(?P<curly>[^“”"\\\n]*)” | (?P<word>\w+))
          (?=(?P<is_key>\s*:)?)
        | \\?\S
    )""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_BEFORE_A_MEMBER = ("", "{", "[", ",")


def mend(source: str) -> str:
    """Without comments and trailing commas, with double quotes, and with any comma that a line's end lacks."""
    pieces = [""]
    for found in _TOKEN.finditer(source.rstrip()):
        last, token, starts_line = pieces[-1].lstrip(), found["token"], "\n" in found["gap"]
        # Straight after a value it may be part of that, as in 120 // 3.
        if found["comment"] and (starts_line or last in _BEFORE_A_MEMBER):
            continue
        if token in ("}", "]") and last == "," and pieces[-2].lstrip() not in _BEFORE_A_MEMBER:
            pieces.pop()
        elif starts_line and (found["is_key"] or token == "{") and last not in (*_BEFORE_A_MEMBER, ":"):
            pieces.append(",")
        pieces.append(found["gap"] + _as_json(found))
    return "".join(pieces)


def _as_json(found: re.Match[str]) -> str:
    if found["single"] is not None:
        return json.dumps(found["single"].replace("\\'", "'"), ensure_ascii=False)
    if found["curly"] is not None:
        return f'"{found["curly"]}"'
    if word := found["word"]:
        return f'"{word}"' if found["is_key"] and not word[0].isdigit() else _PYTHON_WORDS.get(word, word)
    return found["token"]


def flags_in(source: str) -> dict[str, bool]:
    """The outermost members that are true or false, of an object whose other values may be past mending."""
    tokens = [found["token"] for found in _TOKEN.finditer(mend(source))]
    flags, depth = {}, 0
    for before, key, colon, value, after in zip(*(tokens[start:] for start in range(5)), strict=False):
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(before, 0)
        if depth == 1 and before in "{," and colon == ":" and value in ("true", "false") and after in ",}":
            flags[key.strip('"')] = value == "true"
    return flags

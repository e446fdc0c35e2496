"""Names a C or C++ declaration from the tokens of its head, where macros keep the grammar from reading it."""

import re
from collections.abc import Iterable

TYPE_WORDS = frozenset({"class", "struct", "union", "enum"})
MACRO = re.compile(r"[A-Z_][A-Z\d_]+|\w+_[A-Z_]{3,}")

_WORD = re.compile(r"[^\W\d]\w*")
_OPERATOR = re.compile(r"(?:[\w.]*\.)?operator\b")
_CLOSERS = {"(": ")", "<": ">", "[": "]"}
# A bracket after one of these does not make it a function.
_NOT_NAMES = frozenset(
    """alignas _Alignas asm __asm __asm__ __attribute __attribute__ __declspec decltype explicit noexcept requires
    sizeof static_assert _Static_assert throw typeof const void char short int long unsigned float double
    bool""".split()  # noqa: SIM905
)


def outermost(tokens: Iterable[str]) -> list[str]:
    """Its words, with a round bracket and all in it as one. Square and angle brackets are left out."""
    words: list[str] = []
    closers: list[str] = []
    for token in tokens:
        last = words[-1] if words else ""
        if closers:
            if closers[0] == ")":
                words[-1] += ", " if token == "," else token
            if token == "(" or _CLOSERS.get(token) == closers[-1]:
                closers.append(_CLOSERS[token])
            elif token == closers[-1]:
                closers.pop()
        elif _OPERATOR.match(last) and (token != "(" or last.endswith("operator")):
            words[-1] += f" {token}" if _WORD.match(token) else token
        elif token in _CLOSERS:
            closers.append(_CLOSERS[token])
            words += ["("] if token == "(" else []
        elif token == "::" and _WORD.match(last):
            words[-1] += "."
        elif last.endswith((".", "~")):
            words[-1] += token
        else:
            words.append(token)
    return words


def opens_a_type(words: list[str]) -> bool:
    """As `struct ALIGNED(8) a` does, and `struct a *f()` does not."""
    if "=" in words or not TYPE_WORDS & set(words):
        return False
    rest = _after_type_word(words)
    return not any(_calls(rest[: rest.index(":")] if ":" in rest else rest))


def opens_a_body(words: list[str]) -> bool:
    """Of a function, and not an initial value: `int a[] = {`, or `A() : size{`."""
    starts_a_member = ":" in words and _WORD.match(words[-1])
    return "=" not in words and not starts_a_member and any(word[0] == "(" for word in words)


def type_name(words: list[str]) -> str:
    return value_name([word for word in _after_type_word(words) if word != "final"])


def function_name(words: list[str], *, is_member: bool) -> str:
    if not (calls := _calls(words)):
        return ""
    plain = [place for place in calls if not MACRO.fullmatch(words[place])]
    place = ([place for place in plain if not words[place].startswith("__")] or plain or calls)[-1]
    has_no_type = place == 0 and not is_member and "." not in words[place]
    if plain and not has_no_type:
        return words[place]
    if is_member and place > 1 and words[-1] != "{" and _WORD.fullmatch(words[place - 1]):
        return ""  # A field with a remark: `int size GUARDED_BY(lock)`.
    # A macro that defines something, as TEST(Cart, Adds) does, is told from its like by its arguments.
    return words[place] + words[place + 1]


def value_name(words: list[str]) -> str:
    end = next((place for place, word in enumerate(words) if word in ("=", ":", "{", ",")), len(words))
    for word in words[:end]:
        if pointer := re.match(r"\([\w:]*[*&^]+(\w+)", word):
            return pointer[1]
    called = {place for place, word in enumerate(words[1:end]) if word[0] == "("}
    names = [word for place, word in enumerate(words[:end]) if _WORD.match(word) and place not in called]
    return names[-1] if names else ""


def declares_nothing(words: list[str]) -> bool:
    """It only brings in or announces what is defined elsewhere."""
    if words[0] == "using":
        return "=" not in words
    return words[0] in ("friend", "static_assert", "_Static_assert") or (len(words) == 2 and words[0] in TYPE_WORDS)


def _after_type_word(words: list[str]) -> list[str]:
    return words[max(place for place, word in enumerate(words) if word in TYPE_WORDS) + 1 :]


def _calls(words: list[str]) -> list[int]:
    """The places of the names that a round bracket follows, before any initial value."""
    found: list[int] = []
    for place, word in enumerate(words[:-1]):
        if word == "=" or (found and word in (":", "->", "requires")):
            break
        following = words[place + 1]
        is_pointer = following.startswith(("(*", "(&", "(^")) and "".join(words[place + 2 : place + 3]).startswith("(")
        if following[0] == "(" and not is_pointer and re.match(r"[~\w]", word) and word not in _NOT_NAMES:
            found.append(place)
    return found

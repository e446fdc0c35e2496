"""People search without accents."""

import re
import unicodedata
from functools import cache

# Accents, Hebrew and Arabic vowel marks, soft hyphens and joiners.
_MARKS = "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u00ad\u200c\u200d]"
_MARK = re.compile(_MARKS)
# Unicode does not take these apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_UNDIVIDED = re.compile(f"[{''.join(_PLAIN)}]")
_ALPHABETS = (range(0x41, 0x530), range(0x1E00, 0x2000))  # Latin, Greek and Cyrillic.


def folded(text: str) -> str:
    """In small letters with no accents: "Łódź" is "lodz"."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _MARK.sub("", unicodedata.normalize("NFKD", text)))
    return _UNDIVIDED.sub(lambda letter: _PLAIN[letter[0]], bare.casefold())


def any_spelling(word: str) -> str:
    """A regular expression, for Python and PostgreSQL alike, that finds it in any case and with any accents."""
    letters = _MARK.sub("", unicodedata.normalize("NFC", word))
    return f"{_MARKS}*".join(map(_any_form, letters))


def _any_form(letter: str) -> str:
    forms = _forms().get(folded(letter))
    return f"[{forms}{re.escape(letter)}]" if forms else re.escape(letter)


@cache
def _forms() -> dict[str, str]:
    forms: dict[str, str] = {}
    for letter in (chr(code) for codes in _ALPHABETS for code in codes if chr(code).isalpha()):
        forms[folded(letter)] = forms.get(folded(letter), "") + letter
    return forms

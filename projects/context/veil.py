"""A project as a model may see it: with a mask for each password, and without the text of untracked files.

Prompts are made from the veiled files alone. Edits are made in the real ones, once the reply's masks are taken off.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from django.utils.crypto import salted_hmac

from loopwright.secrets import (
    LEADS,
    looks_real,
    passwords_in,
    replace_anywhere,
    replace_passwords,
    replace_settings,
    settings_in,
)
from projects.code.facts import Facts, facts_of
from projects.code.study import passwords_of_file
from projects.code.words import count_terms
from projects.edits.markers import MASK
from projects.files.snapshot import File, Snapshot, once_per_snapshot


def veiled(files: Snapshot, withheld: Collection[str] = ()) -> Snapshot:
    known = facts_of(files)
    paths, everywhere = _to_mask(files), real_passwords_of(files)
    unread = frozenset(path for path in withheld if path in known and not known[path].hidden)
    if not paths and unread == files.withheld:
        return files
    if (key := (veiled, unread)) not in files.derived:  # The same snapshot keeps what has been worked out from it.
        masked = {
            path: File(text.encode())
            for path, file in files.read_many(paths)
            if (text := with_masks(file.text or "", known[path].passwords | everywhere)) != file.text
        }
        files.derived[key] = replace(files.changed(masked) if masked else files, withheld=unread)
    return files.derived[key]


def with_masks(text: str, passwords: Collection[str] = ()) -> str:
    """For the password of any URL, and for each of `passwords`: where it is set, or anywhere if it looks real."""
    text = replace_settings(replace_passwords(text, _mask_of), passwords, _mask_of)
    return replace_anywhere(text, filter(looks_real, passwords), _mask_of)


def file_with_masks(path: str, text: str, everywhere: Collection[str] = ()) -> str:
    """`everywhere` is from `real_passwords_of` its project."""
    return with_masks(text, passwords_of_file(path, text).union(everywhere))


def without_masks(reply: str, files: Snapshot, words: str) -> str:
    """Only where it is masked again: anywhere else, the next prompt would show it. `words` are the person's."""
    if not MASK.search(reply):
        return reply
    passwords = {_mask_of(password): password for password in passwords_of(files) | passwords_in(words)}

    def password_of(mask: str) -> str:
        return passwords.get(mask, mask)

    reply = replace_settings(replace_passwords(reply, password_of), passwords, password_of)
    return replace_anywhere(reply, map(_mask_of, real_passwords_of(files)), password_of)


@once_per_snapshot
def passwords_of(files: Snapshot) -> frozenset[str]:
    """Those that its files mark. Of a secret file's, those that look real, since another file may repeat them."""
    kept = (password for path, text in secret_texts(files).items() for password in settings_in(path, text))
    return frozenset(filter(looks_real, kept)).union(*(facts.passwords for facts in _guarded(files).values()))


@once_per_snapshot
def secret_texts(files: Snapshot) -> dict[str, str]:
    """Of its secret files."""
    secret = files.read_many(path for path, facts in _guarded(files).items() if facts.hidden)
    return {path: file.text or "" for path, file in secret}


@once_per_snapshot
def _guarded(files: Snapshot) -> dict[str, Facts]:
    return {path: facts for path, facts in facts_of(files).items() if facts.passwords or facts.hidden == "secret"}


@once_per_snapshot
def real_passwords_of(files: Snapshot) -> frozenset[str]:
    """Those that are masked in every file, marked there or not."""
    return frozenset(filter(looks_real, passwords_of(files)))


@once_per_snapshot
def _to_mask(files: Snapshot) -> list[str]:
    """The files that mark a password, and those that have all the words of one. So no other needs to be read."""
    words = [count_terms(lead + password).keys() for password in real_passwords_of(files) for lead in ("", *LEADS)]
    if not all(words):  # One has only signs and single letters, so any text may have it.
        return [path for path, facts in facts_of(files).items() if facts.passwords or facts.terms]
    longest = {max(each, key=len) for each in words}
    return [
        path
        for path, facts in facts_of(files).items()
        if facts.passwords
        or (
            longest and not facts.terms.keys().isdisjoint(longest) and any(each <= facts.terms.keys() for each in words)
        )
    ]


def named_among(untracked: Iterable[str], words: str, others: Collection[str]) -> set[str]:
    """Those that the words name: by their path, or by an end of it that none of the `others` has."""
    words, named = words.replace("\\", "/"), set()
    for path in untracked:
        parts = path.split("/")
        for ending in ("/".join(parts[at:]) for at in range(len(parts)) if parts[-1] in words):
            is_shared = ending != path and any(f"/{other}".endswith(f"/{ending}") for other in others)
            if not is_shared and _is_named(ending, words):
                named.add(path)
    return named


def _is_named(path: str, words: str) -> bool:
    """A name that is also a plain word, such as `notes`, counts only in quotes or after ./"""
    if path.isalpha() and path.islower():
        return bool(re.search(rf"""([`"']){path}\1|(?<![\w.])\./{path}(?![\w/-]|\.\w)""", words))
    return bool(re.search(rf"(?<![\w./-])(\./)?{re.escape(path)}(?![\w/-]|\.\w)", words, re.ASCII))


def _mask_of(password: str) -> str:
    """The same in every prompt, and no help in guessing the password."""
    if MASK.fullmatch(password):
        return password
    return f"MASKED_{salted_hmac(__name__, password.encode(errors='replace'), algorithm='sha256').hexdigest()[:8]}"

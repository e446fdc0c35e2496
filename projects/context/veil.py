"""A project as a model may see it: with a mask for each password in a URL, and without the text of untracked files.

Prompts are made from the veiled files alone. Edits are made in the real ones, once the reply's masks are taken off.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from django.utils.crypto import salted_hmac

from loopwright.secrets import passwords_in, replace_passwords
from projects.code.facts import facts_of
from projects.files.snapshot import File, Snapshot

MASK = re.compile(r"MASKED_[0-9a-f]{8}")


def veiled(files: Snapshot, withheld: Collection[str] = ()) -> Snapshot:
    known = facts_of(files)
    paths = [path for path, facts in known.items() if facts.passwords]
    masked = {path: File(with_masks(file.text or "").encode()) for path, file in files.read_many(paths)}
    unread = frozenset(path for path in withheld if path in known and not known[path].hidden)
    if not masked and unread == files.withheld:  # The same snapshot keeps what has been worked out from it.
        return files
    return replace(files.changed(masked) if masked else files, withheld=unread)


def with_masks(text: str) -> str:
    return replace_passwords(text, _mask_of)


def without_masks(reply: str, files: Snapshot, words: str) -> str:
    """Only in URLs: anywhere else, the next prompt would show the password. `words` are the person's."""
    if not MASK.search(reply):
        return reply
    passwords = {_mask_of(password): password for password in passwords_of(files) | passwords_in(words)}
    return replace_passwords(reply, lambda mask: passwords.get(mask, mask))


def passwords_of(files: Snapshot) -> set[str]:
    return {password for facts in facts_of(files).values() for password in facts.passwords}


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

"""Which of a person's files a command is not shown."""

from functools import lru_cache
from pathlib import Path

from loopwright.checkout.outgoing import MAX_FILE_BYTES
from loopwright.secrets import has_secret_name, is_secret, scannable, secret_values, settings_in

MAX_SETTINGS_BYTES = 64 * 1024


def is_private(place: Path, name: str) -> bool:
    """Stricter than `is_secret`: local settings are kept out of git just because they hold a password."""
    if has_secret_name(name):
        return True
    try:
        status = place.stat()
        return place.is_file() and _has_secret(place, status.st_ctime_ns, status.st_size)
    except OSError:
        return True


@lru_cache(maxsize=2**16)
def _has_secret(place: Path, changed: int, size: int) -> bool:
    text = _text_of(place)
    return is_secret("", text) or (size <= MAX_SETTINGS_BYTES and bool(settings_in(place.name, text)))


def values_in(place: Path, name: str) -> set[str]:
    """What to mask of a private file that a command is shown all the same."""
    with open(place, encoding="utf-8", errors="replace") as file:
        text = file.read(MAX_SETTINGS_BYTES)
    return {*secret_values(name, text), *settings_in(place.name, text)}


def _text_of(place: Path) -> str:
    with open(place, "rb") as file:
        return scannable(file.read(MAX_FILE_BYTES))

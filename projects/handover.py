"""Hands what a server has worked out about projects' files to the next, which would otherwise study them all again.

The file exists only while no server runs, so it never outlasts a project's deletion.
"""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError

from projects.code.known import known_facts
from projects.models import FileChange

FILE = "studied_files.cache"


@contextmanager
def facts_handed_over(home: Path) -> Iterator[None]:
    """Around a server's life. A scaled one leaves nothing, since the others go on, and may delete a project."""
    place, program = home / FILE, _program()
    with suppress(OSError):
        left = place.read_bytes()
        place.unlink()
        if left[:32] == _seal(program, left[32:]):
            known_facts.load(left[32:])
        del left
    yield
    if known_facts and not settings.SCALED:
        with suppress(OSError, DatabaseError):  # It is only quicker.
            dumped = known_facts.dump(set(FileChange.objects.values_list("path", "blob__sha256").distinct()))
            place.touch(mode=0o600)
            try:
                place.write_bytes(_seal(program, dumped) + dumped)
            except OSError:
                place.unlink()  # It has taken the last of the disk, which the next start needs.


def _seal(program: bytes, dumped: bytes) -> bytes:
    """It fits only a whole file, and the code that made it: other code may judge otherwise what is a secret."""
    return hashlib.sha256(program + dumped).digest()


def _program() -> bytes:
    root = Path(__file__).parents[1]
    places = [place for package in ("projects", "engine", "loopwright") for place in (root / package).rglob("*.py")]
    places.append(Path(sysconfig.get_path("purelib")))  # It changes when a library is installed.
    return repr((sys.version, sorted(place.stat().st_ctime_ns for place in places if place.exists()))).encode()

"""A syntax error, and how sure it is."""

from enum import Enum
from typing import NamedTuple


class Doubt(Enum):
    DIALECT = "That is right only if what reads the file takes this dialect, or fills in its template first."
    PARSER = "It may be newer syntax than the server's parser knows."


class Problem(NamedTuple):
    line: int
    message: str
    doubt: Doubt | None = None

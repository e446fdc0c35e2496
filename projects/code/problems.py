"""A syntax error, and how sure it is."""

from enum import Enum
from typing import NamedTuple


class Doubt(Enum):
    DIALECT = "That is right only if what reads the file takes this dialect, or fills in its template first."
    TEMPLATE = "It does not parse without its template tags either, so check what it becomes when they are filled in."
    FIXTURE = "That is right only if a test needs a broken file."
    PARSER = "It may be newer syntax than the server's parser knows."
    ROUGH = "The server's parser for this language does not know all of it."
    UNPARSED = "In this language the server only counts brackets."


class Problem(NamedTuple):
    line: int
    message: str
    doubt: Doubt | None = None

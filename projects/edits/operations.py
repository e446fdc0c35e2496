"""What a reply can ask for, whichever form it is written in."""

from dataclasses import dataclass


class Refused(Exception):
    """The reply cannot be used. Each reason is worded for the model, which gets to try again."""

    def __init__(self, *reasons: str) -> None:
        super().__init__("\n\n".join(reasons))
        self.reasons = list(reasons)


@dataclass(frozen=True)
class Hunk:
    search: tuple[str, ...]
    replace: tuple[str, ...]
    divider: str = ""
    final_newline: bool | None = None  # A diff can say whether the file is to end with one.


@dataclass(frozen=True)
class Replace:
    path: str
    # One per line that could be the divider, the longest SEARCH first.
    readings: tuple[Hunk, ...]


@dataclass(frozen=True)
class Write:
    path: str
    text: str


@dataclass(frozen=True)
class Delete:
    path: str


@dataclass(frozen=True)
class Rename:
    path: str
    target: str


@dataclass(frozen=True)
class Read:
    path: str
    lines: tuple[int, int] | None = None


@dataclass(frozen=True)
class Grep:
    text: str


@dataclass(frozen=True)
class Question:
    text: str


@dataclass(frozen=True)
class Command:
    command: str


Request = Read | Grep | Question | Command  # These change nothing.
Operation = Replace | Write | Delete | Rename | Request

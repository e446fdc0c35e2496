"""What a reply can ask for, whichever form it is written in."""

from dataclasses import dataclass


class BadReply(Exception):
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
    anchors: tuple[str, ...] = ()  # Lines that it comes after, as a diff's `@@ def total():` says.


@dataclass(frozen=True)
class Replace:
    path: str
    # One per line that could be the divider, the longest SEARCH first.
    readings: tuple[Hunk, ...]


@dataclass(frozen=True)
class Substitute:
    """Of any stretch of text, where a Replace is of lines."""

    path: str
    old: str
    new: str
    everywhere: bool = False
    through: str = ""  # `old` is then only the stretch's start, and this its end.

    def as_hunk(self) -> Hunk:
        old, new = (text.replace("\r\n", "\n") for text in (self.old, self.new))
        lines = new.removesuffix("\n").split("\n") if new else []
        return Hunk(tuple(old.removesuffix("\n").split("\n")), tuple(lines))


@dataclass(frozen=True)
class Append:
    path: str
    text: str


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
class RunCommand:
    command: str


Request = Read | Grep | Question | RunCommand  # These change nothing.
Operation = Replace | Substitute | Append | Write | Delete | Rename | Request

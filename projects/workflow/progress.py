"""Where a generation's work stands between two steps. It is stored in `Generation.progress`."""

from typing import Any, Literal

from pydantic import BaseModel


class Ran(BaseModel):
    """One run of a command."""

    status: Literal["passed", "failed", "error"]
    exit_code: int | None
    output: str


class NewSetup(BaseModel):
    """A draft's dependency files, where they differ from its parent's."""

    hash: str
    paths: list[str]


class Progress(BaseModel):
    # What the next prompt adds.
    news: list[str] = []
    reads: list[tuple[str, tuple[int, int] | None]] = []
    greps: list[str] = []
    # What must happen before that prompt.
    commands: list[str] = []
    asking: str = ""

    lookups: int = 0  # Rounds of them since a person last spoke, or a draft was made.
    last_lookup: str = ""  # A hash of the last round.
    answers: list[tuple[str, str]] = []  # The model's questions, each with the person's answer.
    reminded: bool = False  # Of definitions that a rewrite drops.
    afresh: bool = False  # The prompt so far shows a draft that was thrown away.

    # The draft against the files that it started from, over all its repairs.
    renames: dict[str, str] = {}
    rewritten: list[str] = []
    weakened: list[dict[str, Any]] = []  # As the gate lists losses.

    repairing: Literal["", "static", "tests"] = ""
    fault: str = ""  # What the model is to repair, in words for it.
    repairs: int = 0
    settled: bool = False  # No more repairs: the model saw nothing to repair, or this is a clean merge.
    runs: int = 0  # Of any command, for step keys.
    draft_ran: Ran | None = None
    parent_ran: Ran | None = None
    new_setup: NewSetup | None = None
    accepted_setup: str = ""  # The hash of the last that a person accepted.

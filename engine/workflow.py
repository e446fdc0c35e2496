"""What an app gives the engine: a workflow, loaded from a run's rows, that says what is next.

A step's `prepare`, a call's `prompt` and `parse`, and `Work.do` run in threads with no transaction: they may read the
database and take their time, and must write nothing. Every other hook runs under the run's lock, inside the transaction
that records it: it writes the app's rows, emits events on `workflow.run`, and must be quick.

From any hook of a step, `TryAgain` backs off and `GiveUp` fails the step. From `parse`, `NeedsRepair` sends the reply
back to the model.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel

from engine.llm.errors import GiveUp
from engine.llm.types import Reply
from engine.models import Decision, Gate, Run, StepExecutionLog
from engine.prompts import Prompt


@dataclass(frozen=True)
class Call:
    """One model call."""

    # Given the tokens it may take. Usually `partial(render_prompt, "app/name", context)`.
    prompt: Callable[[int], Prompt]
    model: str = ""  # The run's model unless given.
    max_tokens: int | None = None  # The model's own limit unless given.
    temperature: float | None = None
    schema: type[BaseModel] | None = None  # The reply is held to it, and `Result.value` is the instance.
    parse: Callable[["Result"], Any] | None = None  # Slow checks of the reply. Its answer becomes `Result.value`.


@dataclass(frozen=True)
class Work:
    """Plain work that is safe to repeat, such as fetching or indexing. Its answer becomes `Result.value`."""

    do: Callable[[], Any]


@dataclass(frozen=True)
class Result:
    # Written after `save`, which may set its `output`, `result_type`, `loop_iteration` and `labels`.
    log: StepExecutionLog
    value: Any = None
    reply: Reply | None = None
    prompt: Prompt | None = None

    @property
    def text(self) -> str:
        return self.reply.text if self.reply else ""


@dataclass(frozen=True)
class Repair:
    """From `save`: show the model its reply and this problem, and ask again. The step fails after three repairs."""

    problem: str


@dataclass(frozen=True)
class Step:
    step_id: str
    key: str  # Which occurrence, plus a hash of its inputs: see `make_key`. A key succeeds once per run.
    prepare: Callable[[], Call | Work]
    save: Callable[[Result], Repair | None]
    title: str = ""
    labels: dict[str, Any] = field(default_factory=dict)  # For `step_started` and the step log.
    begin: Callable[[], None] | None = None  # Before each try, so it must be safe to repeat.
    failed: Callable[[str], None] | None = None  # When the engine gives up on the step, with the cause.
    quick: bool = False  # `prepare`, `prompt` and `parse` touch only memory and take no time, so they need no thread.


@dataclass(frozen=True)
class Ask:
    """Wait for a person. `save` gets the decided gate, in the decision's own transaction."""

    kind: str
    content: dict[str, Any]
    save: Callable[[Gate], None]
    decisions: tuple[Decision, ...] = ()  # None: the answer is text alone.
    takes_text: bool = False
    opened: Callable[[Gate], None] | None = None


@dataclass(frozen=True)
class End:
    rejected: bool = False
    save: Callable[[], None] | None = None  # Once per ending.


Next = list[Step] | Ask | End


class Workflow:
    """Subclasses read their rows in `__init__`, which runs under the run's lock."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1  # Stored with each new run, so that a later release can tell old runs apart.

    def __init__(self, run: Run) -> None:
        self.run = run

    def next(self) -> Next:
        """Pure. Lists every step that could run now, those in flight too; a call that is not listed is superseded."""
        raise NotImplementedError

    def absorb(self, log: StepExecutionLog) -> bool:
        """Take a committed step into memory and say so. Otherwise the workflow is loaded again from its rows."""
        return False

    @classmethod
    def before_delete(cls, run: Run) -> None:
        """Raise Conflict if the run cannot be deleted on its own."""


WORKFLOWS: dict[str, type[Workflow]] = {}
W = TypeVar("W", bound=type[Workflow])


def register(workflow: W) -> W:
    WORKFLOWS[workflow.kind] = workflow
    return workflow


def load_workflow(run: Run) -> Workflow:
    workflow = WORKFLOWS.get(run.kind)
    if workflow is None or run.workflow_version > workflow.version:
        raise GiveUp(
            f"This server cannot play version {run.workflow_version} of a {run.kind} run. Upgrade, then retry."
        )
    return workflow(run)


def digest(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()


def make_key(occurrence: str, *inputs: Any) -> str:
    """A step's key. It changes when the inputs (JSON values) do."""
    return f"{occurrence[:280]}:{digest(*inputs)[:16]}"

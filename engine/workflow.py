"""What an app gives the engine: a workflow, loaded from a run's rows, that says what is next.

A step's `prepare`, a call's `prompt` and `parse`, and `Work.do` run in threads with no transaction: they may read the
database and take their time, and must write nothing. Every other hook runs under the run's lock, inside the transaction
that records it: it writes the app's rows, emits events on `workflow.run`, and must be quick. (A `logs_only` step's
`save` may run just before that transaction, and again inside one.)

From any hook of a step, `TryAgain` backs off and `GiveUp` fails the step. From `parse`, `NeedsRepair` sends the reply
back to the model.
"""

import hashlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar
from uuid import UUID

from engine.errors import Refused
from engine.llm.errors import GiveUp
from engine.llm.types import Reply, Schema
from engine.models import Decision, Gate, PauseReason, Run, Status, StepExecutionLog, StepKind
from engine.prompts import Prompt


@dataclass(frozen=True)
class Call:
    """One model call. If the reply calls the prompt's tools, its log is a TOOL_REQUEST whose `data` holds the calls."""

    # Given the tokens it may take. Usually `partial(render_prompt, "app/name", context)`.
    prompt: Callable[[int], Prompt]
    model: str = ""  # The run's model unless given.
    max_tokens: int | None = None  # The model's own limit unless given.
    temperature: float | None = None
    schema: Schema | None = None  # The reply is held to it, and `Result.value` is the instance or the JSON value.
    parse: Callable[["Result"], Any] | None = None  # Slow checks of the reply. Its answer becomes `Result.value`.
    must_answer: bool = False  # The prompt's tools stay listed, and none may be called.
    grows: bool = False  # The prompt will be sent again with more at its end, so a provider should cache it.
    afresh: bool = False  # A repair is told its problem, and not shown the reply, which a model may only repeat.
    has_text_form: bool = False  # If the server refuses its tools, the step is prepared again, to do without them.
    only_judges: bool = False  # It is shown a person's words like any call, but cannot act on them.


@dataclass(frozen=True)
class Work:
    """Work that is safe to repeat, such as a search or a test run. Its answer becomes `Result.value`.

    A coroutine function runs on the event loop, and is cancelled with its step. Any other gets a thread.
    """

    do: Callable[[], Any]


@dataclass(frozen=True)
class Effect:
    """Changes the outside world. One key is sent at most once, whatever is killed, retried or taken over.

    `do` runs on the event loop. It gets ready, awaits its argument, which commits the start, and only then sends. If no
    answer follows, `Result.value` is `InDoubt`: ask a person, and list the step under a new key to send it again.
    Whatever can refuse it belongs in `do`, not in `prepare`, so that a doubt still reaches a person.
    """

    do: Callable[[Callable[[], Awaitable[None]]], Awaitable[Any]]


@dataclass(frozen=True)
class InDoubt:
    """An Effect was sent, and nobody knows whether it happened."""

    cause: str


@dataclass(frozen=True)
class Child:
    """Another run, started once for this key. When it has ended, in whatever way, `Result.value` is `Ended`.

    Meanwhile its step stays listed and holds no task, and a child whose step is not listed is cancelled. Every listed
    child works at once, so list a few at a time.
    """

    kind: str
    title: str
    inputs: dict[str, Any]  # For its workflow's `start`.
    model: str = ""  # The parent's unless given.


@dataclass(frozen=True)
class Ended:
    run_id: UUID | None  # None: it could not be started.
    status: Status
    text: str = ""  # With `data`, its workflow's `result`, if it completed.
    data: Any = None
    error: str = ""


Task = Call | Work | Effect | Child


@dataclass(frozen=True)
class Result:
    # Written after `save`, which may set its `output`, `data`, `kind`, `result_type`, `loop_iteration` and `labels`.
    log: StepExecutionLog
    value: Any = None
    reply: Reply | None = None
    prompt: Prompt | None = None
    said: int = 0  # `Run.said` when the step began. Its prompt holds people's words up to that one, and none after.

    @property
    def text(self) -> str:
        return self.reply.text if self.reply else ""


@dataclass(frozen=True)
class Repair:
    """From `save`: show the model its reply and this problem, and ask again. The step fails after three repairs."""

    problem: str
    cause: str = ""  # What people read in its place.


@dataclass(frozen=True)
class Step:
    step_id: str
    key: str  # Which occurrence, plus a hash of its inputs: see `make_key`. A key succeeds once per run.
    # A coroutine function runs on the event loop, to wait for a server. It cannot read the database.
    prepare: Callable[[], Task | Awaitable[Call]]
    save: Callable[[Result], Repair | None]
    title: str = ""
    labels: dict[str, Any] = field(default_factory=dict)  # For `step_started` and the step log.
    begin: Callable[[], None] | None = None  # Before each try, so it must be safe to repeat.
    failed: Callable[[str], None] | None = None  # When the engine gives up on the step, with the cause.
    quick: bool = False  # `prepare`, `prompt` and `parse` touch only memory and take no time, so they need no thread.
    kind: StepKind = StepKind.MESSAGE
    logs_only: bool = False  # `save` only fills the log and emits events, so it may run unlocked and share a commit.
    independent: bool = False  # `save` changes no other listed step, so those that finish together share a commit.


@dataclass(frozen=True)
class Ask:
    """Wait for a person. `save` gets the decided gate, in the decision's own transaction, and may raise BadInput.

    An answer counts only while the workflow still asks with the content that the gate showed.
    """

    kind: str
    content: dict[str, Any]
    save: Callable[[Gate], None]
    decisions: tuple[Decision, ...] = ()  # None: the answer is text alone.
    takes_text: bool = False  # Where APPROVE is not among the decisions, text is an answer by itself.
    opened: Callable[[Gate], None] | None = None
    takes_result: bool = False  # A JSON value is an answer by itself.
    unused_feedback: tuple[Decision, ...] = ()  # Feedback with these is kept and warned about, and reaches no model.
    is_step: bool = True  # False: a person's single step goes on after the answer.


@dataclass(frozen=True)
class End:
    rejected: bool = False
    save: Callable[[], None] | None = None  # Once per ending.


@dataclass(frozen=True)
class Pause:
    """Stop until a person resumes the run. `save` must leave something else to come next."""

    reason: PauseReason
    cause: str
    save: Callable[[], None]


Next = list[Step] | Ask | End | Pause


class Workflow:
    """Subclasses read their rows in `__init__`, which runs under the run's lock unless only `result` is wanted."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1  # Stored with each new run, so that a later release can tell old runs apart.
    is_follow_up: ClassVar[bool] = False  # As a child, it is a short reply about its parent, whose page shows it.
    # For many calls of one sort: the most steps in flight, in place of four. The run then keeps to a rate limit as one.
    at_once: int | None = None

    def __init__(self, run: Run) -> None:
        self.run = run

    def next(self) -> Next:
        """Pure. Lists every step that could run now, those in flight too; a call that is not listed is superseded.

        While `run.has_unheard`, make one more call rather than end. Otherwise the engine does, and logs the reply.
        """
        raise NotImplementedError

    def models(self) -> list[str]:
        """Every model that a step may name, as in `Call.model`: an empty name is the run's own."""
        return [""]

    def flush(self) -> None:
        """Last in each commit of steps: write at once what their `save` and `failed` have gathered."""

    def absorb(self, log: StepExecutionLog) -> bool:
        """Take a committed step into memory and say so. Otherwise the workflow is loaded again from its rows."""
        return False

    @classmethod
    def check(cls, inputs: dict[str, Any]) -> None:
        """Raise BadInput for what `start` would refuse in these inputs, so that a parent can say so beforehand."""

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        """Add the app's rows to a new child run, in its parent's commit. It may raise Refused."""
        raise Refused(f"A {cls.kind} run cannot be started by another run.")

    def result(self) -> tuple[str, Any]:
        """Of a completed run, for its parent, the API and webhooks: text to read, and a JSON value or None."""
        return "", None

    @classmethod
    def announce(cls, run: Run, parent: Run) -> None:
        """Of a child on the side that has completed: emit its parent's events. Only the parent's lock is held."""

    @classmethod
    def require_review(cls, run: Run) -> None:
        """A token that may decide no gate has started or steered it. Change nothing lasting until a person approves."""

    @classmethod
    def before_delete(cls, run: Run) -> None:
        """Raise Conflict if the run cannot be deleted on its own."""


WORKFLOWS: dict[str, type[Workflow]] = {}
W = TypeVar("W", bound=type[Workflow])


def register(workflow: W) -> W:
    WORKFLOWS[workflow.kind] = workflow
    return workflow


def follow_up_kinds() -> list[str]:
    return [kind for kind, workflow in WORKFLOWS.items() if workflow.is_follow_up]


def load_workflow(run: Run) -> Workflow:
    workflow = WORKFLOWS.get(run.kind)
    if workflow is None or run.workflow_version > workflow.version:
        raise GiveUp(
            f"This server cannot play version {run.workflow_version} of a {run.kind} run. Upgrade, then retry."
        )
    return workflow(run)


def models_of(run: Run) -> list[str]:
    """Every model that the run may call, as they stand after any replacement."""
    return list(dict.fromkeys(map(run.model_for, load_workflow(run).models())))


Chore = Callable[[], bool]
CHORES: list[Chore] = []


def register_chore(chore: Chore) -> Chore:
    """Background work that belongs to no run. It does one short piece, and says whether more is waiting.

    Each process that drives runs calls it about once a second, in a thread, so it must claim its piece in the database.
    """
    CHORES.append(chore)
    return chore


def digest(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()


def make_key(occurrence: str, *inputs: Any) -> str:
    """A step's key. It changes when the inputs (JSON values) do."""
    return f"{occurrence[:280]}:{digest(*inputs)[:16]}"

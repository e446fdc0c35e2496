"""What an app gives a conversation for its model to call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from engine import llm
from engine.models import Gate, Run, Status, StepExecutionLog, StepKind
from engine.workflow import Ask, Child, Effect, Ended, Work

Target = dict[str, Any]  # Stored with a call when the model makes it: `server`, `tool`, and any `problem`.


class CallStatus(StrEnum):
    """What became of one try of a call."""

    DONE = "done"
    FAILED = "failed"
    NOT_RUN = "not_run"
    REJECTED = "rejected"
    UNKNOWN = "unknown"  # It was sent and not answered. A person is asked, and one more log follows.
    HAPPENED = "happened"
    DID_NOT_HAPPEN = "did_not_happen"


@dataclass(frozen=True)
class Told:
    """A call's result. The model reads `text`, and `data` goes into the step log beside the call's arguments."""

    text: str
    status: CallStatus = CallStatus.DONE
    data: dict[str, Any] = field(default_factory=dict)
    # What the model reads in place of `text`, which anyone may who sees the run. The tool has made it fit.
    parts: Sequence[str] = ()
    result_type: str = ""


@dataclass(frozen=True)
class Use:
    """One call of a tool."""

    run: Run
    key: str  # Its step's.
    arguments: dict[str, Any]
    target: Target
    room: int  # The tokens of its result that will be shown at once.
    prompt_room: int  # Those of the whole prompt, for a tool that fits its own `parts`,
    alike: int  # and how often the reply calls this tool.
    was_sent: bool  # An earlier try of it got no answer.
    answer: Callable[[Told], StepExecutionLog]  # For the `save` of an Ask.


class ToolSet:
    """Tools that are known only by asking, such as a server's."""

    async def offer(self) -> Sequence["Tool"]:
        """Before each model call, on the event loop."""
        raise NotImplementedError

    def tool_for(self, target: Target) -> "Tool | None":
        """The one that a stored call is for, if it is of this set. It asks nobody."""
        raise NotImplementedError


class Tool:
    declaration: llm.Tool
    kind = StepKind.TOOL_CALL
    step_id = ""  # Of its calls, if they are to be told from other tools'.
    logs_only = False  # As in `Step`: its `told` touches no row.

    def declared(self) -> llm.Tool:
        """As the model is shown it, which may take reading. Before each model call, in a thread."""
        return self.declaration

    def target(self, call: llm.ToolCall) -> Target:
        """Binds a call to the tool as it is now, in a thread. A call with a `problem` is never made."""
        problems = llm.value_problems(call.arguments, self.declaration.parameters)
        return {"server": None, "tool": call.name} | misfit(problems)

    def title(self, arguments: dict[str, Any]) -> str:
        """Of a call's step, if not the tool's name."""
        return ""

    def start(self, use: Use) -> Work | Callable[[], Work] | Effect | Ask | Child:
        """Pure, like `Workflow.next`. A function is called in a thread. An Effect waits for a person's approval."""
        raise NotImplementedError

    def told(self, use: Use, value: Any) -> Told:
        """Of what its Work or Effect answered, or of its child's end. Under the run's lock."""
        if not isinstance(value, Ended):
            return value if isinstance(value, Told) else Told(str(value))
        data = {"child_id": value.run_id and str(value.run_id)}
        if value.status == Status.COMPLETED:
            return Told(value.text, data=data)
        return Told(f"That work ended as {value.status}. {value.error}".strip(), CallStatus.FAILED, data)

    def check_approval(self, use: Use, gate: Gate) -> None:
        """Raise PermissionDenied if whoever decided the gate may not approve this call."""


def misfit(problems: Sequence[str]) -> Target:
    return {"problem": f"Its arguments do not fit: {'; '.join(problems[:8])}"} if problems else {}

import json
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from engine.ids import new_id
from engine.models import Outcome, Run, StepExecutionLog, StepKind
from flows.loops import LoopDecision, Move
from knowledge.citations import Cited
from knowledge.models import Batch

KIND = "flow"
TOOL_CALLS = models.Q(outcome=Outcome.SUCCEEDED, step_id__endswith=".tool")
REVISION_HELP = "Rises with each save. A write that sends an older one is refused."


class OrderedJSONField(models.JSONField):
    """Text on PostgreSQL, whose jsonb sorts keys. A model writes a schema's fields, and a form shows them, in order."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value)


class Role(models.Model):
    """A persona in a user's library, which a session can cast in any role of its flow."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    prompt = models.TextField(blank=True)
    model = models.CharField(max_length=500, blank=True)
    human = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1, help_text=REVISION_HELP)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Flow(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    roles = models.JSONField()
    steps = OrderedJSONField()
    revision = models.PositiveIntegerField(default=1, help_text=REVISION_HELP)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name

    @property
    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "roles": self.roles, "steps": self.steps}


class Library(models.Model):
    """Says that a user was given the bundled flows, so that those they delete stay deleted."""

    owner = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    edition = models.PositiveSmallIntegerField(default=1, help_text="Rises when a release bundles more flows.")

    class Meta:
        verbose_name_plural = "libraries"

    def __str__(self) -> str:
        return f"Library of {self.owner}"


class Session(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="session")
    flow = models.ForeignKey(Flow, models.SET_NULL, null=True, blank=True, related_name="sessions")
    definition = OrderedJSONField(help_text="The flow as it was when the session started, with its cast.")
    topic = models.TextField()
    origin = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="branches")
    shared_as = models.ManyToManyField(
        Run, blank=True, related_name="+", help_text="Of a colleague's branch: the sessions whose shares open it."
    )
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, blank=True, related_name="+")
    batches = models.ManyToManyField(Batch, blank=True, related_name="+", help_text="That one, and its roles' own.")
    child_tools = models.JSONField(
        default=dict, blank=True, help_text="Its roles' tools that start a run: the flow of each, or null for research."
    )

    def __str__(self) -> str:
        return self.topic[:80]

    @property
    def messages(self) -> "models.QuerySet[Message]":
        said = Message.objects.filter(outcome=Outcome.SUCCEEDED, kind=StepKind.MESSAGE)
        return said.filter(run_id=self.run_id).order_by("number")

    @property
    def remarks(self) -> "models.QuerySet[StepExecutionLog]":
        """What people said to it while it played."""
        return self.run.logs.filter(step_id="steer", kind=StepKind.STEER).order_by("number")

    @property
    def last_typed(self) -> "Message | None":
        typed = [str(step["order"]) for step in self.definition["steps"] if "output" in step]
        return self.messages.filter(step_id__in=typed).only("output", "data").last()

    @property
    def result(self) -> Any:
        """The value of the last message that has one."""
        last = self.last_typed
        return last and last.value


class Message(StepExecutionLog):
    """A session's messages are its succeeded step logs of that kind, so the text is stored once."""

    class Meta:
        proxy = True

    @property
    def step_order(self) -> int:
        return int(self.step_id)

    @property
    def max_loops(self) -> int | None:
        return self.labels.get("max_loops")

    @property
    def content(self) -> str:
        """With markers such as [1], where `output` has the marks that models see."""
        return (self.data or {}).get("content", self.output)

    @property
    def citations(self) -> list[dict[str, Any]]:
        return (self.data or {}).get("citations", [])

    @property
    def doubts(self) -> list[str]:
        """The texts of a typed value or other data whose figures are in doubt, each with its label."""
        return (self.data or {}).get("doubts", [])

    @property
    def cited(self) -> Cited:
        return Cited.from_citations(self.content, self.citations)

    @property
    def is_typed(self) -> bool:
        return "value" in (self.data or {})

    @property
    def value(self) -> Any:
        return json.loads(self.content) if self.is_typed else None

    @property
    def author_name(self) -> str | None:
        return self.labels.get("author")

    @property
    def execution_info(self) -> dict[str, Any]:
        move = move_of(self.step_id, self.labels)
        return {
            "step_executed": move.order,
            "next_step_order": move.next_order,
            "current_round": move.current_round,
            "executed_steps_count": self.labels["turn"],
            "is_finished": move.next_order is None,
            "flow_logic_applied": self.labels.get("loop") or {},
        }


class ToolCall(StepExecutionLog):
    """One try of a tool call: the step logs that `TOOL_CALLS` selects."""

    class Meta:
        proxy = True


def move_labels(move: Move) -> dict[str, Any]:
    return {"next": move.next_order, "round": move.current_round} | ({"loop": vars(move.loop)} if move.loop else {})


def move_of(step_id: str, labels: dict[str, Any]) -> Move:
    loop = labels.get("loop")
    return Move(int(step_id), labels["next"], labels["round"], LoopDecision(**loop) if loop else None)

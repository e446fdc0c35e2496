import time
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast
from uuid import UUID

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from engine.ids import new_id

if TYPE_CHECKING:
    # The stubs resolve it to AUTH_USER_MODEL, which the engine cannot import.
    from django.contrib.auth.models import _User as User

    from engine.events import RunEvent
else:
    from django.contrib.auth.base_user import AbstractBaseUser as User

T = TypeVar("T")

_answers: dict[Callable[[], Any], tuple[float, Any]] = {}


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    PAUSED = "paused"
    COMPLETED = "completed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    FAILED = "failed"


BUSY = (Status.QUEUED, Status.RUNNING)
ENDED = (Status.COMPLETED, Status.REJECTED, Status.CANCELLED, Status.FAILED)
HAS_NEWS = Q(news__gt=F("news_told"))


class PauseReason(models.TextChoices):
    PERSON = "person"
    BUDGET = "budget"
    STUCK = "stuck"  # The model keeps repeating itself.


class Outcome(models.TextChoices):
    SUCCEEDED = "succeeded"
    INVALID = "invalid"  # The reply could not be used, and the model was asked to repair it.
    FAILED = "failed"
    SUPERSEDED = "superseded"


class StepKind(models.TextChoices):
    MESSAGE = "message"  # What a model or a person said.
    TOOL_REQUEST = "tool_request"  # A model call that asked for tools.
    TOOL_CALL = "tool_call"
    CHECK = "check"
    SEARCH = "search"
    STEER = "steer"  # A person's word to the run.
    NOTE = "note"  # What a model is told of a pause.
    COMPACTION = "compaction"
    REPLY = "reply"  # A model's answer to a person's word that came after the work's last prompt.


class ResultType(models.TextChoices):
    """The result types that the engine knows. An app may use others."""

    LOOP_CONTINUE = "loop_continue"
    LOOP_BREAK = "loop_break"


class Decision(models.TextChoices):
    APPROVE = "approve"
    ADJUST = "adjust"
    FINISH = "finish"
    REJECT = "reject"


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="runs", db_index=False)
    kind = models.CharField(max_length=40)
    workflow_version = models.PositiveSmallIntegerField(default=1)
    title = models.CharField(max_length=200)
    model = models.CharField(max_length=500)
    replaced_models = models.JSONField(default=dict, blank=True, help_text="What plays in place of a step's own model.")

    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="children", db_index=False)
    parent_key = models.CharField(max_length=300, blank=True, help_text="What its parent knows it by.")
    root = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="descendants", help_text="Whose budget it has."
    )
    has_children = models.BooleanField(default=False)
    parked = models.BooleanField(default=False, help_text="It waits for its children, and no process holds it.")
    answering = models.BooleanField(default=False, help_text="A child on the side is at work, as it last told.")
    news = models.PositiveBigIntegerField(default=0, help_text="Rises whenever its parent has something to learn.")
    # The parent writes these three, under its own lock.
    awaited = models.BooleanField(default=False, help_text="A step of its parent's waits for its result.")
    news_told = models.PositiveBigIntegerField(default=0)
    told = models.JSONField(default=dict, blank=True, help_text="Its status and usage, as its parent last took them.")

    status = models.CharField(max_length=12, choices=Status)
    pause_reason = models.CharField(max_length=12, choices=PauseReason, blank=True)
    error = models.TextField(blank=True)
    allowance = models.PositiveIntegerField(null=True, blank=True, help_text="Steps it may take. Empty: no limit.")

    budget_calls = models.PositiveBigIntegerField(null=True, blank=True)
    budget_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    budget_cost = models.FloatField(null=True, blank=True)
    calls = models.PositiveBigIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0, help_text="The input that a provider's cache held.")
    priced_cost = models.FloatField(default=0, help_text="Dollars spent on the calls that had a price.")
    cost_known = models.BooleanField(default=True)
    usage_estimated = models.BooleanField(default=False)

    last_seq = models.PositiveBigIntegerField(default=0, help_text="The number of the last event.")
    last_log = models.PositiveBigIntegerField(default=0, help_text="The number of the last step log.")
    said = models.PositiveBigIntegerField(default=0, help_text="The step log of the last word from a person.")
    heard = models.PositiveBigIntegerField(default=0, help_text="That of the last one that a model has acted on.")
    commands = models.PositiveBigIntegerField(default=0, help_text="Rises with each write that is not the driver's.")
    epoch = models.PositiveBigIntegerField(default=0, help_text="Rises with each claim and cancel.")
    lease_until = models.DateTimeField(null=True, blank=True)
    wake_at = models.DateTimeField(null=True, blank=True, help_text="A queued run sleeps until then.")
    crashes = models.PositiveSmallIntegerField(default=0, help_text="Leases lost since the last commit.")

    created_at = models.DateTimeField(default=timezone.now)
    status_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["owner", "id"], name="run_by_owner"),
            models.Index(fields=["owner", "status_at"], name="run_by_change"),
            models.Index(fields=["status", "wake_at"], name="run_by_status"),
            models.Index(fields=["parent"], condition=Q(awaited=True), name="run_awaited"),
            models.Index(fields=["parent"], condition=HAS_NEWS, name="run_with_news"),
            models.Index(fields=["root"], condition=HAS_NEWS, name="run_with_news_by_root"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["parent", "parent_key"], name="child_starts_once"),
            models.CheckConstraint(condition=Q(status__in=Status.values), name="run_status_known"),
            models.CheckConstraint(
                condition=Q(status="paused", pause_reason__in=PauseReason.values)
                | (~Q(status="paused") & Q(pause_reason="")),
                name="run_paused_has_reason",
            ),
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # For the commit: what was added under the run's lock and is not yet written, and the columns last written.
        self.outbox: list[RunEvent] = []
        self.new_logs: list[StepExecutionLog] = []
        self.written: dict[str, Any] = {}
        self.charges: list[dict[str, Any]] = []
        self.quoted_blobs: set[int] = set()
        self.has_fresh_news = False
        self._loaded_at = time.monotonic()
        # Inside a command, the person who gave it. Its events and their edits record them.
        self.actor: User | None = None

    def __str__(self) -> str:
        return self.title

    def recently(self, ask: Callable[[], T]) -> T:
        """For a query that each step would otherwise repeat. All runs share its answer, which is at most a second old
        and never older than this instance."""
        (asked_at, answer), now = _answers.get(ask, (-1, None)), time.monotonic()
        if asked_at <= max(self._loaded_at, now - 1):
            answer = ask()
            _answers[ask] = now, answer
        return cast(T, answer)

    def note_news(self) -> None:
        """Its usage has grown, or it has stopped or set out again. See `engine.store.news`."""
        if self.parent_id:
            self.news, self.has_fresh_news = self.news + 1, True

    @property
    def has_unheard(self) -> bool:
        """A person has said something that no model has acted on."""
        return self.said > self.heard

    @property
    def payer(self) -> "Run":
        """The run whose budget counts."""
        return self.root or self

    def model_for(self, own: str = "") -> str:
        """The model that plays a step which names this one, or none."""
        return self.replaced_models.get(own, own) or self.model

    @property
    def cost(self) -> float | None:
        return round(self.priced_cost, 8) if self.cost_known else None

    @property
    def open_gate(self) -> "Gate | None":
        """Lists prefetch `open_gates` to save a query a row."""
        if self.status != Status.WAITING:
            return None
        gates = getattr(self, "open_gates", None)
        return next(iter(self.gates.filter(closed_at=None) if gates is None else gates), None)

    @property
    def awaited_gate(self) -> "Gate | None":
        """Its own open gate, or else that of the first child that it waits for."""
        if self.status != Status.WAITING or not self.parked:
            return self.open_gate
        waiting = self.children.filter(awaited=True, status=Status.WAITING).order_by("id")
        return next(filter(None, (child.awaited_gate for child in waiting)), None)


class StepExecutionLog(models.Model):
    """One executed step. Append-only."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="logs", db_index=False)
    number = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=12, choices=StepKind, default=StepKind.MESSAGE)
    step_id = models.CharField(max_length=200)
    key = models.CharField(max_length=300)
    title = models.CharField(max_length=200, blank=True)
    outcome = models.CharField(max_length=12, choices=Outcome)
    model = models.CharField(max_length=500, blank=True, help_text="Empty for plain work and a person's turn.")
    prompt = models.JSONField(default=list, blank=True, help_text="In parts: see engine.store.stored_prompts.")
    omitted = models.JSONField(default=list, blank=True, help_text="What was left out to fit the context.")
    output = models.TextField(blank=True)
    data = models.JSONField(null=True, blank=True, help_text="What the step gave that is not text.")
    reasoning = models.TextField(blank=True)
    cut = models.BooleanField(default=False, help_text="The model stopped at the output limit.")
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0, help_text="The input that a provider's cache held.")
    usage_estimated = models.BooleanField(default=False)
    cost = models.FloatField(null=True, blank=True)
    duration_ms = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True)
    loop_iteration = models.PositiveIntegerField(null=True, blank=True)
    result_type = models.CharField(max_length=40, blank=True)
    labels = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["run", "step_id", "outcome"], name="log_by_run_and_step")]
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], name="log_number_unique"),
            models.UniqueConstraint(fields=["run", "key"], condition=Q(outcome="succeeded"), name="key_succeeds_once"),
            models.CheckConstraint(condition=Q(outcome__in=Outcome.values), name="log_outcome_known"),
        ]

    def __str__(self) -> str:
        return f"{self.number}. {self.title or self.step_id}"

    def is_loop_iteration(self) -> bool:
        """Whether the step played inside a loop."""
        return self.loop_iteration is not None

    @classmethod
    def get_step_iteration_count(cls, run_id: UUID | str, step_id: str | int) -> int:
        """How often the step has succeeded in the run's whole life."""
        logs = cls.objects.filter(run_id=run_id, step_id=str(step_id), outcome=Outcome.SUCCEEDED)
        return logs.exclude(kind=StepKind.TOOL_REQUEST).count()


class PendingStep(models.Model):
    """A step that has failed and not succeeded since."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pending_steps", db_index=False)
    key = models.CharField(max_length=300)
    step_id = models.CharField(max_length=200)
    attempts = models.PositiveIntegerField(default=0)
    waits = models.PositiveIntegerField(default=0, help_text="Attempts after which the server said how long to wait.")
    repairs = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)
    next_try_at = models.DateTimeField(null=True, blank=True, help_text="Empty: given up until a person retries.")
    room = models.PositiveIntegerField(null=True, blank=True, help_text="Prompt tokens allowed after an overflow.")
    bad_reply = models.TextField(blank=True)
    problem = models.TextField(blank=True, help_text="What the model is asked to repair in the bad reply.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="pending_key_unique")]

    def __str__(self) -> str:
        return self.step_id


class StartedEffect(models.Model):
    """Says that the step with this key was sent to the outside world, so that it never is again."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="started_effects", db_index=False)
    key = models.CharField(max_length=300)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="effect_starts_once")]

    def __str__(self) -> str:
        return self.key


class DatabaseCopy(models.Model):
    """A stretch of time in which the database is known not to have been restored: see `engine.store.copies`."""

    mark = models.CharField(max_length=300, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "database copies"

    def __str__(self) -> str:
        return f"The database since {self.created_at:%Y-%m-%d %H:%M}"


class Gate(models.Model):
    """A question to a person. It is decided or withdrawn once."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="gates")
    kind = models.CharField(max_length=40)
    content = models.JSONField()
    content_hash = models.CharField(max_length=64)
    decisions = models.JSONField(default=list, blank=True, help_text="Those allowed. None: it takes text alone.")
    takes_text = models.BooleanField(default=False)
    takes_result = models.BooleanField(default=False)
    unused_feedback = models.JSONField(default=list, blank=True, help_text="Decisions whose feedback no model reads.")
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)
    withdrawn = models.BooleanField(default=False)
    decided_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    decided_in = models.ForeignKey(
        DatabaseCopy, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    decision = models.CharField(max_length=12, choices=Decision, blank=True)
    feedback = models.TextField(blank=True)
    text = models.TextField(blank=True)
    result = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run"], condition=Q(closed_at=None), name="one_open_gate_per_run"),
        ]

    def __str__(self) -> str:
        return self.kind

    @property
    def is_open(self) -> bool:
        return self.closed_at is None


class Artifact(models.Model):
    """One version of a named result. Immutable."""

    class Author(models.TextChoices):
        MODEL = "model"
        PERSON = "person"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="artifacts", db_index=False)
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField()
    author = models.CharField(max_length=8, choices=Author)
    written_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    content = models.TextField(blank=True)
    data = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name", "version"], name="artifact_version_unique")]

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"


def _pointer(model: type[models.Model] | str) -> Any:
    # With neither a constraint nor an index: a run's rows go together, and a deleted user reads as nobody.
    return models.ForeignKey(
        model, models.DO_NOTHING, null=True, blank=True, related_name="+", db_constraint=False, db_index=False
    )


class Event(models.Model):
    """Append-only, numbered 1, 2, 3… per run. Long text stays in the row that the event points at."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveBigIntegerField()
    type = models.CharField(max_length=40)
    at = models.DateTimeField()
    data = models.JSONField(default=dict, blank=True)
    log = _pointer(StepExecutionLog)
    gate = _pointer(Gate)
    artifact = _pointer(Artifact)
    actor = _pointer(settings.AUTH_USER_MODEL)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="event_seq_unique")]

    def __str__(self) -> str:
        return f"{self.seq}. {self.type}"


class Blob(models.Model):
    """Content stored once per owner. Point at it with a foreign key, `on_delete=RESTRICT`, or it is swept."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    compressed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "sha256"], name="blob_once_per_owner")]

    def __str__(self) -> str:
        return self.sha256[:12]

    @property
    def content(self) -> bytes:
        return zlib.decompress(self.compressed)


class MonthlyUsage(models.Model):
    """What one run, or other work, used of one model in one month. It outlives the run, so deleting lifts no cap."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    month = models.DateField(help_text="Its first day, in UTC.")
    model = models.CharField(max_length=500)
    # A row for each, since one row for a user would make all their runs wait for each other's commits.
    subject_id = models.UUIDField(help_text="The run, or the batch that was embedded.")
    calls = models.PositiveBigIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(default=0, help_text="Dollars spent on the calls that had a price.")

    class Meta:
        verbose_name_plural = "monthly usage"
        constraints = [models.UniqueConstraint(fields=["owner", "month", "model", "subject_id"], name="usage_unique")]

    def __str__(self) -> str:
        return f"{self.month:%Y-%m} {self.model}"


class SpendingCap(models.Model):
    """No call is made for a user that could take the month's spend past this."""

    owner = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="cap")
    dollars = models.FloatField("dollars a month", validators=[MinValueValidator(0)])

    def __str__(self) -> str:
        return f"${self.dollars:,.2f} a month"


class Reservation(models.Model):
    """The most that a call in flight can cost, held against its owner's cap. Like usage, it outlives its run."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    month = models.DateField(help_text="Its first day, in UTC.")
    model = models.CharField(max_length=500)
    subject_id = models.UUIDField(help_text="The run, or the batch that is embedded.")
    input_tokens = models.PositiveBigIntegerField()
    input_cost = models.FloatField(help_text="The dollars that are counted if the call's process dies.")
    output_tokens = models.PositiveBigIntegerField(help_text="The longest reply that it pays for.")
    dollars = models.FloatField()
    until = models.DateTimeField(null=True, blank=True, help_text="Empty: it ran out, and its prompt was counted.")

    def __str__(self) -> str:
        return f"${self.dollars:,.4f} for {self.model}"


class Earmark(models.Model):
    """The prompt of a call in flight, set aside from a budget that several runs share."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    root = models.ForeignKey(Run, models.CASCADE, related_name="+")
    key = models.CharField(max_length=300)
    epoch = models.PositiveBigIntegerField(help_text="It counts only as long as the claim that made it.")
    tokens = models.PositiveBigIntegerField()
    cost = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="earmark_unique")]

    def __str__(self) -> str:
        return self.key


class PromptBlob(models.Model):
    """Keeps a blob alive for as long as a run's prompts quote it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="prompt_blobs", db_index=False)
    blob = models.ForeignKey(Blob, models.RESTRICT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "blob"], name="prompt_blob_unique")]

    def __str__(self) -> str:
        return f"blob {self.blob_id}"

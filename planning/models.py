from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from engine.ids import new_id
from engine.models import Artifact, Gate, Run
from engine.text.tidy import one_line
from knowledge.citations import Cited
from knowledge.models import Batch

KIND = "plan"
MAX_ITERATIONS = 100


def _artifact() -> Any:
    return models.ForeignKey(Artifact, models.RESTRICT, null=True, blank=True, related_name="+")


def cited(artifact: Artifact | None) -> Cited:
    """A text of a plan's, with the quotes behind its markers."""
    return Cited.from_citations(artifact.content, artifact.data.get("citations", ())) if artifact else Cited("")


def uncited(artifact: Artifact | None) -> str:
    """The same, without the markers."""
    return cited(artifact).replace_markers(lambda marker: "")


class Stage(models.TextChoices):
    """What a plan does next, whenever its run is free to go on."""

    PROPOSE = "propose"
    AWAIT_APPROVAL = "await_approval"
    ITERATE = "iterate"
    CHECKPOINT = "checkpoint"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Reason(models.TextChoices):
    """Why an iteration runs. Only a scheduled one counts toward the limit and the interval."""

    SCHEDULED = "scheduled"
    ADJUST = "adjust"
    REFINE = "refine"
    CLOSING = "closing"  # Generator and verifier alone, to work in a last request.
    MESSAGE = "message"  # The same, for a person's message that came just before a checkpoint.


REVISIONS = (Reason.CLOSING, Reason.MESSAGE)


class Plan(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="plan")
    goal = models.TextField()
    max_iterations = models.PositiveSmallIntegerField()
    checkpoint_interval = models.PositiveSmallIntegerField()
    memory = models.JSONField(default=list, blank=True, help_text="The notes and earlier plans that it draws on.")
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, blank=True, related_name="plans")
    agent_models = models.JSONField(default=dict, blank=True, help_text="Of the agents that have their own.")

    stage = models.CharField(max_length=20, choices=Stage)
    iteration = models.PositiveSmallIntegerField(default=0, help_text="Scheduled iterations finished.")
    proposal = _artifact()
    proposal_approved = models.BooleanField(default=False)
    current = _artifact()  # The newest version of the plan's text, by the generator or by a person.
    awaits_search = models.BooleanField(default=False, help_text="Search by meaning was not ready when it started.")
    is_indexed = models.BooleanField(default=False, help_text="A later plan's search can find its goal.")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(stage__in=Stage.values), name="plan_stage_known"),
            models.CheckConstraint(condition=Q(checkpoint_interval__gte=1), name="plan_interval_positive"),
            models.CheckConstraint(condition=Q(iteration__lte=models.F("max_iterations")), name="plan_within_limit"),
        ]

    def __str__(self) -> str:
        return self.goal[:200]

    @property
    def content(self) -> str:
        return self.current.content if self.current else ""

    @property
    def checkpoint_iterations(self) -> range:
        """The scheduled iterations that a checkpoint follows."""
        last = self.max_iterations if self.max_iterations > 1 else 0
        return range(self.checkpoint_interval, last + 1, self.checkpoint_interval)

    @property
    def has_ended(self) -> bool:
        return self.stage in (Stage.ACCEPTED, Stage.REJECTED)

    def last_judged(self) -> "Iteration | None":
        return self.iterations.exclude(verdict=None).select_related("verdict").last()


class Iteration(models.Model):
    """One pass of the agents. Each fills its own field, in order."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="iterations", db_index=False)
    position = models.PositiveIntegerField(help_text="1, 2, 3… over all of the plan's passes.")
    number = models.PositiveSmallIntegerField(help_text="The scheduled iteration that it is, or that it follows.")
    reason = models.CharField(max_length=12, choices=Reason)
    started = models.BooleanField(default=False)
    strategy = _artifact()
    deliverables = _artifact()
    draft = _artifact()
    verdict = _artifact()
    score = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["plan", "position"], name="iteration_position_unique")]

    def __str__(self) -> str:
        return f"Iteration {self.number}" if self.reason == Reason.SCHEDULED else f"Extra iteration ({self.reason})"

    @property
    def is_revision(self) -> bool:
        return self.reason in REVISIONS


class Checkpoint(models.Model):
    """One asking. Its gate holds what was shown and what was decided."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="checkpoints", db_index=False)
    number = models.PositiveIntegerField()
    iteration = models.PositiveSmallIntegerField()
    summary = models.TextField(blank=True)
    gate = models.OneToOneField(Gate, models.RESTRICT, related_name="+")
    left = _artifact()  # The plan as the person left it, with their edit. Empty until they decide.

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["plan", "number"], name="checkpoint_number_unique")]

    def __str__(self) -> str:
        return f"Checkpoint {self.number}"


class Feedback(models.Model):
    """Something that the person asked for. It stands for the rest of the plan's life."""

    class Kind(models.TextChoices):
        REQUEST = "request"
        REJECTION = "rejection"
        EDIT = "edit"  # The text is the lines that they removed and added.

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="feedback")
    kind = models.CharField(max_length=12, choices=Kind)
    text = models.TextField()
    learned = models.BooleanField(default=False, help_text="A lesson has been drawn from it.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "feedback"

    def __str__(self) -> str:
        return self.text[:200]


class Task(models.Model):
    """A row of the completed plan's table, with what people have said of it since."""

    class Status(models.TextChoices):
        TODO = "todo", "To do"
        DOING = "doing"
        DONE = "done"

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="tasks", db_index=False)
    number = models.PositiveIntegerField()
    title = models.TextField()
    done_when = models.TextField(blank=True)
    owner = models.TextField(blank=True)
    due = models.TextField(blank=True)
    depends_on = models.JSONField(default=list, blank=True)
    in_plan = models.BooleanField(default=True)

    status = models.CharField(max_length=8, choices=Status, default=Status.TODO)
    chosen = models.JSONField(default=list, blank=True, help_text="The fields that a person has set.")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["plan", "number"], name="task_number_unique")]

    def __str__(self) -> str:
        return f"{self.number}. {one_line(self.title, 200)}"

    @property
    def is_touched(self) -> bool:
        return bool(self.status != self.Status.TODO or self.chosen or self.run_id)


class Note(models.Model):
    """A piece of one user's memory: written by them, or a lesson learned when a plan ended."""

    class Origin(models.TextChoices):
        WRITTEN = "written"
        LEARNED = "learned"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="notes")
    title = models.CharField(max_length=200, blank=True)
    content = models.TextField()
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.WRITTEN)
    plan = models.ForeignKey(Plan, models.SET_NULL, null=True, blank=True, related_name="lessons")
    routine = models.BooleanField(default=False, help_text="A lesson from a plan that nobody corrected.")
    revision = models.PositiveIntegerField(default=1)
    is_indexed = models.BooleanField(default=False, help_text="A search can find this revision.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # Without it SQLite sorts a list's long texts in a temporary file, which a full disk refuses.
        indexes = [models.Index(fields=["owner", "id"], name="notes_in_order")]

    def __str__(self) -> str:
        return self.title or one_line(self.content, 80)

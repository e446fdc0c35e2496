from typing import NotRequired, TypedDict

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from engine.ids import new_id
from engine.models import Blob, Run
from knowledge.models import Batch
from projects.context.intent import Intent
from projects.files.limits import MAX_PATH_BYTES

KIND = "generation"
MAX_COMMAND = 2_000
DEFAULT_CHECK_SECONDS = 300
MAX_CHECK_SECONDS = 3600


class Runner(models.TextChoices):
    CLIENT = "client"  # Whoever answers the run's `check` gate.
    SANDBOX = "sandbox"


class Checks(TypedDict):
    """How a draft is tested."""

    command: str  # Empty only in a new project whose design is to propose one.
    runner: str
    setup: NotRequired[str]
    timeout: NotRequired[int]


class Workspace(TypedDict):
    """What a client offers, that answers the run's `command` gates."""

    folder: str  # Where the person stands.
    shell: bool
    format: NotRequired[str]


class NewSetup(TypedDict):
    """A draft's dependency files, where they differ from its parent's."""

    hash: str
    paths: list[str]


class DraftEdit(TypedDict, total=False):
    """A draft against the files that it started from, over all its repairs."""

    renames: dict[str, str]
    rewritten: list[str]
    unchecked: list[str]  # What commands wrote.
    unjudged: bool  # The guards have yet to see it as it is.
    new_setup: NewSetup


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    design = models.JSONField(null=True, blank=True, help_text="What it was generated from. Empty for an import.")
    checks = models.JSONField(null=True, blank=True, help_text="How each draft is tested.")
    checkout = models.CharField(max_length=64, blank=True, help_text="Names the folder that the terminal works in.")
    text_encoding = models.CharField(max_length=40, blank=True, help_text="Of files that are not Unicode.")
    active_generation = models.ForeignKey("Generation", models.SET_NULL, null=True, blank=True, related_name="+")
    version_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def versions(self) -> "models.QuerySet[Generation]":
        return self.generations.exclude(version=None).order_by("version")


class Origin(models.TextChoices):
    IMPORT = "import"
    GENERATE = "generate"
    ITERATE = "iterate"
    EDIT = "edit"  # By a person.
    MERGE = "merge"
    REVERT = "revert"
    ASK = "ask"  # Ends with an answer, and never has files.


class Generation(models.Model):
    """One attempt at a version. Until it has a number its files are a draft; from then on nothing in it changes."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="generation")
    project = models.ForeignKey(Project, models.CASCADE, related_name="generations")
    parent = models.ForeignKey("self", models.RESTRICT, null=True, blank=True, related_name="children")
    source = models.CharField(max_length=10, choices=Origin)
    version = models.PositiveIntegerField(null=True, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    merged_from = models.ForeignKey(
        "self", models.RESTRICT, null=True, blank=True, related_name="merges", help_text="Whose changes it brings in."
    )
    reverts = models.ForeignKey(
        "self", models.RESTRICT, null=True, blank=True, related_name="undos", help_text="Whose changes it takes back."
    )

    prompt = models.TextField(blank=True)
    intent = models.CharField(max_length=10, choices=[(intent.value, intent.value) for intent in Intent], blank=True)
    tech_stack = models.JSONField(null=True, blank=True)
    domain = models.JSONField(null=True, blank=True)
    constraints = models.JSONField(null=True, blank=True)
    review = models.BooleanField(default=False, help_text="A person sees the diff before it becomes a version.")
    include_paths = models.JSONField(default=list, blank=True)
    may_remove = models.JSONField(default=list, blank=True, help_text="Files and folders that may be lost unasked.")
    checks = models.JSONField(null=True, blank=True, help_text="How its drafts are tested.")
    git_branch = models.CharField(max_length=1000, blank=True, help_text="Of the checkout in which it was asked for.")

    conversation = models.CharField(max_length=1100, blank=True, help_text="Turns with one key remember each other.")
    workspace = models.JSONField(null=True, blank=True, help_text="What its client offers to run.")
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, blank=True, related_name="+")
    rewound_from = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+", help_text="Whose first steps it has."
    )

    from_checkout = models.BooleanField(default=False, help_text="The terminal sent it, or asked for it.")
    # These two are what the checkout last said of these files. Unlike the rest, they can change in a version.
    untracked = models.JSONField(null=True, blank=True, help_text="Files whose text no model is shown unasked.")
    lacking = models.JSONField(null=True, blank=True, help_text="Versions in it whose changes the checkout lacks.")

    reads = models.JSONField(default=list, blank=True, help_text="What the model asked to see, in each round.")
    feedback = models.JSONField(default=list, blank=True, help_text="What was said of earlier drafts.")
    to_review = models.JSONField(null=True, blank=True, help_text="The draft's diff and losses, until it is decided.")
    draft_edit = models.JSONField(default=dict, blank=True, help_text="What the draft moves, rewrites and weakens.")
    accepted_setup = models.CharField(max_length=64, blank=True, help_text="A hash of the dependencies last approved.")
    rejected = models.BooleanField(default=False)

    message = models.TextField(blank=True, help_text="What the model said beside its edits.")
    answer = models.TextField(blank=True, help_text="To a question.")
    findings = models.JSONField(null=True, blank=True, help_text="Of a question that asks for a review.")
    check_result = models.JSONField(null=True, blank=True, help_text="Of the last test of its files.")
    file_count = models.PositiveIntegerField(null=True, blank=True)
    changes = models.JSONField(null=True, blank=True)
    review_feedback = models.JSONField(default=list, blank=True)
    quality_score = models.FloatField(null=True, blank=True, help_text="Empty until the files have been reviewed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="version_number_unique"),
            models.CheckConstraint(condition=Q(version=None) | Q(rejected=False), name="no_rejected_version"),
        ]

    def __str__(self) -> str:
        if self.source == Origin.ASK:
            return "Question" if self.findings is None else "Review"
        return f"Version {self.version}" if self.version else "Draft"

    @property
    def is_played(self) -> bool:
        """The others are complete from the start, and take no step."""
        return self.source in (Origin.GENERATE, Origin.ITERATE, Origin.ASK) or bool(self.checks)

    @property
    def renames(self) -> dict[str, str]:
        return {move["from"]: move["to"] for move in self.changes["renamed"]} if self.changes else {}


class FileChange(models.Model):
    """One file that differs from the generation's parent."""

    generation = models.ForeignKey(Generation, models.CASCADE, related_name="file_changes", db_index=False)
    path = models.CharField(max_length=MAX_PATH_BYTES)
    blob = models.ForeignKey(
        Blob, models.RESTRICT, null=True, blank=True, related_name="+", help_text="Empty: removed."
    )
    executable = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["generation", "path"], name="file_change_unique")]

    def __str__(self) -> str:
        return self.path


class StepChange(models.Model):
    """One file as one step left it. A draft's `FileChange`s are the newest of these."""

    generation = models.ForeignKey(Generation, models.CASCADE, related_name="step_changes")
    key = models.CharField(max_length=300, help_text="The step's.")
    path = models.CharField(max_length=MAX_PATH_BYTES)
    blob = models.ForeignKey(
        Blob, models.RESTRICT, null=True, blank=True, related_name="+", help_text="Empty: removed, or undone."
    )
    executable = models.BooleanField(default=False)
    undone = models.BooleanField(default=False, help_text="It is as in the parent again.")

    def __str__(self) -> str:
        return self.path


class Manifest(models.Model):
    """Every file of one version, so that reading its descendants stops here. Its ancestors keep the blobs alive."""

    generation = models.OneToOneField(Generation, models.CASCADE, primary_key=True, related_name="manifest")
    compressed = models.BinaryField(help_text="JSON: each file's path, blob, hash, size and mode.")

    def __str__(self) -> str:
        return f"Files of {self.generation_id}"

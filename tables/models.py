import json
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models

from engine.models import Run
from knowledge.models import Batch
from tables import limits
from tables.columns import Columns

KIND = "table"
STATUSES = ("pending", "found", "absent", "stale", "failed")


class Unescaped(json.JSONEncoder):
    """SQLite keeps JSON as it is given, and a search would not find escaped letters."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.ensure_ascii = False


class Table(models.Model):
    """Its rows are a batch's sources, or were given."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="table")
    batch = models.ForeignKey(Batch, models.RESTRICT, null=True, blank=True, related_name="+")
    inputs = models.JSONField(default=list, blank=True, help_text="The fields of given rows.")
    definition = models.JSONField(default=list, help_text="The columns.")
    revision = models.PositiveIntegerField(default=1, help_text="Rises with each change to the columns.")
    pilot = models.PositiveIntegerField(null=True, blank=True, help_text="Only so many rows run, until it is approved.")
    rejected = models.BooleanField(default=False, help_text="The pilot was.")
    failures = models.PositiveIntegerField(default=0, help_text="Calls and sessions that have failed in a row.")
    last_row = models.PositiveIntegerField(default=0)
    last_column = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.run.title

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.definition, self.inputs)

    @property
    def caches_sources(self) -> bool:
        """Writing to a provider's cache can cost extra, so it is done only if a later column may find them there."""
        return self.last_row <= limits.CACHED_ROWS or any(self.columns.needs.values())


class Row(models.Model):
    table = models.ForeignKey(Table, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField(help_text="Never used again in its table.")
    title = models.CharField(max_length=300)
    # No foreign keys: a colleague's source can be deleted, and the row keeps its values and quotes.
    source_id = models.UUIDField(null=True, blank=True, help_text="The version that it reads.")
    lineage = models.UUIDField(null=True, blank=True)
    characters = models.PositiveIntegerField(help_text="Of its source, or of what was given.")
    due = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="The command that gave it work, if any is left."
    )
    progress = models.JSONField(default=dict, blank=True, help_text="Of that work: calls made, and parts read.")
    given = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "number"], name="row_number_unique")]
        indexes = [models.Index(fields=["table", "due", "number"], condition=~models.Q(due=None), name="row_due")]

    def __str__(self) -> str:
        return f"{self.number}. {self.title}"


class Cell(models.Model):
    """A cell that is pending has no record."""

    class Outcome(models.TextChoices):
        FOUND = "found"
        ABSENT = "absent"
        FAILED = "failed"

    table = models.ForeignKey(Table, models.CASCADE, related_name="cells", db_index=False)
    row = models.ForeignKey(Row, models.CASCADE, related_name="cells", db_index=False)
    column = models.PositiveIntegerField(help_text="Its id in the table's definition.")
    outcome = models.CharField(max_length=8, choices=Outcome)
    basis = models.CharField(max_length=16, help_text="A hash of all that the value was made from.")
    stale = models.BooleanField(default=False, help_text="Some of that has changed, or is about to.")
    pinned = models.BooleanField(default=False, help_text="A person gave the value, and no model replaces it.")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    cost = models.FloatField(null=True, blank=True, help_text="Its share of its calls, or its session's.")
    duration_ms = models.PositiveBigIntegerField(default=0)
    log_id = models.UUIDField(null=True, blank=True, help_text="The step that wrote it.")
    session_id = models.UUIDField(null=True, blank=True)
    value = models.JSONField(null=True, blank=True, encoder=Unescaped)
    error = models.TextField(blank=True)
    citations = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["row", "column"], name="cell_unique")]
        indexes = [models.Index(fields=["table", "column", "outcome", "stale", "pinned", "row"], name="cell_by_column")]

    def __str__(self) -> str:
        return f"Cell {self.column} of row {self.row_id}"

    @property
    def is_settled(self) -> bool:
        """No model is to be asked for it."""
        return self.pinned or not self.stale


SETTLED = models.Q(pinned=True) | models.Q(stale=False)

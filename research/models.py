from typing import Any

from django.db import models

from engine.models import Artifact, Run
from knowledge.citations import Cited
from knowledge.models import Batch, Requested, Source

KIND = "research"
PHASES = ("plan", "step", "verify", "report")


class ResearchSession(models.Model):
    class Stage(models.TextChoices):
        """Where the plan stands."""

        PROPOSING = "proposing"
        PROPOSED = "proposed"
        APPROVED = "approved"
        REJECTED = "rejected"

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="research")
    batch = models.ForeignKey(Batch, models.RESTRICT, related_name="sessions")
    question = models.TextField()
    style = models.TextField(blank=True)
    web_search = models.BooleanField(default=False)
    auto_approve = models.BooleanField(default=False)
    verify = models.BooleanField(default=False, help_text="A model checks each claim against its quotes.")
    dig = models.BooleanField(default=False, help_text="A goal that matches nothing still goes to the model.")
    phase_models = models.JSONField(default=dict, blank=True, help_text="For the phases that have their own.")

    sources = models.ManyToManyField(Source, related_name="sessions", blank=True)
    taken_out = models.ManyToManyField(Source, related_name="+", blank=True, help_text="A refresh leaves these out.")
    refreshes = models.PositiveIntegerField(default=0, help_text="How often a person changed its sources.")
    web_queries = models.JSONField(default=list, blank=True, help_text="Those already searched.")
    indexed = models.BooleanField(default=False)
    refreshing = models.JSONField(null=True, blank=True, help_text="Where the steps stood as a refresh began.")
    last_refresh = models.ForeignKey(Artifact, models.RESTRICT, null=True, blank=True, related_name="+")

    stage = models.CharField(max_length=12, choices=Stage, default=Stage.PROPOSING)
    feedback = models.JSONField(default=list, blank=True, help_text="What the plan was sent back with, each time.")
    revision = models.PositiveIntegerField(default=0, help_text="Rises with each edit by a person.")

    def __str__(self) -> str:
        return self.question[:200]


class Cell(models.Model):
    """A result that is written again when what it was made from changes."""

    artifact = models.ForeignKey(Artifact, models.RESTRICT, null=True, blank=True, related_name="+")
    result = models.CharField(max_length=64, blank=True, help_text="A hash of the text and its quotes.")
    basis = models.CharField(max_length=64, blank=True, help_text="A hash of what it was made from. Empty: redo it.")
    pinned = models.BooleanField(default=False, help_text="A person wrote it, so no rerun replaces it.")
    requests = models.PositiveIntegerField(default=0, help_text="Edits and reruns. Each supersedes a call in flight.")
    redo = models.BooleanField(default=False, help_text="A person asked for it to be written again.")
    attempt = models.CharField(max_length=300, blank=True, help_text="The key of the last try that began.")
    error = models.TextField(blank=True, help_text="Why that try failed.")
    carried = models.JSONField(default=dict, blank=True, help_text="Its notes, moved to newer versions of sources.")

    class Meta:
        abstract = True

    @property
    def version(self) -> int:
        return self.artifact.version if self.artifact else 0

    @property
    def cited(self) -> Cited:
        return Cited.from_citations(self.artifact.content, self.notes["citations"]) if self.artifact else Cited("")

    @property
    def notes(self) -> dict[str, Any]:
        return self.artifact.data | self.carried if self.artifact else {}

    @property
    def heard(self) -> int:
        """`Run.said`, as it was for whoever wrote the text."""
        return self.notes.get("heard", 0)

    @property
    def author_name(self) -> str | None:
        person = self.artifact.written_by if self.artifact else None
        return person.get_username() if person else None

    @property
    def source_ids(self) -> set[str]:
        """The versions that it answers to: those that it read or cites, or that a refresh has held it against."""
        return set(self.carried.get("sources") or {*self.notes.get("sources", ()), *self.cited.source_ids})


class ResearchStep(Cell):
    session = models.ForeignKey(ResearchSession, models.CASCADE, related_name="steps", db_index=False)
    step_id = models.PositiveIntegerField()
    goal = models.TextField()
    depends_on = models.JSONField(default=list, blank=True)
    columns = models.JSONField(default=list, blank=True, help_text="If any, a table asks them of each source.")
    news = models.PositiveIntegerField(default=0, help_text="How often a refresh brought text that bears on it.")
    forerunners = models.PositiveIntegerField(default=0, help_text="Dropped steps that had its number and findings.")

    class Meta:
        ordering = ["step_id"]
        constraints = [models.UniqueConstraint(fields=["session", "step_id"], name="research_step_unique")]

    def __str__(self) -> str:
        return f"Step {self.step_id}"

    @property
    def searches(self) -> list[str]:
        """The goal that its findings answer, and then what the model asked for."""
        return [self.notes["goal"], *self.notes.get("searches", ())] if self.artifact and not self.has_table else []

    @property
    def has_table(self) -> bool:
        """Its findings were written for columns, by the server or by a person."""
        return bool(self.notes.get("columns"))

    @property
    def asks_afresh(self) -> bool:
        """A rerun asks for all of a table's cells again, unless some failed: then it asks for those."""
        return self.redo and not self.notes.get("table", {}).get("failed")


class Report(Cell):
    session = models.OneToOneField(ResearchSession, models.CASCADE, related_name="report")
    held = models.BooleanField(default=False, help_text="The last edit asked to leave the report as it is.")

    def __str__(self) -> str:
        return "Report"


class Suggestion(Requested):
    """A rewrite of a selection, which a person may then apply. Its run's parent is the research."""

    KIND = "suggestion"

    instruction = models.TextField()
    selection = models.JSONField(help_text="What it is to replace.")
    document = models.JSONField(default=dict, blank=True, help_text="The text around it, until it is written.")

    def __str__(self) -> str:
        return self.instruction[:200]

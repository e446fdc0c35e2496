from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from engine.ids import new_id
from engine.models import Blob, Run, Status
from knowledge import limits
from knowledge.citations import Cited

# Tables, permissions and admin addresses are named after a model's app, and these were released under this one.
# So their migrations are in research/migrations.
RELEASED_APP = "research"

_CURRENT = models.Q(replaced_at=None)


class Batch(models.Model):
    """A set of sources. Many runs can read one batch."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=200)
    origin = models.CharField(max_length=64, blank=True, help_text="What a client finds it again by.")
    index_ahead = models.BooleanField(default=True, help_text="If not, its search is prepared when it is first needed.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        app_label = RELEASED_APP
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.name

    @property
    def sources(self) -> "SourceQuerySet":
        """The current version of each. `versions` has the replaced ones too."""
        return Source.objects.filter(batch=self).current()


class SourceQuerySet(models.QuerySet["Source"]):
    def current(self) -> "SourceQuerySet":
        return self.filter(replaced_at=None)

    def all_versions(self) -> "SourceQuerySet":
        """Of each of these, earlier and later."""
        return Source.objects.filter(lineage__in=self.order_by().values("lineage"))


class Source(models.Model):
    """One version of the text of a file, a page or a paste. It never changes, since citations are offsets into it."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="versions", db_index=False)
    title = models.CharField(max_length=limits.TITLE_CHARACTERS)
    format = models.CharField(max_length=20)
    url = models.CharField(max_length=limits.URL_CHARACTERS, blank=True)
    characters = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=64, help_text="A hash of the title, the URL and the text.")
    page_starts = models.JSONField(default=list, blank=True, help_text="The offset of each page, for a PDF.")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
    sections = models.JSONField(default=list, blank=True, help_text="Where each heading is.")
    encoding = models.CharField(max_length=40, blank=True, help_text="Of a file that was read as text.")
    warnings = models.JSONField(default=list, blank=True, help_text="What could not be read.")
    original = models.ForeignKey(Blob, models.RESTRICT, null=True, blank=True, related_name="+")
    filename = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True, help_text="Of the original.")
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    has_passages = models.BooleanField(default=False, help_text="Its passages are stored, so it can be searched.")
    lineage = models.UUIDField(default=new_id, editable=False, help_text="The same for all versions of a source.")
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    replaced_at = models.DateTimeField(null=True, blank=True, help_text="Since then it serves only its citations.")

    objects = SourceQuerySet.as_manager()

    class Meta:
        app_label = RELEASED_APP
        constraints = [
            models.UniqueConstraint(fields=["batch", "fingerprint"], condition=_CURRENT, name="source_once_per_batch"),
            models.UniqueConstraint(fields=["lineage"], condition=_CURRENT, name="source_one_current_version"),
        ]
        indexes = [
            # With all that lists and filters need, since SQLite reads through the text to reach the columns after it.
            models.Index(fields=["batch", "id", "characters", "replaced_at", "lineage"], name="source_by_batch"),
            models.Index(fields=["lineage", "replaced_at", "id"], name="source_by_lineage"),
            models.Index(fields=["batch", "id"], condition=models.Q(has_passages=False), name="source_to_index"),
        ]

    def __str__(self) -> str:
        return self.title

    @cached_property
    def sha256(self) -> str | None:
        """Of its original, which is not loaded for it. Lists annotate it."""
        return Blob.objects.filter(id=self.original_id or 0).values_list("sha256", flat=True).first()


class QueryTable(models.Model):
    """A table of a sheet, with typed columns. It is made from the source's file, and made again if it is deleted."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+")
    suffix = models.TextField(blank=True, help_text="What its name adds to that of the file.")
    shape = models.JSONField(default=dict, blank=True, help_text="Its columns, and what a model is told of it.")
    rows = models.ForeignKey(Blob, models.RESTRICT, null=True, blank=True, related_name="+")
    problem = models.TextField(blank=True, help_text="Why the source has no table.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Table{self.suffix} of source {self.source_id}"


class SearchIndex(models.Model):
    """What is stored to search one batch, under the batch's id, or one user's own texts, under the user's id."""

    id = models.UUIDField(primary_key=True, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    batch = models.OneToOneField(Batch, models.CASCADE, null=True, blank=True, related_name="search_index")

    embedded_by = models.CharField(max_length=500, blank=True, help_text="Empty while some passages lack its vectors.")
    due_at = models.DateTimeField(default=timezone.now, help_text="Nobody embeds its next piece before then.")
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
    needs_operator = models.BooleanField(default=False, help_text="The error is not one that passes by itself.")

    class Meta:
        verbose_name_plural = "search indexes"

    def __str__(self) -> str:
        return str(self.batch or f"Notes and plans of {self.owner}")


class Shard(models.Model):
    """Consecutive passages of one text, with their words and their vectors. Only the vectors ever change."""

    index = models.ForeignKey(SearchIndex, models.CASCADE, related_name="shards")
    text_id = models.UUIDField(help_text="The source, note or plan.")
    start = models.PositiveIntegerField(help_text="The offset of its first passage.")
    size = models.PositiveSmallIntegerField(help_text="How many passages.")
    by_meaning = models.BooleanField(default=True, help_text="It is to have vectors.")
    embedder = models.CharField(max_length=500, blank=True, help_text="The model that its vectors are from.")
    # Last, since SQLite reads through a long column to reach those after it.
    passages = models.BinaryField()
    words = models.BinaryField()
    vectors = models.BinaryField(default=b"")

    class Meta:
        indexes = [models.Index(fields=["text_id", "start"], name="shard_by_text")]

    def __str__(self) -> str:
        return f"{self.size} passages from offset {self.start}"


class Requested(models.Model):
    """A short text that a person asked for, written by a run of its own."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="%(class)s")
    asked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    content = models.TextField(blank=True)
    citations = models.JSONField(default=list, blank=True)
    claims = models.JSONField(default=list, blank=True)

    class Meta:
        abstract = True
        ordering = ["run__created_at", "run_id"]

    @property
    def cited(self) -> Cited:
        return Cited.from_citations(self.content, self.citations)

    @property
    def written(self) -> str | None:
        return self.content if self.run.status == Status.COMPLETED else None

    def keep(self, cited: Cited, claims: list[dict[str, Any]]) -> None:
        self.content, self.citations, self.claims = cited.text, cited.citations, claims
        self.save()


class Answer(Requested):
    """To a question about a batch, or else about its run's parent."""

    KIND = "answer"

    question = models.TextField()
    cut = models.BooleanField(default=False, help_text="The model stopped at its output limit.")
    shares = models.JSONField(null=True, blank=True, help_text="By source: how much of it the model was shown.")

    batch = models.ForeignKey(Batch, models.RESTRICT, null=True, blank=True, related_name="answers")
    source_ids = models.JSONField(null=True, blank=True, help_text="If only some of the batch's sources were chosen.")
    after = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="follow_ups")
    verify = models.BooleanField(default=False, help_text="A model checks each claim against its quotes.")

    def __str__(self) -> str:
        return self.question[:200]

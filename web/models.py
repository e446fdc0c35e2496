from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.hashers import is_password_usable
from django.contrib.auth.models import AbstractUser, Group
from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone

from engine.ids import new_id
from engine.models import Run


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)

    keeps_tokens = False  # Through the change of password that is being saved.

    @transaction.atomic
    def save(self, **kwargs: Any) -> None:
        """Whoever knew the old password could have made a token, so a new one revokes them all.

        It is here because the admin and `changepassword` are Django's own, and only save the user.
        """
        if self._replaces_a_password() and not self.keeps_tokens:
            self.auth_token_set.all().delete()  # type: ignore[attr-defined]
            TokenName.objects.filter(user=self).delete()
        super().save(**kwargs)

    def _replaces_a_password(self) -> bool:
        # Django holds a new password in `_password` until it is saved, but not one that it only hashes again.
        if self._password is None or self._state.adding:  # type: ignore[attr-defined]
            return False
        return is_password_usable(User.objects.get(id=self.id).password)


class Scope(models.TextChoices):
    ALL = "all", "Do all that you can"
    WORK = "work", "Read and start work, but decide no gate"
    READ = "read", "Only read"


class TokenName(models.Model):
    """What a person called one of their API tokens, and what they let it do."""

    LONGEST = 100

    # Not a foreign key: knox's migrations depend on this app's.
    digest = models.CharField(max_length=128, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=LONGEST)
    scope = models.CharField(max_length=8, choices=Scope, default=Scope.ALL)

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """Who a user is at the sign-on provider. Only this finds their account, and never a name or an address."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    groups = models.JSONField(default=list, blank=True, help_text="Those that the provider put the user in.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_once")]

    def __str__(self) -> str:
        return self.subject


def in_a_week() -> datetime:
    return timezone.now() + Invitation.LASTS


class Invitation(models.Model):
    """Lets one person make an account. It is deleted as it is used."""

    LASTS = timedelta(days=7)

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    note = models.CharField(max_length=200, blank=True, help_text="Whom it is for. They do not see this.")
    made_by = models.ForeignKey(User, models.CASCADE, null=True, editable=False, related_name="+")
    groups = models.ManyToManyField(Group, blank=True, related_name="+")
    expires_at = models.DateTimeField(default=in_a_week)

    def __str__(self) -> str:
        return self.note or str(self.id)


class IdempotencyKey(models.Model):
    """The answer to a POST, stored in the same transaction as its effect."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64, help_text="A hash of the request's path and body.")
    status = models.PositiveSmallIntegerField(default=0)
    # Text, since PostgreSQL's jsonb would reorder the keys.
    body = models.TextField(blank=True)
    run_id = models.UUIDField(null=True, blank=True, help_text="The run that the answer may wait for.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="idempotency_key_unique")]
        indexes = [models.Index(fields=["user", "created_at"], name="idempotency_by_age")]

    def __str__(self) -> str:
        return self.key


class Share(models.Model):
    """Lets a user, or a group, do more with one thing of its owner's. It means nothing once that thing is deleted."""

    class Role(models.TextChoices):
        VIEW = "view"
        DECIDE = "decide"
        EDIT = "edit"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20)
    target_id = models.UUIDField()
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, null=True, blank=True, related_name="+")
    role = models.CharField(max_length=8, choices=Role)
    prompts = models.BooleanField(
        default=False, help_text="Also shows exact prompts, and the memory that a run drew on."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(user=None, group__isnull=False) | Q(user__isnull=False, group=None),
                name="share_has_one_party",
            ),
            models.UniqueConstraint(fields=["target_id", "kind", "user"], name="share_once_per_user"),
            models.UniqueConstraint(fields=["target_id", "kind", "group"], name="share_once_per_group"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.target_id}"


class Schedule(models.Model):
    """Refreshes a run, or plays a flow, at set times."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="schedules")
    created_at = models.DateTimeField(default=timezone.now)
    cron = models.CharField(max_length=200)
    timezone = models.CharField(max_length=100, default="UTC")
    budget = models.JSONField(help_text="For each time.")

    refresh = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="+")
    # Not foreign keys: those apps build on this one.
    flow_id = models.UUIDField(null=True, blank=True)
    batch_id = models.UUIDField(null=True, blank=True)
    topic = models.TextField(blank=True)
    model = models.CharField(max_length=500, blank=True)

    enabled = models.BooleanField(default=True)
    next_at = models.DateTimeField(null=True, blank=True, db_index=True)
    failures = models.PositiveSmallIntegerField(default=0, help_text="In a row.")
    stopped_because = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.cron} ({self.timezone})"


class Firing(models.Model):
    """One time of a schedule, and what came of it."""

    class Outcome(models.TextChoices):
        DUE = "due"
        STARTED = "started"
        COMPLETED = "completed"
        UNCHANGED = "unchanged"
        SKIPPED = "skipped"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="firings", db_index=False)
    due_at = models.DateTimeField()
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.DUE, db_index=True)
    note = models.TextField(blank=True)
    problems = models.JSONField(default=list, blank=True)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    budgets = models.JSONField(null=True, blank=True, help_text="A refreshed run's own, and the one that it was lent.")
    try_at = models.DateTimeField()
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["-due_at"]
        constraints = [models.UniqueConstraint(fields=["schedule", "due_at"], name="each_time_fires_once")]

    def __str__(self) -> str:
        return f"{self.due_at:%Y-%m-%d %H:%M} UTC"


class Webhook(models.Model):
    """Where to tell of events in the runs that its owner may see."""

    class Format(models.TextChoices):
        JSON = "json"
        SLACK = "slack"

    LONGEST_URL = 2000

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    url = models.CharField(max_length=LONGEST_URL)
    events = models.JSONField()
    format = models.CharField(max_length=8, choices=Format, default=Format.JSON)
    origin = models.CharField(max_length=300, help_text="The address of this server, as its maker reached it.")
    secret = models.CharField(max_length=100)
    enabled = models.BooleanField(default=True, help_text="A receiver that answers 410 turns it off.")
    quiet_until = models.DateTimeField(null=True, blank=True, help_text="During a try, when that counts as lost.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.host

    @property
    def host(self) -> str:
        """The rest of the address is often a secret."""
        return urlsplit(self.url).hostname or ""


class Delivery(models.Model):
    """One event for one webhook. Its id is the `webhook-id` of every try."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    # With no constraint, deleting a webhook cannot fail the commit of an event that it wanted.
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_constraint=False)
    event = models.CharField(max_length=40)
    run_id = models.UUIDField(null=True, blank=True)
    through_share = models.BooleanField(default=False, help_text="The run is someone else's.")
    body = models.TextField()
    status = models.CharField(max_length=12, choices=Status, default=Status.PENDING)
    tries = models.JSONField(default=list, blank=True)
    next_try_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["next_try_at"], condition=Q(next_try_at__isnull=False), name="delivery_due")]

    def __str__(self) -> str:
        return self.event

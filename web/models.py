from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from engine.ids import new_id


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)


class TokenName(models.Model):
    """What a person called one of their API tokens."""

    LONGEST = 100

    # Not a foreign key: knox's migrations depend on this app's.
    digest = models.CharField(max_length=128, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=LONGEST)

    def __str__(self) -> str:
        return self.name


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

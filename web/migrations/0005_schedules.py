import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import engine.ids


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0007_answering"),
        ("web", "0004_scopes_identities_and_invitations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Schedule",
            fields=[
                ("id", models.UUIDField(default=engine.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cron", models.CharField(max_length=200)),
                ("timezone", models.CharField(default="UTC", max_length=100)),
                ("budget", models.JSONField(help_text="For each time.")),
                ("flow_id", models.UUIDField(blank=True, null=True)),
                ("batch_id", models.UUIDField(blank=True, null=True)),
                ("topic", models.TextField(blank=True)),
                ("model", models.CharField(blank=True, max_length=500)),
                ("enabled", models.BooleanField(default=True)),
                ("next_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0, help_text="In a row.")),
                ("stopped_because", models.TextField(blank=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="schedules",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "refresh",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="engine.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Firing",
            fields=[
                ("id", models.UUIDField(default=engine.ids.new_id, editable=False, primary_key=True, serialize=False)),
                ("due_at", models.DateTimeField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("due", "Due"),
                            ("started", "Started"),
                            ("completed", "Completed"),
                            ("unchanged", "Unchanged"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="due",
                        max_length=12,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("problems", models.JSONField(blank=True, default=list)),
                (
                    "budgets",
                    models.JSONField(
                        blank=True, help_text="A refreshed run's own, and the one that it was lent.", null=True
                    ),
                ),
                ("try_at", models.DateTimeField()),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="engine.run",
                    ),
                ),
                (
                    "schedule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="firings",
                        to="web.schedule",
                    ),
                ),
            ],
            options={
                "ordering": ["-due_at"],
                "constraints": [models.UniqueConstraint(fields=("schedule", "due_at"), name="each_time_fires_once")],
            },
        ),
    ]

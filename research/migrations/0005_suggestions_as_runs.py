from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from knowledge.migrations._requests import add_child, free_of_requests


def move_follow_ups(apps: Any, editor: Any) -> None:
    answers, suggestions = apps.get_model("knowledge", "Answer"), apps.get_model("research", "Suggestion")
    sessions = apps.get_model("research", "ResearchSession").objects
    for run_id in sessions.filter(follow_ups__isnull=False).values_list("pk", flat=True).distinct():
        session = sessions.get(pk=run_id)
        for row in session.follow_ups.order_by("id"):
            kind, model = "answer" if row.kind == "question" else "suggestion", session.phase_models.get("report", "")
            child = add_child(session.run, row.id, kind, row.request, model, row.created_at, **_state(row))
            fields = {"run": child, "asked_by_id": row.author_id, "content": row.content}
            fields |= {name: row.notes.get(name, []) for name in ("citations", "claims")}
            if kind == "answer":
                answers.objects.create(question=row.request, **fields)
            else:
                fields |= {"selection": row.selection, "document": _document(row)}
                suggestions.objects.create(instruction=row.request, **fields)
        free_of_requests(session.run, "follow_up:")
    editor.connection.check_constraints()  # PostgreSQL alters no table while they are pending.


def _state(row: Any) -> dict[str, str]:
    if row.is_answered:
        return {"status": "completed"}
    if row.is_dropped or (row.error and row.session.run.status != "queued"):
        return {"status": "failed", "error": row.error or "The run stopped before it was answered."}
    return {}


def _document(row: Any) -> dict[str, Any]:
    """One that was dropped kept only its selection, which is enough for a retry."""
    if row.is_answered or row.document:
        return row.document
    return {"text": " " * row.selection["selected_range"]["start"] + row.selection["selected_text"], "citations": []}


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0002_answers"),
        ("research", "0004_checks_and_follow_ups"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="%(class)s",
                        serialize=False,
                        to="engine.run",
                    ),
                ),
                ("content", models.TextField(blank=True)),
                ("citations", models.JSONField(blank=True, default=list)),
                ("claims", models.JSONField(blank=True, default=list)),
                ("instruction", models.TextField()),
                ("selection", models.JSONField(help_text="What it is to replace.")),
                (
                    "document",
                    models.JSONField(blank=True, default=dict, help_text="The text around it, until it is written."),
                ),
                (
                    "asked_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["run__created_at", "run_id"],
                "abstract": False,
            },
        ),
        migrations.RunPython(move_follow_ups),
        migrations.DeleteModel(
            name="FollowUp",
        ),
    ]

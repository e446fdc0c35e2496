"""Findings get the record of what was read for them, and a step that was looking things up asks its model anew."""

from typing import Any

from django.db import migrations


def drop_look_ups(logs: Any) -> None:
    """A draft in a thread's last log now means that its check is next."""
    for log in logs.filter(kind="compaction", data__has_key="look_up").only("data"):
        log.data = {"sentences": log.data["sentences"]}
        log.save(update_fields=["data"])


def read_for(step: Any, logs: Any) -> dict[str, list[list[int]]] | None:
    """From the calls of the thread that wrote its findings. None if they kept no record."""
    if not step.artifact.data.get("sources"):
        return {}
    calls = logs.filter(run=step.session_id, step_id=str(step.step_id), outcome="succeeded", data__has_key="read")
    key = calls.filter(created_at__lte=step.artifact.created_at).order_by("number").values_list("key", flat=True).last()
    if key is None or step.pinned:
        return None
    read: dict[str, list[list[int]]] = {}
    for record in calls.filter(key__startswith=key[:16]).values_list("data__read", flat=True):
        for source_id, spans in record.items():
            read[source_id] = sorted([*read.get(source_id, ()), *spans])
    return read


def convert(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    logs = apps.get_model("engine", "StepExecutionLog").objects.using(alias)
    drop_look_ups(logs)
    steps = apps.get_model("research", "ResearchStep").objects.using(alias)
    for step in steps.exclude(artifact=None).select_related("artifact").iterator(100):
        if "read" not in step.artifact.data and not step.carried and (read := read_for(step, logs)) is not None:
            steps.filter(pk=step.pk).update(carried={"read": read})


class Migration(migrations.Migration):
    dependencies = [("research", "0009_freshness")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]

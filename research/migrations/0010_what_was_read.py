"""A step that was looking things up asks its model anew."""

from typing import Any

from django.db import migrations


def drop_look_ups(logs: Any) -> None:
    """A draft in a thread's last log now means that its check is next."""
    for log in logs.filter(kind="compaction", data__has_key="look_up").only("data"):
        log.data = {"sentences": log.data["sentences"]}
        log.save(update_fields=["data"])


def convert(apps: Any, schema_editor: Any) -> None:
    drop_look_ups(apps.get_model("engine", "StepExecutionLog").objects.using(schema_editor.connection.alias))


class Migration(migrations.Migration):
    dependencies = [("research", "0009_freshness")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]

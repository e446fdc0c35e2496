"""Gives events and step logs the fields that releases 1.0 and 1.1 did not store."""

from typing import Any

from django.db import migrations

ROOM = 48_000  # In it, a tool's result may be as long as it ever is.


def name_deciders(apps: Any, schema_editor: Any) -> None:
    events = apps.get_model("engine", "Event").objects.filter(type="gate_decided")
    gates = apps.get_model("engine", "Gate").objects
    for pk, data in list(events.exclude(data__has_key="decided_by").values_list("pk", "data")):
        name = gates.filter(id=data["gate_id"]).values_list("decided_by__username", flat=True).first()
        events.filter(pk=pk).update(data=data | {"decided_by": name})


def give_room(apps: Any, schema_editor: Any) -> None:
    logs = apps.get_model("engine", "StepExecutionLog").objects.filter(kind="tool_request")
    for pk in list(logs.filter(data__has_key="targets").exclude(data__has_key="room").values_list("pk", flat=True)):
        log = logs.filter(pk=pk)
        log.update(data=log.values_list("data", flat=True).get() | {"room": ROOM})


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0007_answering"),
    ]

    operations = [
        migrations.RunPython(name_deciders, migrations.RunPython.noop),
        migrations.RunPython(give_room, migrations.RunPython.noop),
    ]

from typing import Any

from django.db import migrations, models


def mark_moves(apps: Any, schema_editor: Any) -> None:
    """Pages leave out the warnings that held only for a time."""
    events = apps.get_model("engine", "Event").objects.using(schema_editor.connection.alias)
    for event in events.filter(type="warning", data__message__startswith="The project has moved on"):
        event.data["for_now"] = True
        event.save(update_fields=["data"])


class Migration(migrations.Migration):
    dependencies = [("projects", "0011_steps_and_workspaces")]

    operations = [
        migrations.AddField(
            model_name="generation",
            name="findings",
            field=models.JSONField(blank=True, help_text="Of a question that asks for a review.", null=True),
        ),
        migrations.RunPython(mark_moves, migrations.RunPython.noop),
    ]

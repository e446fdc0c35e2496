from typing import Any

from django.db import migrations, models


def mark_the_terminals(apps: Any, schema_editor: Any) -> None:
    """Until now the terminal left no mark but this message, and it asked for a review of every change."""
    rows = apps.get_model("projects", "Generation").objects.using(schema_editor.connection.alias)
    rows = rows.exclude(project__checkout="")
    rows.filter(source="edit", prompt="Changes made in the checkout").update(from_checkout=True, lacking=[])
    rows.filter(source="iterate", review=True).update(from_checkout=True)


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0006_git_branch"),
    ]

    operations = [
        migrations.AddField(
            model_name="generation",
            name="from_checkout",
            field=models.BooleanField(default=False, help_text="The terminal sent it, or asked for it."),
        ),
        migrations.AddField(
            model_name="generation",
            name="lacking",
            field=models.JSONField(blank=True, help_text="Versions in it whose changes the checkout lacks.", null=True),
        ),
        migrations.AddField(
            model_name="generation",
            name="untracked",
            field=models.JSONField(blank=True, help_text="Files whose text no model is shown unasked.", null=True),
        ),
        migrations.RunPython(mark_the_terminals, migrations.RunPython.noop),
    ]

from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import engine.ids


def begin_lineages(apps: Any, schema_editor: Any) -> None:
    apps.get_model("research", "Source").objects.update(lineage=models.F("id"))


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0007_answering"),
        ("research", "0007_no_progress"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="source",
            name="source_once_per_batch",
        ),
        migrations.RemoveIndex(
            model_name="source",
            name="source_by_batch",
        ),
        migrations.AddField(
            model_name="source",
            name="lineage",
            field=models.UUIDField(
                default=engine.ids.new_id, editable=False, help_text="The same for all versions of a source."
            ),
        ),
        migrations.RunPython(begin_lineages, migrations.RunPython.noop),
        migrations.AddField(
            model_name="source",
            name="replaced_at",
            field=models.DateTimeField(blank=True, help_text="Since then it serves only its citations.", null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="replaces",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="research.source",
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="versions",
                to="research.batch",
            ),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(fields=["batch", "id", "characters", "replaced_at", "lineage"], name="source_by_batch"),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(fields=["lineage", "replaced_at", "id"], name="source_by_lineage"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)), fields=("batch", "fingerprint"), name="source_once_per_batch"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)), fields=("lineage",), name="source_one_current_version"
            ),
        ),
    ]

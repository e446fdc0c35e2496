import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0007_answering"),
        ("planning", "0004_revision_for_a_message"),
    ]

    operations = [
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("done_when", models.TextField(blank=True)),
                ("owner", models.TextField(blank=True)),
                ("due", models.TextField(blank=True)),
                ("depends_on", models.JSONField(blank=True, default=list)),
                ("in_plan", models.BooleanField(default=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("todo", "To do"), ("doing", "Doing"), ("done", "Done")], default="todo", max_length=8
                    ),
                ),
                ("chosen", models.JSONField(blank=True, default=list, help_text="The fields that a person has set.")),
                (
                    "plan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="planning.plan",
                    ),
                ),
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
            ],
            options={
                "ordering": ["number"],
                "constraints": [models.UniqueConstraint(fields=("plan", "number"), name="task_number_unique")],
            },
        ),
    ]

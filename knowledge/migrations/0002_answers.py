import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0007_answering"),
        ("knowledge", "0001_stored_passages"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Answer",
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
                ("question", models.TextField()),
                ("cut", models.BooleanField(default=False, help_text="The model stopped at its output limit.")),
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
    ]

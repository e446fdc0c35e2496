import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0007_answering"),
        ("research", "0008_source_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="origin",
            field=models.CharField(blank=True, help_text="What a client finds it again by.", max_length=64),
        ),
        migrations.AddField(
            model_name="report",
            name="carried",
            field=models.JSONField(
                blank=True, default=dict, help_text="Its notes, moved to newer versions of sources."
            ),
        ),
        migrations.AddField(
            model_name="researchsession",
            name="last_refresh",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="engine.artifact",
            ),
        ),
        migrations.AddField(
            model_name="researchsession",
            name="refreshing",
            field=models.JSONField(blank=True, help_text="Where the steps stood as a refresh began.", null=True),
        ),
        migrations.AddField(
            model_name="researchstep",
            name="carried",
            field=models.JSONField(
                blank=True, default=dict, help_text="Its notes, moved to newer versions of sources."
            ),
        ),
        migrations.AddField(
            model_name="researchstep",
            name="forerunners",
            field=models.PositiveIntegerField(default=0, help_text="Dropped steps that had its number and findings."),
        ),
        migrations.AddField(
            model_name="researchstep",
            name="news",
            field=models.PositiveIntegerField(
                default=0, help_text="How often a refresh brought text that bears on it."
            ),
        ),
    ]

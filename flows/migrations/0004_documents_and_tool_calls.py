import django.db.models.deletion
from django.db import migrations, models

import flows.models


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0003_usage_and_caps"),
        ("flows", "0003_interview_ends_on_a_word"),
        ("research", "0003_source_authors"),
    ]

    operations = [
        migrations.CreateModel(
            name="ToolCall",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("engine.stepexecutionlog",),
        ),
        migrations.AddField(
            model_name="session",
            name="batch",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="research.batch",
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="batches",
            field=models.ManyToManyField(
                blank=True, help_text="That one, and its roles' own.", related_name="+", to="research.batch"
            ),
        ),
        migrations.AlterField(
            model_name="flow",
            name="steps",
            field=flows.models.OrderedJSONField(),
        ),
        migrations.AlterField(
            model_name="session",
            name="definition",
            field=flows.models.OrderedJSONField(
                help_text="The flow as it was when the session started, with its cast."
            ),
        ),
    ]

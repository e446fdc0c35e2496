from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0006_children_and_steering"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="answering",
            field=models.BooleanField(default=False, help_text="A child on the side is at work, as it last told."),
        ),
    ]

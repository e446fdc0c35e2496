from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("planning", "0003_questions_as_runs"),
    ]

    operations = [
        migrations.AlterField(
            model_name="iteration",
            name="reason",
            field=models.CharField(
                choices=[
                    ("scheduled", "Scheduled"),
                    ("adjust", "Adjust"),
                    ("refine", "Refine"),
                    ("closing", "Closing"),
                    ("message", "Message"),
                ],
                max_length=12,
            ),
        ),
    ]

from django.db import migrations


class Migration(migrations.Migration):
    """Apart from the last, as PostgreSQL alters no table in the transaction that has updated its rows."""

    dependencies = [
        ("projects", "0008_dialogue_in_step_logs"),
    ]

    operations = [
        migrations.RemoveField(model_name="generation", name="progress"),
        migrations.RemoveField(model_name="generation", name="rounds"),
    ]

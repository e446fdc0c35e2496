"""Apart from the rows' conversion, as PostgreSQL alters no table in a transaction with deferred checks pending."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("research", "0006_drafts_in_step_logs")]

    operations = [
        migrations.RemoveField(model, field) for model in ("researchstep", "report") for field in ("progress", "turns")
    ]

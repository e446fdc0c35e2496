import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import engine.ids
import web.models


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("web", "0003_share_prompts_and_webhook_pacing"),
    ]

    operations = [
        migrations.AddField(
            model_name="tokenname",
            name="scope",
            field=models.CharField(
                choices=[
                    ("all", "Do all that you can"),
                    ("work", "Read and start work, but decide no gate"),
                    ("read", "Only read"),
                ],
                default="all",
                max_length=8,
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.UUIDField(default=engine.ids.new_id, editable=False, primary_key=True, serialize=False)),
                (
                    "note",
                    models.CharField(blank=True, help_text="Whom it is for. They do not see this.", max_length=200),
                ),
                ("expires_at", models.DateTimeField(default=web.models.in_a_week)),
                ("groups", models.ManyToManyField(blank=True, related_name="+", to="auth.group")),
                (
                    "made_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("issuer", models.CharField(max_length=500)),
                ("subject", models.CharField(max_length=255)),
                (
                    "groups",
                    models.JSONField(blank=True, default=list, help_text="Those that the provider put the user in."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "identities",
                "constraints": [models.UniqueConstraint(fields=("issuer", "subject"), name="identity_once")],
            },
        ),
    ]

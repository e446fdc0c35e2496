from typing import Any

from django.db import migrations


def give_scopes(apps: Any, schema_editor: Any) -> None:
    """A token with no name had no row, and could do everything."""
    TokenName = apps.get_model("web", "TokenName")
    tokens = apps.get_model("knox", "AuthToken").objects.exclude(digest__in=TokenName.objects.values("digest"))
    rows = [TokenName(digest=token.digest, user_id=token.user_id, name="", scope="all") for token in tokens]
    TokenName.objects.bulk_create(rows, batch_size=200)


class Migration(migrations.Migration):
    dependencies = [
        ("knox", "0009_extend_authtoken_field"),
        ("web", "0005_schedules"),
    ]

    operations = [migrations.RunPython(give_scopes, migrations.RunPython.noop)]

"""Release 2 gave a colleague's branch copies of its origin's shares, which outlived them. Now the originals open it."""

from typing import Any

from django.db import migrations
from django.db.models import F


def derive_access(apps: Any, schema_editor: Any) -> None:
    sessions = apps.get_model("flows", "Session").objects
    shares = apps.get_model("web", "Share").objects.filter(kind="run")
    # A run's first event names its maker, and was written at the end of the transaction that made the copies.
    firsts = apps.get_model("engine", "Event").objects.filter(seq=1, run__kind="flow", actor__isnull=False)
    by_colleagues = firsts.exclude(actor_id=F("run__owner_id")).order_by("at")
    branches = list(by_colleagues.values_list("run_id", "run__session__origin_id", "at"))

    def parties(run_id: Any, **when: Any) -> set[Any]:
        return set(shares.filter(target_id=run_id, **when).values_list("user_id", "group_id"))

    for run_id, origin_id, made_at in branches:
        # Where the owner took a copy back and left its original, that must not open the branch again.
        if origin_id and parties(origin_id, created_at__lte=made_at) <= parties(run_id):
            further = sessions.get(pk=origin_id).shared_as.values_list("id", flat=True)
            sessions.get(pk=run_id).shared_as.set([origin_id, *further])
    for run_id, _, made_at in branches:
        shares.filter(target_id=run_id, created_at__lte=made_at).delete()


class Migration(migrations.Migration):
    dependencies = [("flows", "0005_shared_as"), ("web", "0002_shares_and_webhooks")]

    operations = [migrations.RunPython(derive_access, migrations.RunPython.noop)]

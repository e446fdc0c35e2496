import json
import zlib
from typing import Any

from django.db import migrations

MOST_REPLAYED = 50


def add_manifests(apps: Any, schema_editor: Any) -> None:
    Project, FileChange, Manifest = (apps.get_model("projects", name) for name in ("Project", "FileChange", "Manifest"))
    database = schema_editor.connection.alias
    manifests = Manifest.objects.using(database)
    changes = FileChange.objects.using(database).values_list(
        "path", "blob_id", "blob__sha256", "blob__size", "executable"
    )
    for project in Project.objects.using(database).filter(version_count__gte=MOST_REPLAYED).only("id"):
        # By version: the last manifest, and the versions after it.
        since: dict[Any, tuple[Any, list[Any]]] = {None: (None, [])}
        for pk, parent in project.generations.exclude(version=None).order_by("version").values_list("pk", "parent"):
            start, replayed = since[parent]
            since[pk] = start, [*replayed, pk]
            if len(replayed) + 1 < MOST_REPLAYED:
                continue
            rows = json.loads(zlib.decompress(manifests.get(pk=start).compressed)) if start else []
            rows += [row for version in since[pk][1] for row in changes.filter(generation=version)]
            files = [row for _, row in sorted({row[0]: row for row in rows}.items()) if row[1]]
            manifests.update_or_create(pk=pk, defaults={"compressed": zlib.compress(json.dumps(files).encode(), 3)})
            since[pk] = pk, []


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_checkout")]

    operations = [migrations.RunPython(add_manifests, migrations.RunPython.noop)]

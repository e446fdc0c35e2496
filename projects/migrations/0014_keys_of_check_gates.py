"""Gives each open `check` gate the key of the step that its answer is for, which release 1.1.0 did not store."""

import hashlib
import json
from typing import Any

from django.db import migrations


def convert(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    logs = apps.get_model("engine", "StepExecutionLog").objects.using(alias)
    for gate in list(apps.get_model("engine", "Gate").objects.using(alias).filter(kind="check", closed_at=None)):
        if "key" not in gate.content:
            step_id = "test" if gate.content["generation_id"] == str(gate.run_id) else "test-parent"
            number = logs.filter(run=gate.run_id, kind="check", outcome="succeeded").count() + 1
            gate.content["key"] = f"{step_id}-{number}:{_digest(gate.content['command'])[:16]}"
            gate.content_hash = _digest(gate.content)
            gate.save(update_fields=["content", "content_hash"])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps([value], sort_keys=True).encode()).hexdigest()


class Migration(migrations.Migration):
    dependencies = [("projects", "0013_drafts_by_step")]

    operations = [migrations.RunPython(convert)]

"""An unfinished text moves from its cell's `progress` to one more step log, from which its work goes on."""

import hashlib
import json
from typing import Any

from django.db import migrations


def carry_over(run: Any, step_id: int | str, title: str, progress: dict[str, Any]) -> None:
    """A step that was looking things up gets one new prompt, which holds all that it had asked for."""
    sentences, look_up = progress["draft"]["shown"], progress["look_up"]
    data = {
        "sentences": sentences,
        "draft": progress["draft"] | {"shown": []},
        "numbers": sorted(sentence["marker"] for sentence in sentences),
        "notes": progress["notes"],
    }
    if look_up:
        data["look_up"] = {"round": look_up["round"], "around": look_up["around"]}
    thread = hashlib.sha256(json.dumps([progress["key"]]).encode()).hexdigest()[:16]
    run.refresh_from_db(fields=["last_log"])
    run.last_log += 1
    run.save(update_fields=["last_log"])
    run.logs.create(
        number=run.last_log,
        kind="compaction",
        step_id=f"{step_id}:upgrade",
        key=f"{thread}.upgrade",
        title=f"{title}: carry over the work so far",
        outcome="succeeded",
        output="The server was upgraded. The work goes on from its last finished step.",
        data=data,
    )


def carry_all_over(apps: Any, schema_editor: Any) -> None:
    def unfinished(model: str) -> Any:
        cells = apps.get_model("research", model).objects.using(schema_editor.connection.alias)
        return cells.exclude(progress={}).select_related("session__run").order_by("pk")

    for step in unfinished("ResearchStep"):
        carry_over(step.session.run, step.step_id, f"Step {step.step_id}", step.progress)
    for report in unfinished("Report"):
        carry_over(report.session.run, "report", "Write the report", report.progress)


class Migration(migrations.Migration):
    dependencies = [("engine", "0007_answering"), ("research", "0005_suggestions_as_runs")]

    operations = [migrations.RunPython(carry_all_over)]

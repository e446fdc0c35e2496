"""Gives each change that a model made the rows and the marks that a draft now has step by step.

Earlier drafts of one change were not kept, so all of the last belongs to the step that made it.
"""

from typing import Any

from django.db import migrations


def convert(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    generations = apps.get_model("projects", "Generation").objects.using(alias)
    all_logs = apps.get_model("engine", "StepExecutionLog").objects.using(alias).defer("prompt").order_by("number")
    step_change = apps.get_model("projects", "StepChange")
    for pk in list(generations.filter(source__in=("iterate", "generate", "merge", "ask")).values_list("pk", flat=True)):
        generation, logs = generations.get(pk=pk), list(all_logs.filter(run=pk, outcome="succeeded"))
        changes = list(generation.file_changes.using(alias).values("path", "blob_id", "executable"))
        proposals = [log for log in logs if log.result_type == "proposed" or log.step_id == "merge"]
        last = (proposals or logs)[-1:] if changes else []
        for log in logs:
            if (data := log.data) is None:
                continue
            if log in proposals or log in last:
                data["changed"] = [change["path"] for change in changes] if log in last else []
            # Its draft was thrown away by an adjustment, and the prompt that follows must not say otherwise.
            if log.model and generation.feedback and generation.changes is None and "tool_calls" not in data:
                data["anew"] = True
            if "tool_calls" in data:
                _as_todays_calls(data)
            all_logs.filter(pk=log.pk).update(data=data)
        rows = [step_change(generation_id=pk, key=log.key, **change) for log in last for change in changes]
        step_change.objects.using(alias).bulk_create(rows, batch_size=1000)


def _as_todays_calls(data: dict[str, Any]) -> None:
    for call, target in zip(data["tool_calls"], data["targets"], strict=True):
        arguments = call["arguments"]
        if call["name"] == "read":
            arguments |= {f"{end}_line": arguments[end] for end in ("first", "last") if end in arguments}
            arguments["written"] = True
        elif call["name"] == "grep":
            arguments |= {"pattern": arguments["text"], "written": True}
        elif call["name"] == "run":
            arguments["throwaway"], target["tool"] = True, "shell"


class Migration(migrations.Migration):
    dependencies = [("projects", "0012_findings")]

    operations = [migrations.RunPython(convert)]

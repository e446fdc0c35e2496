"""Moves where each unfinished generation stands out of `progress`, into its step logs and its draft's own fields.

No log is added, and none loses anything: replies only gain keys in `data`.
"""

from typing import Any

from django.db import migrations, models

SEEN = ("whole", "excerpted", "outlined", "file_count", "partial")
# The next prompt works these out from other rows.
DERIVED_NEWS = ("The person has seen the draft, and says: ", "None of your edits was applied. Give them all")
ROOM = 32_000  # It was not stored. A prompt that overflows is written anew.


def convert(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    generations = apps.get_model("projects", "Generation").objects.using(alias)
    logs = apps.get_model("engine", "StepExecutionLog").objects.using(alias).defer("prompt").order_by("number")
    gates = apps.get_model("engine", "Gate").objects.using(alias)
    for pk in list(generations.exclude(run__status__in=("completed", "rejected")).values_list("pk", flat=True)):
        generation = generations.get(pk=pk)
        adjusted = list(gates.filter(run=pk, decision="adjust").values_list("closed_at", flat=True))
        _convert_logs(list(logs.filter(run=pk, outcome__in=("succeeded", "invalid"))), generation.progress, adjusted)
        _convert_draft(generation)


def _convert_draft(generation: Any) -> None:
    progress = generation.progress
    if generation.parent_id is None and not progress:
        generation.feedback = []  # Release 1.0.0 kept a new project's last refusal there.
    if generation.changes is not None:
        moves = {move["from"]: move["to"] for move in generation.changes["renamed"]}
        kept = {name: progress[name] for name in ("rewritten", "weakened", "new_setup") if progress.get(name)}
        generation.draft_edit = {"renames": progress.get("renames", moves)} | kept
    generation.accepted_setup = progress.get("accepted_setup", "")
    generation.save()


def _convert_logs(logs: list[Any], progress: dict[str, Any], adjusted: list[Any]) -> None:
    replies = [log for log in logs if log.step_id in ("edit", "repair", "answer")]
    last = max((log.number for log in replies if log.outcome == "succeeded"), default=0)
    for log in replies:
        old = log.data or {}
        # Release 1.0.0 did not store what a prompt showed, so none of its prompts can be grown.
        new = {"shown": {name: old[name] for name in SEEN if name in old}, "anew": not old}
        new["adjustments"] = sum(at < log.created_at for at in adjusted)
        if log.number == last:
            new |= _still_owed(progress, log.number)
        log.data = old | new
        log.save(update_fields=["data"])


def _still_owed(progress: dict[str, Any], number: int) -> dict[str, Any]:
    """What the model had yet to be given for its last reply."""
    news = [text for text in progress.get("news", []) if text != progress["fault"]]
    owed: dict[str, Any] = {"told": "\n\n".join(text for text in news if not text.startswith(DERIVED_NEWS))}
    calls = [("ask", {"question": progress["asking"]})] if progress.get("asking") else []
    for path, lines in progress.get("reads", []):
        calls.append(("read", {"path": path} | ({"first": lines[0], "last": lines[1]} if lines else {})))
    calls += [("grep", {"text": text}) for text in progress.get("greps", [])]
    calls += [("run", {"command": command}) for command in progress.get("commands", [])]
    if calls:
        owed["tool_calls"] = [
            {"id": f"log{number}.{at}", "name": name, "arguments": arguments, "problem": ""}
            for at, (name, arguments) in enumerate(calls, 1)
        ]
        owed |= {"targets": [{"server": None, "tool": name} for name, _ in calls], "room": ROOM}
    return owed


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0006_children_and_steering"),
        ("projects", "0007_checkout_state"),
    ]

    operations = [
        migrations.RenameField(model_name="generation", old_name="question", new_name="to_review"),
        migrations.AlterField(
            model_name="generation",
            name="to_review",
            field=models.JSONField(
                blank=True, help_text="The draft's diff and losses, until it is decided.", null=True
            ),
        ),
        migrations.AddField(
            model_name="generation",
            name="draft_edit",
            field=models.JSONField(blank=True, default=dict, help_text="What the draft moves, rewrites and weakens."),
        ),
        migrations.AddField(
            model_name="generation",
            name="accepted_setup",
            field=models.CharField(blank=True, help_text="A hash of the dependencies last approved.", max_length=64),
        ),
        migrations.RunPython(convert),
    ]

"""Copies of the bundled Interview ended on any answer that held DONE, as in ABANDONED."""

from typing import Any

from django.db import migrations

INSTRUCTION = "Answer in your own words. Write DONE to end the interview."
RELEASED = {"type": "contains", "text": "DONE"}


def end_on_the_word(apps: Any, schema_editor: Any) -> None:
    flows = apps.get_model("flows", "Flow").objects
    for flow_id, steps in list(flows.filter(steps__icontains=INSTRUCTION).values_list("id", "steps")):
        for step in steps:
            logic = step.get("logic_config", {})
            if step.get("instruction") == INSTRUCTION and logic.get("exit_condition") == RELEASED:
                logic["exit_condition"]["type"] = "word"
        flows.filter(id=flow_id).update(steps=steps)


class Migration(migrations.Migration):
    dependencies = [("flows", "0002_revisions")]

    operations = [migrations.RunPython(end_on_the_word, migrations.RunPython.noop)]

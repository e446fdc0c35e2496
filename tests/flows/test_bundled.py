"""The flows that every user is given."""

from importlib import import_module

import pytest
from django.apps import apps

from flows.actions import bundled_flow
from flows.definition import ExitCondition
from flows.loops import LoopConfig


@pytest.mark.parametrize(
    ("answer", "ends"),
    [
        ("DONE", True),
        ("That is all. **DONE**.", True),
        ("_DONE_", True),
        ("ABANDONED", False),
        ("UNDONE", False),
        ("DONEGAL", False),
        ("It is done.", False),
    ],
)
def test_a_word_ends_a_loop_only_when_it_stands_alone(answer, ends):
    assert (
        LoopConfig(1, 1, 2, exit_condition=ExitCondition(type="word", text="DONE")).exit_condition_met(answer) == ends
    )


def test_a_released_copy_of_the_interview_is_migrated_to_end_on_the_word(user):
    copy = bundled_flow(user, "interview")
    current = copy.steps[1]["logic_config"]["exit_condition"].copy()
    copy.steps[1]["logic_config"]["exit_condition"]["type"] = "contains"
    copy.save()
    import_module("flows.migrations.0003_interview_ends_on_a_word").end_on_the_word(apps, None)
    copy.refresh_from_db()
    assert copy.steps[1]["logic_config"]["exit_condition"] == current == {"type": "word", "text": "DONE"}

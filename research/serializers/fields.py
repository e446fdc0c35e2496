from typing import Any

from rest_framework import serializers

from research import limits
from research.sheet.columns import TYPES
from web.api.serializers import BoundedList, ClosedSerializer

CELL_STATUSES = ["pending", "stale", "running", "completed", "failed"]


def step_id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=limits.STEP_ID, **options)


def step_ids(**options: Any) -> BoundedList:
    return BoundedList(child=step_id_field(), max_length=limits.PLAN_STEPS, **options)


def written(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=limits.WRITTEN_CHARACTERS, trim_whitespace=False, **options)


def version_field() -> serializers.IntegerField:
    meaning = "The version that the text started from, whose quotes its markers cite. The latest unless given."
    return serializers.IntegerField(min_value=0, max_value=10**9, required=False, allow_null=True, help_text=meaning)


class StepColumnSerializer(ClosedSerializer):
    advice = "A step's column takes name, ask, type and choices."

    name = serializers.CharField()
    ask = serializers.CharField(help_text="A question about one source.")
    type = serializers.ChoiceField(TYPES, required=False, allow_null=True)
    choices = BoundedList(child=serializers.CharField(), max_length=limits.CHOICES, required=False, allow_null=True)


def columns_field(**options: Any) -> BoundedList:
    meaning = "With any, the step is for each source: a table asks them of every one."
    return BoundedList(child=StepColumnSerializer(), max_length=limits.COLUMNS, help_text=meaning, **options)


class PlannedStepSerializer(serializers.Serializer):
    step_id = step_id_field()
    goal = serializers.CharField(max_length=limits.GOAL_CHARACTERS)
    depends_on = step_ids(required=False, allow_null=True)
    columns = columns_field(required=False, allow_null=True)


def inputs_field() -> serializers.CharField:
    help_text = "The `inputs` that the text had when you began. If they have changed since, your text is stale."
    return serializers.CharField(required=False, allow_null=True, max_length=64, help_text=help_text)

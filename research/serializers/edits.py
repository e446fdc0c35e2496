from typing import Any

from rest_framework import serializers

from engine.models import Status
from knowledge.answers.serializers import PROGRESS
from research import limits
from research.serializers.fields import (
    PlannedStepSerializer,
    columns_field,
    inputs_field,
    step_id_field,
    step_ids,
    version_field,
    written,
)
from web.api.serializers import BoundedList


class DocumentSerializer(serializers.Serializer):
    content = serializers.CharField()
    revision = serializers.IntegerField()


class DryRunSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=False, help_text="Say what would rerun, and change nothing.")


class RerunSerializer(DryRunSerializer):
    regenerate_report = serializers.BooleanField(default=True)


class ChangeSerializer(RerunSerializer):
    revision = serializers.IntegerField(min_value=0, required=False, allow_null=True)


class StepChangeSerializer(serializers.Serializer):
    goal = serializers.CharField(required=False, allow_null=True, max_length=limits.GOAL_CHARACTERS)
    depends_on = step_ids(required=False, allow_null=True)
    columns = columns_field(required=False, allow_null=True)
    findings = written(required=False, allow_null=True, help_text="Pins them.")
    version = version_field()
    inputs = inputs_field()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if all(attrs.get(name) is None for name in ("goal", "depends_on", "columns", "findings")):
            raise serializers.ValidationError("Send a goal, depends_on, columns or findings.")
        return attrs


class EditStepSerializer(StepChangeSerializer, RerunSerializer):
    revision = serializers.IntegerField(min_value=0)


class NamedStepChangeSerializer(StepChangeSerializer):
    step_id = step_id_field()


class EditStepsSerializer(RerunSerializer):
    revision = serializers.IntegerField(min_value=0)
    steps = BoundedList(child=NamedStepChangeSerializer(), min_length=1, max_length=limits.PLAN_STEPS)


class NewStepSerializer(PlannedStepSerializer, ChangeSerializer):
    step_id = step_id_field(required=False, help_text="The next free one unless given.")


class EditReportSerializer(DryRunSerializer):
    revision = serializers.IntegerField(min_value=0)
    content = written(help_text="Pins it.")
    version = version_field()
    inputs = inputs_field()


class RestoreReportSerializer(DryRunSerializer):
    version = serializers.IntegerField(min_value=1, max_value=10**9)
    revision = serializers.IntegerField(min_value=0, required=False, allow_null=True)


class RestoreFindingsSerializer(RestoreReportSerializer, RerunSerializer):
    pass


class RangeSerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0)
    end = serializers.IntegerField(min_value=0)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["end"] < attrs["start"]:
            raise serializers.ValidationError("The range ends before it starts.")
        return attrs


class SelectionSerializer(ChangeSerializer):
    session_id = serializers.UUIDField(required=False, allow_null=True)
    batch_id = serializers.UUIDField(required=False, allow_null=True, help_text="Of a batch with one session.")
    phase_key = serializers.CharField(required=False, allow_null=True, max_length=100)
    phase = serializers.CharField(required=False, allow_null=True, max_length=100, help_text="The same as phase_key.")
    step_id = step_id_field(required=False, allow_null=True, help_text="Without phase_key, the range is in its goal.")
    selected_range = RangeSerializer(help_text="In Unicode code points.")
    selected_text = written(allow_blank=True)
    replacement_text = written(allow_blank=True)
    version = serializers.IntegerField(
        min_value=0, required=False, allow_null=True, help_text="Refuse the edit if the text is at another."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (attrs.get("session_id") or attrs.get("batch_id")):
            raise serializers.ValidationError({"session_id": "Send session_id or batch_id."})
        step_key = None if attrs.get("step_id") is None else f"phase3_step_{attrs['step_id']}"
        attrs["phase_key"] = attrs.get("phase_key") or attrs.get("phase") or step_key
        if not attrs["phase_key"]:
            raise serializers.ValidationError({"phase_key": "Send phase_key or step_id."})
        return attrs


class EditMetadataSerializer(serializers.Serializer):
    step_rerun_required = serializers.BooleanField()
    step_rerun_status = serializers.ChoiceField(PROGRESS, allow_null=True, help_text="Of the stale steps as a whole.")
    step_rerun_error = serializers.CharField(allow_null=True)
    step_id = serializers.IntegerField(allow_null=True)
    old_goal = serializers.CharField(allow_null=True)
    new_goal = serializers.CharField(allow_null=True)
    stale_steps = step_ids(help_text="They rerun, unless what they read comes out unchanged.")
    flagged_steps = step_ids(help_text="Stale too, but pinned.")
    report_rerun_required = serializers.BooleanField()
    report_flagged = serializers.BooleanField(help_text="The report is stale too, but pinned.")
    estimated_calls = serializers.IntegerField(
        help_text="The most that it takes, without look-ups, retries and repairs. A row of a table counts as one."
    )
    report_calls = serializers.IntegerField(help_text="Those of them that are for the report.")
    look_up_calls = serializers.IntegerField(help_text="The most that look-ups can add.")
    dry_run = serializers.BooleanField()


class EditedSerializer(serializers.Serializer):
    session_id = serializers.UUIDField()
    status = serializers.ChoiceField(Status.values, help_text="Of the run.")
    revision = serializers.IntegerField()
    metadata = EditMetadataSerializer(source="*")

from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from engine.models import Run, Status
from knowledge.citations.serializers import CitationSerializer
from research import limits
from research.models import KIND, Cell
from research.sheet import Sheet, Stage
from web.api.serializers import BoundedList, RunSerializer, StartSerializer, shows

CELL_STATUSES = ["pending", "stale", "running", "completed", "failed"]
PROGRESS = ["queued", "running", "completed", "failed"]


def _step_id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=limits.STEP_ID, **options)


def _step_ids(**options: Any) -> BoundedList:
    return BoundedList(child=_step_id(), max_length=limits.PLAN_STEPS, **options)


def _written(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=limits.WRITTEN_CHARACTERS, trim_whitespace=False, **options)


def _version() -> serializers.IntegerField:
    meaning = "The version that the text started from, whose quotes its markers cite. The latest unless given."
    return serializers.IntegerField(min_value=0, max_value=10**9, required=False, allow_null=True, help_text=meaning)


class PlannedStepSerializer(serializers.Serializer):
    step_id = _step_id()
    goal = serializers.CharField(max_length=limits.GOAL_CHARACTERS)
    depends_on = _step_ids(required=False, allow_null=True)


class NewResearchSerializer(StartSerializer):
    batch_id = serializers.UUIDField()
    question = serializers.CharField(max_length=limits.QUESTION_CHARACTERS)
    style = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=limits.GOAL_CHARACTERS)  # type: ignore[assignment]
    web_search = serializers.BooleanField(default=False)
    auto_approve = serializers.BooleanField(default=False)
    plan = BoundedList(
        child=PlannedStepSerializer(), required=False, allow_null=True, min_length=1, max_length=limits.PLAN_STEPS
    )


class CellSerializer(serializers.Serializer):
    status = serializers.ChoiceField(CELL_STATUSES)
    stale = serializers.BooleanField(help_text="What it was made from has changed, or may be about to.")
    pinned = serializers.BooleanField(help_text="A person wrote it.")
    version = serializers.IntegerField()
    rerun_status = serializers.ChoiceField(PROGRESS, allow_null=True)
    error = serializers.CharField(allow_null=True)
    citations = CitationSerializer(many=True)


class ResearchStepSerializer(PlannedStepSerializer, CellSerializer):
    depends_on = _step_ids()
    findings = serializers.CharField(allow_null=True)


class ReportSerializer(CellSerializer):
    content = serializers.CharField()
    cut = serializers.BooleanField(help_text="The model stopped at its output limit.")


class SourceNameSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    title = serializers.CharField()


@shows(KIND)
class ResearchSerializer(RunSerializer):
    batch_id = serializers.UUIDField(source="research.batch_id")
    question = serializers.CharField(source="research.question")
    style = serializers.CharField(source="research.style")  # type: ignore[assignment]
    web_search = serializers.BooleanField(source="research.web_search")
    stage = serializers.ChoiceField(Stage.values, source="research.stage", help_text="Where the plan stands.")
    revision = serializers.IntegerField(source="research.revision")
    steps = ResearchStepSerializer(many=True, read_only=True)
    report = ReportSerializer(read_only=True, allow_null=True)
    sources_changed = serializers.BooleanField(
        read_only=True, help_text="The batch has sources that refresh would add."
    )
    unused_sources = SourceNameSerializer(many=True, read_only=True)

    def to_representation(self, run: Run) -> dict[str, Any]:
        sheet = Sheet.load(run)
        steps = [
            planned | _cell(sheet, step) | {"findings": step.artifact.content if step.artifact else None}
            for planned in sheet.outline
            for step in [sheet.steps[planned["step_id"]]]
        ]
        report = sheet.report
        text = {"content": report.cited.text, "cut": report.notes.get("cut", False)}
        return super().to_representation(run) | {
            "steps": steps,
            "report": text | _cell(sheet, report) if report.artifact else None,
            "sources_changed": sheet.new_sources().exists(),
            "unused_sources": SourceNameSerializer(sheet.unused_sources(), many=True).data,
        }


def _cell(sheet: Sheet, cell: Cell) -> dict[str, Any]:
    own = {"version": cell.version, "pinned": cell.pinned, "citations": cell.cited.citations}
    return asdict(sheet.state(cell)) | own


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
    depends_on = _step_ids(required=False, allow_null=True)
    findings = _written(required=False, allow_null=True, help_text="Pins them.")
    version = _version()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if all(attrs.get(name) is None for name in ("goal", "depends_on", "findings")):
            raise serializers.ValidationError("Send a goal, depends_on or findings.")
        return attrs


class EditStepSerializer(StepChangeSerializer, RerunSerializer):
    revision = serializers.IntegerField(min_value=0)


class NamedStepChangeSerializer(StepChangeSerializer):
    step_id = _step_id()


class EditStepsSerializer(RerunSerializer):
    revision = serializers.IntegerField(min_value=0)
    steps = BoundedList(child=NamedStepChangeSerializer(), min_length=1, max_length=limits.PLAN_STEPS)


class NewStepSerializer(PlannedStepSerializer, ChangeSerializer):
    step_id = _step_id(required=False, help_text="The next free one unless given.")


class EditReportSerializer(DryRunSerializer):
    revision = serializers.IntegerField(min_value=0)
    content = _written(help_text="Pins it.")
    version = _version()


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
    step_id = _step_id(required=False, allow_null=True, help_text="Without phase_key, the range is in its goal.")
    selected_range = RangeSerializer(help_text="In Unicode code points.")
    selected_text = _written(allow_blank=True)
    replacement_text = _written(allow_blank=True)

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
    stale_steps = _step_ids(help_text="They rerun, unless what they read comes out unchanged.")
    flagged_steps = _step_ids(help_text="Stale too, but pinned.")
    report_rerun_required = serializers.BooleanField()
    estimated_calls = serializers.IntegerField(help_text="The most that it takes, without retries and repairs.")
    dry_run = serializers.BooleanField()


class EditedSerializer(serializers.Serializer):
    session_id = serializers.UUIDField()
    status = serializers.ChoiceField(Status.values, help_text="Of the run.")
    revision = serializers.IntegerField()
    metadata = EditMetadataSerializer(source="*")

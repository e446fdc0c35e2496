from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.conversation import CallStatus
from engine.models import Run
from flows.access import definition_for
from flows.definition import MAX_PROMPT, FlowRole, FlowStep
from flows.models import KIND, REVISION_HELP, Flow, Role
from flows.transcript.calls import tool_logs
from flows.transcript.coverage import coverage_of
from flows.transcript.remarks import remarks_by_turn
from knowledge.answers.serializers import AnswersField, FollowUpSerializer
from knowledge.citations.serializers import CitationSerializer
from knowledge.reading.serializers import CoverageSerializer, coverage_field
from web.api.serializers import (
    MAX_TEXT,
    GateSerializer,
    OptionalText,
    RunSerializer,
    StartSerializer,
    reader_of,
    replace_models_field,
    shows,
)


@extend_schema_field(FlowRole)  # type: ignore[arg-type]
class RoleField(serializers.JSONField):
    pass


@extend_schema_field(FlowStep)  # type: ignore[arg-type]
class StepField(serializers.JSONField):
    pass


class RevisionSerializer(serializers.Serializer):
    revision = serializers.IntegerField(required=False, allow_null=True, help_text=REVISION_HELP)


class FlowSerializer(serializers.ModelSerializer):
    # For output and the schema. Input is checked by `flows.definition.validation`.
    roles = serializers.ListField(child=RoleField())
    steps = serializers.ListField(child=StepField())

    class Meta:
        model = Flow
        fields = ["id", "name", "description", "roles", "steps", "revision", "created_at", "updated_at"]
        read_only_fields = ["created_at"]


class RoleSerializer(serializers.ModelSerializer):
    prompt = serializers.CharField(required=False, allow_blank=True, max_length=MAX_PROMPT)
    model = OptionalText(required=False, allow_blank=True, max_length=500)
    revision = serializers.IntegerField(required=False, help_text=REVISION_HELP)

    class Meta:
        model = Role
        fields = ["id", "name", "prompt", "model", "human", "revision", "created_at"]
        read_only_fields = ["created_at"]


class NewSessionSerializer(StartSerializer):
    flow_id = serializers.UUIDField()
    topic = serializers.CharField(max_length=MAX_TEXT)
    autoplay = serializers.BooleanField(default=False)
    batch_id = serializers.UUIDField(required=False, allow_null=True, help_text="Documents for the roles to cite.")
    cast = serializers.DictField(
        child=serializers.CharField(), required=False, allow_null=True, help_text='Role name to role id, or "human".'
    )


class BranchSerializer(StartSerializer):
    message_id = serializers.UUIDField()
    content = serializers.CharField(required=False, allow_null=True, max_length=MAX_TEXT, trim_whitespace=False)
    autoplay = serializers.BooleanField(default=False)
    replace_models = replace_models_field()


class LoopDecisionSerializer(serializers.Serializer):
    """Empty on a step with no loop."""

    next_step_order = serializers.IntegerField(required=False)
    executed_loops = serializers.IntegerField(required=False)
    max_loops = serializers.IntegerField(required=False)
    max_loops_reached = serializers.BooleanField(required=False)
    loop_mode = serializers.ChoiceField(["iteration", "round"], required=False)
    exit_condition_met = serializers.BooleanField(required=False)


class ExecutionInfoSerializer(serializers.Serializer):
    step_executed = serializers.IntegerField()
    next_step_order = serializers.IntegerField(allow_null=True)
    current_round = serializers.IntegerField()
    executed_steps_count = serializers.IntegerField()
    is_finished = serializers.BooleanField()
    flow_logic_applied = LoopDecisionSerializer()


class MessageSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Also the id of its step log.")
    step_order = serializers.IntegerField()
    speaker = serializers.CharField(source="title")
    content = serializers.CharField()
    data = serializers.JSONField(  # type: ignore[assignment]
        source="value", allow_null=True, help_text="The validated value, if the step has an `output` schema."
    )
    citations = CitationSerializer(many=True)
    doubts = serializers.ListField(
        child=serializers.CharField(), help_text="The texts of a typed value or other data whose figures are in doubt."
    )
    loop_iteration = serializers.IntegerField(allow_null=True)
    max_loops = serializers.IntegerField(allow_null=True)
    result_type = OptionalText()
    cut = serializers.BooleanField(help_text="The model stopped at its output limit.")
    model = OptionalText(help_text="Null if a person wrote it.")
    author_name = serializers.CharField(allow_null=True, help_text="The person who wrote it.")
    created_at = serializers.DateTimeField()


class PlayedStepSerializer(serializers.Serializer):
    message = MessageSerializer(allow_null=True)
    execution_info = ExecutionInfoSerializer(allow_null=True)
    gate = GateSerializer(allow_null=True)


@shows(KIND)
class SessionSerializer(RunSerializer):
    flow_id = serializers.UUIDField(source="session.flow_id", allow_null=True)
    flow_name = serializers.CharField(source="session.definition.name")
    topic = serializers.CharField(source="session.topic")
    origin_id = serializers.UUIDField(source="session.origin_id", allow_null=True, help_text="Of a branch.")
    batch_id = serializers.UUIDField(source="session.batch_id", allow_null=True)
    result = serializers.JSONField(source="session.result", allow_null=True, help_text="The last `data` of a message.")
    next_step_order = serializers.IntegerField(read_only=True, allow_null=True)
    current_round = serializers.IntegerField(read_only=True)
    executed_steps_count = serializers.IntegerField(read_only=True)
    answers = AnswersField(child=FollowUpSerializer(), read_only=True)
    coverage = serializers.SerializerMethodField()

    @extend_schema_field(coverage_field())
    def get_coverage(self, run: Run) -> Any:
        return CoverageSerializer(coverage_of(run.session).sources, many=True).data

    def to_representation(self, run: Run) -> dict[str, Any]:
        last = run.session.messages.only("step_id", "labels").last()
        first = run.session.definition["steps"][0]["order"]
        info = (
            last.execution_info if last else {"next_step_order": first, "current_round": 0, "executed_steps_count": 0}
        )
        position = {name: info[name] for name in ("next_step_order", "current_round", "executed_steps_count")}
        return super().to_representation(run) | position


class ToolCallSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Also the id of its step log.")
    turn = serializers.IntegerField(source="labels.turn", help_text="Which message it led up to, counted from 1.")
    speaker = serializers.CharField(source="labels.speaker")
    server = serializers.CharField(source="data.server", allow_null=True)
    tool = serializers.CharField(source="data.tool")
    arguments = serializers.DictField(source="data.arguments")
    status = serializers.CharField(source="labels.status", help_text=", ".join(CallStatus))
    result = serializers.CharField(source="output", help_text="What the model was told.")
    child_id = serializers.UUIDField(source="data.child_id", allow_null=True, help_text="The run that it started.")
    created_at = serializers.DateTimeField()


class ToolSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="What a role's `tools` calls it.")
    server = serializers.CharField(allow_null=True)
    description = serializers.CharField()
    parameters = serializers.DictField(help_text="A JSON Schema.")
    read_only = serializers.BooleanField(help_text="Any other waits for approval.")  # type: ignore[assignment]


class ToolServerSerializer(serializers.Serializer):
    name = serializers.CharField()
    problem = OptionalText(help_text="Why its tools are not listed.")
    left_out = serializers.ListField(child=serializers.CharField(), help_text="Each tool that cannot be used, and why.")


class ToolListSerializer(serializers.Serializer):
    results = ToolSerializer(many=True)
    next = serializers.CharField(allow_null=True, help_text="Always null: there is one page.")
    servers = ToolServerSerializer(many=True)


class ExportedRemarkSerializer(serializers.Serializer):
    turn = serializers.IntegerField(help_text="Which message it came before, counted from 1.")
    author_name = serializers.CharField(source="log.labels.author")
    text = serializers.CharField(source="log.output")
    created_at = serializers.DateTimeField(source="log.created_at")


class SessionExportSerializer(SessionSerializer):
    flow = serializers.SerializerMethodField()
    messages = MessageSerializer(source="session.messages", many=True)
    tool_calls = serializers.SerializerMethodField()
    steering = serializers.SerializerMethodField(help_text="What people said to the session while it played.")

    @extend_schema_field(serializers.DictField())
    def get_flow(self, run: Run) -> dict[str, Any]:
        return definition_for(reader_of(self), run.session)

    @extend_schema_field(ToolCallSerializer(many=True))
    def get_tool_calls(self, run: Run) -> Any:
        return ToolCallSerializer(tool_logs(run), many=True).data

    @extend_schema_field(ExportedRemarkSerializer(many=True))
    def get_steering(self, run: Run) -> Any:
        said = [{"turn": turn, "log": log} for turn, logs in remarks_by_turn(run.session).items() for log in logs]
        return ExportedRemarkSerializer(said, many=True).data

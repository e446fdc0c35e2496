import math
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.budget import budget_of
from engine.models import Artifact, Decision, Gate, PauseReason, Run, Status, StepExecutionLog, StepKind
from engine.store.stored_prompts import read_prompt
from web.prompts import content_for, sees_prompts, without_prompt

MAX_TEXT = 1_000_000
MAX_FEEDBACK = 20_000


def reader_of(serializer: serializers.Field) -> UUID | None:
    """Who is shown the answer. Without a request in its context, a serializer shows no prompt and no memory."""
    request = serializer.context.get("request")
    return request.user.pk if request else None


class OptionalText(serializers.CharField):
    """Stored as an empty string, shown as null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, **kwargs)

    def to_representation(self, value: Any) -> Any:
        return str(value) or None


class BoundedList(serializers.ListField):
    """Refuses a list that is too long before it checks each item."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class ClosedSerializer(serializers.Serializer):
    # Refuses an unknown field: ignored, a misspelt limit would be no limit, and a misspelt agent get another model.
    advice: str

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise serializers.ValidationError({unknown[0]: [self.advice]})
        return super().to_internal_value(data)


def model_field(**kwargs: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_null=True, allow_blank=True, max_length=500, **kwargs)


def replace_models_field(help_text: str = "As for `control`.") -> serializers.DictField:
    child = serializers.CharField(max_length=500)
    return serializers.DictField(child=child, required=False, allow_null=True, help_text=help_text)


class BudgetSerializer(ClosedSerializer):
    advice = "A budget takes calls, tokens and cost."

    calls = serializers.IntegerField(min_value=0, max_value=10**12, required=False, allow_null=True)
    tokens = serializers.IntegerField(min_value=0, max_value=10**15, required=False, allow_null=True)
    cost = serializers.FloatField(min_value=0, max_value=10**9, required=False, allow_null=True, help_text="Dollars.")

    def validate_cost(self, cost: float | None) -> float | None:
        if cost is not None and math.isnan(cost):
            raise serializers.ValidationError("A valid number is required.")
        return cost


class StartSerializer(serializers.Serializer):
    # What every request that starts a run takes. Pass both on to `engine.actions.new_run`.
    model = model_field()
    budget = BudgetSerializer(required=False, allow_null=True)


class ControlSerializer(StartSerializer):
    action = serializers.ChoiceField(["pause", "resume", "cancel", "retry", "update"])
    replace_models = replace_models_field("From a model that the run calls to the one to call instead.")


class RemarkSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=MAX_FEEDBACK)
    interrupt = serializers.BooleanField(default=False, help_text="Abort a model call in flight, and make it again.")


class AnswerSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(Decision.values, required=False, allow_blank=True, allow_null=True)
    feedback = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=MAX_FEEDBACK)
    text = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=MAX_TEXT, trim_whitespace=False
    )
    result = serializers.JSONField(required=False, allow_null=True, help_text="For a gate that `takes_result`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in attrs.items() if value is not None}


class UsageSerializer(serializers.Serializer):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cached_tokens = serializers.IntegerField(help_text="The part of the input that a provider's cache held.")
    cost = serializers.FloatField(allow_null=True, help_text="Dollars, or null if a call had no price.")
    estimated = serializers.BooleanField(source="usage_estimated", help_text="Some token counts are estimates.")


class GateSerializer(serializers.ModelSerializer):
    run_id = serializers.UUIDField(help_text="The run that asks, which may be a child of the one that shows it.")
    content = serializers.DictField()
    decisions = serializers.ListField(child=serializers.ChoiceField(Decision.values))

    class Meta:
        model = Gate
        fields = read_only_fields = [
            *("id", "run_id", "kind", "content", "decisions", "takes_text", "takes_result", "opened_at"),
        ]

    def to_representation(self, gate: Gate) -> dict[str, Any]:
        shown = super().to_representation(gate)
        return shown | {"content": content_for(reader_of(self), gate.run, shown["content"])}


class GateRecordSerializer(GateSerializer):
    decision = OptionalText()
    decided_by = serializers.CharField(source="decided_by.username", allow_null=True, default=None)

    class Meta(GateSerializer.Meta):
        fields = read_only_fields = [
            *GateSerializer.Meta.fields,
            *("closed_at", "withdrawn", "decided_by", "decision", "feedback", "text", "result"),
        ]


class RunSerializer(serializers.Serializer):
    # Each kind of work subclasses this, and the instance is always the Run. (A docstring would show in the schema.)
    id = serializers.UUIDField()
    kind = serializers.CharField()
    title = serializers.CharField()
    status = serializers.ChoiceField(Status.values)
    pause_reason = OptionalText(help_text=" or ".join(PauseReason.values))
    error = OptionalText()
    answering = serializers.BooleanField(help_text="A question about it is being answered, whatever its status.")
    gate = GateSerializer(source="awaited_gate", allow_null=True)
    parent_id = serializers.UUIDField(allow_null=True, help_text="The run that started it.")
    model = serializers.CharField()
    replaced_models = serializers.DictField(child=serializers.CharField())
    usage = UsageSerializer(source="*")
    budget = serializers.SerializerMethodField()
    last_seq = serializers.IntegerField()
    created_at = serializers.DateTimeField()

    @extend_schema_field(BudgetSerializer)
    def get_budget(self, run: Run) -> dict[str, Any]:
        return budget_of(run)


class TitleSerializer(serializers.Serializer):
    title = serializers.CharField(max_length=200)


class RunResultSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="Markdown, with its references.")
    data = serializers.JSONField(  # type: ignore[assignment]
        allow_null=True, help_text="By kind. Of one that cites: its bare `content`, and its `citations`."
    )


S = TypeVar("S", bound=type[RunSerializer])
_BY_KIND: dict[str, type[RunSerializer]] = {}


def shows(kind: str) -> Callable[[S], S]:
    """Make this the serializer for one run of a kind, on every route that answers with one."""

    def register(serializer: S) -> S:
        _BY_KIND[kind] = serializer
        return serializer

    return register


def show_run(run: Run, request: Any = None) -> dict[str, Any]:
    return _BY_KIND.get(run.kind, RunSerializer)(run, context={"request": request}).data


class StepLogSerializer(serializers.ModelSerializer):
    model = OptionalText()
    error = OptionalText()
    result_type = OptionalText()
    labels = serializers.DictField()
    kind = serializers.CharField(help_text=", ".join(StepKind.values))
    omitted = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = StepExecutionLog
        fields = read_only_fields = [
            *("id", "number", "step_id", "key", "title", "outcome", "model", "output", "cut", "omitted"),
            *("input_tokens", "output_tokens", "usage_estimated", "cost", "duration_ms", "error"),
            *("kind", "data", "cached_tokens", "loop_iteration", "result_type", "labels", "created_at"),
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Asked once for a whole list.
        self._sees_prompts = cache(lambda run: sees_prompts(reader_of(self), run))

    def to_representation(self, log: StepExecutionLog) -> dict[str, Any]:
        return super().to_representation(log if self._sees_prompts(log.run) else without_prompt(log))


class PromptMessageSerializer(serializers.Serializer):
    role = serializers.ChoiceField(["system", "user", "assistant", "tool"])
    content = serializers.CharField()
    tool_calls = serializers.ListField(child=serializers.DictField(), required=False, help_text="id, name, arguments.")
    tool_call_id = serializers.CharField(required=False, help_text="The call that a tool's turn answers.")


class StepLogDetailSerializer(StepLogSerializer):
    prompt = serializers.SerializerMethodField()
    prompt_hidden = serializers.SerializerMethodField(
        help_text="Your share lacks `prompts`, so `prompt`, `reasoning` and `omitted` are empty."
    )

    class Meta(StepLogSerializer.Meta):
        fields = read_only_fields = [*StepLogSerializer.Meta.fields, "reasoning", "prompt", "prompt_hidden"]

    def get_prompt_hidden(self, log: StepExecutionLog) -> bool:
        return not self._sees_prompts(log.run)

    @extend_schema_field(PromptMessageSerializer(many=True))
    def get_prompt(self, log: StepExecutionLog) -> list[dict[str, Any]]:
        turns = []
        for message in read_prompt(log):
            calls = [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in message.tool_calls]
            tools = {"tool_calls": calls, "tool_call_id": message.tool_call_id}
            turns.append({"role": message.role, "content": message.content} | {k: v for k, v in tools.items() if v})
        return turns


class ArtifactSerializer(serializers.ModelSerializer):
    author_name = serializers.CharField(source="written_by.username", allow_null=True, default=None)

    class Meta:
        model = Artifact
        fields = read_only_fields = ["id", "name", "version", "author", "author_name", "content", "data", "created_at"]

    def to_representation(self, artifact: Artifact) -> dict[str, Any]:
        shown = super().to_representation(artifact)
        return shown | {"data": content_for(reader_of(self), artifact.run, shown["data"])}


class ModelSpecSerializer(serializers.Serializer):
    id = serializers.CharField()
    provider = serializers.CharField()
    name = serializers.CharField()
    context = serializers.IntegerField(help_text="Tokens.")  # type: ignore[assignment]
    price = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="Dollars per million tokens, in and out."
    )
    default = serializers.BooleanField()
    starter = serializers.BooleanField()
    notice = serializers.CharField(allow_null=True)

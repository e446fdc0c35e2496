from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.models import Decision, Run
from planning import memory, report
from planning.models import KIND, MAX_ITERATIONS, Note, Reason
from planning.verdicts import SEVERITIES
from web.api.serializers import (
    MAX_FEEDBACK,
    AnswerSerializer,
    BoundedList,
    OptionalText,
    RunSerializer,
    StartSerializer,
    shows,
)

MAX_GOAL = 200_000
MAX_NOTE = 200_000
MAX_SELECTED = 200


def _selection(what: str) -> BoundedList:
    return BoundedList(
        child=serializers.UUIDField(), required=False, allow_null=True, max_length=MAX_SELECTED, help_text=what
    )


class NewPlanSerializer(StartSerializer):
    goal = serializers.CharField(max_length=MAX_GOAL)
    max_iterations = serializers.IntegerField(min_value=1, max_value=MAX_ITERATIONS, default=1)
    checkpoint_interval = serializers.IntegerField(min_value=1, max_value=10_000, default=2)
    selected_notes = _selection("Ids of your notes, most important first.")
    selected_plans = _selection("Ids of your earlier plans.")
    search_memory = serializers.BooleanField(default=True, help_text="Search your memory if nothing is selected.")


class ProposalDecisionSerializer(AnswerSerializer):
    session_id = serializers.UUIDField(help_text="The plan's id.")
    decision = serializers.ChoiceField(Decision.values, help_text="A proposal cannot be finished.")
    gate_id = serializers.UUIDField(required=False, allow_null=True, help_text="Needed once it has been rewritten.")


class CheckpointDecisionSerializer(AnswerSerializer):
    session_id = serializers.UUIDField(help_text="The plan's id.")
    checkpoint = serializers.IntegerField(help_text="The number of the open checkpoint.")
    decision = serializers.ChoiceField(Decision.values)


class RefineSerializer(StartSerializer):
    feedback = serializers.CharField(max_length=MAX_FEEDBACK)


class NoteSerializer(serializers.ModelSerializer):
    content = serializers.CharField(max_length=MAX_NOTE)
    origin = serializers.CharField(read_only=True, help_text=" or ".join(Note.Origin.values))
    plan_id = serializers.UUIDField(read_only=True, allow_null=True, help_text="The plan that taught this lesson.")

    class Meta:
        model = Note
        fields = ["id", "title", "content", "origin", "plan_id", "created_at", "updated_at"]
        read_only_fields = ["created_at", "updated_at"]


class MemoryEntrySerializer(serializers.Serializer):
    type = serializers.CharField(help_text="note, lesson or plan.")
    id = serializers.UUIDField()
    title = serializers.CharField()
    selected = serializers.BooleanField(help_text="False if a search found it.")
    use = serializers.ChoiceField(["whole", "shortened", "left_out"], help_text="How much of it fitted the budget.")
    deleted = serializers.BooleanField(required=False)


class ProposalSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    approach = serializers.CharField()
    max_iterations = serializers.IntegerField()
    checkpoint_interval = serializers.IntegerField()
    checkpoints_after = serializers.ListField(child=serializers.IntegerField())
    memory = MemoryEntrySerializer(many=True)
    model = serializers.CharField()
    calls = serializers.IntegerField(help_text="Of the scheduled iterations.")
    estimated_tokens = serializers.IntegerField()
    estimated_cost = serializers.FloatField(allow_null=True, help_text="Dollars, or null if the model has no price.")
    cut = serializers.BooleanField(help_text="The model stopped at its output limit.")


class CheckpointSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    iteration = serializers.IntegerField()
    summary = serializers.CharField()
    decision = OptionalText(source="gate.decision")
    feedback = serializers.CharField(source="gate.feedback")
    withdrawn = serializers.BooleanField(source="gate.withdrawn", help_text="The plan was cancelled while it waited.")


class PlanScoreSerializer(serializers.Serializer):
    iteration = serializers.IntegerField()
    reason = serializers.CharField(help_text=", ".join(Reason.values))
    score = serializers.FloatField(help_text="The mean of the marks, from 0 to 10.")


class PlanIssueSerializer(serializers.Serializer):
    severity = serializers.CharField(help_text=", ".join(SEVERITIES))
    problem = serializers.CharField()
    fix = serializers.CharField()


class PlanMetadataSerializer(serializers.Serializer):
    iterations = serializers.IntegerField(help_text="Finished, extra ones included.")
    extra_iterations = serializers.IntegerField()
    checkpoints = serializers.IntegerField()
    frameworks_used = serializers.ListField(child=serializers.CharField(), help_text="Named in the plan's text.")
    data_points = serializers.ListField(child=serializers.CharField(), help_text="Quoted from the plan's text.")
    scores = PlanScoreSerializer(many=True)
    marks = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    summary = serializers.CharField(allow_null=True)
    open_issues = PlanIssueSerializer(many=True)
    verified = serializers.BooleanField(help_text="The last score and the open issues are about this very text.")
    edited = serializers.BooleanField(help_text="A person wrote this version.")
    cut = serializers.BooleanField(help_text="The model stopped at its output limit.")


@shows(KIND)
class PlanSerializer(RunSerializer):
    goal = serializers.CharField(source="plan.goal")
    proposal = serializers.SerializerMethodField()
    iteration = serializers.IntegerField(source="plan.iteration", help_text="Scheduled iterations finished.")
    max_iterations = serializers.IntegerField(source="plan.max_iterations")
    checkpoint_interval = serializers.IntegerField(source="plan.checkpoint_interval")
    checkpoints = serializers.SerializerMethodField()
    memory = serializers.SerializerMethodField()
    plan_content = OptionalText(source="plan.content", help_text="The newest version, in Markdown.")
    plan_metadata = serializers.SerializerMethodField()

    @extend_schema_field(ProposalSerializer(allow_null=True))
    def get_proposal(self, run: Run) -> dict[str, Any] | None:
        return report.proposal_content(run.plan.proposal) if run.plan.proposal else None

    @extend_schema_field(CheckpointSerializer(many=True))
    def get_checkpoints(self, run: Run) -> Any:
        checkpoints = run.plan.checkpoints.select_related("gate").defer("gate__content", "gate__text")
        return CheckpointSerializer(checkpoints, many=True).data

    @extend_schema_field(MemoryEntrySerializer(many=True))
    def get_memory(self, run: Run) -> list[dict[str, Any]]:
        return memory.listed(run.plan)

    @extend_schema_field(PlanMetadataSerializer)
    def get_plan_metadata(self, run: Run) -> dict[str, Any]:
        return report.metadata(run.plan)

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.models import Decision, Run
from knowledge.answers.serializers import AnswersField, FollowUpSerializer
from knowledge.citations.serializers import CitationSerializer
from knowledge.reading.serializers import CoverageSerializer, coverage_field
from knowledge.serializers import SourceNameSerializer
from knowledge.versions import replaced_among
from planning.display import facts, gates
from planning.display.coverage import coverage_of
from planning.memory.entries import listed
from planning.models import KIND, MAX_ITERATIONS, Note, Reason, cited
from planning.team.agents import NAMES
from planning.team.verdicts import SEVERITIES
from web.api.serializers import (
    MAX_FEEDBACK,
    AnswerSerializer,
    BoundedList,
    ClosedSerializer,
    OptionalText,
    RunSerializer,
    StartSerializer,
    model_field,
    reader_of,
    replace_models_field,
    shows,
)
from web.prompts import content_for

MAX_GOAL = 200_000
MAX_NOTE = 200_000
MAX_SELECTED = 200


def _selection(what: str) -> BoundedList:
    return BoundedList(
        child=serializers.UUIDField(), required=False, allow_null=True, max_length=MAX_SELECTED, help_text=what
    )


class AgentModelsSerializer(ClosedSerializer):
    advice = f"The agents are {', '.join(NAMES)}."

    def get_fields(self) -> dict[str, Any]:
        return {name: model_field() for name in NAMES}


class NewPlanSerializer(StartSerializer):
    goal = serializers.CharField(max_length=MAX_GOAL)
    max_iterations = serializers.IntegerField(min_value=1, max_value=MAX_ITERATIONS, default=1)
    checkpoint_interval = serializers.IntegerField(min_value=1, max_value=10_000, default=2)
    selected_notes = _selection("Ids of your notes, most important first.")
    selected_plans = _selection("Ids of your earlier plans.")
    search_memory = serializers.BooleanField(default=True, help_text="Search your memory if nothing is selected.")
    batch_id = serializers.UUIDField(required=False, allow_null=True, help_text="Documents to draw on and cite.")
    models = AgentModelsSerializer(required=False, allow_null=True, help_text="By agent. The others use `model`.")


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
    replace_models = replace_models_field()


class NoteRevisionSerializer(serializers.Serializer):
    revision = serializers.IntegerField(required=False, help_text="Only if the note is still at this revision.")


class NoteSerializer(serializers.ModelSerializer):
    content = serializers.CharField(max_length=MAX_NOTE)
    origin = serializers.CharField(read_only=True, help_text=" or ".join(Note.Origin.values))
    plan_id = serializers.UUIDField(read_only=True, allow_null=True, help_text="The plan that taught this lesson.")
    revision = serializers.IntegerField(
        required=False, allow_null=True, help_text="Send the one that you read: a 409 if the note has changed since."
    )

    class Meta:
        model = Note
        fields = ["id", "title", "content", "origin", "plan_id", "revision", "created_at", "updated_at"]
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
    citations = CitationSerializer(many=True)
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
    decided_by = serializers.CharField(source="gate.decided_by.username", allow_null=True, default=None)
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


class RefinementSerializer(serializers.Serializer):
    feedback = serializers.CharField()
    author_name = serializers.CharField(allow_null=True)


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
    citations = serializers.SerializerMethodField(help_text="Of `plan_content`.")
    replaced_sources = serializers.SerializerMethodField(help_text="The old versions that `plan_content` cites.")
    coverage = serializers.SerializerMethodField()
    plan_metadata = serializers.SerializerMethodField()
    batch_id = serializers.UUIDField(source="plan.batch_id", allow_null=True)
    models = serializers.SerializerMethodField(help_text="What each agent that has its own model plays on.")
    refinements = serializers.SerializerMethodField()
    answers = AnswersField(child=FollowUpSerializer(), read_only=True)

    @extend_schema_field(CitationSerializer(many=True))
    def get_citations(self, run: Run) -> list[dict[str, Any]]:
        return cited(run.plan.current).citations

    @extend_schema_field(SourceNameSerializer(many=True))
    def get_replaced_sources(self, run: Run) -> Any:
        return SourceNameSerializer(replaced_among(cited(run.plan.current).source_ids), many=True).data

    @extend_schema_field(coverage_field())
    def get_coverage(self, run: Run) -> Any:
        return CoverageSerializer(coverage_of(run.plan).sources, many=True).data

    def get_models(self, run: Run) -> dict[str, str]:
        return {agent: run.model_for(own) for agent, own in run.plan.agent_models.items()}

    @extend_schema_field(RefinementSerializer(many=True))
    def get_refinements(self, run: Run) -> Any:
        return RefinementSerializer(facts.refinements(run.plan), many=True).data

    @extend_schema_field(ProposalSerializer(allow_null=True))
    def get_proposal(self, run: Run) -> dict[str, Any] | None:
        proposal = run.plan.proposal
        return content_for(reader_of(self), run, gates.proposal_content(proposal)) if proposal else None

    @extend_schema_field(CheckpointSerializer(many=True))
    def get_checkpoints(self, run: Run) -> Any:
        checkpoints = run.plan.checkpoints.select_related("gate__decided_by").defer("gate__content", "gate__text")
        return CheckpointSerializer(checkpoints, many=True).data

    @extend_schema_field(MemoryEntrySerializer(many=True))
    def get_memory(self, run: Run) -> list[dict[str, Any]]:
        return listed(reader_of(self), run.plan)

    @extend_schema_field(PlanMetadataSerializer)
    def get_plan_metadata(self, run: Run) -> dict[str, Any]:
        return facts.metadata(run.plan)

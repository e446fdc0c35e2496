from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from engine.models import Run
from knowledge.answers.serializers import PROGRESS, AnswersField, FollowUpSerializer
from knowledge.citations.serializers import CitationSerializer
from knowledge.claims.serializers import ClaimSerializer
from knowledge.reading.serializers import CoverageSerializer, coverage_field
from knowledge.serializers import SourceNameSerializer
from knowledge.versions import replaced_among
from research import limits
from research.coverage import coverage_of
from research.models import KIND, PHASES, Cell, Suggestion
from research.serializers.fields import CELL_STATUSES, PlannedStepSerializer, columns_field, step_ids
from research.serializers.follow_ups import SuggestionSerializer
from research.sheet import Sheet, Stage
from web.api.serializers import BoundedList, ClosedSerializer, RunSerializer, StartSerializer, model_field, shows

SHOWN_SUGGESTIONS = 10


class PhaseModelsSerializer(ClosedSerializer):
    advice = f"The phases are {', '.join(PHASES)}."

    plan = model_field(help_text="Proposes the plan.")
    step = model_field(help_text="Reads the sources and writes findings.")
    verify = model_field(help_text="Checks claims.")
    report = model_field(help_text="Writes the report, answers and suggestions.")


class NewResearchSerializer(StartSerializer):
    batch_id = serializers.UUIDField()
    question = serializers.CharField(max_length=limits.QUESTION_CHARACTERS)
    style = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=limits.GOAL_CHARACTERS)  # type: ignore[assignment]
    web_search = serializers.BooleanField(default=False)
    auto_approve = serializers.BooleanField(default=False)
    verify = serializers.BooleanField(default=False, help_text="Have a model check each claim against its quotes.")
    dig = serializers.BooleanField(
        default=None, allow_null=True, help_text="Ask for other searches even if a goal matches nothing. As verify."
    )
    models = PhaseModelsSerializer(required=False, allow_null=True)
    plan = BoundedList(
        child=PlannedStepSerializer(), required=False, allow_null=True, min_length=1, max_length=limits.PLAN_STEPS
    )


class AnswerResearchSerializer(NewResearchSerializer):
    batch_id = None  # type: ignore[assignment]
    question = serializers.CharField(
        required=False, max_length=limits.QUESTION_CHARACTERS, help_text="By default the answer's."
    )


class CellSerializer(serializers.Serializer):
    status = serializers.ChoiceField(CELL_STATUSES)
    stale = serializers.BooleanField(help_text="What it was made from has changed, or may be about to.")
    pinned = serializers.BooleanField(help_text="A person wrote it.")
    version = serializers.IntegerField()
    inputs = serializers.CharField(help_text="A hash of what it would be made from now. Send it with an edit.")
    rerun_status = serializers.ChoiceField(PROGRESS, allow_null=True)
    error = serializers.CharField(allow_null=True)
    author_name = serializers.CharField(allow_null=True, help_text="Of the person who wrote it.")
    missed_messages = serializers.IntegerField(help_text="How many of people's messages it was written without.")
    citations = CitationSerializer(many=True)
    claims = ClaimSerializer(many=True)


class ResearchStepSerializer(PlannedStepSerializer, CellSerializer):
    depends_on = step_ids()
    columns = columns_field()
    table_id = serializers.UUIDField(allow_null=True, help_text="Of the table that its findings came from.")
    findings = serializers.CharField(allow_null=True)
    searches = serializers.ListField(child=serializers.CharField(), help_text="What was searched for the findings.")


class ReportSerializer(CellSerializer):
    content = serializers.CharField()
    cut = serializers.BooleanField(help_text="The model stopped at its output limit.")


class SaidSerializer(serializers.Serializer):
    text = serializers.CharField()
    citations = CitationSerializer(many=True)


class ChangedClaimSerializer(serializers.Serializer):
    step_id = serializers.IntegerField()
    old = SaidSerializer(allow_null=True, help_text="Null for a claim that is new.")
    new = SaidSerializer(allow_null=True, help_text="Null for one that is no longer made.")


class RefreshSerializer(serializers.Serializer):
    summary = serializers.CharField(source="data.summary")
    sources = serializers.ListField(source="data.sources", child=serializers.CharField(), help_text="Their titles.")
    claims = ChangedClaimSerializer(source="data.claims", many=True)
    created_at = serializers.DateTimeField()


@shows(KIND)
class ResearchSerializer(RunSerializer):
    batch_id = serializers.UUIDField(source="research.batch_id")
    question = serializers.CharField(source="research.question")
    style = serializers.CharField(source="research.style")  # type: ignore[assignment]
    web_search = serializers.BooleanField(source="research.web_search")
    verify = serializers.BooleanField(source="research.verify")
    dig = serializers.BooleanField(source="research.dig")
    models = PhaseModelsSerializer(read_only=True)
    stage = serializers.ChoiceField(Stage.values, source="research.stage", help_text="Where the plan stands.")
    revision = serializers.IntegerField(source="research.revision")
    steps = ResearchStepSerializer(many=True, read_only=True)
    report = ReportSerializer(read_only=True, allow_null=True)
    sources_changed = serializers.BooleanField(
        read_only=True, help_text="The batch has new or replaced sources for a refresh to take in."
    )
    replaced_sources = SourceNameSerializer(many=True, read_only=True, help_text="Old versions that it still rests on.")
    last_refresh = RefreshSerializer(source="research.last_refresh", read_only=True, allow_null=True)
    coverage = coverage_field()
    unused_sources = SourceNameSerializer(many=True, read_only=True)
    removed_sources = SourceNameSerializer(many=True, read_only=True)
    answers = AnswersField(child=FollowUpSerializer(), read_only=True)
    suggestions = SuggestionSerializer(many=True, read_only=True, help_text=f"The last {SHOWN_SUGGESTIONS}.")

    def to_representation(self, run: Run) -> dict[str, Any]:
        sheet = Sheet.load(run)
        steps = [
            planned
            | _cell(sheet, step)
            | {"findings": step.artifact.content if step.artifact else None, "searches": step.searches}
            | {"columns": step.columns, "table_id": step.notes.get("table_id")}
            for planned in sheet.outline
            for step in [sheet.steps[planned["step_id"]]]
        ]
        session, report = sheet.session, sheet.report
        suggestions = Suggestion.objects.filter(run__parent=run).select_related("run", "asked_by")
        newest = list(suggestions.defer("document").reverse()[:SHOWN_SUGGESTIONS])
        text = {"content": report.cited.text, "cut": report.notes.get("cut", False)}
        return super().to_representation(run) | {
            "steps": steps,
            "report": text | _cell(sheet, report) if report.artifact else None,
            "sources_changed": sheet.sources_changed,
            "replaced_sources": SourceNameSerializer(replaced_among(sheet.all_replaced), many=True).data,
            "coverage": CoverageSerializer(coverage_of(sheet).sources, many=True).data,
            "unused_sources": SourceNameSerializer(sheet.unused_sources(), many=True).data,
            "removed_sources": SourceNameSerializer(sheet.removed_sources().values("id", "title"), many=True).data,
            "models": {phase: run.model_for(session.phase_models.get(phase, "")) for phase in PHASES},
            "suggestions": SuggestionSerializer(newest[::-1], many=True).data,
        }


def _cell(sheet: Sheet, cell: Cell) -> dict[str, Any]:
    own = {"version": cell.version, "pinned": cell.pinned, "citations": cell.cited.citations}
    own |= {"missed_messages": sheet.missed_messages(cell), "inputs": sheet.inputs(cell)}
    return asdict(sheet.state(cell)) | own | {"author_name": cell.author_name, "claims": cell.notes.get("claims", [])}

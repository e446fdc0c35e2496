from rest_framework import serializers

from knowledge.answers.serializers import RequestedSerializer
from research import limits
from research.serializers.edits import RangeSerializer
from research.serializers.fields import written


class ResearchQuestionSerializer(serializers.Serializer):
    question = serializers.CharField(max_length=limits.QUESTION_CHARACTERS)


class NewSuggestionSerializer(serializers.Serializer):
    phase_key = serializers.CharField(max_length=100)
    selected_range = RangeSerializer(help_text="In Unicode code points.")
    selected_text = written()
    instruction = serializers.CharField(max_length=limits.GOAL_CHARACTERS)
    revision = serializers.IntegerField(min_value=0, required=False, allow_null=True)
    version = serializers.IntegerField(min_value=0, required=False, allow_null=True)


class SuggestionSerializer(RequestedSerializer):
    session_id = serializers.UUIDField(source="run.parent_id")
    instruction = serializers.CharField()
    phase_key = serializers.CharField(source="selection.phase_key")
    selected_range = RangeSerializer(source="selection.selected_range")
    selected_text = serializers.CharField(source="selection.selected_text")
    replacement_text = serializers.CharField(source="written", allow_null=True, help_text="Null until it is written.")
    revision = serializers.IntegerField(source="selection.revision")
    version = serializers.IntegerField(
        source="selection.version", allow_null=True, help_text="Of findings or the report."
    )

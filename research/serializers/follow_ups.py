from typing import Any

from rest_framework import serializers

from knowledge.citations.serializers import CitedAnswerSerializer
from knowledge.claims.serializers import ClaimSerializer
from research import limits
from research.models import FollowUp
from research.serializers.edits import RangeSerializer
from research.serializers.fields import PROGRESS, written
from web.api.serializers import OneOf


class ResearchQuestionSerializer(serializers.Serializer):
    question = serializers.CharField(max_length=limits.QUESTION_CHARACTERS)


class NewSuggestionSerializer(serializers.Serializer):
    phase_key = serializers.CharField(max_length=100)
    selected_range = RangeSerializer(help_text="In Unicode code points.")
    selected_text = written()
    instruction = serializers.CharField(max_length=limits.GOAL_CHARACTERS)
    revision = serializers.IntegerField(min_value=0, required=False, allow_null=True)
    version = serializers.IntegerField(min_value=0, required=False, allow_null=True)


class FollowUpSerializer(serializers.Serializer):
    # Its context has the `sheet`.
    id = serializers.UUIDField()
    status = OneOf(PROGRESS)
    error = serializers.CharField(allow_null=True)
    author_name = serializers.CharField(allow_null=True)
    claims = ClaimSerializer(many=True)

    def own_fields(self, follow_up: FollowUp, content: str | None) -> dict[str, Any]:
        raise NotImplementedError

    def to_representation(self, follow_up: FollowUp) -> dict[str, Any]:
        status, error = self.context["sheet"].follow_up_state(follow_up)
        return {
            "id": str(follow_up.id),
            "status": status,
            "error": error,
            "author_name": follow_up.author and follow_up.author.get_username(),
            "claims": follow_up.notes.get("claims", []),
            **self.own_fields(follow_up, follow_up.content if follow_up.is_answered else None),
        }


class ResearchAnswerSerializer(FollowUpSerializer, CitedAnswerSerializer):
    def own_fields(self, follow_up: FollowUp, content: str | None) -> dict[str, Any]:
        return {"question": follow_up.request, "content": content, "citations": follow_up.cited.citations}


class SuggestionSerializer(FollowUpSerializer):
    session_id = serializers.UUIDField()
    instruction = serializers.CharField()
    phase_key = serializers.CharField()
    selected_range = RangeSerializer()
    selected_text = serializers.CharField()
    replacement_text = serializers.CharField(allow_null=True, help_text="Null until it is written.")
    revision = serializers.IntegerField()
    version = serializers.IntegerField(allow_null=True, help_text="Of findings or the report.")

    def own_fields(self, follow_up: FollowUp, content: str | None) -> dict[str, Any]:
        own = {"session_id": str(follow_up.session_id), "instruction": follow_up.request, "replacement_text": content}
        return own | follow_up.selection

from typing import Any

from rest_framework import serializers

from engine.models import Run, Status
from knowledge.answers.actions import answers_of
from knowledge.citations.serializers import CitationSerializer
from knowledge.claims.serializers import ClaimSerializer
from knowledge.models import Requested
from web.api.serializers import MAX_FEEDBACK, OptionalText

PROGRESS = ["queued", "running", "completed", "failed"]
_SHOWN_AS: dict[str, str] = {Status.PAUSED: "queued", Status.CANCELLED: "failed"}


class QuestionSerializer(serializers.Serializer):
    question = serializers.CharField(max_length=MAX_FEEDBACK)


class RequestedSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="run_id", help_text="Of its own run, which can be cancelled, retried or resumed.")
    status = serializers.ChoiceField(PROGRESS, source="run.status")
    pause_reason = OptionalText(source="run.pause_reason", help_text="Why one that is `queued` does not go on.")
    error = OptionalText(source="run.error")
    author_name = serializers.CharField(source="asked_by.username", allow_null=True)
    claims = ClaimSerializer(many=True)

    def to_representation(self, row: Requested) -> dict[str, Any]:
        shown, status = super().to_representation(row), row.run.status
        error = "It was cancelled." if status == Status.CANCELLED else shown["error"]
        return shown | {"status": _SHOWN_AS.get(status, str(status)), "error": error}


class FollowUpSerializer(RequestedSerializer):
    question = serializers.CharField()
    content = serializers.CharField(source="written", allow_null=True, help_text="Markdown. Null until it is written.")
    citations = CitationSerializer(many=True)
    cut = serializers.BooleanField(help_text="The model stopped at its output limit.")


class AnswersField(serializers.ListSerializer):
    def get_attribute(self, run: Run) -> Any:
        return answers_of(run)

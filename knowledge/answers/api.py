from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from engine.models import Run
from knowledge import limits
from knowledge.access import ANSWERS, BATCHES
from knowledge.answers.asking import ask_batch
from knowledge.answers.display import coverage_of, export_of
from knowledge.answers.serializers import QuestionSerializer
from knowledge.citations.serializers import CitationSerializer
from knowledge.claims.serializers import ClaimSerializer
from knowledge.models import Answer
from knowledge.reading.serializers import CoverageSerializer, coverage_field
from web.access import Verb, runs_of
from web.api.base import WAIT, ApiView, Request
from web.api.exports import ExportView
from web.api.serializers import BoundedList, RunSerializer, StartSerializer, shows


class BatchQuestionSerializer(QuestionSerializer, StartSerializer):
    source_ids = BoundedList(
        child=serializers.UUIDField(),
        required=False,
        allow_null=True,
        min_length=1,
        max_length=limits.BATCH_SOURCES,
        error_messages={"min_length": "Choose at least one source, or leave this out to ask them all."},
        help_text="By default those of `after`, or else all.",
    )
    after = serializers.UUIDField(required=False, allow_null=True, help_text="An earlier answer to go on from.")
    verify = serializers.BooleanField(
        default=None, allow_null=True, help_text="Have a model check each claim. By default as `after`, or else false."
    )


@shows(Answer.KIND)
class CitedAnswerSerializer(RunSerializer):
    batch_id = serializers.UUIDField(source="answer.batch_id", allow_null=True, help_text="Null if it is about a run.")
    source_ids = serializers.ListField(source="answer.source_ids", child=serializers.UUIDField(), allow_null=True)
    after = serializers.UUIDField(source="answer.after_id", allow_null=True)
    question = serializers.CharField(source="answer.question")
    verify = serializers.BooleanField(source="answer.verify")
    content = serializers.CharField(source="answer.written", allow_null=True, help_text="Markdown, once it is written.")
    citations = CitationSerializer(source="answer.citations", many=True)
    claims = ClaimSerializer(source="answer.claims", many=True)
    cut = serializers.BooleanField(source="answer.cut", help_text="The model stopped at its output limit.")
    coverage = coverage_field()

    def to_representation(self, run: Run) -> dict[str, Any]:
        coverage = CoverageSerializer(coverage_of(run.answer).sources, many=True).data
        return super().to_representation(run) | {"coverage": coverage}


class AskBatch(ApiView):
    @extend_schema(parameters=[WAIT], request=BatchQuestionSerializer, responses={201: CitedAnswerSerializer})
    def post(self, request: Request, batch_id: UUID) -> Response:
        """Have one question answered from the batch's sources, with citations."""
        batch, fields = BATCHES.find(request.user, batch_id, Verb.VIEW), self.read(BatchQuestionSerializer)
        if fields.get("after"):
            fields["after"] = ANSWERS.find(request.user, fields["after"], Verb.VIEW)
        return self.run_response(ask_batch(batch=batch, user=request.user, **fields).run, 201)


class AnswerList(ApiView):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=Answer.KIND), RunSerializer)


class AnswerDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=CitedAnswerSerializer)
    def get(self, request: Request, answer_id: UUID) -> Response:
        return self.run_response(ANSWERS.find(request.user, answer_id, Verb.VIEW).run)


class AnswerExport(ExportView):
    """The answer, with the sources that were not read whole, and its references."""

    access = ANSWERS
    quotes_in = ("md", "html")
    operations = {"md": "answers_export_markdown", "html": "answers_export_html", "docx": "answers_export_docx"}

    def write(self, row: Answer, *, quotes: bool) -> str | bytes:
        return export_of(row).file(self.extension, quotes=quotes)


urlpatterns = [
    path("api/batches/<uuid:batch_id>/ask", AskBatch.as_view()),
    path("api/answers", AnswerList.as_view()),
    path("api/answers/<uuid:answer_id>", AnswerDetail.as_view()),
    *AnswerExport.routes("api/answers/<uuid:answer_id>", "md", "html", "docx"),
]

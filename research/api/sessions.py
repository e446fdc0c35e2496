from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.response import Response

from knowledge.access import ANSWERS, BATCHES
from research import actions
from research.access import RESEARCH
from research.actions.sessions import research_answer
from research.export import export_of
from research.models import KIND, ResearchSession
from research.serializers.edits import DocumentSerializer
from research.serializers.sessions import AnswerResearchSerializer, NewResearchSerializer, ResearchSerializer
from research.sheet import Sheet
from research.sheet.selections import parse_phase_key
from web.access import Verb, runs_of
from web.api.base import WAIT, ApiView, Request
from web.api.exports import ExportView
from web.api.serializers import RunSerializer


class ResearchList(ApiView):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=KIND), RunSerializer)

    @extend_schema(parameters=[WAIT], request=NewResearchSerializer, responses={201: ResearchSerializer})
    def post(self, request: Request) -> Response:
        """Start research on the sources that the batch has now. A given plan needs no approval."""
        fields = self.read(NewResearchSerializer)
        batch = BATCHES.find(request.user, fields.pop("batch_id"), Verb.VIEW)
        return self.run_response(actions.start_research(user=request.user, batch=batch, **fields).run, 201)


class ResearchFromAnswer(ApiView):
    @extend_schema(parameters=[WAIT], request=AnswerResearchSerializer, responses={201: ResearchSerializer})
    def post(self, request: Request, answer_id: UUID) -> Response:
        """Start research on an answer's question and sources."""
        answer, fields = ANSWERS.find(request.user, answer_id, Verb.VIEW), self.read(AnswerResearchSerializer)
        return self.run_response(research_answer(answer=answer, user=request.user, **fields).run, 201)


class ResearchDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=ResearchSerializer)
    def get(self, request: Request, session_id: UUID) -> Response:
        return self.run_response(RESEARCH.find(request.user, session_id, Verb.VIEW).run)


class DocumentDetail(ApiView):
    @extend_schema(responses=DocumentSerializer)
    def get(self, request: Request, session_id: UUID, phase_key: str) -> Response:
        """The text that an editor's range refers to."""
        sheet = Sheet.load(RESEARCH.find(request.user, session_id, Verb.VIEW).run)
        document, _ = actions.read_document(sheet, parse_phase_key(phase_key))
        return Response({"content": document.text, "revision": sheet.session.revision})


class ReportExport(ExportView):
    """The report, with its references."""

    access = RESEARCH
    quotes_in = ("md", "html")
    operations = {"md": "research_export_markdown", "html": "research_export_html", "docx": "research_export_docx"}

    def write(self, row: ResearchSession, *, quotes: bool) -> str | bytes:
        return export_of(Sheet.load(row.run)).file(self.extension, quotes=quotes)


urlpatterns = [
    path("api/research", ResearchList.as_view()),
    path("api/answers/<uuid:answer_id>/research", ResearchFromAnswer.as_view()),
    path("api/research/<uuid:session_id>", ResearchDetail.as_view()),
    path("api/research/<uuid:session_id>/documents/<str:phase_key>", DocumentDetail.as_view()),
    *ReportExport.routes("api/research/<uuid:session_id>", "md", "html", "docx"),
]

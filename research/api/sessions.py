from uuid import UUID

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.fields import BooleanField
from rest_framework.response import Response

from knowledge.access import BATCHES
from knowledge.citations.exports import DOCX, Export
from research import actions
from research.access import RESEARCH
from research.export import export_of
from research.models import KIND
from research.serializers.edits import DocumentSerializer
from research.serializers.sessions import NewResearchSerializer, ResearchSerializer
from research.sheet import Sheet
from research.sheet.selections import parse_phase_key
from web.access import Verb, runs_of
from web.api.base import WAIT, ApiView, Request
from web.api.serializers import RunSerializer
from web.downloads import download

QUOTES = OpenApiParameter("quotes", bool, description="List each quote in full under its reference.")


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


def _export(request: Request, session_id: UUID) -> Export:
    return export_of(Sheet.load(RESEARCH.find(request.user, session_id, Verb.VIEW).run))


def _wants_quotes(request: Request) -> bool:
    return request.query_params.get("quotes") in BooleanField.TRUE_VALUES


class MarkdownExport(ApiView):
    @extend_schema(
        operation_id="research_export_markdown", parameters=[QUOTES], responses={(200, "text/markdown"): str}
    )
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        export = _export(request, session_id)
        return download(
            export.markdown(quotes=_wants_quotes(request)),
            "text/markdown; charset=utf-8",
            title=export.title,
            extension="md",
        )


class HtmlExport(ApiView):
    @extend_schema(operation_id="research_export_html", parameters=[QUOTES], responses={(200, "text/html"): str})
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        export = _export(request, session_id)
        return download(
            export.html(quotes=_wants_quotes(request)), "text/html; charset=utf-8", title=export.title, extension="html"
        )


class DocxExport(ApiView):
    @extend_schema(operation_id="research_export_docx", responses={(200, DOCX): OpenApiTypes.BINARY})
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        export = _export(request, session_id)
        return download(export.docx(), DOCX, title=export.title, extension="docx")


urlpatterns = [
    path("api/research", ResearchList.as_view()),
    path("api/research/<uuid:session_id>", ResearchDetail.as_view()),
    path("api/research/<uuid:session_id>/documents/<str:phase_key>", DocumentDetail.as_view()),
    path("api/research/<uuid:session_id>/export.md", MarkdownExport.as_view()),
    path("api/research/<uuid:session_id>/export.html", HtmlExport.as_view()),
    path("api/research/<uuid:session_id>/export.docx", DocxExport.as_view()),
]

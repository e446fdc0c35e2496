from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from engine.blobs import read_blobs
from engine.errors import BadInput
from engine.slow import slow_work
from engine.text.clean import clean
from engine.text.tidy import one_line
from knowledge import actions, limits
from knowledge.access import BATCHES, SOURCES, batches_of, listed_sources
from knowledge.answers import api as answers
from knowledge.models import Source
from knowledge.readers.document import Document
from knowledge.readers.extract import is_archive
from knowledge.search.embedding import usage_of
from knowledge.search.readiness import readiness_of
from knowledge.search.stored import search_batch
from knowledge.serializers import (
    AddedSourceSerializer,
    BatchDetailSerializer,
    BatchSerializer,
    ForceSerializer,
    NewSourceSerializer,
    NewVersionSerializer,
    PassageSerializer,
    RefetchedSerializer,
    SourceSerializer,
    SourceTextSerializer,
)
from web.access import Verb
from web.accounts.scopes import require_all
from web.api.base import ApiView, Request
from web.api.pagination import limit_of
from web.api.parsers import JsonParser
from web.models import User


def _show_batch(request: Request, batch_id: UUID, status: int = 200) -> Response:
    batch: Any = get_object_or_404(batches_of(request.user), id=batch_id)
    batch.listed_sources = listed_sources(batch).order_by("id")
    batch.search, batch.usage = readiness_of(batch.id), usage_of(batch.owner_id, batch.id)
    batch.indexed = batch.search.indexed
    return Response(BatchDetailSerializer(batch).data, status)


class BatchList(ApiView):
    @extend_schema(parameters=[OpenApiParameter("origin", str)], responses=BatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        """With `origin`, only your own that were made with it and that nobody else may see."""
        batches = batches_of(request.user)
        if origin := clean(request.query_params.get("origin", "")):
            own = BATCHES.owned_by(request.user).filter(origin=origin).values_list("id", flat=True)
            batches = batches.filter(id__in=[pk for pk in own if not BATCHES.shares_of(pk).exists()])
        return self.page(batches, BatchSerializer)

    @extend_schema(request=BatchSerializer, responses={201: BatchDetailSerializer})
    def post(self, request: Request) -> Response:
        return _show_batch(request, actions.create_batch(user=request.user, **self.read(BatchSerializer)).id, 201)


class BatchDetail(ApiView):
    serializer_class = BatchDetailSerializer

    def get(self, request: Request, batch_id: UUID) -> Response:
        return _show_batch(request, batch_id)

    def patch(self, request: Request, batch_id: UUID) -> Response:
        batch = BATCHES.find(request.user, batch_id, Verb.EDIT)
        if name := self.read(BatchSerializer, partial=True).get("name"):
            actions.rename_batch(batch=batch, user=request.user, name=name)
        return _show_batch(request, batch_id)

    @extend_schema(parameters=[ForceSerializer])
    def delete(self, request: Request, batch_id: UUID) -> Response:
        """Delete a batch with its sources. A 409 while a run uses it, unless that is a colleague's and you force it."""
        batch = BATCHES.find(request.user, batch_id, Verb.OWN)
        actions.delete_batch(batch=batch, user=request.user, **self.read_query(ForceSerializer))
        return Response(status=204)


def _file_in(fields: dict[str, Any]) -> dict[str, Any]:
    if "file" not in fields:
        return {}
    data, name = actions.read_upload(fields["file"])
    return {"data": data, "name": name, "encoding": fields.get("encoding") or ""}


def _document_in(fields: dict[str, Any], file: dict[str, Any], user: User) -> Document:
    if file:
        return actions.read_file(user=user, **file)
    return actions.read_url(fields["url"], user=user) if "url" in fields else actions.read_text(fields["text"])


class SourceList(ApiView):
    parser_classes = [JsonParser, MultiPartParser]
    max_body = limits.SOURCE_BYTES + limits.MEGABYTE
    ordering = "id"

    @extend_schema(responses=SourceSerializer(many=True))
    def get(self, request: Request, batch_id: UUID) -> Response:
        return self.page(listed_sources(BATCHES.find(request.user, batch_id, Verb.VIEW)), SourceSerializer)

    def prepare(self, request: Request, **kwargs: Any) -> Callable[[], dict[str, Any]]:
        user, batch = request.user, BATCHES.find(request.user, kwargs["batch_id"], Verb.EDIT)
        fields = self.read(NewSourceSerializer)
        file, title, if_same_name = _file_in(fields), fields.get("title") or "", fields.get("if_same_name", "add")
        if if_same_name == "replace":
            require_all(request)
        if file and is_archive(file["data"]):
            sources, refused = actions.add_archive(batch=batch, user=user, if_same_name=if_same_name, **file)
            shown = SourceSerializer(sources, many=True).data
            return lambda: {**shown[0], "sources": shown, "refused": refused}
        document = _document_in(fields, file, user)
        if if_same_name != "add" and (old := actions.namesake(batch, document, title)):
            if if_same_name == "refuse":
                raise actions.name_taken([old.title])
            new = actions.replace_source(source=old, user=user, document=document, title=title)
            return lambda: SourceSerializer(new).data
        source: dict[str, Any] = {"batch": batch, "document": document, "title": title}
        prepared = actions.prepare_source(**source)
        return lambda: SourceSerializer(actions.add_source(user=user, **source, prepared=prepared)).data

    @extend_schema(request=NewSourceSerializer, responses={201: AddedSourceSerializer})
    def post(self, request: Request, batch_id: UUID) -> Response:
        """Add pasted text, a URL, a file or a zip. Adding the same source again answers with the one that is there."""
        return Response(self.prepared(), 201)


class Refetch(ApiView):
    def prepare(self, request: Request, **kwargs: Any) -> tuple[list[Source], list[str]]:
        batch = BATCHES.find(request.user, kwargs["batch_id"], Verb.EDIT)
        return actions.refetch_sources(batch=batch, user=request.user)

    @extend_schema(request=None, responses=RefetchedSerializer)
    def post(self, request: Request, batch_id: UUID) -> Response:
        """Fetch the batch's web pages again. Each whose text has changed gets a new version."""
        replaced, problems = self.prepared
        return Response(RefetchedSerializer({"replaced": replaced, "problems": problems}).data)


class SourceDetail(ApiView):
    serializer_class = SourceTextSerializer
    parser_classes, max_body = SourceList.parser_classes, SourceList.max_body

    def get(self, request: Request, source_id: UUID) -> Response:
        return Response(SourceTextSerializer(SOURCES.find(request.user, source_id, Verb.VIEW)).data)

    @extend_schema(request=NewVersionSerializer, responses=SourceSerializer)
    def put(self, request: Request, source_id: UUID) -> Response:
        """Replace it with a new version, which has a new id. The same content changes nothing.

        The old text stays for its citations, and is searched no more.
        """
        user, source = request.user, SOURCES.find(request.user, source_id, Verb.EDIT)
        with slow_work(user.id):
            fields = self.read(NewVersionSerializer)
            if (file := _file_in(fields)) and is_archive(file["data"]):
                raise BadInput("A zip cannot replace one source. Send the document itself.", field="file")
            title, versions = fields.get("title") or "", source.batch.sources.filter(lineage=source.lineage)
            # Reading a long file takes far longer than knowing it again.
            same = file and not file["encoding"] and actions.with_bytes(versions, file["data"])
            if same and title in ("", same.title):
                return Response(SourceSerializer(same).data)
            document = _document_in(fields, file, user)
            current = actions.replace_source(source=source, user=user, document=document, title=title)
        return Response(SourceSerializer(current).data)

    @extend_schema(parameters=[ForceSerializer])
    def delete(self, request: Request, source_id: UUID) -> Response:
        """The current version takes the earlier ones with it.

        A 409 while a run cites it, unless the run is a colleague's and you force it.
        """
        source = SOURCES.find(request.user, source_id, Verb.OWN)
        actions.delete_source(source=source, user=request.user, **self.read_query(ForceSerializer))
        return Response(status=204)


class Original(ApiView):
    @extend_schema(responses={(200, "application/octet-stream"): bytes, (200, "application/pdf"): bytes})
    def get(self, request: Request, source_id: UUID) -> HttpResponse:
        """The file as it was uploaded or fetched. A 404 for a source with no `filename`. Add `#page=N` for a PDF."""
        source = SOURCES.find(request.user, source_id, Verb.VIEW)
        with slow_work(request.user.id):
            content = read_blobs([source.original_id]).get(source.original_id) if source.original_id else None
        if content is None:
            raise Http404
        # Only a PDF opens in the browser, whose viewer will not run in a sandbox.
        is_pdf = source.format == "pdf"
        headers = {
            "Content-Disposition": content_disposition_header(not is_pdf, one_line(source.filename, 300)),
            "Content-Security-Policy": "frame-ancestors 'none'" if is_pdf else "sandbox; default-src 'none'",
        }
        return HttpResponse(content, "application/pdf" if is_pdf else "application/octet-stream", headers=headers)


class BatchSearch(ApiView):
    @extend_schema(parameters=[OpenApiParameter("q", str, required=True)], responses=PassageSerializer(many=True))
    def get(self, request: Request, batch_id: UUID) -> Response:
        """The passages that match, best first: 10 unless `limit` says otherwise.

        Beside `results`, `notice` says why the search went by words alone, in whole or part, or is null.
        """
        batch, query = BATCHES.find(request.user, batch_id, Verb.VIEW), request.query_params.get("q", "").strip()
        if not 0 < len(query) <= limits.QUERY_CHARACTERS:
            raise BadInput(
                f"Send the words to search for as q, in up to {limits.QUERY_CHARACTERS:,} characters.", field="q"
            )
        with slow_work(request.user.id):
            found, notice = search_batch(batch, query, limit_of(request, 10))
        results = [asdict(passage) | {"score": score} for passage, score in found]
        return Response({"results": results, "next": None, "notice": notice or readiness_of(batch.id).notice})


urlpatterns = [
    path("api/batches", BatchList.as_view()),
    path("api/batches/<uuid:batch_id>", BatchDetail.as_view()),
    path("api/batches/<uuid:batch_id>/sources", SourceList.as_view()),
    path("api/batches/<uuid:batch_id>/refetch", Refetch.as_view()),
    path("api/batches/<uuid:batch_id>/search", BatchSearch.as_view()),
    path("api/sources/<uuid:source_id>", SourceDetail.as_view()),
    path("api/sources/<uuid:source_id>/original", Original.as_view()),
    *answers.urlpatterns,
]

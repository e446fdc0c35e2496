from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from engine.errors import BadInput
from knowledge import actions, limits
from knowledge.access import BATCHES, SOURCES, batches_of
from knowledge.search.cache import corpus_of
from knowledge.serializers import (
    BatchDetailSerializer,
    BatchSerializer,
    NewSourceSerializer,
    PassageSerializer,
    SourceSerializer,
    SourceTextSerializer,
)
from web.access import Verb
from web.api.base import ApiView, Request
from web.api.pagination import limit_of
from web.api.parsers import JsonParser


def _show_batch(request: Request, batch_id: UUID, status: int = 200) -> Response:
    batch: Any = batches_of(request.user).get(id=batch_id)
    batch.listed_sources = batch.sources.defer("text").order_by("id")
    return Response(BatchDetailSerializer(batch).data, status)


class BatchList(ApiView):
    @extend_schema(responses=BatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(batches_of(request.user), BatchSerializer)

    @extend_schema(request=BatchSerializer, responses={201: BatchDetailSerializer})
    def post(self, request: Request) -> Response:
        return _show_batch(request, actions.create_batch(user=request.user, **self.read(BatchSerializer)).id, 201)


class BatchDetail(ApiView):
    serializer_class = BatchDetailSerializer

    def get(self, request: Request, batch_id: UUID) -> Response:
        return _show_batch(request, batch_id)

    def patch(self, request: Request, batch_id: UUID) -> Response:
        batch = BATCHES.find(request.user, batch_id, Verb.EDIT)
        actions.rename_batch(batch=batch, name=self.read(BatchSerializer, partial=True).get("name", batch.name))
        return _show_batch(request, batch_id)

    def delete(self, request: Request, batch_id: UUID) -> Response:
        """Delete a batch with its sources. A 409 while any run uses it."""
        actions.delete_batch(batch=BATCHES.find(request.user, batch_id, Verb.OWN))
        return Response(status=204)


class SourceList(ApiView):
    parser_classes = [JsonParser, MultiPartParser]
    max_body = limits.SOURCE_BYTES + limits.MEGABYTE
    ordering = "id"

    @extend_schema(responses=SourceSerializer(many=True))
    def get(self, request: Request, batch_id: UUID) -> Response:
        return self.page(BATCHES.find(request.user, batch_id, Verb.VIEW).sources.defer("text"), SourceSerializer)

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        batch = BATCHES.find(request.user, kwargs["batch_id"], Verb.EDIT)
        fields = self.read(NewSourceSerializer)
        if "file" in fields:
            document = actions.read_file(fields["file"])
        else:
            document = actions.read_url(fields["url"]) if "url" in fields else actions.read_text(fields["text"])
        return {"batch": batch, "document": document, "title": fields.get("title") or ""}

    @extend_schema(request=NewSourceSerializer, responses={201: SourceSerializer})
    def post(self, request: Request, batch_id: UUID) -> Response:
        """Add pasted text, a URL or a file. Adding the same source again answers with the one that is there."""
        return Response(SourceSerializer(actions.add_source(**self.prepared)).data, 201)


class SourceDetail(ApiView):
    serializer_class = SourceTextSerializer

    def get(self, request: Request, source_id: UUID) -> Response:
        return Response(SourceTextSerializer(SOURCES.find(request.user, source_id, Verb.VIEW)).data)

    def delete(self, request: Request, source_id: UUID) -> Response:
        """A 409 while a report or a step's findings cite it."""
        actions.delete_source(source=SOURCES.find(request.user, source_id, Verb.OWN))
        return Response(status=204)


class Search(ApiView):
    @extend_schema(parameters=[OpenApiParameter("q", str, required=True)], responses=PassageSerializer(many=True))
    def get(self, request: Request, batch_id: UUID) -> Response:
        """The passages that match, best first: 10 unless `limit` says otherwise."""
        batch, query = BATCHES.find(request.user, batch_id, Verb.VIEW), request.query_params.get("q", "").strip()
        if not 0 < len(query) <= limits.QUERY_CHARACTERS:
            raise BadInput(
                f"Send the words to search for as q, in up to {limits.QUERY_CHARACTERS:,} characters.", field="q"
            )
        found = corpus_of(batch.sources.all()).search(query, limit_of(request, 10))
        return Response({"results": [asdict(passage) | {"score": score} for passage, score in found], "next": None})


urlpatterns = [
    path("api/batches", BatchList.as_view()),
    path("api/batches/<uuid:batch_id>", BatchDetail.as_view()),
    path("api/batches/<uuid:batch_id>/sources", SourceList.as_view()),
    path("api/batches/<uuid:batch_id>/search", Search.as_view()),
    path("api/sources/<uuid:source_id>", SourceDetail.as_view()),
]

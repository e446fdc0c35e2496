"""The routes that work on one version's changes: merging, undoing and reviewing them."""

import base64
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from engine.text.clean import clean
from projects import actions
from projects.access import GENERATIONS, access_parent
from projects.files.diff import patch
from projects.files.limits import MAX_JSON_BYTES
from projects.models import Generation
from projects.serializers import (
    MAX_BRIEF,
    ChangedTextsField,
    GenerationSerializer,
    MergePreviewSerializer,
    MergeSerializer,
    RevertSerializer,
    conversation_field,
)
from projects.workflow.history import touched
from web.access import Verb
from web.api.base import WAIT, ApiView, Request
from web.api.serializers import StartSerializer


class MergeVersion(ApiView):
    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        version, fields = access_parent(request.user, kwargs["generation_id"]), self.read(MergeSerializer)
        onto = _other(request, fields.pop("onto", None))
        if not fields.pop("dry_run"):
            prepared = actions.prepare_merge(version=version, onto=onto, redo=fields.pop("redo"))
            return fields | {"prepared": prepared}
        start = actions.preview_merge(version=version, onto=onto)
        brings = listed({change: touched(change) for change in start.brought})
        diff = clean(patch(start.parent, start.files, start.merged.renames).decode())
        return {"brings": brings, "conflicts": list(start.merged.conflicts), "diff": diff}

    @extend_schema(
        parameters=[WAIT], request=MergeSerializer, responses={200: MergePreviewSerializer, 201: GenerationSerializer}
    )
    def post(self, request: Request, generation_id: UUID) -> Response:
        """Put this version's changes on top of another. Lines that both change are a 409 `merge_conflict`."""
        if "brings" in self.prepared:
            return Response(self.prepared)
        return self.run_response(actions.merge_version(user=request.user, **self.prepared).run, 201)


class RevertVersion(ApiView):
    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        version, fields = access_parent(request.user, kwargs["generation_id"]), self.read(RevertSerializer)
        prepared = actions.prepare_revert(version=version, onto=_other(request, fields.pop("onto", None)))
        return fields | {"prepared": prepared}

    @extend_schema(parameters=[WAIT], request=RevertSerializer, responses={201: GenerationSerializer})
    def post(self, request: Request, generation_id: UUID) -> Response:
        """A new version without this one's changes. Lines that were changed again since are a 409 `merge_conflict`."""
        return self.run_response(actions.revert_version(user=request.user, **self.prepared).run, 201)


class ReviewSerializer(StartSerializer):
    against = serializers.UUIDField(required=False, allow_null=True, help_text="A version. The parent by default.")
    base = ChangedTextsField(
        required=False, help_text="In place of `against`: each changed file as it was, in base64, or null if it is new."
    )
    focus = serializers.CharField(required=False, allow_blank=True, max_length=MAX_BRIEF, help_text="What to look for.")
    title = serializers.CharField(required=False, allow_blank=True, max_length=2000)
    conversation = conversation_field()

    def validate_base(self, base: dict[str, str | None]) -> dict[str, bytes | None]:
        try:
            return {
                path: None if text is None else base64.b64decode(text, validate=True) for path, text in base.items()
            }
        except ValueError:
            raise serializers.ValidationError("Give each file in base64.") from None

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("against") and "base" in attrs:
            raise serializers.ValidationError("Give either against or base.")
        return attrs


class ReviewVersion(ApiView):
    max_body = MAX_JSON_BYTES

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        version, fields = access_parent(request.user, kwargs["generation_id"]), self.read(ReviewSerializer)
        against, base = _other(request, fields.pop("against", None)), fields.pop("base", None)
        prepared = actions.prepare_review(version=version, against=against, base=base, model=fields.get("model"))
        return fields | {"prepared": prepared}

    @extend_schema(parameters=[WAIT], request=ReviewSerializer, responses={201: GenerationSerializer})
    def post(self, request: Request, generation_id: UUID) -> Response:
        """Have a model look for faults in this version's changes. The generation ends with `findings`."""
        return self.run_response(actions.review_version(user=request.user, **self.prepared).run, 201)


def _other(request: Request, generation_id: UUID | None) -> Generation | None:
    return GENERATIONS.find(request.user, generation_id, Verb.VIEW) if generation_id else None


def listed(paths_of: dict[Generation, list[str]]) -> list[dict[str, Any]]:
    return [
        {"id": change.pk, "version": change.version, "title": change.run.title, "paths": paths}
        for change, paths in paths_of.items()
    ]

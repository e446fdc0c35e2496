from typing import Any
from uuid import UUID

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from web.access import SHAREABLE, SHARES, Verb
from web.accounts import sharing
from web.api.base import ApiView, Request
from web.live.webhooks.outbox import telling_what_waits
from web.models import Share

KINDS = list(sharing.REVEALS)


class ShareRoleSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Share.Role.choices)
    prompts = serializers.BooleanField(
        default=False, help_text="Of a run or a project: also show exact prompts, and the memory that a run drew on."
    )


class NewShareSerializer(ShareRoleSerializer):
    kind = serializers.ChoiceField(KINDS)
    id = serializers.UUIDField(help_text="Of what to share.")
    user = serializers.CharField(required=False, allow_null=True, max_length=150, help_text="A username.")
    group = serializers.CharField(required=False, allow_null=True, max_length=150, help_text="A group's name.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if bool(attrs.get("user")) == bool(attrs.get("group")):
            raise serializers.ValidationError({"user": "Name either a user or a group."})
        return attrs


class ShareSerializer(ShareRoleSerializer):
    id = serializers.UUIDField(help_text="The share's own.")
    kind = serializers.ChoiceField(KINDS)
    target_id = serializers.UUIDField(help_text="Of what is shared.")
    owner = serializers.CharField(source="owner.username")
    user = serializers.CharField(source="user.username", allow_null=True, default=None)
    group = serializers.CharField(source="group.name", allow_null=True, default=None)
    reveals = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_reveals(self, share: Share) -> str:
        return sharing.reveals(share)


class ShareQuerySerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS, required=False)
    id = serializers.UUIDField(required=False, source="target_id", help_text="Of what is shared.")
    received = serializers.BooleanField(default=False, help_text="Those given to you, and not those that you gave.")


class ShareList(ApiView):
    @extend_schema(parameters=[ShareQuerySerializer], responses=ShareSerializer(many=True))
    def get(self, request: Request) -> Response:
        wanted = self.read_query(ShareQuerySerializer)
        shares = (sharing.given_to if wanted.pop("received") else sharing.given_by)(request.user)
        return self.page(shares.filter(**wanted), ShareSerializer)

    @extend_schema(request=NewShareSerializer, responses={201: ShareSerializer})
    def post(self, request: Request) -> Response:
        """Share something of yours. Sharing it again with the same user or group replaces `role` and `prompts`."""
        fields = self.read(NewShareSerializer)
        thing = SHAREABLE[fields["kind"]].find(request.user, fields["id"], Verb.OWN)
        terms = {name: fields[name] for name in ("kind", "role", "prompts")}
        terms |= {"username": fields.get("user") or "", "group": fields.get("group") or ""}
        with transaction.atomic(), telling_what_waits(request.user, sharing.named(terms["username"], terms["group"])):
            share = sharing.share(user=request.user, thing=thing, **terms)
        return Response(ShareSerializer(share).data, 201)


class ShareDetail(ApiView):
    @extend_schema(responses=ShareSerializer)
    def get(self, request: Request, share_id: UUID) -> Response:
        return Response(ShareSerializer(SHARES.find(request.user, share_id, Verb.OWN)).data)

    @extend_schema(request=ShareRoleSerializer, responses=ShareSerializer)
    def patch(self, request: Request, share_id: UUID) -> Response:
        share = SHARES.find(request.user, share_id, Verb.OWN)
        terms = self.read(ShareRoleSerializer, partial=True)
        return Response(ShareSerializer(sharing.change_share(share=share, **terms)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, share_id: UUID) -> Response:
        """Take it back. Streams that it opened close within seconds."""
        sharing.take_back(share=SHARES.find(request.user, share_id, Verb.OWN))
        return Response(status=204)


urlpatterns = [path("api/shares", ShareList.as_view()), path("api/shares/<uuid:share_id>", ShareDetail.as_view())]

from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from engine.slow import slow_work
from web.access import WEBHOOKS, Verb
from web.api.base import ApiView, Request
from web.api.serializers import BoundedList
from web.live.webhooks import actions
from web.live.webhooks.outbox import topics
from web.models import Delivery, Webhook


class WebhookSerializer(serializers.Serializer):
    id = serializers.UUIDField(read_only=True)
    url = serializers.CharField(max_length=Webhook.LONGEST_URL)
    events = BoundedList(
        child=serializers.CharField(),
        allow_empty=False,
        max_length=200,
        help_text="Types of stored events, or one status, such as `status.failed`.",
    )
    format = serializers.ChoiceField(Webhook.Format.values, required=False)
    enabled = serializers.BooleanField(required=False, help_text="A receiver that answers 410 turns it off.")
    created_at = serializers.DateTimeField(read_only=True)

    def validate_events(self, events: list[str]) -> list[str]:
        if unknown := [name for name in events if name not in topics()]:
            raise serializers.ValidationError(
                f'There is no event "{unknown[0][:60]}". Pick from {", ".join(topics())}.'
            )
        return list(dict.fromkeys(events))


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="For checking signatures. No other answer has it.")


class TrySerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    status_code = serializers.IntegerField(allow_null=True)
    error = serializers.CharField(allow_null=True)
    duration_ms = serializers.IntegerField()


class DeliverySerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="The `webhook-id` of each try.")
    event = serializers.CharField()
    run_id = serializers.UUIDField(allow_null=True)
    status = serializers.ChoiceField(Delivery.Status.choices)
    tries = TrySerializer(many=True)
    next_try_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()


class WebhookList(ApiView):
    @extend_schema(responses=WebhookSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(WEBHOOKS.owned_by(request.user), WebhookSerializer)

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        fields = self.read(WebhookSerializer)
        actions.check_address(fields["url"])
        return fields

    @extend_schema(request=WebhookSerializer, responses={201: NewWebhookSerializer})
    def post(self, request: Request) -> Response:
        """Hear of events in your runs, and in those shared with you. Signed as Standard Webhooks specifies."""
        origin = request.build_absolute_uri("/").rstrip("/")
        return Response(
            NewWebhookSerializer(actions.add_webhook(user=request.user, origin=origin, **self.prepared)).data, 201
        )


class WebhookDetail(ApiView):
    serializer_class = WebhookSerializer

    def get(self, request: Request, webhook_id: UUID) -> Response:
        return Response(WebhookSerializer(WEBHOOKS.find(request.user, webhook_id, Verb.OWN)).data)

    def patch(self, request: Request, webhook_id: UUID) -> Response:
        webhook, fields = WEBHOOKS.find(request.user, webhook_id, Verb.OWN), self.read(WebhookSerializer, partial=True)
        if "url" in fields:
            with slow_work(request.user.id):
                actions.check_address(fields["url"])
        return Response(WebhookSerializer(actions.change_webhook(webhook=webhook, **fields)).data)

    def delete(self, request: Request, webhook_id: UUID) -> Response:
        actions.delete_webhook(webhook=WEBHOOKS.find(request.user, webhook_id, Verb.OWN))
        return Response(status=204)


class WebhookTest(ApiView):
    @extend_schema(request=None, responses={201: DeliverySerializer})
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """Send it an event of the type `test`."""
        delivery = actions.send_test(webhook=WEBHOOKS.find(request.user, webhook_id, Verb.OWN))
        return Response(DeliverySerializer(delivery).data, 201)


class DeliveryList(ApiView):
    @extend_schema(responses=DeliverySerializer(many=True))
    def get(self, request: Request, webhook_id: UUID) -> Response:
        """Newest first, each with its tries."""
        return self.page(WEBHOOKS.find(request.user, webhook_id, Verb.OWN).deliveries.defer("body"), DeliverySerializer)


urlpatterns = [
    path("api/webhooks", WebhookList.as_view()),
    path("api/webhooks/<uuid:webhook_id>", WebhookDetail.as_view()),
    path("api/webhooks/<uuid:webhook_id>/test", WebhookTest.as_view()),
    path("api/webhooks/<uuid:webhook_id>/deliveries", DeliveryList.as_view()),
]

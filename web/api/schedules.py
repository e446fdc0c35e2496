from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from web.access import SCHEDULES, Verb
from web.api.base import ApiView, Request
from web.api.serializers import MAX_TEXT, BudgetSerializer, OptionalText, model_field
from web.models import Firing, Schedule
from web.schedules import actions


class FiringSerializer(serializers.Serializer):
    due_at = serializers.DateTimeField()
    outcome = serializers.ChoiceField(Firing.Outcome.choices)
    note = OptionalText(help_text="What changed, or why nothing ran.")
    problems = serializers.ListField(child=serializers.CharField(), help_text="Pages that could not be fetched.")
    run_id = serializers.UUIDField(allow_null=True)


class ScheduleChangeSerializer(serializers.Serializer):
    cron = serializers.CharField(max_length=200, required=False, help_text="Five fields, such as `0 7 * * MON-FRI`.")
    timezone = serializers.CharField(max_length=100, required=False, help_text="Such as Europe/Lisbon. UTC by default.")
    topic = serializers.CharField(max_length=MAX_TEXT, required=False)
    model = model_field()
    budget = BudgetSerializer(required=False, allow_null=True, help_text="For each time. 100 calls by default.")
    enabled = serializers.BooleanField(required=False)

    def validate_model(self, model: str | None) -> str:
        return model or ""


class NewScheduleSerializer(ScheduleChangeSerializer):
    cron = serializers.CharField(max_length=200, help_text="Five fields, such as `0 7 * * MON-FRI`.")
    refresh = serializers.UUIDField(required=False, allow_null=True, help_text="A research or a table.")
    flow_id = serializers.UUIDField(required=False, allow_null=True)
    batch_id = serializers.UUIDField(required=False, allow_null=True, help_text="For the flow to read.")


class ScheduleSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    cron = serializers.CharField()
    timezone = serializers.CharField()
    refresh = serializers.UUIDField(source="refresh_id", allow_null=True)
    flow_id = serializers.UUIDField(allow_null=True)
    topic = OptionalText()
    batch_id = serializers.UUIDField(allow_null=True)
    model = OptionalText()
    budget = BudgetSerializer()
    enabled = serializers.BooleanField()
    next_at = serializers.DateTimeField(allow_null=True)
    stopped_because = OptionalText(help_text="Why it turned itself off.")
    runs = serializers.SerializerMethodField(help_text="Its last times, newest first.")
    created_at = serializers.DateTimeField()

    @extend_schema_field(FiringSerializer(many=True))
    def get_runs(self, schedule: Schedule) -> Any:
        return FiringSerializer(schedule.firings.all(), many=True).data


class ScheduleList(ApiView):
    @extend_schema(responses=ScheduleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(SCHEDULES.owned_by(request.user).prefetch_related("firings"), ScheduleSerializer)

    @extend_schema(request=NewScheduleSerializer, responses={201: ScheduleSerializer})
    def post(self, request: Request) -> Response:
        """Refresh a research or a table, or play a flow, at set times."""
        schedule = actions.add_schedule(user=request.user, **self.read(NewScheduleSerializer))
        return Response(ScheduleSerializer(schedule).data, 201)


class ScheduleDetail(ApiView):
    @extend_schema(responses=ScheduleSerializer)
    def get(self, request: Request, schedule_id: UUID) -> Response:
        return Response(ScheduleSerializer(SCHEDULES.find(request.user, schedule_id, Verb.OWN)).data)

    @extend_schema(request=ScheduleChangeSerializer, responses=ScheduleSerializer)
    def patch(self, request: Request, schedule_id: UUID) -> Response:
        schedule = SCHEDULES.find(request.user, schedule_id, Verb.OWN)
        changed = actions.change_schedule(schedule=schedule, **self.read(ScheduleChangeSerializer))
        return Response(ScheduleSerializer(changed).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, schedule_id: UUID) -> Response:
        actions.delete_schedule(schedule=SCHEDULES.find(request.user, schedule_id, Verb.OWN))
        return Response(status=204)


urlpatterns = [
    path("api/schedules", ScheduleList.as_view()),
    path("api/schedules/<uuid:schedule_id>", ScheduleDetail.as_view()),
]

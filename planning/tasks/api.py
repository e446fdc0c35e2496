from uuid import UUID

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from engine.models import Run
from engine.text.spreadsheet import as_csv
from planning import actions
from planning.access import PLANS
from planning.models import Task
from web.access import Verb
from web.api.base import WAIT, ApiView, Request
from web.downloads import download

CSV_FIELDS = ("number", "title", "done_when", "owner", "due", "depends_on", "status", "in_plan", "run_id")


class TaskChangeSerializer(serializers.Serializer):
    owner = serializers.CharField(max_length=200, required=False, allow_blank=True, help_text="A name or a role.")
    due = serializers.CharField(max_length=200, required=False, allow_blank=True, help_text="A date, or “week 2”.")
    status = serializers.ChoiceField(Task.Status.choices, required=False)


class TaskStartSerializer(serializers.Serializer):
    project_id = serializers.UUIDField(required=False, allow_null=True, help_text="To change its active version.")
    batch_id = serializers.UUIDField(required=False, allow_null=True, help_text="To research, or for the change.")


class TaskSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    title = serializers.CharField()
    done_when = serializers.CharField()
    owner = serializers.CharField()
    due = serializers.CharField()
    depends_on = serializers.ListField(child=serializers.IntegerField())
    status = serializers.ChoiceField(Task.Status.choices)
    in_plan = serializers.BooleanField(help_text="False if a later version left it out after someone touched it.")
    run_id = serializers.UUIDField(allow_null=True, help_text="The last run that was started for it.")
    run_status = serializers.CharField(source="run.status", default=None, allow_null=True)


class TaskList(ApiView):
    ordering = "number"

    @extend_schema(responses=TaskSerializer(many=True))
    def get(self, request: Request, plan_id: UUID) -> Response:
        """Empty until the plan has first completed."""
        return self.page(PLANS.find(request.user, plan_id, Verb.VIEW).tasks.select_related("run"), TaskSerializer)


class TaskDetail(ApiView):
    @extend_schema(request=TaskChangeSerializer, responses=TaskSerializer)
    def patch(self, request: Request, plan_id: UUID, number: int) -> Response:
        plan = PLANS.find(request.user, plan_id, Verb.EDIT)
        task = actions.change_task(plan=plan, user=request.user, number=number, **self.read(TaskChangeSerializer))
        return Response(TaskSerializer(task).data)


class TaskStart(ApiView):
    @extend_schema(parameters=[WAIT], request=TaskStartSerializer, responses={201: TaskSerializer})
    def post(self, request: Request, plan_id: UUID, number: int) -> Response:
        """Start a change or a research for it, as a child of the plan that is told the plan. `wait` is for that run."""
        plan = PLANS.find(request.user, plan_id, Verb.EDIT)
        task = actions.start_task(plan=plan, user=request.user, number=number, **self.read(TaskStartSerializer))
        assert task.run
        return self.run_response(task.run, 201, data=TaskSerializer(task).data)

    def after_wait(self, run: Run, answer: Response) -> Response:
        task = Task.objects.filter(run=run).first()
        return Response(TaskSerializer(task).data if task else answer.data, answer.status_code)


class TaskFile(ApiView):
    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, plan_id: UUID) -> HttpResponse:
        plan = PLANS.find(request.user, plan_id, Verb.VIEW)
        rows = [[_as_cell(value) for value in row] for row in plan.tasks.values_list(*CSV_FIELDS)]
        return download(as_csv([CSV_FIELDS, *rows]), "text/csv; charset=utf-8", title=plan.run.title, extension="csv")


def _as_cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))  # With spaces, no spreadsheet takes it for one number.
    return "" if value is None else str(value)


urlpatterns = [
    path("api/plan/<uuid:plan_id>/tasks", TaskList.as_view()),
    path("api/plan/<uuid:plan_id>/tasks.csv", TaskFile.as_view()),
    path("api/plan/<uuid:plan_id>/tasks/<int:number>", TaskDetail.as_view()),
    path("api/plan/<uuid:plan_id>/tasks/<int:number>/start", TaskStart.as_view()),
]

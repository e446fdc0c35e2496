from django.urls import path
from drf_spectacular.views import SpectacularSwaggerSplitView

from web.api import events, metrics, runs, schedules
from web.api.accounts import shares, webhooks
from web.api.schema_view import SchemaView

urlpatterns = [
    path("api/schema", SchemaView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    path("api/models", runs.ModelList.as_view()),
    path("api/runs", runs.RunList.as_view()),
    path("api/runs/<uuid:run_id>", runs.RunDetail.as_view()),
    path("api/runs/<uuid:run_id>/result", runs.RunResult.as_view()),
    path("api/runs/<uuid:run_id>/control", runs.RunControl.as_view()),
    path("api/runs/<uuid:run_id>/messages", runs.RunMessages.as_view()),
    path("api/runs/<uuid:run_id>/steps", runs.StepLogList.as_view()),
    path("api/runs/<uuid:run_id>/steps/<uuid:log_id>", runs.StepLogDetail.as_view()),
    path("api/runs/<uuid:run_id>/artifacts", runs.ArtifactList.as_view()),
    path("api/runs/<uuid:run_id>/gates", runs.GateList.as_view()),
    path("api/runs/<uuid:run_id>/events", events.EventList.as_view()),
    path("api/gates/<uuid:gate_id>", runs.GateAnswer.as_view()),
    path("metrics", metrics.Metrics.as_view()),
    *schedules.urlpatterns,
    *shares.urlpatterns,
    *webhooks.urlpatterns,
]

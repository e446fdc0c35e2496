from django.urls import path

from engine.actions import command, new_run, take_edit
from engine.artifacts import add_artifact
from tests.toy.errand import Errand, Fan
from tests.toy.workflow import ToyWorkflow
from web.access import access_run
from web.api.base import ApiView
from web.api.serializers import StartSerializer

KINDS = {workflow.kind: workflow for workflow in (ToyWorkflow, Errand, Fan)}


class Start(ApiView):
    schema = None

    def post(self, request, kind="toy"):
        with new_run(user=request.user, kind=kind, title=f"A {kind}", **self.read(StartSerializer)) as run:
            KINDS[kind].start(run, request.data)
        return self.run_response(run, 201)


class Edit(ApiView):
    schema = None

    def post(self, request, run_id):
        with command(access_run(request.user, run_id).id) as run:
            spec = run.artifacts.filter(name="spec").latest("version").data
            add_artifact(run, "spec", "", data=spec | {"parts": spec["parts"] | request.data}, by_person=True)
            take_edit(run)
        return self.run_response(run)


urlpatterns = [
    path("api/toy", Start.as_view()),
    path("api/toy/<uuid:run_id>/edit", Edit.as_view()),
    path("api/toy/<kind>", Start.as_view()),
]

from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.response import Response

from engine.errors import BadInput
from knowledge.answers import ask
from knowledge.answers.serializers import QuestionSerializer
from planning import actions
from planning.access import NOTES, PLANS, notes_of
from planning.display import exports
from planning.memory.choosing import choose_memory
from planning.models import KIND, Note, Plan
from planning.serializers import (
    CheckpointDecisionSerializer,
    NewPlanSerializer,
    NoteRevisionSerializer,
    NoteSerializer,
    PlanSerializer,
    ProposalDecisionSerializer,
    RefineSerializer,
)
from planning.tasks import api as tasks
from web.access import Verb, runs_of
from web.api.base import WAIT, ApiView, Request
from web.api.exports import ExportView
from web.api.pagination import search_words, whole_number
from web.api.serializers import RunSerializer


class PlanList(ApiView):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=KIND), RunSerializer)

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        fields = self.read(NewPlanSerializer)
        choice = {name: fields.pop(name, None) for name in ("selected_notes", "selected_plans", "search_memory")}
        return fields | {"memory": choose_memory(user=request.user, goal=fields["goal"], **choice)}

    @extend_schema(parameters=[WAIT], request=NewPlanSerializer, responses={201: PlanSerializer})
    def post(self, request: Request) -> Response:
        """Start a plan. One iteration runs with no approval; more wait at a proposal."""
        return self.run_response(actions.start_plan(user=request.user, **self.prepared).run, 201)


class PlanDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=PlanSerializer)
    def get(self, request: Request, plan_id: UUID) -> Response:
        return self.run_response(PLANS.find(request.user, plan_id, Verb.VIEW).run)


class ProposalDecision(ApiView):
    @extend_schema(parameters=[WAIT], request=ProposalDecisionSerializer, responses=PlanSerializer)
    def post(self, request: Request) -> Response:
        """Approve, adjust or reject a plan's proposal. One that does not wait for a decision is a 409."""
        fields = self.read(ProposalDecisionSerializer)
        plan = PLANS.find(request.user, fields.pop("session_id"), Verb.DECIDE)
        return self.run_response(actions.decide_proposal(plan=plan, user=request.user, **fields))


class CheckpointDecision(ApiView):
    @extend_schema(parameters=[WAIT], request=CheckpointDecisionSerializer, responses=PlanSerializer)
    def post(self, request: Request) -> Response:
        """Decide the open checkpoint; `text` replaces the plan with your own edit. Any other number is a 409."""
        fields = self.read(CheckpointDecisionSerializer)
        plan = PLANS.find(request.user, fields.pop("session_id"), Verb.DECIDE)
        return self.run_response(actions.decide_checkpoint(plan=plan, user=request.user, **fields))


class Refine(ApiView):
    @extend_schema(parameters=[WAIT], request=RefineSerializer, responses=PlanSerializer)
    def post(self, request: Request, plan_id: UUID) -> Response:
        """Run one more iteration on a completed or rejected plan."""
        plan = PLANS.find(request.user, plan_id, Verb.EDIT)
        return self.run_response(actions.refine_plan(plan=plan, user=request.user, **self.read(RefineSerializer)))


class AskPlan(ApiView):
    @extend_schema(parameters=[WAIT], request=QuestionSerializer, responses=PlanSerializer)
    def post(self, request: Request, plan_id: UUID) -> Response:
        """Ask about the plan or its documents. `answers` gains an entry, and the plan stays as it is."""
        plan = PLANS.find(request.user, plan_id, Verb.EDIT)
        return self.run_response(ask(run=plan.run, user=request.user, **self.read(QuestionSerializer)))


class PlanExport(ExportView):
    """The plan as it stands, with its open issues and the quotes that it cites."""

    access = PLANS
    quotes_in = ("html",)
    parameters = (OpenApiParameter("version", int, description="An earlier version of the plan, counted from 1."),)
    operations = {"html": "plan_export_html", "docx": "plan_export_docx"}

    def write(self, row: Plan, *, quotes: bool) -> str | bytes:
        asked = self.request.query_params.get("version")
        version = whole_number(asked, "version", least=1) if asked else None
        if self.extension == "md":
            return exports.as_markdown(row, version)
        return exports.as_document(row, version).file(self.extension, quotes=quotes)


class NoteList(ApiView):
    @extend_schema(
        parameters=[
            OpenApiParameter("origin", enum=Note.Origin.values),
            OpenApiParameter("q", description="Words that the title or the content holds."),
        ],
        responses=NoteSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """The user's notes and lessons, newest first."""
        origin = request.query_params.get("origin", "")
        if origin not in ("", *Note.Origin.values):
            raise BadInput(f"origin must be one of: {', '.join(Note.Origin.values)}.", field="origin")
        notes = notes_of(request.user, origin=origin, words=search_words(request))
        return self.page(notes, NoteSerializer)

    @extend_schema(request=NoteSerializer, responses={201: NoteSerializer})
    def post(self, request: Request) -> Response:
        fields = self.read(NoteSerializer)
        note = actions.add_note(user=request.user, content=fields["content"], title=fields.get("title", ""))
        return Response(NoteSerializer(note).data, 201)


class NoteDetail(ApiView):
    serializer_class = NoteSerializer

    def get(self, request: Request, note_id: UUID) -> Response:
        return Response(NoteSerializer(NOTES.find(request.user, note_id, Verb.VIEW)).data)

    def put(self, request: Request, note_id: UUID) -> Response:
        return self._change(NOTES.find(request.user, note_id, Verb.EDIT), {"title": ""} | self.read(NoteSerializer))

    def patch(self, request: Request, note_id: UUID) -> Response:
        return self._change(NOTES.find(request.user, note_id, Verb.EDIT), self.read(NoteSerializer, partial=True))

    @extend_schema(parameters=[NoteRevisionSerializer])
    def delete(self, request: Request, note_id: UUID) -> Response:
        """Plans that draw on it stop sending it from their next step."""
        note = NOTES.find(request.user, note_id, Verb.OWN)
        actions.delete_note(note=note, user=request.user, **self.read_query(NoteRevisionSerializer))
        return Response(status=204)

    def _change(self, note: Note, fields: dict[str, Any]) -> Response:
        note = actions.change_note(
            note=note, user=self.request.user, **self.read_query(NoteRevisionSerializer) | fields
        )
        return Response(NoteSerializer(note).data)


urlpatterns = [
    path("api/plan", PlanList.as_view()),
    path("api/plan/<uuid:plan_id>", PlanDetail.as_view()),
    path("api/plan/<uuid:plan_id>/refine", Refine.as_view()),
    path("api/plan/<uuid:plan_id>/ask", AskPlan.as_view()),
    *PlanExport.routes("api/plan/<uuid:plan_id>", "md", "html", "docx"),
    *tasks.urlpatterns,
    path("api/approve", ProposalDecision.as_view()),
    path("api/checkpoint-approval", CheckpointDecision.as_view()),
    path("api/notes", NoteList.as_view()),
    path("api/notes/<uuid:note_id>", NoteDetail.as_view()),
]

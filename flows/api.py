import json
from collections.abc import Mapping
from typing import IO, Any
from uuid import UUID

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import BaseParser
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from engine.errors import Conflict
from engine.models import BUSY, PauseReason, Run
from flows import actions, export
from flows.access import access_flow, access_role, access_session
from flows.models import KIND, Flow, Role
from flows.serializers import (
    BranchSerializer,
    FlowSerializer,
    MessageSerializer,
    NewSessionSerializer,
    PlayedStepSerializer,
    RoleSerializer,
    SessionExportSerializer,
    SessionSerializer,
)
from flows.yaml_files import MAX_BYTES, dump_yaml, load_yaml
from web.access import runs_of
from web.api.base import MAX_WAIT, WAIT, ApiView, Request
from web.api.parsers import JsonParser, read_text
from web.api.serializers import RunSerializer
from web.downloads import download


class YamlParser(BaseParser):
    media_type = "application/yaml"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return load_yaml(read_text(stream, MAX_BYTES))


class YamlRenderer(JSONRenderer):
    media_type = "application/yaml"

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else dump_yaml(json.loads(super().render(data))).encode()


class LibraryView(ApiView):
    """Takes and gives JSON or YAML."""

    parser_classes = [JsonParser, YamlParser] + [
        type("YamlParser", (YamlParser,), {"media_type": older})
        for older in ("application/x-yaml", "text/yaml", "text/x-yaml")
    ]
    renderer_classes = [JSONRenderer, YamlRenderer]


class FlowList(LibraryView):
    @extend_schema(responses=FlowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The user's flows, which start as copies of the bundled ones."""
        actions.ensure_library(user=request.user)
        return self.page(Flow.objects.filter(owner=request.user.pk), FlowSerializer)

    @extend_schema(request=FlowSerializer, responses={201: FlowSerializer})
    def post(self, request: Request) -> Response:
        actions.ensure_library(user=request.user)
        return Response(FlowSerializer(actions.save_flow(user=request.user, data=dict(request.data))).data, 201)


class FlowDetail(LibraryView):
    serializer_class = FlowSerializer

    def get(self, request: Request, flow_id: UUID) -> Response:
        return Response(FlowSerializer(access_flow(request.user, flow_id)).data)

    def put(self, request: Request, flow_id: UUID) -> Response:
        flow = access_flow(request.user, flow_id)
        return Response(FlowSerializer(actions.save_flow(user=request.user, data=dict(request.data), flow=flow)).data)

    def patch(self, request: Request, flow_id: UUID) -> Response:
        flow = access_flow(request.user, flow_id)
        return Response(FlowSerializer(actions.change_flow(flow=flow, changes=dict(request.data))).data)

    def delete(self, request: Request, flow_id: UUID) -> Response:
        """Its sessions stay, with the definition that they started with."""
        actions.delete_flow(flow=access_flow(request.user, flow_id))
        return Response(status=204)


class RoleList(LibraryView):
    @extend_schema(responses=RoleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(Role.objects.filter(owner=request.user.pk), RoleSerializer)

    @extend_schema(request=RoleSerializer, responses={201: RoleSerializer})
    def post(self, request: Request) -> Response:
        return Response(RoleSerializer(actions.save_role(user=request.user, **self.read(RoleSerializer))).data, 201)


class RoleDetail(LibraryView):
    serializer_class = RoleSerializer

    def get(self, request: Request, role_id: UUID) -> Response:
        return Response(RoleSerializer(access_role(request.user, role_id)).data)

    def put(self, request: Request, role_id: UUID) -> Response:
        role = access_role(request.user, role_id)
        fields = {"prompt": "", "model": "", "human": False} | self.read(RoleSerializer)
        return Response(RoleSerializer(actions.save_role(user=request.user, role=role, **fields)).data)

    def patch(self, request: Request, role_id: UUID) -> Response:
        role = access_role(request.user, role_id)
        fields = self.read(RoleSerializer, partial=True)
        return Response(RoleSerializer(actions.save_role(user=request.user, role=role, **fields)).data)

    def delete(self, request: Request, role_id: UUID) -> Response:
        actions.delete_role(role=access_role(request.user, role_id))
        return Response(status=204)


class SessionList(ApiView):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=KIND), RunSerializer)

    @extend_schema(parameters=[WAIT], request=NewSessionSerializer, responses={201: SessionSerializer})
    def post(self, request: Request) -> Response:
        """Start a session. Without `autoplay` it is paused."""
        fields = self.read(NewSessionSerializer)
        flow = access_flow(request.user, fields.pop("flow_id"))
        return self.run_response(actions.start_session(user=request.user, flow=flow, **fields).run, 201)


class SessionDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=SessionSerializer)
    def get(self, request: Request, session_id: UUID) -> Response:
        return self.run_response(access_session(request.user, session_id).run)


class MessageList(ApiView):
    ordering = "number"

    @extend_schema(responses=MessageSerializer(many=True))
    def get(self, request: Request, session_id: UUID) -> Response:
        messages = access_session(request.user, session_id).messages
        return self.page(messages.defer("prompt", "reasoning"), MessageSerializer)


class NextStep(ApiView):
    default_wait = MAX_WAIT

    @extend_schema(parameters=[WAIT], request=None, responses={200: PlayedStepSerializer, 202: PlayedStepSerializer})
    def post(self, request: Request, session_id: UUID) -> Response:
        """Play one step of a paused session, and answer with it. A 202 says that the wait ended before the step did."""
        run, last_log = actions.run_next_step(session=access_session(request.user, session_id))
        pending = {"message": None, "execution_info": None, "gate": None, "after_log": last_log}
        return self.run_response(run, 202, data=pending)

    def after_wait(self, run: Run, answer: Response) -> Response:
        message = run.session.messages.filter(number__gt=answer.data["after_log"]).first()
        gate = run.open_gate
        if not (message or gate or run.status in BUSY):
            if run.pause_reason == PauseReason.BUDGET:
                raise Conflict("This session's budget is spent. Raise it to go on.", code="budget_spent")
            raise Conflict(run.error or f"The session was {run.status} before the step ended.", code="step_failed")
        played = {"message": message, "execution_info": message and message.execution_info, "gate": gate}
        return Response(PlayedStepSerializer(played).data, 200 if message or gate else 202)


class Branch(ApiView):
    @extend_schema(parameters=[WAIT], request=BranchSerializer, responses={201: SessionSerializer})
    def post(self, request: Request, session_id: UUID) -> Response:
        """Start a new session that goes on after one of this session's messages, optionally rewritten."""
        session = access_session(request.user, session_id)
        return self.run_response(actions.branch_session(session=session, **self.read(BranchSerializer)).run, 201)


class MarkdownExport(ApiView):
    @extend_schema(responses={(200, "text/markdown"): str})
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        session = access_session(request.user, session_id)
        content = export.as_markdown(session)
        return download(content, "text/markdown; charset=utf-8", title=session.run.title, extension="md")


class JsonExport(ApiView):
    @extend_schema(responses=SessionExportSerializer)
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        run = access_session(request.user, session_id).run
        content = JSONRenderer().render(SessionExportSerializer(run).data, "application/json; indent=2")
        return download(content, "application/json", title=run.title, extension="json")


urlpatterns = [
    path("api/flows", FlowList.as_view()),
    path("api/flows/<uuid:flow_id>", FlowDetail.as_view()),
    path("api/roles", RoleList.as_view()),
    path("api/roles/<uuid:role_id>", RoleDetail.as_view()),
    path("api/sessions", SessionList.as_view()),
    path("api/sessions/<uuid:session_id>", SessionDetail.as_view()),
    path("api/sessions/<uuid:session_id>/messages", MessageList.as_view()),
    path("api/sessions/<uuid:session_id>/run-next-step", NextStep.as_view()),
    path("api/sessions/<uuid:session_id>/branch", Branch.as_view()),
    path("api/sessions/<uuid:session_id>/export.md", MarkdownExport.as_view()),
    path("api/sessions/<uuid:session_id>/export.json", JsonExport.as_view()),
]

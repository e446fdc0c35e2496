import json
from collections.abc import Mapping
from typing import IO, Any
from uuid import UUID

from django.conf import settings
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import BaseParser
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from engine.errors import Conflict
from engine.models import BUSY, PauseReason, Run
from flows import actions
from flows.access import FLOWS, ROLES, SESSIONS
from flows.definition import word
from flows.definition.yaml_files import MAX_BYTES, dump_yaml, load_yaml
from flows.models import KIND, Session
from flows.serializers import (
    BranchSerializer,
    FlowSerializer,
    MessageSerializer,
    NewSessionSerializer,
    PlayedStepSerializer,
    RevisionSerializer,
    RoleSerializer,
    SessionExportSerializer,
    SessionSerializer,
    ToolCallSerializer,
    ToolListSerializer,
)
from flows.transcript import export
from flows.transcript.calls import tool_logs
from flows.workflow.toolbox import catalogue
from knowledge.answers import ask
from knowledge.answers.serializers import QuestionSerializer
from web.access import Verb, runs_of
from web.api.base import MAX_WAIT, WAIT, ApiView, Request
from web.api.exports import ExportView
from web.api.parsers import JsonParser, read_text
from web.api.serializers import RunSerializer

REVISION = OpenApiParameter("revision", int, description="Delete it only if it is still at this revision.")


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

    def revision(self) -> int | None:
        """The one that a write began from, if its body or its query says."""
        sent = self.request.query_params.dict() | {word(key): value for key, value in dict(self.request.data).items()}
        form = RevisionSerializer(data=sent)
        form.is_valid(raise_exception=True)
        return form.validated_data.get("revision")


class FlowList(LibraryView):
    @extend_schema(responses=FlowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The user's flows, which start as copies of the bundled ones."""
        actions.ensure_library(user=request.user)
        return self.page(FLOWS.visible_to(request.user), FlowSerializer)

    @extend_schema(request=FlowSerializer, responses={201: FlowSerializer})
    def post(self, request: Request) -> Response:
        actions.ensure_library(user=request.user)
        return Response(FlowSerializer(actions.save_flow(user=request.user, data=dict(request.data))).data, 201)


class FlowDetail(LibraryView):
    serializer_class = FlowSerializer

    def get(self, request: Request, flow_id: UUID) -> Response:
        return Response(FlowSerializer(FLOWS.find(request.user, flow_id, Verb.VIEW)).data)

    def put(self, request: Request, flow_id: UUID) -> Response:
        flow = FLOWS.find(request.user, flow_id, Verb.EDIT)
        flow = actions.save_flow(user=request.user, data=dict(request.data), flow=flow, revision=self.revision())
        return Response(FlowSerializer(flow).data)

    def patch(self, request: Request, flow_id: UUID) -> Response:
        flow = FLOWS.find(request.user, flow_id, Verb.EDIT)
        flow = actions.change_flow(user=request.user, flow=flow, changes=dict(request.data), revision=self.revision())
        return Response(FlowSerializer(flow).data)

    @extend_schema(parameters=[REVISION])
    def delete(self, request: Request, flow_id: UUID) -> Response:
        """Its sessions stay, with the definition that they started with."""
        flow = FLOWS.find(request.user, flow_id, Verb.OWN)
        actions.delete_flow(user=request.user, flow=flow, revision=self.revision())
        return Response(status=204)


class RoleList(LibraryView):
    @extend_schema(responses=RoleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(ROLES.visible_to(request.user), RoleSerializer)

    @extend_schema(request=RoleSerializer, responses={201: RoleSerializer})
    def post(self, request: Request) -> Response:
        return Response(RoleSerializer(actions.save_role(user=request.user, **self.read(RoleSerializer))).data, 201)


class RoleDetail(LibraryView):
    serializer_class = RoleSerializer

    def get(self, request: Request, role_id: UUID) -> Response:
        return Response(RoleSerializer(ROLES.find(request.user, role_id, Verb.VIEW)).data)

    def put(self, request: Request, role_id: UUID) -> Response:
        role = ROLES.find(request.user, role_id, Verb.EDIT)
        defaults: dict[str, Any] = {"prompt": "", "model": "", "human": False}
        fields = defaults | self.read(RoleSerializer) | {"revision": self.revision()}
        return Response(RoleSerializer(actions.save_role(user=request.user, role=role, **fields)).data)

    def patch(self, request: Request, role_id: UUID) -> Response:
        role = ROLES.find(request.user, role_id, Verb.EDIT)
        fields = self.read(RoleSerializer, partial=True) | {"revision": self.revision()}
        return Response(RoleSerializer(actions.save_role(user=request.user, role=role, **fields)).data)

    @extend_schema(parameters=[REVISION])
    def delete(self, request: Request, role_id: UUID) -> Response:
        role = ROLES.find(request.user, role_id, Verb.OWN)
        actions.delete_role(user=request.user, role=role, revision=self.revision())
        return Response(status=204)


class SessionList(ApiView):
    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # Here, since `post` may run in a transaction. In `prepare`, every start would wait for a turn at slow work.
        if request.method == "POST" and settings.MCP_SERVERS:
            flows = FLOWS.visible_to(request.user).filter(id=self.read(NewSessionSerializer)["flow_id"])
            actions.check_tool_names(request.user, flows.values_list("roles", flat=True).first() or [])

    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=KIND), RunSerializer)

    @extend_schema(parameters=[WAIT], request=NewSessionSerializer, responses={201: SessionSerializer})
    def post(self, request: Request) -> Response:
        """Start a session. Without `autoplay` it is paused."""
        fields = self.read(NewSessionSerializer)
        flow = FLOWS.find(request.user, fields.pop("flow_id"), Verb.VIEW)
        return self.run_response(actions.start_session(user=request.user, flow=flow, **fields).run, 201)


class SessionDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=SessionSerializer)
    def get(self, request: Request, session_id: UUID) -> Response:
        return self.run_response(SESSIONS.find(request.user, session_id, Verb.VIEW).run)


class AskSession(ApiView):
    @extend_schema(parameters=[WAIT], request=QuestionSerializer, responses=SessionSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Ask about the session or its documents. `answers` gains an entry, and no role sees it."""
        session = SESSIONS.find(request.user, session_id, Verb.EDIT)
        return self.run_response(ask(run=session.run, user=request.user, **self.read(QuestionSerializer)))


class MessageList(ApiView):
    ordering = "number"

    @extend_schema(responses=MessageSerializer(many=True))
    def get(self, request: Request, session_id: UUID) -> Response:
        messages = SESSIONS.find(request.user, session_id, Verb.VIEW).messages
        return self.page(messages.defer("prompt", "reasoning"), MessageSerializer)


class ToolCallList(ApiView):
    ordering = "number"

    @extend_schema(responses=ToolCallSerializer(many=True))
    def get(self, request: Request, session_id: UUID) -> Response:
        """Each try of each tool call that has ended."""
        return self.page(tool_logs(SESSIONS.find(request.user, session_id, Verb.VIEW).run), ToolCallSerializer)


class ToolList(ApiView):
    @extend_schema(responses=ToolListSerializer)
    def get(self, request: Request) -> Response:
        """The tools that the user's roles may name."""
        return Response(ToolListSerializer(catalogue(request.user.id) | {"next": None}).data)


class NextStep(ApiView):
    default_wait = MAX_WAIT

    @extend_schema(parameters=[WAIT], request=None, responses={200: PlayedStepSerializer, 202: PlayedStepSerializer})
    def post(self, request: Request, session_id: UUID) -> Response:
        """Play one step of a paused session, and answer with it. A 202 says that the wait ended before the step did."""
        session = SESSIONS.find(request.user, session_id, Verb.EDIT)
        run, last_log = actions.run_next_step(user=request.user, session=session)
        pending = {"message": None, "execution_info": None, "gate": None, "after_log": last_log}
        return self.run_response(run, 202, data=pending)

    def after_wait(self, run: Run, answer: Response) -> Response:
        message = run.session.messages.filter(number__gt=answer.data["after_log"]).first()
        gate = run.awaited_gate
        if not (message or gate or run.status in BUSY):
            if run.pause_reason == PauseReason.BUDGET:
                raise Conflict(run.error or "This session's budget is spent. Raise it to go on.", code="budget_spent")
            raise Conflict(run.error or f"The session was {run.status} before the step ended.", code="step_failed")
        played = {"message": message, "execution_info": message and message.execution_info, "gate": gate}
        return Response(PlayedStepSerializer(played).data, 200 if message or gate else 202)


class SessionBranch(ApiView):
    @extend_schema(parameters=[WAIT], request=BranchSerializer, responses={201: SessionSerializer})
    def post(self, request: Request, session_id: UUID) -> Response:
        """Start a new session that goes on after one of this session's messages, optionally rewritten."""
        session = SESSIONS.find(request.user, session_id, Verb.EDIT)
        branch = actions.branch_session(user=request.user, session=session, **self.read(BranchSerializer))
        return self.run_response(branch.run, 201)


class SessionExport(ExportView):
    """The transcript, with its quotes and tool calls. The JSON has the flow too."""

    access = SESSIONS
    json_serializer = SessionExportSerializer

    def write(self, row: Session, *, quotes: bool) -> str | bytes:
        if self.extension == "md":
            return export.as_markdown(row)
        exported = SessionExportSerializer(row.run, context=self.get_serializer_context()).data
        return JSONRenderer().render(exported, "application/json; indent=2")


urlpatterns = [
    path("api/flows", FlowList.as_view()),
    path("api/flows/<uuid:flow_id>", FlowDetail.as_view()),
    path("api/roles", RoleList.as_view()),
    path("api/roles/<uuid:role_id>", RoleDetail.as_view()),
    path("api/tools", ToolList.as_view()),
    path("api/sessions", SessionList.as_view()),
    path("api/sessions/<uuid:session_id>", SessionDetail.as_view()),
    path("api/sessions/<uuid:session_id>/messages", MessageList.as_view()),
    path("api/sessions/<uuid:session_id>/tool-calls", ToolCallList.as_view()),
    path("api/sessions/<uuid:session_id>/run-next-step", NextStep.as_view()),
    path("api/sessions/<uuid:session_id>/ask", AskSession.as_view()),
    path("api/sessions/<uuid:session_id>/branch", SessionBranch.as_view()),
    *SessionExport.routes("api/sessions/<uuid:session_id>", "md", "json"),
]

from collections.abc import Callable, Mapping
from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from engine.errors import BadInput, Conflict
from engine.models import Run
from knowledge.access import BATCHES, batches_of
from research import actions
from research.access import RESEARCH
from research.actions import Edited, StepEdit
from research.models import ResearchSession
from research.serializers.edits import (
    ChangeSerializer,
    DryRunSerializer,
    EditedSerializer,
    EditReportSerializer,
    EditStepSerializer,
    EditStepsSerializer,
    NewStepSerializer,
    RerunSerializer,
    RestoreFindingsSerializer,
    RestoreReportSerializer,
    SelectionSerializer,
)
from research.sheet import NoSuchStep, Sheet
from research.sheet.selections import Selection, parse_phase_key
from web.access import Verb
from web.api.base import WAIT, ApiView, Request
from web.models import User


def _edit_schema(request: Any, *parameters: Any, **options: Any) -> Any:
    return extend_schema(parameters=[WAIT, *parameters], request=request, responses={200: EditedSerializer}, **options)


class EditView(ApiView):
    """Answers with what an edit reruns. With `?wait`, also with how that went."""

    def change(self, action: Callable[..., Edited], body: type[Serializer], **more: Any) -> Response:
        session = RESEARCH.find(self.request.user, self.kwargs["session_id"], Verb.EDIT)
        return self.edited(session, action, **self.read(body), **more)

    def remove(self, action: Callable[..., Edited], **more: Any) -> Response:
        """A DELETE has its options in the query or in a JSON body."""
        session = RESEARCH.find(self.request.user, self.kwargs["session_id"], Verb.EDIT)
        body = self.request.data if isinstance(self.request.data, Mapping) else {}
        form = ChangeSerializer(data={**self.request.query_params.dict(), **dict(body.items())})
        form.is_valid(raise_exception=True)
        return self.edited(session, action, **form.validated_data, **more)

    def edited(self, session: ResearchSession, action: Callable[..., Edited], **fields: Any) -> Response:
        edited = action(session=session, user=self.request.user, **fields)
        data = EditedSerializer(edited).data
        return Response(data) if edited.dry_run else self.run_response(session.run, data=data)

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(NotFound(str(exc)) if isinstance(exc, NoSuchStep) else exc)

    def after_wait(self, run: Run, answer: Response) -> Response:
        metadata = answer.data["metadata"]
        progress, error = Sheet.load(run).rerun_progress(metadata["stale_steps"])
        metadata |= {"step_rerun_status": progress, "step_rerun_error": error}
        return Response(answer.data | {"status": run.status, "metadata": metadata})


class StepList(EditView):
    @_edit_schema(NewStepSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Add a step."""
        return self.change(actions.add_step, NewStepSerializer)

    @_edit_schema(EditStepsSerializer, operation_id="research_steps_edit_several")
    def patch(self, request: Request, session_id: UUID) -> Response:
        """Edit several steps at once: all of them, or none."""
        session, fields = RESEARCH.find(request.user, session_id, Verb.EDIT), self.read(EditStepsSerializer)
        edits = [StepEdit(**step) for step in fields.pop("steps")]
        return self.edited(session, actions.edit_steps, edits=edits, **fields)


class StepDetail(EditView):
    @_edit_schema(EditStepSerializer)
    def patch(self, request: Request, session_id: UUID, step_id: int) -> Response:
        """Edit a step. It and the steps that depend on it run again."""
        session, fields = RESEARCH.find(request.user, session_id, Verb.EDIT), self.read(EditStepSerializer)
        names = "goal", "depends_on", "findings", "version", "inputs", "columns"
        edit = StepEdit(step_id, *(fields.pop(name, None) for name in names))
        return self.edited(session, actions.edit_steps, edits=[edit], **fields)

    @_edit_schema(None, ChangeSerializer)
    def delete(self, request: Request, session_id: UUID, step_id: int) -> Response:
        """Drop a step that no other depends on. Its options go in the query or in a JSON body."""
        return self.remove(actions.delete_step, step_id=step_id)


class StepRerun(EditView):
    @_edit_schema(RerunSerializer)
    def post(self, request: Request, session_id: UUID, step_id: int) -> Response:
        """Replace the step's findings, even if they are pinned."""
        return self.change(actions.rerun, RerunSerializer, step_id=step_id)


class ReportDetail(EditView):
    @_edit_schema(EditReportSerializer)
    def patch(self, request: Request, session_id: UUID) -> Response:
        """Replace the report with a person's own text, which is pinned."""
        return self.change(actions.edit_report, EditReportSerializer)


class ReportRerun(EditView):
    @_edit_schema(DryRunSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Replace the report, even if it is pinned."""
        return self.change(actions.rerun, DryRunSerializer, step_id=None)


class StepRestore(EditView):
    @_edit_schema(RestoreFindingsSerializer)
    def post(self, request: Request, session_id: UUID, step_id: int) -> Response:
        """Make an earlier version of the findings the newest, which is pinned. Its goal comes back too."""
        return self.change(actions.restore_version, RestoreFindingsSerializer, step_id=step_id)


class ReportRestore(EditView):
    @_edit_schema(RestoreReportSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Make an earlier version of the report the newest, which is pinned."""
        return self.change(actions.restore_version, RestoreReportSerializer, step_id=None)


class TakingIn(EditView):
    def prepare(self, request: Request, **kwargs: Any) -> Any:
        session = RESEARCH.find(request.user, kwargs["session_id"], Verb.EDIT)
        return session, actions.find_arrivals(session=session, user=request.user, source_id=kwargs.get("source_id"))

    def take_in(self) -> Response:
        (session, arrivals), fields = self.prepared, self.read(RerunSerializer)
        return self.edited(session, actions.take_in_sources, arrivals=arrivals, **fields)


class Refresh(TakingIn):
    @_edit_schema(RerunSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Take in the batch's new and replaced sources, and rerun the steps that read changed text, or now would."""
        return self.take_in()


class SessionSource(TakingIn):
    @_edit_schema(RerunSerializer)
    def post(self, request: Request, session_id: UUID, source_id: UUID) -> Response:
        """Put back a source that was taken out, and rerun the steps that would now read it."""
        return self.take_in()

    @_edit_schema(None, ChangeSerializer)
    def delete(self, request: Request, session_id: UUID, source_id: UUID) -> Response:
        """Take a source out of this research, and rerun what read it. It stays in the batch."""
        return self.remove(actions.take_out_source, source_id=source_id)


class EditorApply(EditView):
    @_edit_schema(SelectionSerializer)
    def post(self, request: Request) -> Response:
        """Replace a range of the plan, a goal, a step's findings or the report."""
        fields = self.read(SelectionSerializer)
        session = _find_session(request.user, fields.get("session_id"), fields.get("batch_id"))
        span = fields["selected_range"]
        selection = Selection(span["start"], span["end"], fields["selected_text"], fields["replacement_text"])
        options: dict[str, Any] = {
            name: fields.get(name) for name in ("step_id", "revision", "version", "regenerate_report", "dry_run")
        }
        target = parse_phase_key(fields["phase_key"])
        return self.edited(session, actions.apply_selection, target=target, selection=selection, **options)


def _find_session(user: User, session_id: UUID | None, batch_id: Any) -> ResearchSession:
    if session_id:
        if batches_of(user).filter(id=session_id).exists():
            raise NotFound("That is the id of a batch, not of a research session. Send it as batch_id.")
        session = RESEARCH.find(user, session_id, Verb.EDIT)
        if batch_id not in (None, session.batch_id):
            raise BadInput("This session belongs to another batch.", field="batch_id")
        return session
    sessions = list(
        BATCHES.find(user, batch_id, Verb.VIEW)
        .sessions.filter(pk__in=RESEARCH.visible_to(user))
        .select_related("run")[:2]
    )
    if not sessions:
        raise NotFound("This batch has no research session.")
    if len(sessions) > 1:
        raise Conflict("This batch has several research sessions. Send session_id.")
    return sessions[0]


urlpatterns = [
    path("api/research/editor/apply", EditorApply.as_view()),
    path("api/research/<uuid:session_id>/steps", StepList.as_view()),
    path("api/research/<uuid:session_id>/steps/<int:step_id>", StepDetail.as_view()),
    path("api/research/<uuid:session_id>/steps/<int:step_id>/rerun", StepRerun.as_view()),
    path("api/research/<uuid:session_id>/report", ReportDetail.as_view()),
    path("api/research/<uuid:session_id>/report/rerun", ReportRerun.as_view()),
    path("api/research/<uuid:session_id>/report/restore", ReportRestore.as_view()),
    path("api/research/<uuid:session_id>/steps/<int:step_id>/restore", StepRestore.as_view()),
    path("api/research/<uuid:session_id>/sources/<uuid:source_id>", SessionSource.as_view()),
    path("api/research/<uuid:session_id>/refresh", Refresh.as_view()),
]

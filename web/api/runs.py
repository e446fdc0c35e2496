"""The routes that all kinds of run share."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.response import Response

from engine.actions import control_run, decide_gate, delete_run, rename_run, result_of, send_message
from engine.errors import BadInput
from engine.llm import STARTER_NOTICE
from engine.models import Status
from engine.offered_models import offered_models
from web.access import GATES, RUNS, Verb, findable_by, runs_of, waiting_for
from web.api.base import WAIT, ApiView, Request
from web.api.pagination import SEARCH_CHARACTERS, searched
from web.api.serializers import (
    AnswerSerializer,
    ArtifactSerializer,
    ControlSerializer,
    GateRecordSerializer,
    ModelSpecSerializer,
    RemarkSerializer,
    RunResultSerializer,
    RunSerializer,
    StepLogDetailSerializer,
    StepLogSerializer,
    TitleSerializer,
)
from web.finding import with_words

WORDS = {"type": "string", "maxLength": SEARCH_CHARACTERS}


class RunList(ApiView):
    @extend_schema(
        parameters=[
            OpenApiParameter("kind"),
            OpenApiParameter("status", enum=Status.values),
            OpenApiParameter("inbox", enum=["true"], description="Only those that wait for something that you may do."),
            OpenApiParameter("q", description="Words that the title holds."),
            OpenApiParameter("text", WORDS, description="Words that the result holds."),
            OpenApiParameter("parent", UUID, description="That run's children, which are otherwise left out."),
        ],
        responses=RunSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """The user's runs and those shared with them, newest first."""
        query = request.query_params
        parent = RUNS.find(request.user, _parent_id(query["parent"]), Verb.VIEW) if query.get("parent") else None
        if len(text := query.get("text", "")) > SEARCH_CHARACTERS:
            raise BadInput(f"text can be at most {SEARCH_CHARACTERS} characters.", field="text")
        words = text.split()
        if query.get("inbox") == "true":
            runs = waiting_for(request.user, parent)
        else:
            runs = findable_by(request.user) if words and not parent else runs_of(request.user, parent)
        if kind := query.get("kind"):
            runs = runs.filter(kind=kind)
        if status := query.get("status"):
            if status not in Status.values:
                raise BadInput(f"status must be one of: {', '.join(Status.values)}.", field="status")
            runs = runs.filter(status=status)
        runs = with_words(searched(runs, request, "title"), words)
        return self.page(runs, RunSerializer)


def _parent_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise BadInput("parent must be a run's id.", field="parent") from None


class RunDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=RunSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        """One run, with its kind's own fields too."""
        return self.run_response(RUNS.find(request.user, run_id, Verb.VIEW))

    @extend_schema(request=TitleSerializer, responses=RunSerializer)
    def patch(self, request: Request, run_id: UUID) -> Response:
        """Rename it."""
        run = RUNS.find(request.user, run_id, Verb.EDIT)
        return self.run_response(rename_run(run=run, user=request.user, **self.read(TitleSerializer)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, run_id: UUID) -> Response:
        delete_run(run=RUNS.find(request.user, run_id, Verb.OWN))
        return Response(status=204)


class RunResult(ApiView):
    @extend_schema(responses=RunResultSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        """What a completed run of any kind made, as it stands after any edits. A 409 until then."""
        text, data = result_of(RUNS.find(request.user, run_id, Verb.VIEW))
        return Response({"text": text, "data": data})


class RunControl(ApiView):
    @extend_schema(parameters=[WAIT], request=ControlSerializer, responses=RunSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        """Pause, resume, cancel or retry, optionally with a new budget or model. `update` changes only those."""
        run = RUNS.find(request.user, run_id, Verb.EDIT)
        return self.run_response(control_run(run=run, user=request.user, **self.read(ControlSerializer)))


class RunMessages(ApiView):
    @extend_schema(parameters=[WAIT], request=RemarkSerializer, responses={201: RunSerializer})
    def post(self, request: Request, run_id: UUID) -> Response:
        """A word to a run that has not ended. Every later prompt has it. It is listed as a `steer` step."""
        run = RUNS.find(request.user, run_id, Verb.EDIT)
        return self.run_response(send_message(run=run, user=request.user, **self.read(RemarkSerializer)), 201)


class GateAnswer(ApiView):
    max_body = 100 * 2**20  # The answer to a command holds the files that it changed.

    @extend_schema(parameters=[WAIT], request=AnswerSerializer, responses=RunSerializer)
    def post(self, request: Request, gate_id: UUID) -> Response:
        """Decide a gate. One that is already decided or withdrawn is a 409."""
        gate = GATES.find(request.user, gate_id, Verb.DECIDE)
        return self.run_response(decide_gate(gate=gate, user=request.user, **self.read(AnswerSerializer)))


class StepLogList(ApiView):
    ordering = "number"

    @extend_schema(responses=StepLogSerializer(many=True))
    def get(self, request: Request, run_id: UUID) -> Response:
        """Every executed step, oldest first, failed and superseded tries included."""
        return self.page(
            RUNS.find(request.user, run_id, Verb.VIEW).logs.defer("prompt", "reasoning"), StepLogSerializer
        )


class StepLogDetail(ApiView):
    @extend_schema(responses=StepLogDetailSerializer)
    def get(self, request: Request, run_id: UUID, log_id: UUID) -> Response:
        """One step, with the exact messages that were sent, if the run is yours or its share has `prompts`."""
        log = get_object_or_404(RUNS.find(request.user, run_id, Verb.VIEW).logs, id=log_id)
        return Response(StepLogDetailSerializer(log, context=self.get_serializer_context()).data)


class ArtifactList(ApiView):
    ordering = "id"

    @extend_schema(responses=ArtifactSerializer(many=True))
    def get(self, request: Request, run_id: UUID) -> Response:
        """Every version of every artifact, oldest first."""
        return self.page(
            RUNS.find(request.user, run_id, Verb.VIEW).artifacts.select_related("written_by"), ArtifactSerializer
        )


class GateList(ApiView):
    ordering = "id"

    @extend_schema(responses=GateRecordSerializer(many=True))
    def get(self, request: Request, run_id: UUID) -> Response:
        """Every question that the run has asked, oldest first, with who decided it and what they said."""
        gates = RUNS.find(request.user, run_id, Verb.VIEW).gates.select_related("decided_by")
        return self.page(gates, GateRecordSerializer)


class ModelList(ApiView):
    @extend_schema(responses=ModelSpecSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The models that a run may use."""
        models = [
            {"id": model.id, "provider": model.provider, "name": model.name, "context": model.context}
            | {"price": model.price, "default": index == 0, "starter": model.is_starter}
            | {"notice": STARTER_NOTICE if model.is_starter else None}
            for index, model in enumerate(offered_models())
        ]
        return Response({"results": ModelSpecSerializer(models, many=True).data, "next": None})

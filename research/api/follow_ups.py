from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.response import Response

from engine.models import Run
from knowledge.answers import ask
from research import actions
from research.access import RESEARCH
from research.serializers.follow_ups import NewSuggestionSerializer, ResearchQuestionSerializer, SuggestionSerializer
from research.serializers.sessions import ResearchSerializer
from research.sheet.selections import Selection
from web.access import Verb
from web.api.base import MAX_WAIT, WAIT, ApiView, Request


class Ask(ApiView):
    @extend_schema(parameters=[WAIT], request=ResearchQuestionSerializer, responses=ResearchSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Answer a follow-up question, in `answers`. The steps and the report stay as they are."""
        session = RESEARCH.find(request.user, session_id, Verb.EDIT)
        return self.run_response(ask(run=session.run, user=request.user, **self.read(ResearchQuestionSerializer)))


class Suggest(ApiView):
    default_wait = MAX_WAIT

    @extend_schema(parameters=[WAIT], request=NewSuggestionSerializer, responses=SuggestionSerializer)
    def post(self, request: Request, session_id: UUID) -> Response:
        """Have a selection rewritten, and change nothing. It waits by default. editor/apply takes the answer."""
        session, fields = RESEARCH.find(request.user, session_id, Verb.EDIT), self.read(NewSuggestionSerializer)
        span = fields.pop("selected_range")
        selection = Selection(span["start"], span["end"], fields.pop("selected_text"), "")
        suggestion = actions.suggest(session=session, user=request.user, selection=selection, **fields)
        return self.run_response(suggestion.run, data=SuggestionSerializer(suggestion).data)

    def after_wait(self, run: Run, answer: Response) -> Response:
        return Response(SuggestionSerializer(run.suggestion).data)


urlpatterns = [
    path("api/research/<uuid:session_id>/ask", Ask.as_view()),
    path("api/research/<uuid:session_id>/suggest", Suggest.as_view()),
]

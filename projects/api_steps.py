"""The route that goes back to a step of a change."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from projects import actions
from projects.access import access_parent
from projects.serializers import GenerationSerializer, WorkspaceSerializer
from web.api.base import WAIT, ApiView, Request
from web.api.serializers import MAX_FEEDBACK, StartSerializer


class RewindSerializer(StartSerializer):
    step = serializers.IntegerField(min_value=1, max_value=2**31, help_text="The `number` of the last step to keep.")
    text = serializers.CharField(default="", allow_blank=True, max_length=MAX_FEEDBACK, help_text="For the model.")
    workspace = WorkspaceSerializer(required=False, allow_null=True, help_text="The old one's by default.")


class Rewind(ApiView):
    @extend_schema(parameters=[WAIT], request=RewindSerializer, responses={201: GenerationSerializer})
    def post(self, request: Request, generation_id: UUID) -> Response:
        """A new generation that goes on from the files and the conversation after one of this one's steps."""
        generation = access_parent(request.user, generation_id)
        rewound = actions.rewind(user=request.user, generation=generation, **self.read(RewindSerializer))
        return self.run_response(rewound.run, 201)

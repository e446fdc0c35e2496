"""A run's events over HTTP: a JSON list, or a live stream."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from uuid import UUID

from django.http import HttpResponseBase, StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from engine.events import read_events
from web.access import RUNS, Verb
from web.accounts.credentials import Credential
from web.api.base import ApiView, Request
from web.api.event_schemas import reference
from web.api.pagination import LIMIT, limit_of, next_url, page_schema, whole_number
from web.live.hub import hub
from web.live.request_thread import release_request_thread
from web.prompts import event_for

KEEP_ALIVE_SECONDS = 15
NUMBER = {"type": "integer", "minimum": 0}


class EventStreamRenderer(JSONRenderer):
    """Lets a client ask for the stream. The view writes it."""

    media_type = "text/event-stream"


class EventList(ApiView):
    renderer_classes = [JSONRenderer, EventStreamRenderer]

    @extend_schema(
        operation_id="runs_events_list",
        parameters=[
            OpenApiParameter("after", NUMBER, description="The `seq` of the last event that you have."),
            OpenApiParameter("Last-Event-ID", NUMBER, OpenApiParameter.HEADER, description="Overrides `after`."),
            OpenApiParameter("limit", LIMIT),
        ],
        responses={
            (200, "application/json"): page_schema({"type": "array", "items": reference("StoredEvent")}),
            (200, "text/event-stream"): {"type": "string", "description": "The data of each is an `Event`."},
        },
    )
    def get(self, request: Request, run_id: UUID) -> HttpResponseBase:
        """Events after a number. With `Accept: text/event-stream`, a live stream that honours `Last-Event-ID`."""
        run = RUNS.find(request.user, run_id, Verb.VIEW)
        after = whole_number(request.query_params.get("after", "0"), "after")
        if isinstance(request.accepted_renderer, EventStreamRenderer):
            if last_seen := request.headers.get("Last-Event-ID"):
                after = whole_number(last_seen, "Last-Event-ID")
            headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
            return StreamingHttpResponse(_stream(run.id, after, self.credential), "text/event-stream", headers=headers)
        limit = limit_of(request)
        events = read_events(run.id, after, limit + 1)
        following = next_url(request, "after", events[limit - 1]["seq"]) if len(events) > limit else None
        shown = [event_for(request.user.pk, run, event) for event in events[:limit]]
        return Response({"results": shown, "next": following})


async def _stream(run_id: UUID, after: int, credential: Credential) -> AsyncIterator[str]:
    await release_request_thread()
    quiet_since = -float("inf")
    async with aclosing(hub.follow(run_id, after, credential)) as events:
        async for event in events:
            if event:
                number = f"id: {event['seq']}\n" if "seq" in event else ""
                yield f"{number}data: {json.dumps(event)}\n\n"
            elif time.monotonic() - quiet_since > KEEP_ALIVE_SECONDS:
                yield ": keep-alive\n\n"
            else:
                continue
            quiet_since = time.monotonic()

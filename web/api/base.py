"""The base of every API view: it adds Idempotency-Key, `?wait`, and a review of what a `work` token sets going."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter
from rest_framework import request as drf
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from engine.actions import warning_of
from engine.errors import BadInput
from engine.models import Run
from engine.slow import slow_work
from engine.text.tidy import one_line
from engine.workflow import WORKFLOWS
from web.access import RUNS, Verb
from web.accounts.credentials import Credential, credential_of, revoked
from web.accounts.scopes import scope_of
from web.api.idempotency import Once
from web.api.serializers import show_run
from web.models import Scope, User

MAX_WAIT = 600

WAIT = OpenApiParameter(
    "wait",
    {"type": "number", "minimum": 0, "maximum": MAX_WAIT},
    description="Hold the answer for up to so many seconds, until the run is not queued, running or answering.",
)


class Request(drf.Request):
    """For annotations: what a view is given, once its sender is known."""

    user: User


@dataclass(frozen=True)
class HeldAnswer:
    """Asks `web.middleware.hold_response` to wait for a run, and then to get the real answer."""

    run_id: UUID
    seconds: float
    credential: Credential
    finish: Callable[[], HttpResponseBase]


class ApiView(GenericAPIView):
    request: Request
    prepared: Any
    ordering: ClassVar[str] = "-id"  # Of a list: one unique field.
    max_body: ClassVar[int] = settings.DATA_UPLOAD_MAX_MEMORY_SIZE  # Of a JSON body, in bytes.
    verbatim: ClassVar[bool] = False  # Leave NUL and lone surrogates in a JSON body, for the view to deal with.
    default_wait: ClassVar[float] = 0

    @property
    def credential(self) -> Credential:
        return credential_of(self.request.user, self.request.auth, self.request.session.session_key)

    def read(self, serializer: type[Serializer], *, partial: bool = False, body: Any = None) -> dict[str, Any]:
        """The request's body, or what a view has made of it, validated."""
        data = self.request.data if body is None else body
        form = serializer(data=data, partial=partial, context=self.get_serializer_context())
        form.is_valid(raise_exception=True)
        # A view with no schema may read fields that it has not declared.
        if self.schema and (unknown := sorted(form.initial_data.keys() - form.fields.keys())):
            names = ", ".join(f'"{one_line(name, 60)}"' for name in unknown[:10])
            self._warnings[:] = [f"The request has fields that this route does not know, which were ignored: {names}."]
        return form.validated_data

    def read_query(self, serializer: type[Serializer]) -> dict[str, Any]:
        # As a plain dict, or a boolean that is left out would count as an unticked box.
        form = serializer(data=self.request.query_params.dict())
        form.is_valid(raise_exception=True)
        return form.validated_data

    def page(self, rows: Any, serializer: type[Serializer]) -> Response:
        shown = serializer(self.paginate_queryset(rows), many=True, context=self.get_serializer_context())
        return self.get_paginated_response(shown.data)

    def run_response(self, run: Run, status: int = 200, *, data: Any = None) -> Response:
        """An answer that `?wait` can hold: the run with its kind's own fields, or `data`."""
        response = Response(show_run(run, self.request) if data is None else data, status)
        response.run_id = run.id  # type: ignore[attr-defined]
        return response

    def after_wait(self, run: Run, answer: Response) -> Response:
        """The answer to give once the wait is over. Override it along with `run_response(data=…)`."""
        return Response(show_run(run, self.request), answer.status_code)

    def prepare(self, request: Request, **kwargs: Any) -> Any:
        """Slow work for a POST, such as parsing a file. `post` finds its answer in `self.prepared`.

        With an Idempotency-Key, all of `post` runs in one transaction, and SQLite has only one writer. A view that has
        this runs both in one of its user's turns at `engine.slow`.
        """

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        self._warnings: list[str] = []
        with warning_of(self._warnings):
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: drf.Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self._wait = _seconds(request.query_params.get("wait", str(self.default_wait)))
        if request.method == "POST" and (post := getattr(self, "post", None)):
            if scope_of(request) == Scope.WORK:
                post = partial(_post_for_review, post)
            # DRF looks the handler up right after this.
            vars(self)["post"] = partial(self._post_in_turn, post)

    def _post_in_turn(self, post: Callable[..., Response], request: Request, **kwargs: Any) -> Response:
        if type(self).prepare is ApiView.prepare:
            return self._post_once(post, request, **kwargs)
        try:
            with slow_work(request.user.id):
                return self._post_once(post, request, **kwargs)
        finally:
            # A view is part of a reference cycle, and would keep a whole upload until the next full collection.
            self.prepared = None

    def _post_once(self, post: Callable[..., Response], request: Request, **kwargs: Any) -> Response:
        key = request.headers.get("Idempotency-Key")
        once = Once(request, key) if key else None
        if once and (answer := once.earlier_answer()):
            return answer
        self.prepared = self.prepare(request, **kwargs)
        return once.answer(partial(post, request, **kwargs)) if once else post(request, **kwargs)

    def finalize_response(self, request: drf.Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if (run_id := getattr(response, "run_id", None)) and self._wait:
            response.hold = HeldAnswer(run_id, self._wait, self.credential, partial(self._finish, run_id, response))
        # Not inside a transaction, which a test may have put around the request.
        if response.streaming and not connection.in_atomic_block:
            connection.close()
        return super().finalize_response(request, response, *args, **kwargs)

    def _finish(self, run_id: UUID, answer: Response) -> HttpResponseBase:
        try:
            if revoked([self.credential]):
                raise AuthenticationFailed("The token or sign-in ended while this request waited.")
            response = self.after_wait(RUNS.find(self.request.user, run_id, Verb.VIEW), answer)
        except Exception as error:
            response = self.handle_exception(error)
        return super().finalize_response(self.request, response).render()


@transaction.atomic
def _post_for_review(post: Callable[..., Response], request: Request, **kwargs: Any) -> Response:
    """One transaction, so that no driver sees the run, or the message to it, before it needs a review."""
    response = post(request, **kwargs)
    if run_id := getattr(response, "run_id", None):
        run = Run.objects.get(id=run_id)
        WORKFLOWS[run.kind].require_review(run)
    return response


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= MAX_WAIT:
        raise BadInput(f"wait must be a number of seconds from 0 to {MAX_WAIT}.", field="wait")
    return seconds

"""Every API error is `{"error": {"code", "message", "fields"?}}`."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from engine.errors import BadInput, Conflict, Refused, TooLarge
from engine.slow import Busy
from engine.text.clean import clean_json

logger = logging.getLogger(__name__)


def error_body(code: str, message: str, fields: dict[str, list[str]] | None = None) -> dict[str, Any]:
    return clean_json({"error": {"code": code, "message": message} | ({"fields": fields} if fields else {})})


def _flatten(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flatten(inner, path if name == "non_field_errors" else (*path, str(name)))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _flatten(inner, path if isinstance(inner, str) else (*path, str(index)))
    else:
        yield ".".join(path), str(detail)


def as_bad_input(error: exceptions.ValidationError) -> BadInput:
    problems = list(_flatten(error.detail))[:20]
    fields: dict[str, list[str]] = {}
    for path, problem in problems:
        if path:
            fields.setdefault(path, []).append(problem)
    return BadInput(" ".join(f"{path}: {problem}" if path else problem for path, problem in problems), fields=fields)


def status_of(error: Refused) -> int:
    statuses = {Conflict: 409, TooLarge: 413, Busy: 503}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # Whatever the client asked for, an error is JSON.
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), JSONRenderer.media_type

    if isinstance(error, exceptions.ValidationError):
        error = as_bad_input(error)
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge("A form field is too large. Send long text as a file.")
    elif isinstance(error, exceptions.ParseError | SuspiciousOperation):
        error = BadInput(str(error))

    if isinstance(error, Refused):
        return Response(error_body(error.code, error.message, getattr(error, "fields", None)), status_of(error))
    if isinstance(error, PermissionDenied):
        return Response(error_body("permission_denied", str(error)), 403)
    # A row can be deleted between the access check and the action's lock.
    if isinstance(error, Http404 | ObjectDoesNotExist):
        return Response(error_body("not_found", "It does not exist, or it is not yours."), 404)
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else None
        return Response(error_body(error.default_code, str(error.detail)), error.status_code, headers=headers)
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("A request failed on a database error: %s", error)
        message = "The database is not answering. Send the request again, with the same Idempotency-Key."
        return Response(error_body("unavailable", message), 503, headers={"Retry-After": "2"})
    return None

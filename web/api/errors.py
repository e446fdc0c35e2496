"""Every API error is `{"error": {"code", "message", "fields"?}}`."""

import errno
import logging
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.db import IntegrityError, InterfaceError, OperationalError, connection
from django.http import Http404
from rest_framework import exceptions
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from engine.errors import BadInput, Conflict, Refused, TooLarge
from engine.slow import Busy
from engine.text.clean import clean_json
from web.models import User

logger = logging.getLogger(__name__)


def error_body(code: str, message: str, fields: dict[str, list[str]] | None = None) -> dict[str, Any]:
    return clean_json({"error": {"code": code, "message": message} | ({"fields": fields} if fields else {})})


class Outage(NamedTuple):
    """Why the server cannot do a good request just now."""

    status: int
    code: str
    title: str
    message: str


UNAVAILABLE = Outage(
    503,
    "unavailable",
    "The database is not answering",
    "The database is not answering. Send the request again, with the same Idempotency-Key if it had one.",
)
DISK_FULL = Outage(
    507,
    "disk_full",
    "The disk is full",
    "The server's disk is full, so this was not saved. Delete work that you no longer need, or ask for more space.",
)


def data_disk_is_full() -> bool:
    return connection.disk_is_full()  # type: ignore[attr-defined]


def outage_of(error: Exception) -> Outage | None:
    if isinstance(error, Busy):
        return Outage(503, error.code, "Still busy", error.message)
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    logger.warning("A request failed on a database error: %s", error)
    full = _code_of(error) == sqlite3.SQLITE_FULL or data_disk_is_full()
    return DISK_FULL if full else UNAVAILABLE


def _code_of(error: BaseException) -> int | str | None:
    """SQLite's number for it, or PostgreSQL's SQLSTATE."""
    while error.__cause__:
        error = error.__cause__
    return getattr(error, "sqlite_errorcode", None) or getattr(error, "sqlstate", None)


def _deleted_meanwhile(user: User) -> Exception:
    if User.objects.filter(id=user.id).exists():
        return Conflict("Something that this request needs was deleted while it ran, so nothing was saved.")
    return exceptions.AuthenticationFailed("This account was deleted.")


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


def refusal_of(error: Exception) -> tuple[dict[str, Any], int] | None:
    """The body and the status for an error by which an action, or a check of access, refuses."""
    if isinstance(error, Refused):
        statuses = {Conflict: 409, TooLarge: 413, Busy: 503}
        status = next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)
        return error_body(error.code, error.message, getattr(error, "fields", None)), status
    if isinstance(error, PermissionDenied):
        return error_body("permission_denied", str(error)), 403
    # A row can be deleted between the access check and the action's lock.
    if isinstance(error, Http404 | ObjectDoesNotExist):
        return error_body("not_found", "It does not exist, or it is not yours."), 404
    return None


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
    elif isinstance(error, IntegrityError) and _code_of(error) in (sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY, "23503"):
        error = _deleted_meanwhile(request.user)

    if refusal := refusal_of(error):
        return Response(*refusal)
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else None
        return Response(error_body(error.default_code, str(error.detail)), error.status_code, headers=headers)
    if outage := outage_of(error):
        headers = {"Retry-After": "2"} if outage is UNAVAILABLE else None
        return Response(error_body(outage.code, outage.message), outage.status, headers=headers)
    return None

"""What a token may do. Every scope reads what its user may read, so only writes are listed."""

import re
from typing import Any

from django.core.exceptions import PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission

from web.models import Scope

# The routes that a `work` token may POST to. A list of what is allowed, so that a new route is closed to it until it is
# put here. None answers a gate, edits what a gate shows, makes a flow or a role, shares or deletes.
WORK_ROUTES = {
    "api/sessions",
    "api/sessions/*/run-next-step",
    "api/sessions/*/ask",
    "api/plan",
    "api/plan/*/ask",
    "api/plan/*/tasks/*/start",
    "api/research",
    "api/research/*/ask",
    "api/tables",
    "api/projects",
    "api/generations",
    "api/generations/iterate",
    "api/generations/ask",
    "api/generations/*/review",
    "api/batches",
    "api/batches/*/sources",
    "api/batches/*/ask",
    "api/runs/*/messages",
}

REFUSALS = {
    Scope.READ: "This token's scope is `read`, so it changes nothing.",
    Scope.WORK: "This token's scope is `work`: it starts runs and adds documents. This is for a person, or for `all`.",
}


def scope_of(request: Any) -> Scope:
    """A sign-in may do everything."""
    return Scope.ALL if request.auth is None else Scope(request.auth.scope)


def require_all(request: Any) -> None:
    """For an option that turns one of those routes into an edit."""
    if (scope := scope_of(request)) != Scope.ALL:
        raise PermissionDenied(REFUSALS[scope])


class WithinScope(BasePermission):
    def has_permission(self, request: Any, view: Any) -> bool:
        if request.method in SAFE_METHODS or (scope := scope_of(request)) == Scope.ALL:
            return True
        route = re.sub(r"<[^>]*>", "*", request.resolver_match.route)
        if scope == Scope.WORK and request.method == "POST" and route in WORK_ROUTES:
            return True
        raise PermissionDenied(REFUSALS[scope])

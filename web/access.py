"""Who may do what to which row. What a user may not see is not found, so its existence is not revealed.

Each app's `access.py` declares an `Access` for each of its models. No other module filters by owner for a request.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Model, Prefetch, Q, QuerySet
from django.http import Http404

from engine.models import Gate, Run
from web.models import User

M = TypeVar("M", bound=Model)


class Verb(IntEnum):
    """Each allows those before it."""

    VIEW = 1
    DECIDE = 2  # Answer a gate.
    EDIT = 3  # Change it, steer it, or add to it.
    OWN = 4  # Delete it, or share it.


_BY_MODEL: dict[type[Model], "Access[Any]"] = {}


class Access(Generic[M]):
    """A model with an `owner`, or one that belongs to a `parent`: a foreign key's name, and the access to its rows.

    `shared_as` is the kind of share that opens one of these rows. `load` says how `find` loads one.
    """

    def __init__(
        self,
        model: type[M],
        *,
        parent: "tuple[str, Access[Any]] | None" = None,
        shared_as: str = "",
        load: Callable[[QuerySet[M]], QuerySet[M]] = lambda rows: rows,
    ) -> None:
        self.model, self._parent, self._load = model, parent, load
        self._shared_by = {shared_as: "pk"} if shared_as else {}
        _BY_MODEL[model] = self

    def open_with(self, kind: str, path: str) -> None:
        """A share of another kind opens these rows too. `path` leads from a row to the shared thing's id."""
        self._shared_by[kind] = path

    def visible_to(self, user: User | UUID) -> QuerySet[M]:
        return self.model._default_manager.filter(self._allows(user, Verb.VIEW))

    def owned_by(self, user: User | UUID) -> QuerySet[M]:
        return self.model._default_manager.filter(self._allows(user, Verb.OWN))

    def find(self, user: User | UUID, pk: UUID | str, verb: Verb) -> M:
        """Raises Http404 if the user may not see the row, and PermissionDenied if they may only do less."""
        try:
            return self._load(self.model._default_manager.filter(self._allows(user, verb))).get(pk=pk)
        except self.model.DoesNotExist:  # type: ignore[attr-defined]
            if verb > Verb.VIEW and self.visible_to(user).filter(pk=pk).exists():
                raise PermissionDenied(REFUSALS[verb]) from None
            raise Http404 from None

    def _allows(self, user: User | UUID, verb: Verb, prefix: str = "") -> Q:
        if self._parent:
            name, access = self._parent
            return access._allows(user, verb, f"{prefix}{name}__")
        return Q(**{f"{prefix}owner": user})


REFUSALS = {
    Verb.DECIDE: "This was shared with you to view. Ask its owner to let you decide.",
    Verb.EDIT: "This was not shared with you to edit. Ask its owner to let you.",
    Verb.OWN: "Only its owner may do this.",
}


def require(user: User, verb: Verb, thing: Model) -> None:
    """For a row that is loaded already. It raises as `Access.find` does."""
    _BY_MODEL[type(thing)].find(user, thing.pk, verb)


RUNS = Access(Run, shared_as="run")
GATES = Access(Gate, parent=("run", RUNS))


def runs_of(user: User) -> QuerySet[Run]:
    """For lists: each run's open gate comes in one more query."""
    return RUNS.visible_to(user).prefetch_related(Prefetch("gates", Gate.objects.filter(closed_at=None), "open_gates"))


def access_run(user: User | UUID, run_id: UUID | str, verb: Verb = Verb.OWN) -> Run:
    return RUNS.find(user, run_id, verb)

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

from engine.actions import MAX_DEPTH
from engine.models import Gate, PauseReason, Run, Status
from engine.workflow import follow_up_kinds
from web.models import Schedule, Share, User, Webhook

M = TypeVar("M", bound=Model)


class Verb(IntEnum):
    """Each allows those before it."""

    VIEW = 1
    DECIDE = 2  # Answer a gate.
    EDIT = 3  # Change it, steer it, or add to it.
    OWN = 4  # Delete it, or share it.


_BY_MODEL: dict[type[Model], "Access[Any]"] = {}
SHAREABLE: dict[str, "Access[Any]"] = {}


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
        self._shared_by: list[tuple[str, str]] = []
        _BY_MODEL[model] = self
        if shared_as:
            SHAREABLE[shared_as] = self
            self.open_with(shared_as, "pk")

    def open_with(self, kind: str, path: str) -> None:
        """A share of another thing opens these rows too. `path` leads from a row to the shared thing's id."""
        self._shared_by.append((kind, path))

    def visible_to(self, user: User | UUID) -> QuerySet[M]:
        return self.open_to(user, Verb.VIEW)

    def owned_by(self, user: User | UUID) -> QuerySet[M]:
        return self.open_to(user, Verb.OWN)

    def open_to(self, user: User | UUID, verb: Verb, *, prompts: bool = False) -> QuerySet[M]:
        """The rows that the user may do this with. Short of OWN, it reads their shares at once.

        With `prompts`, only the shares that show prompts count.
        """
        shares = None if verb == Verb.OWN else _allowing(shared_with(user), verb, prompts)
        return self.model._default_manager.filter(self._allows(user, shares))

    def shares_of(self, pk: UUID) -> QuerySet[Share]:
        """Every share that can open this row: its own, and those of other things."""
        rows = self.model._default_manager.filter(pk__in=self._with_those_above(pk))
        ways = [Q(kind=kind, target_id__in=rows.values(path)) for kind, path in self._shared_by]
        return Share.objects.filter(Q(*ways, _connector=Q.OR)) if ways else Share.objects.none()

    def find(self, user: User | UUID, pk: UUID | str, verb: Verb) -> M:
        """Raises Http404 if the user may not see the row, and PermissionDenied if they may only do less."""
        # Most requests are the owner's, and need no look at the shares.
        found = list(self._load(self.owned_by(user)).filter(pk=pk))
        if not found and verb != Verb.OWN:
            found = list(self._load(self.open_to(user, verb)).filter(pk=pk))
        if found:
            return found[0]
        if verb > Verb.VIEW and self.visible_to(user).filter(pk=pk).exists():
            dormant = shared_with(user).filter(owner__is_active=False)
            is_dormant = self.model._default_manager.filter(self._allows(user, dormant), pk=pk).exists()
            raise PermissionDenied(OWNER_DEACTIVATED if is_dormant else REFUSALS[verb])
        raise Http404

    def _allows(self, user: User | UUID, shares: QuerySet[Share] | None, prefix: str = "") -> Q:
        if self._parent:
            name, access = self._parent
            return access._allows(user, shares, f"{prefix}{name}__")
        allowed = Q(**{f"{prefix}owner": user})
        if shares is None or not self._shared_by:
            return allowed
        # Read first: as a subquery, shares would keep every list from using its index on the owner.
        kinds = set(shares.values_list("kind", flat=True).distinct())
        shared = Q()
        for kind, path in self._shared_by:
            if kind in kinds:
                ids = shares.filter(kind=kind).values("target_id")
                shared |= Q(pk__in=self.model._default_manager.filter(**{f"{path}__in": ids}).values("pk"))
        for rows in self._with_those_below(self.model._default_manager.filter(shared), user) if shared else ():
            allowed |= Q(**{f"{prefix}pk__in": rows.values("pk")})
        return allowed

    def _with_those_above(self, pk: UUID) -> list[UUID]:
        return [pk]

    def _with_those_below(self, rows: QuerySet[M], user: User | UUID) -> list[QuerySet[M]]:
        return [rows]


class RunAccess(Access[Run]):
    """Whatever opens a run opens its children, and theirs. It stops at a child that is kept apart."""

    def __init__(self) -> None:
        super().__init__(Run, shared_as="run")
        self._keeping_apart: list[str] = []
        self._readers: dict[str, Callable[[User | UUID], Q]] = {}

    def keep_apart_children_of(self, kind: str) -> None:
        """They work on things that a share of their parent does not open. Its follow-ups are not kept apart."""
        self._keeping_apart.append(kind)

    def open_to_readers(self, kind: str, readable: Callable[[User | UUID], Q]) -> None:
        """A run of this kind is not kept apart from a user who may read what it works on: `readable` finds those."""
        self._readers[kind] = readable

    def _not_apart(self) -> Q:
        return ~Q(parent__kind__in=self._keeping_apart) | Q(kind__in=follow_up_kinds())

    def _with_those_above(self, pk: UUID) -> list[UUID]:
        """The shares of these may reach it, though past a run that is kept apart only for its readers."""
        reached = Run.objects.filter(self._not_apart() | Q(kind__in=list(self._readers)), pk=pk)
        parent = reached.values_list("parent_id", flat=True).first()
        return [pk, *self._with_those_above(parent)] if parent else [pk]

    def _with_those_below(self, rows: QuerySet[Run], user: User | UUID) -> list[QuerySet[Run]]:
        reached = Q(self._not_apart(), *(readable(user) for readable in self._readers.values()), _connector=Q.OR)
        children, levels = Run.objects.filter(reached), [rows]
        for _ in range(MAX_DEPTH):
            levels.append(children.filter(parent__in=levels[-1].values("pk")))
        return levels


def _allowing(shares: QuerySet[Share], verb: Verb, prompts: bool) -> QuerySet[Share]:
    if verb > Verb.VIEW:
        # Spend and storage are the owner's, so what a deactivated user shared can only be read.
        roles = [role for role in Share.Role.values if Verb[role.upper()] >= verb]
        shares = shares.filter(role__in=roles, owner__is_active=True)
    return shares.filter(prompts=True) if prompts else shares


def shared_with(user: User | UUID) -> QuerySet[Share]:
    groups = User.groups.through.objects.filter(user=user).values("group_id")
    return Share.objects.filter(Q(user=user) | Q(group__in=groups))


def may(user: User, verb: Verb, thing: Model) -> bool:
    """For a page that offers only what would be allowed."""
    if getattr(thing, "owner_id", None) == user.pk:
        return True
    return _BY_MODEL[type(thing)].open_to(user, verb).filter(pk=thing.pk).exists()


REFUSALS = {
    Verb.DECIDE: "This was shared with you to view. Ask its owner to let you decide.",
    Verb.EDIT: "This was not shared with you to edit. Ask its owner to let you.",
    Verb.OWN: "Only its owner may do this.",
}
OWNER_DEACTIVATED = "Its owner's account is deactivated, so it can only be read."


def require(user: User, verb: Verb, thing: Model) -> None:
    """For a row that is loaded already. It raises as `Access.find` does."""
    _BY_MODEL[type(thing)].find(user, thing.pk, verb)


RUNS = RunAccess()
GATES = Access(Gate, parent=("run", RUNS))
SHARES = Access(Share, load=lambda shares: shares.select_related("owner", "user", "group"))
WEBHOOKS = Access(Webhook)
SCHEDULES = Access(Schedule)


def runs_of(user: User, parent: Run | None = None) -> QuerySet[Run]:
    """For lists, which leave children out unless they are of a `parent`. The open gates come in one more query."""
    return _with_gates(RUNS.visible_to(user).filter(parent=parent))


def findable_by(user: User) -> QuerySet[Run]:
    """For a search, which also finds what a plan's task made."""
    return _with_gates(RUNS.visible_to(user).filter(_stands_alone()))


def started_by(run: Run) -> QuerySet[Run]:
    """The children that are part of its work, newest first."""
    return run.children.exclude(kind__in=follow_up_kinds()).order_by("-id")


def access_run(user: User | UUID, run_id: UUID | str, verb: Verb = Verb.OWN) -> Run:
    return RUNS.find(user, run_id, verb)


def waiting_for(user: User, parent: Run | None = None) -> QuerySet[Run]:
    """The runs that this user can let go on: at a gate, out of budget, or stuck."""
    asking = RUNS.open_to(user, Verb.DECIDE).filter(status=Status.WAITING)
    spent = RUNS.open_to(user, Verb.EDIT).filter(pause_reason__in=(PauseReason.BUDGET, PauseReason.STUCK))
    return _with_gates((asking | spent).filter(Q(parent=parent) if parent else _stands_alone()))


def _stands_alone() -> Q:
    """A parent stands for the children that it waits for, but not for one beside it, such as a plan's task."""
    return Q(parent=None) | (Q(awaited=False) & ~Q(kind__in=follow_up_kinds()))


def _with_gates(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.prefetch_related(Prefetch("gates", Gate.objects.filter(closed_at=None), "open_gates"))

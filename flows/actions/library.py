"""A user's flows and roles. Each write locks its row, and is refused if it began from an older revision."""

from pathlib import Path
from typing import Any, TypeVar

from django.db import transaction

from engine.offered_models import choose_model
from engine.revisions import lock_row
from flows.access import FLOWS
from flows.definition import word
from flows.definition.validation import parse_flow
from flows.definition.yaml_files import load_yaml
from flows.models import Flow, Library, Role
from flows.workflow.needs import check_saved
from web.access import Verb, require
from web.models import User

BUNDLED = Path(__file__).parents[1] / "bundled"
# Each bundled flow, in the order that lists show them, and the edition of the library that brought it.
EDITIONS = {
    "debate": 1,
    "design-review": 1,
    "draft-and-critique": 1,
    "interview": 1,
    "review-with-a-verdict": 2,
    "fact-check": 2,
}

# What the API adds to a flow, so that one can be read, changed and sent back.
READ_ONLY = ("id", "revision", "created_at", "updated_at")

Row = TypeVar("Row", Flow, Role)


def lock(user: User, verb: Verb, row: Row, revision: int | None = None) -> Row:
    require(user, verb, row)
    return lock_row(row, revision)


@transaction.atomic
def save_flow(*, user: User, data: dict[str, Any], flow: Flow | None = None, revision: int | None = None) -> Flow:
    """Create a flow, or replace one. Its sessions keep the definition that they started with."""
    flow = lock(user, Verb.EDIT, flow, revision) if flow else Flow(owner=user, roles=[], revision=0)
    definition = parse_flow({key: value for key, value in data.items() if word(key) not in READ_ONLY}).as_json()
    check_saved(user, definition["roles"], flow)
    flow.name, flow.description = definition["name"], definition.get("description", "")
    flow.roles, flow.steps = definition["roles"], definition["steps"]
    flow.revision += 1
    flow.save()
    return flow


@transaction.atomic
def change_flow(*, user: User, flow: Flow, changes: dict[str, Any], revision: int | None = None) -> Flow:
    flow = lock(user, Verb.EDIT, flow, revision)
    return save_flow(user=user, data=flow.definition | {word(key): value for key, value in changes.items()}, flow=flow)


@transaction.atomic
def delete_flow(*, user: User, flow: Flow, revision: int | None = None) -> None:
    lock(user, Verb.OWN, flow, revision).delete()


def ensure_library(*, user: User) -> None:
    """Give a user their own copy of each bundled flow, once."""
    newest = max(EDITIONS.values())
    if Library.objects.filter(owner=user, edition__gte=newest).exists():
        return
    with transaction.atomic():
        library, _ = Library.objects.select_for_update().get_or_create(owner=user, defaults={"edition": 0})
        for name, edition in reversed(EDITIONS.items()):
            if edition > library.edition:
                save_flow(user=user, data=_bundled(name))
        library.edition = newest
        library.save()


def bundled_flow(user: User, name: str) -> Flow:
    """The user's unchanged copy of a bundled flow, made anew if they have none."""
    ensure_library(user=user)
    definition = parse_flow(data := _bundled(name)).as_json()
    copies = FLOWS.owned_by(user).filter(name=definition["name"])
    return next((flow for flow in copies if flow.definition == definition), None) or save_flow(user=user, data=data)


def _bundled(name: str) -> dict[str, Any]:
    return load_yaml((BUNDLED / f"{name}.yaml").read_text("utf-8"))


@transaction.atomic
def save_role(*, user: User, role: Role | None = None, revision: int | None = None, **fields: Any) -> Role:
    """Create a role, or change the named fields of one."""
    role = lock(user, Verb.EDIT, role, revision) if role else Role(owner=user, revision=0)
    if fields.get("model", role.model) != role.model:
        fields["model"] = choose_model(fields["model"]).id if fields["model"] else ""
    for name, value in fields.items():
        setattr(role, name, value)
    role.revision += 1
    role.save()
    return role


@transaction.atomic
def delete_role(*, user: User, role: Role, revision: int | None = None) -> None:
    lock(user, Verb.OWN, role, revision).delete()

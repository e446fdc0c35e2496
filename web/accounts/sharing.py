"""Giving and taking back shares. What a share allows is in `web.access`."""

from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from engine.errors import BadInput
from web.access import SHAREABLE, SHARES, shared_with
from web.models import Share, User

# Said to the owner before they share.
REVEALS = {
    "run": (
        "They see all that this run wrote, the quotes that it cites, and its exact prompts. The prompts hold whatever "
        "the model was shown: your notes and earlier plans, passages of your sources, tools' results, and files. "
        "With decide or edit, they can steer what the model looks up, and approve calls of tools that they may use."
    ),
    "project": (
        "They see every version and file of this project, files that hold secrets included, and each change with its "
        "prompts and test output. With edit, they can set the command that tests it."
    ),
    "batch": "They see the whole text and the original file of every source in this batch, now and later.",
    "flow": "They see this flow with its roles' prompts, and can play their own sessions with it. Yours stay private.",
}


@transaction.atomic
def share(*, user: User, kind: str, thing: Model, role: str, username: str = "", group: str = "") -> Share:
    """Sharing again with the same user or group changes the role."""
    party: dict[str, Any]
    if group:
        party = {"group": Group.objects.filter(name=group).first()}
    else:
        party = {"user": User.objects.filter(username=User.normalize_username(username), is_active=True).first()}
    [(field, found)] = party.items()
    if found is None:
        raise BadInput(f'There is no {field} named "{group or username}".', field=field)
    if found == user:
        raise BadInput("It is yours already.", field=field)
    return Share.objects.update_or_create(
        kind=kind, target_id=thing.pk, **party, defaults={"owner": user, "role": role}
    )[0]


def change_role(*, share: Share, role: str) -> Share:
    Share.objects.filter(id=share.id).update(role=role)
    share.refresh_from_db(fields=["role"])
    return share


def take_back(*, share: Share) -> None:
    """Streams that it opened close within seconds."""
    share.delete()


def given_by(user: User) -> QuerySet[Share]:
    return _of_existing(SHARES.owned_by(user))


def given_to(user: User) -> QuerySet[Share]:
    return _of_existing(shared_with(user).exclude(owner=user))


def _of_existing(shares: QuerySet[Share]) -> QuerySet[Share]:
    existing = (
        Q(kind=kind) & Q(Exists(access.model._default_manager.filter(pk=OuterRef("target_id"))))
        for kind, access in SHAREABLE.items()
    )
    return shares.filter(Q(*existing, _connector=Q.OR)).select_related("owner", "user", "group")

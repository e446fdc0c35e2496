"""Giving and taking back shares. What a share allows is in `web.access`."""

from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from engine.errors import BadInput
from web.access import SHAREABLE, SHARES, shared_with
from web.accounts.lapses import pause_soon
from web.models import Share, User

# Said to the owner before they share.
REVEALS = {
    "run": (
        "They see all that this run wrote, the quotes that it cites, and its tools' results. "
        "With decide or edit, they can steer what the model looks up and writes, and approve calls of tools that they "
        "may use."
    ),
    "project": (
        "They see every version and file of this project, files that hold secrets included, and each change with its "
        "request and test output. With edit, they can set the command that tests it."
    ),
    "batch": "They see the whole text and the original file of every source in this batch, now and later.",
    "flow": "They see this flow with its roles' prompts, and can play their own sessions with it. Yours stay private.",
}
# Of the kinds that hold runs.
PROMPTS_REVEAL = {
    "run": (
        "The exact prompts hold whatever the model was shown: your notes and earlier plans, roles' prompts, passages "
        "of your sources, and files. Without this, a plan stops drawing on your notes, which a model could repeat."
    ),
    "project": "The exact prompts of each change hold whatever the model was shown.",
}
NO_PROMPTS = "They see no exact prompts, notes or memory, and a plan stops drawing on your notes."


def reveals(share: Share) -> str:
    if share.kind not in PROMPTS_REVEAL:
        return REVEALS[share.kind]
    prompts = f"They see its prompts too. {PROMPTS_REVEAL[share.kind]}"
    return f"{REVEALS[share.kind]} {prompts if share.prompts else NO_PROMPTS}"


@transaction.atomic
def share(
    *, user: User, kind: str, thing: Model, role: str, prompts: bool = False, username: str = "", group: str = ""
) -> Share:
    """Sharing again with the same user or group replaces the role and `prompts`."""
    found: Group | User | None
    if group:
        field, found = "group", Group.objects.filter(name=group).first()
    else:
        field, found = "user", User.objects.filter(username=User.normalize_username(username), is_active=True).first()
    if found is None:
        raise BadInput(f'There is no {field} named "{group or username}".', field=field)
    if found == user:
        raise BadInput("It is yours already.", field=field)
    pause_soon()
    party: dict[str, Any] = {field: found}
    return Share.objects.update_or_create(
        kind=kind, target_id=thing.pk, **party, defaults={"owner": user, "role": role, "prompts": prompts}
    )[0]


def named(username: str, group: str) -> QuerySet[User]:
    """Those whom a share with this user or group would reach."""
    return User.objects.filter(Q(groups__name=group) if group else Q(username=User.normalize_username(username)))


def change_share(*, share: Share, **terms: Any) -> Share:
    """Its `role`, its `prompts`, or both."""
    Share.objects.filter(id=share.id).update(**terms)
    share.refresh_from_db(fields=["role", "prompts"])
    pause_soon()
    return share


def take_back(*, share: Share) -> None:
    """Streams that it opened close within seconds."""
    share.delete()
    pause_soon()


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

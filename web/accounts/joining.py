"""How people get an account by themselves: by an invitation, or through the sign-on provider."""

import re
from dataclasses import dataclass
from itertools import count

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from web.accounts.lapses import pause_soon
from web.models import Identity, Invitation, User

SPENT = "This invitation was already used, or has expired. Ask for a new one."

_signer = Signer(salt="invitation", sep=".")


@dataclass(frozen=True)
class Person:
    """What the provider says of someone."""

    issuer: str
    subject: str
    name: str
    email: str  # Empty unless the provider has verified it.
    groups: frozenset[str]


def invitation_path(invitation: Invitation) -> str:
    return reverse("invitation", args=[_signer.sign(invitation.id.hex)])


def find_invitation(token: str) -> Invitation:
    try:
        standing = Invitation.objects.exclude(made_by__is_active=False)
        return standing.get(id=_signer.unsign(token), expires_at__gt=timezone.now())
    except (BadSignature, Invitation.DoesNotExist):
        raise PermissionDenied(SPENT) from None


@transaction.atomic
def accept_invitation(*, token: str, user: User) -> User:
    """Saves the new user."""
    invitation = find_invitation(token)
    groups = list(invitation.groups.all())
    # Of two who hold one link, only one deletes the row.
    if not invitation.delete()[1].get(Invitation._meta.label):
        raise PermissionDenied(SPENT)
    user.save()
    user.groups.add(*groups)
    return user


@transaction.atomic
def sign_on(*, person: Person, invitation: str = "") -> User:
    """Their account, made now if they may join."""
    identity = _identity_of(person)
    if identity is None:
        user = User(username=_free_name(person.name), email=person.email, password=make_password(None))
        if invitation:
            accept_invitation(token=invitation, user=user)
        elif _may_join(person):
            user.save()
        else:
            raise PermissionDenied(
                "You have no account here, and joining is closed to you. Ask the operator for an invitation. "
                "If you have an account with a password, sign in with it and link single sign-on under Account."
            )
        identity = user.identities.create(issuer=person.issuer, subject=person.subject)
    if not identity.user.is_active:
        raise PermissionDenied("Your account here is deactivated.")
    _set_groups(identity, person.groups)
    return identity.user


@transaction.atomic
def link(*, user: User, person: Person) -> User:
    identity = _identity_of(person) or user.identities.create(issuer=person.issuer, subject=person.subject)
    if identity.user_id != user.id:
        raise PermissionDenied(f"That sign-on belongs to the account {identity.user}. The operator can unlink it.")
    _set_groups(identity, person.groups)
    return user


@transaction.atomic
def unlink(*, identity: Identity) -> None:
    _set_groups(identity, frozenset())
    identity.delete()


def only_signs_on(user: User) -> bool:
    """Such a user is given no password, which would still let them in once the provider no longer does."""
    return not (user.has_usable_password() or user.is_superuser) and user.identities.exists()


def _identity_of(person: Person) -> Identity | None:
    return Identity.objects.select_for_update().filter(issuer=person.issuer, subject=person.subject).first()


def _may_join(person: Person) -> bool:
    assert settings.SIGN_ON
    domain = f"@{person.email.rpartition('@')[2].lower()}"
    groups = {f"group:{name}" for name in person.groups}
    return any(rule == "everyone" or rule.lower() == domain or rule in groups for rule in settings.SIGN_ON["join"])


def _free_name(wanted: str) -> str:
    name = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted)).strip("-")[:140] or "user"
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def _set_groups(identity: Identity, names: frozenset[str]) -> None:
    """The provider takes back only what it gave, so a group that the operator chose stays."""
    user, given = identity.user, set(identity.groups)
    new = names - set(user.groups.values_list("name", flat=True))
    user.groups.add(*(Group.objects.get_or_create(name=name)[0] for name in sorted(new)))
    if lost := given - names:
        user.groups.remove(*Group.objects.filter(name__in=lost))
        pause_soon()
    identity.groups = sorted(given & names | new)
    identity.save()

"""Users, API tokens and one-time sign-in links."""

from collections.abc import Callable

from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.urls import reverse
from knox.models import AuthToken

from engine.errors import BadInput
from web.models import Scope, TokenName, User

_PARTINGS: list[Callable[[User], None]] = []


def ensure_user(username: str, *, admin: bool = False) -> User:
    """A new user has no password until they set one."""
    username = User.normalize_username(username.strip())
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise BadInput(f'"{username}" cannot be a username. {error.messages[0]}', field="username") from None
    defaults = {"password": make_password(None), "is_staff": admin, "is_superuser": admin}
    return User.objects.get_or_create(username=username, defaults=defaults)[0]


def ensure_admin() -> User:
    """The first administrator, or else the first user. With no user yet, makes `admin`."""
    return User.objects.order_by("-is_active", "-is_superuser", "id").first() or ensure_user("admin", admin=True)


def before_deleting_user(part: Callable[[User], None]) -> Callable[[User], None]:
    """For an app whose rows other people's work may point at."""
    _PARTINGS.append(part)
    return part


@transaction.atomic
def delete_user(*, user: User) -> None:
    """With all that they own. A driver that holds one of their runs finds it gone, and aborts its calls."""
    for part in _PARTINGS:
        part(user)
    # Locked, so that no step commits between the deletion of a run's rows and of the run.
    runs = user.runs.select_for_update().order_by("id").values_list("id")
    list(runs)
    # After the runs, as a step's commit locks them. From here on, nothing new of theirs can be committed.
    list(User.objects.select_for_update().filter(id=user.id).values_list("id"))
    list(runs.all())
    user.delete()


@transaction.atomic
def create_token(*, user: User, name: str = "", scope: Scope = Scope.ALL) -> str:
    """Only a hash is stored, so this is the one time that the token can be read."""
    token, secret = AuthToken.objects.create(user=user)
    TokenName.objects.create(digest=token.digest, user=user, name=name, scope=scope)
    return secret


def tokens_of(user: User) -> QuerySet[AuthToken]:
    return described(AuthToken.objects.filter(user=user)).order_by("-created")


def described(tokens: QuerySet[AuthToken]) -> QuerySet[AuthToken]:
    """Each with its `name` and `scope`."""
    terms = TokenName.objects.filter(digest=OuterRef("digest"))
    return tokens.annotate(name=Subquery(terms.values("name")), scope=Subquery(terms.values("scope")))


@transaction.atomic
def revoke_token(*, token: AuthToken) -> None:
    """Streams that were opened with it close within seconds."""
    TokenName.objects.filter(digest=token.digest).delete()
    token.delete()


def sign_in_path(user: User) -> str:
    """Works once: the token covers the time of the user's last sign-in."""
    return reverse("sign-in-link", args=[user.id, default_token_generator.make_token(user)])

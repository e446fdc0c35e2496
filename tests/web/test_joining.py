"""Invitations, and single sign-on against a real provider."""

import re
import secrets
from datetime import timedelta

import httpx
import pytest
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from tests.support.admin import Operator, address
from tests.support.client import at_once
from tests.support.sign_on import provider, set_claims
from web.accounts import joining
from web.models import Invitation, User

PASSWORD = "a long enough phrase"


def person(subject="1", name="ana", email="", groups=()):
    return joining.Person("https://id.example", subject, name, email, frozenset(groups))


def groups_of(user):
    return set(user.groups.values_list("name", flat=True))


@pytest.mark.parametrize(
    ("join", "who", "gets_in"),
    [
        ([], person(email="ana@example.com", groups=["staff"]), False),
        (["everyone"], person(), True),
        (["@Example.com"], person(email="ana@example.COM"), True),
        (["@example.com"], person(email="ana@notexample.com"), False),
        (["@example.com"], person(email='"ana@example.com"@other.example'), False),
        (["@example.com", "group:Team A"], person(groups=["Team A"]), True),
        (["group:staff"], person(name="group:staff", groups=["staffroom"]), False),
    ],
)
def test_who_may_join(db, settings, join, who, gets_in):
    settings.SIGN_ON = {"join": join}
    if gets_in:
        assert joining.sign_on(person=who) == joining.sign_on(person=who)
    else:
        with pytest.raises(PermissionDenied, match="joining is closed"):
            joining.sign_on(person=who)


def test_a_name_or_an_address_takes_over_no_account(user, settings):
    settings.SIGN_ON = {"join": ["everyone"]}
    User.objects.filter(id=user.id).update(email="boss@example.com")
    newcomer = joining.sign_on(person=person(name=user.username.upper(), email="boss@example.com"))
    assert (newcomer.username, newcomer.is_staff) == (f"{user.username.upper()}-2", False)
    with pytest.raises(PermissionDenied, match="belongs to the account"):
        joining.link(user=user, person=person())
    User.objects.filter(id=newcomer.id).update(is_active=False)
    with pytest.raises(PermissionDenied, match="deactivated"):
        joining.sign_on(person=person())


def test_the_provider_takes_back_only_the_groups_that_it_gave(user):
    user.groups.add(Group.objects.create(name="by hand"))
    joining.link(user=user, person=person(groups=["by hand", "sales", "legal"]))
    assert groups_of(joining.sign_on(person=person(groups=["legal", "board"]))) == {"by hand", "legal", "board"}
    joining.unlink(identity=user.identities.get())
    assert groups_of(user) == {"by hand"}


def join(link, name, again=PASSWORD):
    with httpx.Client(verify=False) as http:
        if not (form := http.get(link)).is_success:
            return form
        fields = {"username": name, "password1": PASSWORD, "password2": again}
        return http.post(link, data=fields | {"csrfmiddlewaretoken": http.cookies["csrftoken"]})


def test_an_invitation_makes_one_account_in_its_groups(server):
    group, names = Group.objects.create(name=secrets.token_hex(4)), [secrets.token_hex(6) for _ in range(3)]
    tomorrow = timezone.now() + timedelta(days=1)
    fields = {"groups": group.id, "expires_at_0": tomorrow.date(), "expires_at_1": "12:00"}
    [link] = re.findall(
        r"http://[^<\s]*/invitations/[\w.-]+", Operator(server.url).post(f"{address(Invitation)}add/", **fields)
    )
    assert "didn’t match" in join(link, names[0], again="another").text
    assert join(link + "x", names[0]).status_code == 403

    answers = at_once(*(lambda name=name: join(link, name) for name in names))
    assert sorted(answer.status_code for answer in answers) == [302, 403, 403]
    [user] = User.objects.filter(username__in=names)
    assert user.check_password(PASSWORD) and groups_of(user) == {group.name} and not user.is_staff

    expired = Invitation.objects.create(expires_at=timezone.now())
    assert "has expired" in join(server.url + joining.invitation_path(expired), "late").text


class Browser(httpx.Client):
    def __init__(self, deployment):
        super().__init__(base_url=deployment.url, follow_redirects=True, verify=False, timeout=60)

    def sign_on(self, subject, **query):
        return self.post(self.get("/sign-on", params=query).url, data={"sub": subject})

    def act(self, path, **body):
        return self.post(path, json=body, headers={"X-CSRFToken": self.cookies["csrftoken"]})

    @property
    def name(self):
        return "".join(re.findall(r"Signed in as ([^<]*)", self.get("/account").text))


@pytest.mark.slow
def test_sign_on_with_a_real_provider(deploy):
    with provider() as start:
        server = start(deploy(start=False, LOOPWRIGHT_OIDC_JOIN="@example.com"))
        for subject, verified in (("ana", True), ("bo", False)):
            set_claims(server, subject, email=f"{subject}@example.com", email_verified=verified, groups=["sales"])
        ana, bo = Browser(server), Browser(server)
        assert ana.sign_on("ana", next="//other.example/").url == f"{server.url}/" and ana.name == "ana"
        assert ana.act("/account/password", new_password1=PASSWORD, new_password2=PASSWORD).status_code == 409
        batch = server.api().post("/api/batches", {"name": "Rivers"})
        server.api().post("/api/shares", {"kind": "batch", "id": batch["id"], "group": "sales", "role": "view"})
        assert ana.get(f"/api/batches/{batch['id']}").status_code == 200
        set_claims(server, "ana", groups=[])
        Browser(server).sign_on("ana")
        assert ana.get(f"/api/batches/{batch['id']}").status_code == 404

        assert "joining is closed" in bo.sign_on("bo").text and not bo.name
        denied = bo.post(bo.get("/sign-on").url, data={"action": "deny"})
        assert denied.status_code == 403 and "access_denied" in denied.text
        # The answer to one browser's sign-on is of no use in another.
        answer = ana.post(ana.get("/sign-on").url, data={"sub": "ana"}, follow_redirects=False).headers["Location"]
        bo.get("/sign-on")
        assert bo.get(answer).status_code == 403 and not bo.name
        # Only a POST links an identity to the account that is signed in.
        assert "joining is closed" in ana.sign_on("bo").text

        link = server.run("invite", "--group", "sales").stdout.strip()
        assert "Continue with single sign-on" in bo.get(link).text
        bo.sign_on("bo", invitation=link.rpartition("/")[2])
        assert (bo.name, bo.get(link).status_code) == ("bo", 403)
    assert "did not answer" in bo.get("/sign-on").text and "Traceback" not in server.output

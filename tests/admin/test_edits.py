from knox.models import AuthToken

from engine.models import SpendingCap
from flows.definition.yaml_files import dump_yaml
from flows.models import Flow, Role
from planning.models import Note
from tests.support import flows
from tests.support.admin import address, text_of
from web.accounts.actions import create_token
from web.models import TokenName, User


def test_a_bad_flow_is_refused_as_the_api_refuses_it_and_stays_in_the_form(api, operator):
    flow = api.post("/api/flows", flows.flow_of(flows.straight(2)))
    for bad in (
        flows.flow_of([{"order": 1, "speaker": "nobody"}]),
        flows.flow_of([{"order": 1, "speaker": "a"}], [{"name": "a", "model": "openai:unknown"}]),
    ):
        refusal = api.post("/api/flows", bad, expect=400)["error"]["message"]
        page = text_of(operator.post(address(Flow, flow["id"]), yaml=dump_yaml(bad)))
        assert refusal in page and dump_yaml(bad) in page
    assert "is not valid YAML" in operator.post(address(Flow, flow["id"]), yaml="name: [")
    assert api.get(f"/api/flows/{flow['id']}") == flow


def test_a_flow_is_added_edited_and_deleted(api, outsider, operator):
    definition = flows.flow_of([{"speaker": "A"}])
    page = operator.post(f"{address(Flow)}add/", owner=api.user.pk, yaml=dump_yaml(definition), _continue="1")
    flow = Flow.objects.get(owner=api.user)
    assert dump_yaml(flow.definition) in text_of(page)
    assert (flow.steps[0]["order"], flow.steps[0]["speaker"]) == (1, "a")

    operator.post(address(Flow, flow.pk), owner=outsider.user.pk, yaml=dump_yaml(definition | {"name": "Renamed"}))
    assert api.get(f"/api/flows/{flow.pk}")["name"] == "Renamed"
    operator.post(address(Flow, flow.pk, "delete"), post="yes")
    api.get(f"/api/flows/{flow.pk}", expect=404)


def test_a_role_takes_only_a_model_on_offer(api, operator):
    fields = {"owner": api.user.pk, "name": "Critic", "prompt": "Be\r\nblunt."}
    assert "is not offered here" in operator.post(f"{address(Role)}add/", **fields, model="openai:unknown")
    operator.post(f"{address(Role)}add/", **fields, model="openai:small")
    assert [(role["prompt"], role["model"]) for role in api.all("/api/roles")] == [("Be\nblunt.", "openai:small")]


def test_a_rewritten_lesson_is_no_longer_routine(api, operator):
    note = Note.objects.create(owner=api.user, content="Old.", origin="learned", routine=True)
    operator.post(address(Note, note.pk), title="", content="New.")
    note.refresh_from_db()
    assert (note.content, note.routine) == ("New.", False)


def test_a_token_is_revoked_and_never_shown(api, operator, staff):
    secret = create_token(user=api.user, name="Laptop")
    tokens = list(AuthToken.objects.filter(user=api.user))
    listing = operator.get(address(AuthToken), user=api.user.pk)
    assert "Laptop" in listing
    for page in (listing, *(operator.get(address(AuthToken, token.pk)) for token in tokens)):
        assert secret[:8] not in page and api.token[:8] not in page
    operator.get(address(AuthToken), token_key__startswith=secret[0], expect=400)

    staff("view_authtoken").act(AuthToken, "revoke", *(token.pk for token in tokens))
    api.get("/api/runs")
    assert "2 auth tokens revoked." in operator.act(AuthToken, "revoke", *(token.pk for token in tokens))
    api.get("/api/runs", expect=401)
    assert not TokenName.objects.filter(user=api.user)


def test_an_operator_adds_a_user_and_cannot_delete_themselves(operator):
    name, password = f"made-by-{operator.user}", "correct horse battery"
    operator.post(f"{address(User)}add/", username=name, usable_password="true", password1=password, password2=password)
    assert User.objects.get(username=name).check_password(password)
    assert "You are signed in as this user." in operator.post(address(User, operator.user.pk, "delete"), post="yes")


def test_an_operator_sets_a_cap_on_the_users_page(api, operator):
    user = {"username": api.user.username, "is_active": "on", "date_joined_0": "2025-01-01", "date_joined_1": "12:00"}
    cap = {"cap-TOTAL_FORMS": 1, "cap-INITIAL_FORMS": 0, "cap-0-dollars": 5}
    operator.post(address(User, api.user.pk), **user, **cap)
    assert SpendingCap.objects.get(owner=api.user).dollars == 5

"""Which model plays a role."""

from flows.models import Flow, Role, Session
from tests.support.flows import ROLES, flow_of, looping, messages, play, start
from tests.support.model_server import Refusal

OWN = [ROLES[0], {"name": "b", "model": "openai:priced"}]
GONE = [ROLES[0], {"name": "b", "model": "openai:gone"}]


def test_a_retry_with_another_model_replaces_the_roles_own_and_a_branch_keeps_that(api, model):
    model.script(lambda request: Refusal(401) if request.model == "priced" else "Fine")
    session = api.settle(play(api, looping(2), roles=OWN), "failed")
    assert api.control(session, "retry", model="openai:small", wait=60)["status"] == "completed"
    said = messages(api, session)
    assert [message["model"] for message in said[1::2]] == ["openai:small"] * 2
    branch = api.post(f"/api/sessions/{session['id']}/branch", {"message_id": said[0]["id"], "autoplay": True})
    api.settle(branch, "completed")


def test_a_role_whose_model_has_gone_plays_on_no_other_until_a_person_says(api, model):
    session = start(api, looping(1), roles=OWN)
    row = Session.objects.get(pk=session["id"])
    row.definition["roles"] = GONE
    row.save()
    session = api.control(session, "resume", wait=60)
    assert session["status"] == "failed" and '"openai:gone" is not offered' in session["error"]
    assert len(model.requests) == 1
    api.control(session, "retry", replace_models={"openai:gone": "openai:small"}, wait=60)
    assert [request.model for request in model.requests] == ["scripted", "small"]


def test_a_model_that_has_gone_stops_a_start_by_name_and_no_other_edit(local_api):
    flow = local_api.post("/api/flows", flow_of(looping(1)))
    Flow.objects.filter(id=flow["id"]).update(roles=GONE)
    assert local_api.patch(f"/api/flows/{flow['id']}", {"name": "New"})["roles"] == GONE
    body = {"flow_id": flow["id"], "topic": "Tea"}
    assert 'Role b: The model "openai:gone"' in local_api.post("/api/sessions", body, expect=400)["error"]["message"]
    local_api.post("/api/sessions", body | {"cast": {"b": "human"}})
    role = Role.objects.create(owner=local_api.user, name="Old", model="openai:gone")
    local_api.put(f"/api/roles/{role.id}", {"name": "New", "model": "openai:gone"})


def test_a_cost_budget_needs_the_price_of_each_roles_model(local_api):
    roles = [ROLES[0], {"name": "b", "model": "openai:small"}]
    session = start(local_api, looping(1), roles=roles, model="openai:priced")
    for refused in (
        start(local_api, looping(1), roles=roles, model="openai:priced", budget={"cost": 1}, expect=400),
        local_api.control(session, "resume", budget={"cost": 1}, expect=400),
    ):
        assert "openai:small has none" in refused["error"]["message"]


def test_a_branch_can_replace_a_roles_model_and_its_origin_keeps_it(api, model):
    session = play(api, looping(1), roles=OWN)
    body = {"message_id": messages(api, session)[0]["id"], "autoplay": True}
    swap = {"openai:priced": "openai:small"}
    branch = api.post(f"/api/sessions/{session['id']}/branch", body | {"replace_models": swap}, wait=60)
    assert (messages(api, branch)[1]["model"], api.events(branch, "warning")) == ("openai:small", [])
    assert (branch["replaced_models"], api.run(session)["replaced_models"]) == (swap, {})

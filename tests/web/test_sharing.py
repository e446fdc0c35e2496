"""Giving and taking back shares. tests/access walks every route with each role."""

import pytest
from django.contrib.auth.models import Group

from tests.support import flows
from tests.support.client import at_once

HUMAN = [{"name": "b", "human": True}]


@pytest.fixture
def run(local_api):
    return flows.start(local_api, flows.straight(1))


@pytest.fixture
def colleague(new_local_api):
    return new_local_api()


def test_a_role_allows_what_it_names_until_it_is_taken_back(local_api, colleague, run):
    colleague.get(f"/api/runs/{run['id']}", expect=404)
    given = local_api.share(run, colleague, "view")
    assert "prompts" in given["reveals"] and [row["id"] for row in colleague.all("/api/runs")] == [run["id"]]
    assert "edit" in colleague.control(run, "cancel", expect=403)["error"]["message"]

    assert local_api.share(run, colleague, "edit")["id"] == given["id"]
    assert colleague.control(run, "cancel")["status"] == "cancelled"
    assert local_api.events(run)[-1]["by"] == colleague.user.username
    colleague.delete(f"/api/runs/{run['id']}", expect=403)
    colleague.share(run, local_api, "view", expect=403)
    colleague.delete(f"/api/shares/{given['id']}", expect=404)
    assert colleague.all("/api/shares") == [] and len(colleague.all("/api/shares?received=true")) == 1

    local_api.delete(f"/api/shares/{given['id']}")
    colleague.get(f"/api/runs/{run['id']}", expect=404)


def test_a_groups_share_follows_its_members_and_the_larger_role_counts(local_api, colleague, run):
    group = Group.objects.create(name="Reviewers")
    local_api.post("/api/shares", {"kind": "run", "id": run["id"], "group": "Reviewers", "role": "edit"})
    local_api.share(run, colleague, "view")
    colleague.control(run, "update", expect=403)
    colleague.user.groups.add(group)
    colleague.control(run, "update")
    colleague.user.groups.clear()
    colleague.control(run, "update", expect=403)


@pytest.mark.parametrize(
    ("party", "field"),
    [({}, "user"), ({"user": "a", "group": "b"}, "user"), ({"user": "nobody"}, "user"), ({"group": "none"}, "group")],
)
def test_a_share_names_one_party_that_exists(local_api, run, party, field):
    refusal = local_api.post("/api/shares", {"kind": "run", "id": run["id"], "role": "view", **party}, expect=400)
    assert list(refusal["error"]["fields"]) == [field]


def test_a_share_of_what_was_deleted_is_not_listed(local_api, colleague, run):
    local_api.share(run, colleague, "view")
    assert len(local_api.all(f"/api/shares?kind=run&id={run['id']}")) == 1
    local_api.delete(f"/api/runs/{run['id']}")
    assert local_api.all("/api/shares") == colleague.all("/api/shares?received=true") == []


def test_of_two_people_who_decide_at_once_one_wins_and_is_named(api, new_api):
    run = api.settle(flows.start(api, flows.straight(1), roles=HUMAN, autoplay=True), "waiting")
    viewer, *deciders = (new_api() for _ in range(3))
    api.share(run, viewer, "view")
    for decider in deciders:
        api.share(run, decider, "decide")
    assert [len(client.all("/api/runs?inbox=true")) for client in (api, viewer, *deciders)] == [1, 0, 1, 1]
    viewer.decide(run, text="Mine.", expect=403)

    def decide(client):
        return lambda: client.http.post(f"/api/gates/{run['gate']['id']}", json={"text": client.user.username})

    answers = [answer.status_code for answer in at_once(*map(decide, deciders))]
    assert sorted(answers) == [200, 409]
    [gate], [event] = api.all(f"/api/runs/{run['id']}/gates"), api.events(run, "gate_decided")
    assert gate["decided_by"] == gate["text"] == event["decided_by"] == deciders[answers.index(200)].user.username

"""What a share or an account allowed ends with it: branches, webhooks and work under way."""

from importlib import import_module
from threading import Event

import pytest
from django.apps import apps
from django.contrib.auth.models import Group

from engine.models import Event as StoredEvent
from engine.models import Run
from flows.models import Session
from tests.support import flows
from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.support.routes import browser_of
from web.models import Share, User


def branch(client, session, **fields):
    first = flows.messages(client, session)[0]["id"]
    return client.post(f"/api/sessions/{session['id']}/branch", {"message_id": first, **fields})


def reach(client, *runs):
    """For each run: 200 if they may edit it, 403 if only see it, or 404."""
    return [client.http.post(f"/api/runs/{run['id']}/control", json={"action": "update"}).status_code for run in runs]


@pytest.fixture
def session(api):
    return flows.play(api, flows.looping(3))


def test_a_colleagues_branches_follow_the_sessions_share(api, outsider, session):
    share, own = api.share(session, outsider, "edit"), branch(api, session)
    first = branch(outsider, session)
    second = branch(outsider, first)
    assert reach(outsider, first, second, own) == [200, 200, 404]
    assert outsider.user.username in browser_of(api.url, api.user).http.get(f"/sessions/{second['id']}").text
    api.patch(f"/api/shares/{share['id']}", {"role": "view"})
    assert reach(outsider, first, second) == [403, 403]
    api.delete(f"/api/runs/{first['id']}")
    assert reach(outsider, second) == [403]
    api.delete(f"/api/shares/{share['id']}")
    assert reach(outsider, session, second) == [404, 404]
    assert outsider.all("/api/runs") == api.all("/api/shares") == []


def test_a_branchs_own_share_opens_only_what_is_made_from_it(api, outsider, new_api, session):
    third = new_api()
    api.share(session, outsider, "edit")
    first = branch(outsider, session)
    api.share(first, third, "edit")
    second = branch(third, first)
    assert (reach(third, session, first, second), reach(outsider, second)) == ([404, 200, 200], [200])
    # Its share could be neither seen nor taken back any more.
    api.delete(f"/api/runs/{session['id']}")
    assert (reach(outsider, first, second), reach(third, first, second)) == ([404, 404], [200, 200])


def test_the_migration_puts_the_originals_in_place_of_copied_shares(api, outsider, new_api):
    def copied(origin):
        """A branch as release 2 stored it."""
        made = branch(outsider, origin)
        Session.objects.get(pk=made["id"]).shared_as.clear()
        at = Run.objects.get(id=made["id"]).created_at
        for share in Share.objects.filter(target_id=origin["id"]).values("owner_id", "user_id", "role"):
            Share.objects.create(kind="run", target_id=made["id"], created_at=at, **share)
        return made

    third, sessions = new_api(), [flows.play(api, flows.straight(2)) for _ in range(4)]
    shares = [api.share(session, outsider, "edit") for session in sessions]
    kept, revoked, closed, orphan = map(copied, sessions)
    nested, own = copied(kept), branch(api, sessions[0])
    given = [api.share(run, third, "view")["id"] for run in (revoked, own)]
    api.delete(f"/api/shares/{shares[1]['id']}")
    Share.objects.filter(target_id=closed["id"]).delete()
    api.delete(f"/api/runs/{sessions[3]['id']}")
    assert reach(outsider, revoked) == [200]

    events = StoredEvent.objects.filter(run__owner=api.user)
    before = events.count()
    import_module("flows.migrations.0006_derive_branch_access").derive_access(apps, None)
    assert reach(outsider, kept, nested, revoked, closed, orphan, own) == [200, 200, 404, 404, 404, 404]
    assert {share["id"] for share in api.all("/api/shares")} == {shares[0]["id"], shares[2]["id"], *given}
    assert reach(third, revoked, own) == [403, 403] and events.count() == before
    api.delete(f"/api/shares/{shares[0]['id']}")
    assert reach(outsider, kept, nested) == [404, 404]


def holding(model):
    hold, before = Event(), len(model.requests)
    model.script(lambda request: Answer("Held.", hold=hold))
    return hold, before


def warned(api, run):
    return "".join(event["message"] for event in api.events(run, "warning"))


@pytest.mark.parametrize("cause", ["taken back", "made a viewer", "left the group", "deactivated"])
def test_a_colleagues_branch_stops_spending_when_they_lose_it(api, outsider, model, session, cause):
    group = Group.objects.create(name=outsider.user.username)
    outsider.user.groups.add(group)
    share = api.post("/api/shares", {"kind": "run", "id": session["id"], "group": group.name, "role": "edit"})
    hold, before = holding(model)
    theirs, adopted = branch(outsider, session, autoplay=True), branch(outsider, session)
    api.control(adopted, "resume")
    model.wait_for(before + 2)
    {
        "taken back": lambda: api.delete(f"/api/shares/{share['id']}"),
        "made a viewer": lambda: api.patch(f"/api/shares/{share['id']}", {"role": "view"}),
        "left the group": outsider.user.groups.clear,
        "deactivated": lambda: User.objects.filter(id=outsider.user.id).update(is_active=False),
    }[cause]()
    assert outsider.user.username in eventually(lambda: warned(api, theirs))
    hold.set()
    assert api.settle(theirs, "paused")["usage"]["calls"] == 1
    api.settle(adopted, "completed")
    assert api.control(theirs, "resume", wait=60)["status"] == "completed"


def test_a_deactivated_users_runs_pause_and_colleagues_can_only_read_them(api, outsider, model):
    hold, _ = holding(model)
    playing = flows.start(api, flows.looping(3), autoplay=True)
    waiting = flows.play(api, flows.looping(1), cast={"a": "human"})
    for run in (playing, waiting):
        api.share(run, outsider, "edit")
    model.wait_for(1)
    api.user.is_active = False
    api.user.save()
    hold.set()
    outsider.settle(playing, "paused")
    assert "deactivated" in warned(outsider, playing)
    assert "deactivated" in outsider.control(playing, "resume", expect=403)["error"]["message"]
    outsider.decide(waiting, text="Go on.", expect=403)
    assert outsider.all("/api/runs?inbox=true") == [] and len(model.requests) == 1

    api.user.is_active = True
    api.user.save()
    assert outsider.control(playing, "resume", wait=60)["status"] == "completed"

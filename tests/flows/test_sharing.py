"""A flow or a session in a colleague's hands."""

import pytest
from django.core.exceptions import PermissionDenied
from django.http import Http404

from flows import actions
from flows.models import Flow, Session
from tests.support.flows import flow_of, looping, messages, play, start, straight
from tests.support.routes import browser_of


def test_each_action_checks_the_role_of_its_user(new_local_api):
    owner, viewer, stranger = (new_local_api() for _ in range(3))
    started = start(owner, straight(1))
    flow, session = Flow.objects.get(id=started["flow_id"]), Session.objects.get(pk=started["id"])
    owner.share({"id": started["flow_id"]}, viewer, "view", "flow")
    owner.share(started, viewer, "decide")
    writes = [
        lambda user: actions.save_flow(user=user, flow=flow, data=flow.definition),
        lambda user: actions.change_flow(user=user, flow=flow, changes={}),
        lambda user: actions.delete_flow(user=user, flow=flow),
        lambda user: actions.run_next_step(user=user, session=session),
        lambda user: actions.branch_session(user=user, session=session, message_id=flow.id),
    ]
    for write in writes:
        for api, refusal in ((viewer, PermissionDenied), (stranger, Http404)):
            with pytest.raises(refusal):
                write(api.user)
    with pytest.raises(Http404):
        actions.start_session(user=stranger.user, flow=flow, topic="Tea")
    assert actions.start_session(user=viewer.user, flow=flow, topic="Tea").run.owner == viewer.user


def test_a_colleagues_turn_and_branch_bear_their_name_and_stay_the_owners(api, outsider):
    session = play(api, looping(1), cast={"b": "human"})
    api.share(session, outsider, "edit")
    outsider.decide(session, text="Mine.")
    said = messages(api, session)
    assert [message["author_name"] for message in said] == [None, outsider.user.username]
    branch = outsider.post(f"/api/sessions/{session['id']}/branch", {"message_id": said[0]["id"], "content": "New."})
    assert messages(outsider, branch)[0]["author_name"] == outsider.user.username
    outsider.delete(f"/api/runs/{branch['id']}", expect=403)
    api.delete(f"/api/runs/{branch['id']}")


def test_pages_offer_a_viewer_only_what_they_may_do(api, outsider, server):
    session, flow = play(api, straight(1)), api.post("/api/flows", flow_of(straight(1)))
    branch = api.post(f"/api/sessions/{session['id']}/branch", {"message_id": messages(api, session)[0]["id"]})
    api.share(session, outsider, "view")
    api.share(flow, outsider, "view", "flow")
    offers = {
        f"/sessions/{session['id']}": ["/branch", session["flow_id"], branch["id"], "share-button"],
        f"/flows/{flow['id']}": ["Save and start", "share-button"],
        "/flows": [f'action="/api/flows/{flow["id"]}?revision={flow["revision"]}"'],
    }
    for user, offered in ((api.user, True), (outsider.user, False)):
        for path, texts in offers.items():
            page = browser_of(server.url, user).http.get(path)
            assert page.status_code == 200 and [text in page.text for text in texts] == [offered] * len(texts), path

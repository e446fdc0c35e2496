"""Every route, page and websocket, as a viewer, a decider and an editor, and after the share is taken back."""

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.access.test_walk import PRODUCT, everything_of, send
from tests.support.routes import browser_of

NEVER_SHARED = {"role_id", "note_id", "share_id", "webhook_id", "schedule_id", "key", "user_id"}
# A DELETE that changes a thing, and does not delete what its owner owns.
EDITS = ("/steps/{step_id}", "/research/{session_id}/sources/{source_id}", "/rows/{row}")
DECISIONS = {"/api/gates/{gate_id}"}
# These start a run of the asker's own, and change nothing that was shared.
OWN_WORK = {"/api/batches/{batch_id}/ask", "/api/answers/{answer_id}/research"}
# Pages that only hold a form for changing the thing.
EDIT_PAGES = ("/edit", "/branch")


def share_everything(owner, colleague, role):
    things = [("run", "session_id"), ("run", "plan_id"), ("run", "research_id"), ("run", "answer_id")]
    things += [("run", "table_id")]
    things += [(kind, f"{kind}_id") for kind in ("project", "batch", "flow")]
    party = {"user": colleague.user.username, "role": role}
    return [owner.api.post("/api/shares", {"kind": kind, "id": owner.ids[name], **party}) for kind, name in things]


def answers(owner, client):
    for route in PRODUCT:
        if set(route.parameters) & owner.ids.keys():
            for method in route.methods:
                status = send(client, method, route.fill(owner.values(route.path))).status_code
                if status != 405:
                    yield route, method, status


def expected(route, method, role):
    """The statuses that may answer an empty request."""
    let_in = {200, 201, 204, 302, 400, 409}
    if set(route.parameters) & NEVER_SHARED:
        return {404}
    if method == "GET":
        return let_in | {403} if role != "edit" and route.path.endswith(EDIT_PAGES) else let_in
    if route.path in OWN_WORK:
        return let_in
    if method == "DELETE" and not route.path.endswith(EDITS):
        return {403}
    return let_in if role == "edit" or (role == "decide" and route.path in DECISIONS) else {403}


@pytest.mark.parametrize("role", ["view", "decide", "edit"])
@pytest.mark.slow
def test_a_role_reaches_what_it_may_and_nothing_once_it_is_taken_back(owner, outsider, server, role):
    shares, browser = share_everything(owner, outsider, role), browser_of(server.url, outsider.user)
    before = everything_of(owner)
    walked = list(answers(owner, browser))
    assert len(walked) > 80
    assert [(r.path, method, status) for r, method, status in walked if status not in expected(r, method, role)] == []
    assert role == "edit" or everything_of(owner) == before

    run = {"id": owner.ids["session_id"]}
    with outsider.watch(run) as socket:
        assert socket.next()["seq"] == 1
        for share in shares:
            owner.api.delete(f"/api/shares/{share['id']}")
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.until("nothing")
    with pytest.raises(InvalidStatus), outsider.watch(run):
        pass
    assert {status for *_, status in answers(owner, browser)} == {404}
    assert {run["kind"] for run in outsider.all("/api/runs")} == {"research"}  # Its own, from the answer.


def test_a_share_of_one_run_opens_nothing_around_it(owner, outsider, server):
    runs = ("session_id", "plan_id", "research_id", "generation_id")
    for name in runs:
        owner.api.post(
            "/api/shares", {"kind": "run", "id": owner.ids[name], "user": outsider.user.username, "role": "edit"}
        )
    browser = browser_of(server.url, outsider.user)
    for name in runs:
        assert browser.http.get(f"/runs/{owner.ids[name]}", follow_redirects=True).status_code == 200, name
    for path in (
        "flows/{flow_id}",
        "batches/{batch_id}",
        "sources/{source_id}",
        "projects/{project_id}",
        "notes/{note_id}",
    ):
        outsider.get(f"/api/{path.format(**owner.ids)}", expect=404)
    change = {"parent_generation_id": owner.ids["generation_id"], "modification_prompt": "Add a test"}
    assert outsider.http.post("/api/generations/iterate", json=change).status_code in (403, 404)

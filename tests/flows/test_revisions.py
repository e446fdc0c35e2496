"""No write to a flow or a role undoes another."""

import random
from functools import partial
from itertools import combinations_with_replacement

import pytest

from flows.definition.yaml_files import dump_yaml
from flows.models import Flow, Role
from tests.support.admin import Operator, address, text_of
from tests.support.client import at_once, race
from tests.support.flows import flow_of, messages, play, straight

BODIES = {"flows": flow_of(straight(1)), "roles": {"name": "A role"}}
TEXT = {"flows": "description", "roles": "prompt"}


@pytest.mark.parametrize("kind", BODIES)
def test_a_write_from_an_old_revision_is_refused_and_changes_nothing(local_api, kind):
    first = local_api.post(f"/api/{kind}", BODIES[kind] | {"revision": 7})
    path = f"/api/{kind}/{first['id']}"
    second = local_api.put(path, first | {"name": "Theirs"})
    assert (first["revision"], second["revision"]) == (1, 2)
    for refused in (
        local_api.put(path, first, expect=409),
        local_api.patch(path, {"name": "Mine", "revision": 1}, expect=409),
        local_api.patch(path, content="revision: 1", headers={"Content-Type": "application/yaml"}, expect=409),
        local_api.delete(f"{path}?revision=1", expect=409),
    ):
        assert refused["error"]["code"] == "stale_revision"
    assert list(local_api.patch(path, {"revision": "new"}, expect=400)["error"]["fields"]) == ["revision"]
    assert local_api.get(path) == second
    third = local_api.patch(path, {TEXT[kind]: "No revision sent."})
    assert (third["name"], third["revision"]) == ("Theirs", 3)
    local_api.delete(f"{path}?revision=3")


def writes(kind, row, mark):
    """Each write as its method, its path, its body, and the fields that it should leave."""
    path, both = f"/api/{kind}/{row['id']}", {"name": mark, TEXT[kind]: mark}
    found = {
        "name": ("PATCH", path, {"name": mark}, {"name": mark}),
        "text": ("PATCH", path, {TEXT[kind]: mark}, {TEXT[kind]: mark}),
        "put": ("PUT", path, BODIES[kind] | both, both),
        "revised patch": ("PATCH", path, {"name": mark, "revision": 1}, {"name": mark}),
        "revised put": ("PUT", path, BODIES[kind] | both | {"revision": 1}, both),
        "delete": ("DELETE", path, None, None),
    }
    if kind == "flows":
        found["start"] = ("POST", "/api/sessions", {"flow_id": row["id"], "topic": "Tea"}, {})
    return found


@pytest.mark.parametrize("kind", BODIES)
@pytest.mark.slow
def test_every_pair_of_writes_at_once_ends_as_one_after_the_other_would(api, kind):
    rng = random.Random(1)

    for pair in 2 * list(combinations_with_replacement(writes(kind, {"id": ""}, ""), 2)):
        row = api.post(f"/api/{kind}", BODIES[kind])
        sent = [writes(kind, row, mark)[name] for name, mark in zip(pair, ("One", "Two"), strict=True)]
        answers = race(api, rng, *(write[:3] for write in sent))
        statuses = [answer.status_code for answer in answers]
        after = api.http.get(f"/api/{kind}/{row['id']}")
        if "delete" in pair:
            assert after.status_code == 404 and 204 in statuses and max(statuses) <= 404, (pair, statuses)
            continue
        assert all(
            status < 300 or (status == 409 and "revised" in name) for name, status in zip(pair, statuses, strict=True)
        )
        saved = [
            (answer.json()["revision"], write)
            for answer, write in zip(answers, sent, strict=True)
            if answer.status_code == 200
        ]
        saved.sort(key=lambda entry: entry[0])
        assert [revision for revision, _ in saved] == list(range(2, 2 + len(saved))), pair
        expected = {name: row[name] for name in ("name", TEXT[kind])}
        for revision, (_, _, body, fields) in saved:
            assert body.get("revision", revision - 1) == revision - 1, pair
            expected |= fields
        assert expected.items() <= after.json().items(), pair


def test_a_branch_beside_the_deletion_of_its_flow_is_made(api):
    for _ in range(5):
        session = play(api, straight(1))
        body = {"message_id": messages(api, session)[0]["id"]}
        branch, _ = at_once(
            partial(api.post, f"/api/sessions/{session['id']}/branch", body),
            partial(api.delete, f"/api/flows/{session['flow_id']}"),
        )
        assert api.run(branch)["flow_id"] is None


@pytest.mark.parametrize(
    ("kind", "table", "typed"),
    [("flows", Flow, {"yaml": dump_yaml(BODIES["flows"] | {"name": "Mine"})}), ("roles", Role, {"name": "Mine"})],
)
def test_the_admin_shows_the_other_change_before_it_saves_over_it(api, kind, table, typed):
    row, operator = api.post(f"/api/{kind}", BODIES[kind]), Operator(api.url)
    path, page = f"/api/{kind}/{row['id']}", address(table, row["id"])
    assert 'name="revision" value="1"' in operator.get(page)
    api.patch(path, {"name": "<b>Theirs"})
    refused = operator.post(page, revision=1, **typed)
    assert "&lt;b&gt;Theirs" in refused and "Someone changed this" in text_of(refused)
    assert 'name="revision" value="2"' in refused and api.get(path)["name"] == "<b>Theirs"
    operator.post(page, revision=2, **typed)
    assert api.get(path)["name"] == "Mine"

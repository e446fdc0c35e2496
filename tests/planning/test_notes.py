"""No write to a note undoes another, and a note is indexed once."""

import random
from itertools import combinations_with_replacement

import pytest

from knowledge.models import Shard
from planning.memory.choosing import choose_memory
from planning.models import Note
from tests.support.admin import Operator, address, text_of
from tests.support.client import race
from tests.support.planning import start


def test_a_write_from_an_old_revision_is_refused_and_changes_nothing(local_api):
    first = local_api.post("/api/notes", {"content": "First", "revision": 7})
    path = f"/api/notes/{first['id']}"
    second = local_api.put(path, first | {"title": "Theirs"})
    assert (first["revision"], second["revision"]) == (1, 2)
    for refused in (
        local_api.put(path, first, expect=409),
        local_api.patch(path, {"content": "Mine", "revision": 1}, expect=409),
        local_api.delete(f"{path}?revision=1", expect=409),
    ):
        assert refused["error"]["code"] == "stale_revision"
    assert list(local_api.delete(f"{path}?revision=new", expect=400)["error"]["fields"]) == ["revision"]
    assert local_api.get(path) == second
    third = local_api.patch(path, {"content": "No revision sent."})
    assert (third["title"], third["revision"]) == ("Theirs", 3)
    local_api.delete(f"{path}?revision=3")


def writes(mark):
    both = {"title": mark, "content": mark}
    return {
        "title": ("PATCH", {"title": mark}),
        "content": ("PATCH", {"content": mark}),
        "put": ("PUT", both),
        "revised patch": ("PATCH", {"title": mark, "revision": 1}),
        "revised put": ("PUT", both | {"revision": 1}),
        "delete": ("DELETE", None),
    }


@pytest.mark.slow
def test_every_pair_of_writes_at_once_ends_as_one_after_the_other_would(api):
    rng = random.Random(1)

    for pair in combinations_with_replacement(writes(""), 2):
        note = api.post("/api/notes", {"title": "Zero", "content": "Zero"})
        path, sent = f"/api/notes/{note['id']}", [writes("One")[pair[0]], writes("Two")[pair[1]]]
        answers = race(api, rng, *((method, path, body) for method, body in sent))
        statuses, after = [answer.status_code for answer in answers], api.http.get(path)
        assert Shard.objects.filter(text_id=note["id"]).count() == ("delete" not in pair), pair
        if "delete" in pair:
            assert after.status_code == 404 and 204 in statuses and max(statuses) <= 404, (pair, statuses)
            continue
        for name, status in zip(pair, statuses, strict=True):
            assert status == 200 or (status == 409 and "revised" in name), (pair, statuses)
        saved = {a.json()["revision"]: body for a, (_, body) in zip(answers, sent, strict=True) if a.is_success}
        assert sorted(saved) == list(range(2, 2 + statuses.count(200))), pair
        for revision, body in sorted(saved.items()):
            assert body.get("revision", revision - 1) == revision - 1, pair
            note |= body
        assert [after.json()[name] for name in ("title", "content")] == [note["title"], note["content"]], pair


def test_the_admin_shows_the_other_change_before_it_saves_over_it(api):
    note, operator = api.post("/api/notes", {"content": "First"}), Operator(api.url)
    path, page = f"/api/notes/{note['id']}", address(Note, note["id"])
    assert 'name="revision" value="1"' in operator.get(page)
    api.patch(path, {"content": "<b>Theirs"})
    refused = operator.post(page, revision=1, content="Mine")
    assert "&lt;b&gt;Theirs" in refused and "Someone changed this" in text_of(refused)
    operator.post(page, revision=2, content="Mine")
    assert api.get(path)["content"] == "Mine"


def test_only_a_note_that_changed_is_indexed_again(local_api, user):
    def found(goal):
        return [entry["id"] for entry in choose_memory(user=user, goal=goal)]

    def shards():
        return set(Shard.objects.filter(index_id=user.pk).values_list("id", flat=True))

    # As the release stored them.
    notes = Note.objects.bulk_create(Note(owner=user, content=text) for text in ("Ovens", "Flour", "Rent"))
    ovens, flour, _ = (str(note.id) for note in notes)
    assert found("ovens") == [ovens]
    before = shards()
    local_api.patch(f"/api/notes/{ovens}", {"content": "Vans"})
    assert (found("ovens"), found("vans"), len(before & shards())) == ([], [ovens], 2)
    local_api.delete(f"/api/notes/{flour}")
    assert (found("flour"), len(shards())) == ([], 2)


def test_a_deleted_plan_leaves_nothing_in_the_index(api):
    first = start(api)
    assert first["id"] in [entry["id"] for entry in start(api, 2)["memory"]]
    api.delete(f"/api/runs/{first['id']}")
    assert not Shard.objects.filter(text_id=first["id"]).exists()

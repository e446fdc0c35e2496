"""A source is replaced by a new version, and what was stored never changes."""

from tests.projects.client import zipped
from tests.support.research import add_text, new_batch


def send(api, method, path, name, content, expect=200):
    answer = api.http.request(method, path, files={"file": (name, content)})
    assert answer.status_code == expect, answer.text
    return answer.json()


def test_a_new_version_takes_the_place_of_the_old_one_whose_text_stays(local_api):
    api, batch = local_api, f"/api/batches/{new_batch(local_api, {})['id']}"
    old = send(api, "POST", f"{batch}/sources", "tolls.txt", b"The toll is 12 euros.", 201)
    path = f"/api/sources/{old['id']}"
    stored = api.get(path)
    assert send(api, "PUT", path, "copy of tolls.txt", b"The toll is 12 euros.") == old

    new = send(api, "PUT", path, "tolls.txt", b"The toll is now 14 euros.")
    assert (new["replaces"], new["replaced_at"], old["replaces"]) == (old["id"], None, None)
    assert api.get(path) == stored | {"replaced_at": new["created_at"]}
    assert api.http.get(f"{path}/original").content == b"The toll is 12 euros."
    assert [found["source_id"] for found in api.get(f"{batch}/search?q=toll")["results"]] == [new["id"]]
    shown = api.get(batch)
    assert (shown["sources"], shown["source_count"], shown["characters"]) == ([new], 1, new["characters"])

    # A request that is sent twice, and one made against a version that is no longer the current one.
    assert send(api, "PUT", path, "tolls.txt", b"The toll is now 14 euros.") == new
    assert send(api, "PUT", path, "tolls.txt", b"It is free.", 409)["error"]["code"] == "replaced"

    back = send(api, "PUT", f"/api/sources/{new['id']}", "tolls.txt", b"The toll is 12 euros.")
    assert back["id"] != old["id"] and api.all(f"{batch}/sources") == [back]
    api.delete(f"/api/sources/{new['id']}", expect=204)
    api.get(path)
    api.delete(f"/api/sources/{back['id']}", expect=204)
    api.get(path, expect=404)


def test_a_refused_version_leaves_the_source_as_it_was(local_api):
    api, batch = local_api, new_batch(local_api, {})
    first, second = add_text(api, batch, "Toll", "The toll is 12."), add_text(api, batch, "Toll", "The toll is 14.")
    path = f"/api/sources/{first['id']}"
    assert "zip" in send(api, "PUT", path, "a.zip", zipped({"a.txt": "A"}), 400)["error"]["message"]
    send(api, "PUT", path, "a.pdf", b"%PDF-1.4 cut", 400)
    assert api.http.put(path, json={"text": "The toll is 14."}).status_code == 409
    assert api.all(f"/api/batches/{batch['id']}/sources") == [first, second]
    assert len(api.get(f"/api/batches/{batch['id']}/search?q=toll")["results"]) == 2
    assert api.http.put(path, json={"text": "The toll is 16."}).json()["title"] == "Toll"

"""A source is replaced by a new version, and what was stored never changes."""

import random
import re

import pytest

from knowledge.citations import Quote
from knowledge.models import Source
from knowledge.revisions import Revision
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


def test_a_file_of_the_same_name_is_refused_or_replaces_as_asked(local_api):
    api, path = local_api, f"/api/batches/{new_batch(local_api, {})['id']}/sources"

    def upload(name, content, way, expect=201):
        return api.post(path, data={"if_same_name": way}, files={"file": (name, content)}, expect=expect)

    old = upload("a.txt", "One.", "refuse")
    assert upload("a.txt", "One.", "refuse") == old
    assert upload("a.txt", "Two.", "refuse", 409)["error"]["code"] == "same_name"
    assert upload("a.txt", "Two.", "replace")["replaces"] == old["id"]
    archive = zipped({"a.txt": "Three.", "more/a.txt": "Another."})
    assert "“a.txt”" in upload("all.zip", archive, "refuse", 409)["error"]["message"]
    upload("all.zip", archive, "replace")
    texts = {row["title"]: api.get(f"/api/sources/{row['id']}")["text"] for row in api.all(path)}
    assert texts == {"a.txt": "Three.", "more/a.txt": "Another."} and len(api.all(path)) == 2


def test_web_pages_are_fetched_again_and_only_new_text_is_a_new_version(local_api, site, settings):
    settings.FETCH_ALLOW = ["127.0.0.1"]
    api, batch = local_api, f"/api/batches/{new_batch(local_api)['id']}"
    for name in ("same", "new", "gone"):
        site.pages[f"/{name}"] = 200, {"Content-Type": "text/html"}, b"<p>The toll is 12.</p>"
        api.post(f"{batch}/sources", {"url": f"{site.url}/{name}", "title": name})
    site.pages["/same"] = 200, {"Content-Type": "text/html"}, b"<p id=other>The toll is 12.</p>"
    site.pages["/new"] = 200, {"Content-Type": "text/html"}, b"<p>The toll is 14.</p>"
    del site.pages["/gone"]
    answer = api.post(f"{batch}/refetch", {})
    assert [source["title"] for source in answer["replaced"]] == ["new"]
    assert ["“gone”" in problem and "404" in problem for problem in answer["problems"]] == [True]
    assert api.post(f"{batch}/refetch", {})["replaced"] == []


@pytest.mark.parametrize("size", [12, 700])
def test_a_sentence_is_carried_to_a_new_version_exactly_if_it_is_still_there(size):
    chance = random.Random(size)
    for _ in range(3000 // size // 4):
        old = [f"Line {n} costs {n}.5." for n in range(size)]
        new = [chance.choices([[line], [], [line + "5."], [f"Added {line}", line]], [8, 1, 1, 1])[0] for line in old]
        new = [line for lines in new for line in lines]
        before, after = ("".join(line + chance.choice([" ", "\n", "\n\n "]) for line in lines) for lines in (old, new))
        revision = Revision(Source(text=before), Source(text=after))
        for line in old:
            start = before.index(line)
            quote = revision.carried(Quote("", "", None, line, start, start + len(line)))
            assert (quote and after[quote.start : quote.end]) == (line if line in new else None)
        for line in new:
            start = re.search(rf"(?<!Added ){re.escape(line)}", after).start()
            assert revision.adds(start, start + len(line)) == (line not in old)


def test_a_sentence_under_another_heading_has_changed():
    old, new = (Source(text=f"{year}\nThe toll is 12.", sections=[[0, year, 1]]) for year in ("2023", "2024"))
    assert Revision(old, new).alters(5, 20) and not Revision(old, old).alters(5, 20)

import hashlib
import threading

import pytest

from engine.models import Blob, Run
from projects import actions
from projects.access import GENERATIONS
from projects.models import FileChange
from tests.projects.client import (
    active_id,
    create,
    encoded,
    fetch,
    files,
    iterate,
    read,
    upload,
    versions,
    with_mode,
    zipped,
)
from tests.projects.editing import SHOP, change
from tests.support.client import at_once, eventually
from tests.support.model_server import Answer
from web.access import Verb


def by_hand(api, parent, changes, expect=201):
    return api.post(f"/api/generations/{parent['id']}/files", {"files": changes}, expect=expect)


def test_a_version_made_at_once_is_announced_before_its_run_completes(api):
    first = create(api, SHOP)
    for run in (first, by_hand(api, first, {"README.md": "Store"})):
        assert [event["type"] for event in api.events(run)] == ["version_created", "status"]


def test_a_person_s_edit_is_a_child_that_stores_only_what_changed(api):
    first = create(api, SHOP)
    second = by_hand(api, first, {"README.md": "Store", "shop/util.py": None, "text.py": SHOP["shop/util.py"]})
    assert (second["version"], second["parent_generation_id"], second["origin"]) == (2, first["id"], "edit")
    assert second["changes"]["renamed"] == [{"from": "shop/util.py", "to": "text.py"}]
    assert files(api, first) == encoded(SHOP)
    assert read(api, second, "README.md") == b"Store"
    api.get(f"/api/generations/{second['id']}/files/shop/util.py", expect=404)
    assert FileChange.objects.filter(generation=second["id"]).count() == 3
    assert Blob.objects.filter(owner=api.user).count() == 4


@pytest.mark.parametrize(
    "changes", [{"README.md": "Shop\n"}, {"a": None}, {"../a": ""}, {"readme.md": ""}, {"shop": ""}]
)
def test_a_bad_edit_makes_no_version(api, changes):
    first = create(api, SHOP)
    by_hand(api, first, changes, expect=400)
    assert len(versions(api, first)) == 1


def test_a_downloaded_zip_can_be_changed_and_sent_back(api):
    archive = {with_mode("src/run.sh", 0o100755): b"ls", "src/.gitignore": b"", "src/a.log": b"a", "src/old": b"o"}
    first = {"id": upload(api, zipped(archive), keep_root="true")["active_generation_id"]}
    from_windows = {with_mode("src/run.sh", 0): b"ls", "src/.gitignore": b"*.log", "src/a.log": b"a", "src/b.log": b""}
    for info in list(from_windows)[:1]:
        info.create_system = 0
    second = upload(api, zipped(from_windows), f"/api/generations/{first['id']}/files")
    assert second["changes"] == {"added": [], "modified": ["src/.gitignore"], "removed": ["src/old"], "renamed": []}
    assert [item["path"] for item in second["skipped"]] == ["src/b.log"]


def test_text_from_a_browser_keeps_the_file_s_format(api):
    first = {"id": upload(api, zipped({"a.txt": "café au lait\nb\n".encode("cp1252")}))["active_generation_id"]}
    parent = GENERATIONS.find(api.user, first["id"], Verb.VIEW)
    edit = actions.prepare_edit(parent=parent, files={"a.txt": "café au lait\r\né\r\n"}, keep_format=True)
    second = actions.edit_files(user=api.user, parent=parent, upload=edit)
    assert read(api, {"id": second.pk}, "a.txt") == "café au lait\né\n".encode("cp1252")


def test_rolling_back_and_branching(api):
    first = create(api, SHOP)
    second = by_hand(api, first, {"a": "2"})
    url = f"/api/projects/{first['project_id']}"
    assert api.patch(url, {"active_generation_id": first["id"]})["active_generation_id"] == first["id"]
    by_hand(api, second, {"a": "3"})
    assert active_id(api, first) == first["id"]
    fourth = by_hand(api, first, {"a": "4"})
    assert active_id(api, first) == fourth["id"]
    assert [version["version"] for version in versions(api, first)] == [1, 2, 3, 4]
    assert api.get(api.get(f"{url}/versions?limit=3")["next"])["results"][0]["id"] == fourth["id"]
    assert b"-2\n\\ No newline at end of file\n+4\n" in fetch(api, fourth, f"diff?against={second['id']}")
    api.patch(url, {"active_generation_id": create(api, SHOP)["id"]}, expect=400)
    assert api.patch(url, {"name": "Store"})["name"] == "Store"


def test_edits_at_once_get_distinct_numbers(api):
    first = create(api, SHOP)
    made = at_once(*(lambda n=n: by_hand(api, first, {"a": str(n)}) for n in range(6)))
    assert sorted(version["version"] for version in made) == [2, 3, 4, 5, 6, 7]


def test_the_file_list_pages_and_a_file_never_runs_in_a_browser(api):
    texts = {"a&b.html": "<script>", "b": "", "é": "é"}
    first = create(api, texts)
    page = api.get(f"/api/generations/{first['id']}/files?limit=1")
    sha256 = hashlib.sha256(b"<script>").hexdigest()
    assert page["results"] == [{"path": "a&b.html", "sha256": sha256, "size": 8, "executable": False}]
    assert [row["path"] for row in api.get(api.get(page["next"])["next"])["results"]] == ["é"]
    headers = api.http.get(f"/api/generations/{first['id']}/files/a&b.html").headers
    assert (headers["content-type"], headers["content-disposition"][:10]) == ("application/octet-stream", "attachment")


def test_a_version_goes_only_with_its_project_which_takes_its_runs_and_blobs(api, model):
    other = create(api, {"README.md": SHOP["README.md"]})
    first = create(api, SHOP)
    model.reply(change("README.md", "Shop", "Store"), Answer("x", hold=threading.Event()))
    iterate(api, iterate(api, first, "Rename the shop"), "Again", None)
    model.wait_for(2)
    api.delete(f"/api/runs/{first['id']}", expect=409)

    api.delete(f"/api/projects/{first['project_id']}", expect=204)

    eventually(lambda: model.requests[1].aborted)
    assert [str(run.id) for run in Run.objects.filter(owner=api.user)] == [other["id"]]
    assert [blob.content for blob in Blob.objects.filter(owner=api.user)] == [b"Shop\n"]
    assert files(api, other) == {"README.md": b"Shop\n"}


def test_deleting_a_user_takes_their_projects(api):
    by_hand(api, create(api, SHOP), {"a": ""})
    user_id = api.user.pk
    api.user.delete()
    assert not Blob.objects.filter(owner=user_id).exists()


def test_an_outsider_finds_nothing(api, outsider):
    mine, theirs = create(api, SHOP), create(outsider, {"a": ""})
    project, generation = f"/api/projects/{mine['project_id']}", f"/api/generations/{mine['id']}"
    parts = ("", "/files", "/files/README.md", "/download", "/diff")
    for path in (project, f"{project}/versions", *(generation + part for part in parts)):
        outsider.get(path, expect=404)
    outsider.get(f"/api/generations/{theirs['id']}/diff?against={mine['id']}", expect=404)
    outsider.patch(project, {"name": "x"}, expect=404)
    outsider.patch(f"/api/projects/{theirs['project_id']}", {"active_generation_id": mine["id"]}, expect=404)
    outsider.delete(project, expect=404)
    by_hand(outsider, mine, {"a": ""}, expect=404)
    body = {"parent_generation_id": mine["id"], "modification_prompt": "x"}
    outsider.post("/api/generations/iterate", body, expect=404)
    assert len(outsider.all("/api/projects")) == 1

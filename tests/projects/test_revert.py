"""One version's changes are taken back, and all later ones stay."""

import json

from projects.models import Generation
from tests.projects.client import active_id, create, edit_by_hand, encoded, files, upload, versions, zipped
from tests.projects.test_branches import TEXT, merge, with_lines


def revert(api, version, expect=201, **fields):
    return api.post(f"/api/generations/{version['id']}/revert", fields, expect=expect)


def test_an_undo_keeps_later_changes_and_can_be_undone(local_api):
    api = local_api
    first = create(api, {"a.txt": TEXT, "gone.txt": "gone\n", "from.txt": TEXT * 2})
    edits = {"a.txt": with_lines(1), "gone.txt": None, "new.txt": "new\n", "from.txt": None, "to.txt": TEXT * 2}
    second = edit_by_hand(api, first, edits)
    third = edit_by_hand(api, second, {"a.txt": with_lines(1, 10), "to.txt": TEXT + with_lines(5)})
    undo = revert(api, second)
    assert files(api, undo) == encoded(
        {"a.txt": with_lines(10), "gone.txt": "gone\n", "from.txt": TEXT + with_lines(5)}
    )
    assert (undo["origin"], undo["reverts_generation_id"], undo["version"]) == ("revert", second["id"], 4)
    assert active_id(api, first) == undo["id"]
    assert "already without" in revert(api, second, 409)["error"]["message"]
    assert "Undo version 4 to have it again" in merge(api, second, 409)["error"]["message"]

    assert files(api, redo := revert(api, undo)) == files(api, third)
    assert (undo["title"], redo["title"]) == (f"Undo: {second['title']}", f"Redo: {second['title']}")
    assert "already holds" in merge(api, second, 409)["error"]["message"]
    assert files(api, revert(api, second, onto=second["id"])) == files(api, first)
    api.delete(f"/api/projects/{first['project_id']}")


def test_what_cannot_be_undone_stores_nothing(local_api):
    api = local_api
    first = create(api, {"a.txt": TEXT})
    second = edit_by_hand(api, first, {"a.txt": with_lines(1), "new.txt": "new\n"})
    edit_by_hand(api, second, {"a.txt": TEXT.replace("line 1\n", "one\n"), "new.txt": "mine\n"})
    error = revert(api, second, 409)["error"]
    assert (error["code"], error["fields"]) == ("merge_conflict", {"paths": ["a.txt", "new.txt"]})
    assert "nothing to go back to" in revert(api, first, 409)["error"]["message"]
    assert "does not hold" in revert(api, edit_by_hand(api, first, {"b.txt": "b\n"}), 409)["error"]["message"]
    revert(api, second, 400, onto=create(api, {"a.txt": ""})["id"])
    assert len(versions(api, first)) == 4


def test_an_untracked_file_that_an_undo_brings_back_is_still_private(local_api):
    api = local_api
    project = upload(api, zipped({"a.txt": TEXT, "diary.txt": "Dear diary\n"}), untracked=json.dumps(["diary.txt"]))
    path = f"/api/generations/{project['active_generation_id']}/checkout"
    removal = upload(api, zipped({}), path, 200, remove=json.dumps(["diary.txt"]))["generation"]
    assert Generation.objects.get(pk=revert(api, removal)["id"]).untracked == ["diary.txt"]

"""What a project's pages say is true now."""

import json

from tests.projects.client import create, edit_by_hand, iterate
from tests.projects.editing import change
from tests.projects.test_branches import TEXT, merge, with_lines
from tests.support.routes import browser_of


def test_a_merge_after_a_rollback_shows_all_that_it_brings(api, server):
    first = create(api, {"a.txt": TEXT})
    second = edit_by_hand(api, first, {"a.txt": with_lines(1)}, message="The bad one")
    third = edit_by_hand(api, second, {"b.txt": "b\n"}, message="The good one")
    api.patch(f"/api/projects/{first['project_id']}", {"active_generation_id": first["id"]})
    preview = merge(api, third, 200, dry_run=True)
    assert [(each["version"], each["paths"]) for each in preview["brings"]] == [(2, ["a.txt"]), (3, ["b.txt"])]
    assert "+LINE 1" in preview["diff"] and preview["conflicts"] == []
    page = browser_of(server.url, api.user).http.get(f"/generations/{third['id']}/merge").text
    assert "The bad one" in page and "brings these 2" in page and "LINE" in page
    merged = merge(api, third)
    assert (merged["version"], merged["title"]) == (4, "Merge versions 2 and 3: The good one")


def test_a_version_is_called_a_branch_only_while_it_is_one(api, server, model):
    model.reply(change("a.txt", "line 3", "line 3!"))
    first, browser = create(api, {"a.txt": TEXT}), browser_of(server.url, api.user)
    run = iterate(api, first, "End line three with a bang", "waiting", review=True)
    edit_by_hand(api, first, {"b.txt": "b\n"})

    def page():
        return browser.http.get(f"/generations/{run['id']}").text

    assert page().count("it is a branch") == 1
    api.decide(run, "approve")
    assert "lacks this change" in page()
    merge(api, run)
    assert "it is a branch" not in page() and "lacks this change" not in page()


def test_a_folder_s_new_scripts_are_executable_and_reported(local_api):
    def send(path, texts):
        listing = json.dumps([[name, len(text)] for name, text in texts.items()])
        body = {"data": {"name": "shop", "listing": listing}, "files": {"folder": "".join(texts.values()).encode()}}
        return local_api.post(path, expect=201, **body)

    texts = {"run": "#!/bin/sh\n", "lib.rs": "#![no_std]\n"}
    project = send("/api/projects", texts)
    version = send(f"/api/generations/{project['active_generation_id']}/files", texts | {"a.txt": "a"})
    assert (project["guessed_executable"], version["guessed_executable"]) == (["run"], [])
    assert [row["path"] for row in local_api.all(f"/api/generations/{version['id']}/files") if row["executable"]] == [
        "run"
    ]

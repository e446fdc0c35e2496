"""Branches part and meet, and a long lineage reads as quickly as a short one."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from projects.models import Generation
from projects.versions import files_of, store
from tests.projects.client import active_id, create, edit_by_hand, encoded, files, iterate, read
from tests.projects.editing import change, contents

TEXT = "".join(f"line {number}\n" for number in range(20))


def with_lines(*numbers):
    return "".join(f"{'LINE' if number in numbers else 'line'} {number}\n" for number in range(20))


def merge(api, version, expect=201, **fields):
    return api.post(f"/api/generations/{version['id']}/merge", fields, expect=expect)


def test_a_merge_holds_all_that_both_branches_changed_since_they_parted(local_api):
    api = local_api
    first = create(api, {"a.txt": TEXT, "old.txt": "x\n"})
    main = edit_by_hand(api, first, {"a.txt": with_lines(1)})
    side = edit_by_hand(api, edit_by_hand(api, first, {"a.txt": with_lines(10)}), {"old.txt": None, "b.txt": "b\n"})
    merged = merge(api, side)
    assert files(api, merged) == encoded({"a.txt": with_lines(1, 10), "b.txt": "b\n"})
    assert (merged["origin"], merged["parent_generation_id"], merged["version"]) == ("merge", main["id"], 5)
    assert active_id(api, first) == merged["id"]
    for held in (side, first, merged):
        assert "already holds" in merge(api, held, 409)["error"]["message"]

    # Line 10 differs from version 1 on both sides now, and conflicts unless the first merge is remembered.
    again = merge(api, edit_by_hand(api, side, {"a.txt": TEXT.replace("line 10", "ten")}))
    assert read(api, again, "a.txt") == with_lines(1).replace("line 10", "ten").encode()
    assert read(api, merge(api, main, onto=side["id"]), "a.txt") == with_lines(1, 10).encode()
    assert active_id(api, first) == again["id"]
    merge(api, side, 400, onto=create(api, {"a.txt": ""})["id"])


def test_a_redo_names_the_files_that_it_leaves_out(api, model):
    first = create(api, {"a.txt": TEXT, "b.txt": "b\n"})
    edit_by_hand(api, first, {"a.txt": with_lines(3), "both.txt": "c\n"})
    side = {"a.txt": TEXT.replace("line 3", "line 3!"), "b.txt": "mine\n", "both.txt": "c\n"}
    model.reply(change("a.txt", "LINE 3", "LINE 3!"))
    redone = api.settle(merge(api, edit_by_hand(api, first, side), redo=True), "completed")
    (warning,) = api.events(redone, "warning")
    assert warning["message"] == "Version 3 also changes b.txt, which this draft leaves untouched."


def test_a_gate_warns_that_the_project_moved_on_and_a_conflict_is_redone(api, model):
    model.reply(change("a.txt", "line 3", "line 3!"), change("a.txt", "LINE 3", "LINE 3!"))
    first = create(api, {"a.txt": TEXT})
    run = iterate(api, first, "End line three with a bang", "waiting", review=True)
    assert "warning" not in run["gate"]["content"]
    main = edit_by_hand(api, first, {"a.txt": with_lines(3)})
    assert "has moved on" in api.run(run)["gate"]["content"]["warning"]
    assert "has moved on" in api.events(run, "warning")[0]["message"]
    branch = api.decide(run, "approve")
    assert (branch["version"], active_id(api, first)) == (3, main["id"])

    error = merge(api, branch, 409)["error"]
    assert (error["code"], error["fields"]) == ("merge_conflict", {"paths": ["a.txt"]})
    redone = api.decide(api.settle(merge(api, branch, redo=True), "waiting"), "approve")
    assert "-line 3\n+line 3!" in model.requests[1].text and "End line three with a bang" in model.requests[1].text
    assert (read(api, redone, "a.txt").count(b"LINE 3!"), active_id(api, first)) == (1, redone["id"])


@pytest.mark.parametrize("upgraded", [False, True])
def test_reading_a_version_replays_a_bounded_part_of_its_lineage(local_api, monkeypatch, upgraded):
    migration = import_module("projects.migrations.0004_manifests_of_long_lineages")
    monkeypatch.setattr(store, "MOST_REPLAYED", 1000 if upgraded else 4)
    monkeypatch.setattr(migration, "MOST_REPLAYED", 4)
    expected = {"kept.txt": "kept\n"}
    made = [(create(local_api, expected), expected)]
    for number in range(22):
        parent, before = made[-3 if number % 7 == 6 else -1]
        changes = {f"{number}.txt": f"{number}\n"} | dict.fromkeys(list(before)[1:-2])
        after = {path: text for path, text in (before | changes).items() if text}
        made.append((edit_by_hand(local_api, parent, changes), after))
    if upgraded:
        migration.add_manifests(apps, SimpleNamespace(connection=connection))
    for version, expected in made:
        generation = Generation.objects.get(pk=version["id"])
        with CaptureQueriesContext(connection) as queries:
            snapshot = files_of(generation)
        assert contents(snapshot) == encoded(expected)
        assert len(queries) <= 5 and len(store._since_manifest(generation.project_id, generation.pk)[0]) < 4

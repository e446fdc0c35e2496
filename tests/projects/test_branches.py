"""Branches part and meet, and a long lineage reads as quickly as a short one."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from projects.models import Generation
from projects.versions import files_of, store
from tests.projects.client import active_id, create, edit_by_hand, encoded, files, iterate, read, report
from tests.projects.editing import change, contents, whole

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


def conflicting(api):
    """A branch of two changes by hand. Only its line 3 conflicts with the active version."""
    first = create(api, {"a.txt": TEXT, "b.txt": "b\n", "old.py": "def old():\n    pass\n"})
    edit_by_hand(api, first, {"a.txt": with_lines(3)})
    side = edit_by_hand(api, first, {"b.txt": "mine\n", "old.py": None, "key.bin": "\0"}, message="Tidy up")
    return edit_by_hand(api, side, {"a.txt": with_lines(15).replace("line 3", "line 3!")}, message="Add a bang")


BANG = change("a.txt", "LINE 3", "LINE 3!")
CLEAN = {"a.txt": with_lines(3, 15), "b.txt": "mine\n", "key.bin": "\0"}
BOTH = CLEAN | {"a.txt": with_lines(3, 15).replace("LINE 3", "LINE 3!")}


def test_a_redo_gives_the_model_only_the_conflict_and_keeps_all_that_merges(api, model):
    model.reply(change("a.txt", "LINE 3", "LINE 3?"), change("a.txt", "LINE 3?", "LINE 3!"))
    run = api.settle(merge(api, conflicting(api), redo=True, review=True), "waiting")
    asked = model.requests[0].text.partition("Request: ")[2]
    assert asked.startswith("Add a bang\n") and "-line 3\n+line 3!" in asked
    assert not any(text in asked for text in ("Tidy up", "b.txt", "LINE 15"))
    assert run["gate"]["kind"] == "review" and "+mine" in run["gate"]["content"]["diff"]
    run = api.decide(api.decide(run, "adjust", feedback="A bang."), "approve")
    assert files(api, run) == encoded(BOTH) and active_id(api, run) == run["id"]


def test_a_redo_may_give_again_what_has_merged(api, model):
    model.reply(f"DELETE old.py\n{change('b.txt', 'b', 'mine')}{change('a.txt', 'line 15', 'LINE 15')}{BANG}")
    assert files(api, api.settle(merge(api, conflicting(api), redo=True), "completed")) == encoded(BOTH)


@pytest.mark.parametrize(
    ("reply", "lost", "result"),
    [
        ("Line 3 is loud enough already.", "conflicting change to a.txt is left out", CLEAN),
        (BANG + change("b.txt", "mine", "b"), "undoes a change to b.txt", BOTH | {"b.txt": "b\n"}),
        (whole("a.txt", BOTH["a.txt"].replace("LINE 15", "line 15")), "undoes a change to a.txt", None),
    ],
    ids=["nothing", "file", "lines"],
)
def test_a_redo_that_lacks_a_part_of_the_branch_waits(api, model, reply, lost, result):
    model.reply(reply)
    run = api.settle(merge(api, conflicting(api), redo=True), "waiting")
    (loss,) = run["gate"]["content"]["losses"]
    assert loss["kind"] == "merge" and lost in loss["message"]
    assert result is None or files(api, api.decide(run, "approve")) == encoded(result)


def test_a_merge_is_tested_and_repaired_only_when_a_person_asks(api, model):
    first = create(api, {"a.txt": TEXT})
    main, side, other = (edit_by_hand(api, first, {"a.txt": with_lines(number)}) for number in (1, 10, 15))
    api.patch(f"/api/projects/{first['project_id']}", {"checks": {"command": "make", "runner": "client"}})
    run = report(api, report(api, api.settle(merge(api, side), "waiting"), 1, "Too loud"), 0)
    assert (run["gate"]["kind"], active_id(api, run), model.requests) == ("checks_failed", main["id"], [])

    model.reply(change("a.txt", "line 5", "LINE 5"))
    run = report(api, api.decide(run, "adjust", feedback="Mend it."), 0)
    assert "Too loud" in model.requests[0].text and run["checks"]["status"] == "passed"
    run = api.decide(run, "approve")
    assert (run["origin"], read(api, run, "a.txt")) == ("merge", with_lines(1, 5, 10).encode())
    assert merge(api, main, onto=other["id"], checks=None)["status"] == "completed"
    run = report(api, api.settle(merge(api, other), "waiting"), 0)
    assert (active_id(api, run), read(api, run, "a.txt")) == (run["id"], with_lines(1, 5, 10, 15).encode())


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
        assert len(queries) <= 7 and len(store._since_manifest(generation.project_id, generation.pk)[0]) < 4

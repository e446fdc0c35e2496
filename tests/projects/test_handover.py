"""What one server leaves the next of the files that it studied."""

import errno
from pathlib import Path

import pytest

from projects import handover
from projects.code import facts
from projects.code.known import KnownFacts
from projects.code.study import Facts
from projects.files.snapshot import File, Snapshot
from tests.projects.client import upload, zipped

FILES = {"opal.py": b"def opal_river():\n    pass\n"}


@pytest.fixture
def server(tmp_path, monkeypatch, settings):
    """Stands for a new embedded process."""
    settings.SCALED = False

    def start():
        monkeypatch.setattr(facts, "known_facts", known := KnownFacts())
        monkeypatch.setattr(handover, "known_facts", known)
        facts._recent.clear()
        return handover.facts_handed_over(tmp_path)

    return start


def study_again(monkeypatch):
    """The paths that had to be studied."""
    studied, study = [], facts.study
    with monkeypatch.context() as patch:
        patch.setattr(facts, "study", lambda path, *rest, **how: studied.append(path) or study(path, *rest, **how))
        found = facts.facts_of(Snapshot.of({path: File(data) for path, data in FILES.items()}))
    assert [item.name for item in found["opal.py"].definitions] == ["opal_river"]
    return studied


def test_the_next_server_studies_nothing_again_and_leaves_nothing_of_a_deleted_project(
    local_api, server, tmp_path, monkeypatch
):
    with server():
        project = upload(local_api, zipped(FILES))
    with server():
        assert not (tmp_path / handover.FILE).exists()
    assert b"opal_river" in (tmp_path / handover.FILE).read_bytes()
    with server():
        assert study_again(monkeypatch) == []
        local_api.delete(f"/api/projects/{project['id']}")
    assert b"opal" not in (tmp_path / handover.FILE).read_bytes()


@pytest.mark.parametrize("fault", ["cut short", "other code"])
def test_what_is_not_whole_or_was_made_by_other_code_is_studied_again(local_api, server, tmp_path, monkeypatch, fault):
    with server():
        upload(local_api, zipped(FILES))
    if fault == "cut short":
        (tmp_path / handover.FILE).write_bytes((tmp_path / handover.FILE).read_bytes()[:-9])
    else:
        monkeypatch.setattr(handover, "_program", lambda: b"newer")
    with server():
        assert study_again(monkeypatch) == ["opal.py"]


def test_a_scaled_server_removes_what_it_cannot_keep_up_to_date(local_api, server, tmp_path, settings):
    with server():
        upload(local_api, zipped(FILES))
    settings.SCALED = True
    with server():
        handover.known_facts.put(("a.py", "", True, ""), Facts(None))
    assert not (tmp_path / handover.FILE).exists()


def test_a_full_disk_gets_back_the_room_of_a_half_written_file(local_api, server, tmp_path, monkeypatch):
    def fill(place, data):
        place.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with server():
        upload(local_api, zipped(FILES))
        monkeypatch.setattr(Path, "write_bytes", fill)
    assert not (tmp_path / handover.FILE).exists()

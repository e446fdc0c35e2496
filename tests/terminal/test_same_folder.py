"""Documents that are sent again go to the batch that they went to before."""

import pytest

from loopwright import Client
from loopwright.documents import find, send_again
from tests.terminal.checkouts import write


@pytest.mark.slow
def test_a_folder_keeps_its_batch_until_it_loses_a_file_or_the_batch_is_shared(api, server, outsider, tmp_path):
    def send():
        told = []
        with Client(server.url, api.token) as client:
            batch = send_again(client.connection, find(tmp_path), "Papers", told.append)
        sources = api.all(f"/api/batches/{batch}/sources")
        return batch, {row["title"]: api.get(f"/api/sources/{row['id']}")["text"] for row in sources}, len(told)

    files = {"tolls.txt": "It is 12.", "a/notes.txt": "North.", "b/notes.txt": "South."}
    write(tmp_path, files)
    batch, held, _ = send()
    assert held == files and send() == (batch, files, 0)

    files |= {"b/notes.txt": "West.", "locks.txt": "Nine."}
    write(tmp_path, files)
    assert send() == (batch, files, 2)

    (tmp_path / "tolls.txt").unlink()
    (tmp_path / "locks.txt").write_text("Ten.")
    second, held, _ = send()
    assert second != batch and "tolls.txt" not in held
    assert len(api.all(f"/api/batches/{batch}/sources")) == 4

    (tmp_path / "locks.txt").write_text("")
    third, held, _ = send()
    assert third != second and "locks.txt" not in held

    api.post("/api/shares", {"kind": "batch", "id": third, "user": outsider.user.username, "role": "view"})
    assert send()[0] != third


def test_only_the_files_that_have_changed_are_sent_again(api, server, tmp_path):
    methods = []

    def send():
        methods.clear()
        with Client(server.url, api.token) as client:
            client.connection._http.event_hooks["request"].append(lambda request: methods.append(request.method))
            return send_again(client.connection, find(tmp_path), "Papers", print)

    write(tmp_path, {f"{folder}/{number}.txt": f"{folder} {number}." for folder in "ab" for number in range(11)})
    batch = send()
    assert (send(), methods) == (batch, ["GET", "GET"])
    write(tmp_path, {"b/3.txt": "Other."})
    assert (send(), methods) == (batch, ["GET", "GET", "PUT"])
    [new] = [source for source in api.all(f"/api/batches/{batch}/sources") if source["replaces"]]
    assert api.get(f"/api/sources/{new['id']}").items() >= {"title": "b/3.txt", "sha256": new["sha256"]}.items()

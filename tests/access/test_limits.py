"""Past a limit, the refusal costs the server little. Each app tests the limits on its own files."""

import http.client
import json
import re
import socket
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.client import Api
from tests.support.flows import flow_of
from tests.support.research import new_batch
from tests.support.routes import browser_of, sign_in
from web.models import User

pytestmark = pytest.mark.once

MB = 2**20


@contextmanager
def memory_cap(server, megabytes):
    """On how far the server's peak rises, where the system tells it."""
    folder = Path(f"/proc/{server.processes[0].pid}")

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]) / 1024 if folder.exists() else 0

    if folder.exists():
        (folder / "clear_refs").write_text("5")
    before = peak()
    yield
    assert peak() - before < megabytes


def pieces(megabytes):
    return (b" " * MB for _ in range(megabytes))


@pytest.mark.parametrize(
    ("header", "length", "status"),
    [
        ("Accept: */*", 2 * MB, 401),
        (f"Authorization: Bearer {'0' * 64}", 200 * MB, 401),
        ("Authorization: Bearer é", 200 * MB, 401),
        (f"Cookie: sessionid={'a' * 32}", 200 * MB, 401),
        ("Authorization: Bearer {token}", 257 * MB, 413),
    ],
    ids=["nothing", "wrong token", "malformed token", "wrong cookie", "too large"],
)
def test_a_large_body_is_refused_before_it_is_sent(server, api, header, length, status):
    head = f"POST /api/projects HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{header}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as client:
        client.sendall(head.format(token=api.token).encode())
        assert client.recv(1000).startswith(f"HTTP/1.1 {status}".encode())


def test_a_body_of_unstated_length_is_refused_too(server, api):
    with memory_cap(server, 50):
        answer = Api(server.url, "0" * 64).post("/api/projects", content=pieces(20), expect=401)
        assert "over 1 MB needs a valid token" in answer["error"]["message"]
        assert "256 MB" in api.post("/api/projects", content=pieces(257), expect=413)["error"]["message"]


def test_a_body_of_unstated_length_is_read(api):
    body, headers = iter([b'{"content": ', b'"In two pieces."}']), {"Content-Type": "application/json"}
    assert api.post("/api/notes", content=body, headers=headers)["content"] == "In two pieces."


def test_a_large_body_is_not_held_in_memory(server, api):
    with memory_cap(server, 60):
        answer = api.post("/api/notes", content=pieces(150), headers={"Content-Type": "application/json"}, expect=413)
    assert "10 MB" in answer["error"]["message"]


def test_a_large_body_arrives_whole_by_token_or_cookie(server, api):
    text = "".join(f'{number}, [\\"{{,\n' for number in range(300_000))
    for client in (api, browser_of(server.url, api.user)):
        project = client.post("/api/projects", {"name": "Large", "files": {"a.txt": text}})
        assert api.http.get(f"/api/generations/{project['active_generation_id']}/files/a.txt").text == text


def nested_loops(count):
    loop = {"next_step_order": 1, "max_loops": 1000}
    return flow_of([{"speaker": "a", "logic_config": loop} for _ in range(count)])


def unknown_roles():
    roles = [{"name": f"{number:0200}"} for number in range(100)]
    return flow_of([{"speaker": "a", "context_scope": {"roles": ["x"] * 40}}] * 2000, roles)


def round_loops():
    """The longest search for a loop that ends no round: only the last one does."""
    steps = [{"speaker": "a"}] * 1000 + [{"speaker": "a", "task_type": "conclude"}]
    for target in [*range(1, 999), 2000]:
        steps.append(
            {"speaker": "a", "logic_config": {"next_step_order": target, "max_loops": 2, "loop_mode": "round"}}
        )
    return flow_of(steps)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
BOMBS = {
    "deep JSON": ("/api/notes", "json", lambda: '{"a":' * 50_000, 400, "32 levels"),
    "many JSON values": ("/api/projects", "json", lambda: '{"a":[' + "[]," * 7 * MB + "0]}", 413, "100,000 values"),
    "unclosed string": ("/api/notes", "json", lambda: '{"a":"' + '\\"' * 4 * MB, 400, "not valid JSON"),
    "many values to a page": ("/flows/preview", "json", lambda: "[" + "{}," * 3 * MB, 413, "100,000 values"),
    "long list": ("/api/plan", "json", lambda: {"goal": "x", "selected_notes": ["x"] * 99_000}, 400, "than 200"),
    "YAML aliases": ("/api/flows", "yaml", lambda: ALIASES, 400, "aliases"),
    "deep YAML": ("/api/flows", "yaml", lambda: "a: " + "[" * 500_000, 400, "32 levels"),
    "many YAML values": ("/api/flows", "yaml", lambda: "a: [" + "x," * 500_000 + "]", 400, "100,000 values"),
    "nested loops": ("/api/flows", "json", lambda: nested_loops(2000), 400, "100,000 steps"),
    "too many steps": ("/api/flows", "json", lambda: nested_loops(2001), 400, "2000"),
    "many problems": ("/api/flows", "json", unknown_roles, 400, "is not a role"),
    "round loops": ("/api/flows", "json", round_loops, 400, "Step 2000"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_body_that_would_blow_up(server, api, name):
    path, kind, make, status, words = BOMBS[name]
    body = body if isinstance(body := make(), str) else json.dumps(body)
    browser, headers = browser_of(server.url, api.user), {"Content-Type": f"application/{kind}"}
    with memory_cap(server, 150):
        assert words in browser.post(path, content=body, headers=headers, expect=status)["error"]["message"]


@pytest.mark.parametrize("frames", [1, 200])
def test_a_huge_websocket_message_closes_the_socket(server, api, frames):
    with memory_cap(server, 20), api.watch() as watcher, pytest.raises(ConnectionClosed):
        watcher.connection.send("x" * 40 * MB if frames == 1 else ["x" * 60_000] * frames)
        watcher.next()
    api.get("/api/runs")


def get(server, path, headers):
    """httpx refuses an address of over 64 KB."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as answer:
        return answer.status, answer.read().decode(errors="replace")


@pytest.mark.parametrize("character", ["河", "𠮷"])
def test_the_longest_search_fits_in_an_address(server, api, character):
    batch, query = new_batch(api, {"Nile": f"The Nile is a long {character}."}), quote(f"Nile {character * 9995}")
    path = f"/batches/{batch['id']}"
    status, text = get(server, f"/api{path}/search?q={query}", api.headers)
    assert status == 200 and "The Nile" in text
    headers = {"Cookie": sign_in(api.user), "Referer": f"{server.url}{path}?q={query}"}
    status, text = get(server, f"{path}?q={query}", headers)
    assert status == 200 and "is a long" in text
    status, text = get(server, f"/api{path}/search?q={query}a", api.headers)
    assert status == 400 and "10,000 characters" in text


@pytest.mark.parametrize(
    ("query", "headers"), [("a" * MB, {}), ("", {f"X-{n}": "a" * 9000 for n in range(40)})], ids=["address", "headers"]
)
def test_a_longer_address_or_headers_get_an_answer(server, query, headers):
    status, text = get(server, f"/api/runs?q={query}", headers)
    assert status == 413 and "256 KB" in json.loads(text)["error"]["message"]


def test_the_admin_takes_its_longest_search_and_names_the_limit(server, api):
    User.objects.filter(id=api.user.id).update(is_staff=True, is_superuser=True)
    words, browser = " ".join(map(chr, range(0x4E00, 0x4E00 + 500))), browser_of(server.url, api.user)
    for path in ("/admin/web/user/", "/admin/engine/stepexecutionlog/"):
        assert browser.http.get(path, params={"q": words}).status_code == 200
        refused = browser.http.get(path, params={"q": words * 3})
        assert refused.status_code == 400 and "1,000 characters" in refused.text

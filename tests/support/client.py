"""The public API, as a test uses it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import httpx
from websockets.sync.client import connect


def eventually(check, timeout=60):
    """Poll until `check` gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"Still false after {timeout} s."
        time.sleep(0.03)
    return value


def at_once(*calls):
    """Run the calls in threads that start together, and return what each gave."""
    barrier = Barrier(len(calls))

    def together(call):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(together, calls))


def race(api, rng, *requests):
    """Send each (method, path, body) within a few milliseconds of the others, and return the responses."""

    def send(delay, method, path, body):
        time.sleep(delay)
        return api.http.request(method, path, json=body)

    return at_once(*(partial(send, rng.uniform(0, 0.004), *request) for request in requests))


def of_type(events, *types):
    return [event for event in events if event["type"] in types]


class Api:
    """`get`, `post` and the like assert the status (any 2xx unless `expect`) and give the JSON. `http` is raw."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        # No keep-alive, so the client survives a restart. Plain HTTP needs no certificates, which are slow to load.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(base_url=url, headers=self.headers, timeout=280, limits=limits, verify=False)

    def request(self, method, path, body=None, *, expect=None, wait=None, **options):
        if wait is not None:
            path += f"{'&' if '?' in path else '?'}wait={wait}"
        if body is not None:
            options["content"] = json.dumps(body)
            options["headers"] = {"Content-Type": "application/json", **options.get("headers", {})}
        response = self.http.request(method, path, **options)
        assert response.status_code == expect if expect else response.is_success, (response.status_code, response.text)
        return response.json() if response.content else None

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.request("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def all(self, path):
        """Every row of a list."""
        rows, path = [], f"{path}{'&' if '?' in path else '?'}limit=1000"
        while path:
            page = self.get(path)
            rows, path = rows + page["results"], page["next"]
        return rows

    def share(self, thing, colleague, role="view", kind="run", **options):
        body = {"kind": kind, "id": thing["id"], "user": colleague.user.username, "role": role}
        return self.post("/api/shares", body, **options)

    # Each of these takes a run as the API shows it.

    def run(self, run):
        return self.get(f"/api/runs/{run['id']}")

    def settle(self, run, status=None, wait=60):
        """The run once it is neither queued nor running, which must then have this status."""
        run = self.get(f"/api/runs/{run['id']}", wait=wait)
        assert status in (None, run["status"]), (run["status"], run["error"])
        return run

    def control(self, run, action, *, expect=None, wait=None, **fields):
        return self.post(f"/api/runs/{run['id']}/control", {"action": action, **fields}, expect=expect, wait=wait)

    def say(self, run, text, *, expect=201, **fields):
        return self.post(f"/api/runs/{run['id']}/messages", {"text": text, **fields}, expect=expect)

    def decide(self, run, decision=None, *, expect=None, wait=60, **fields):
        """Answer the gate that the run showed."""
        body = {"decision": decision, **fields} if decision else fields
        return self.post(f"/api/gates/{run['gate']['id']}", body, expect=expect, wait=wait)

    def events(self, run, *types):
        events = self.all(f"/api/runs/{run['id']}/events")
        return of_type(events, *types) if types else events

    def steps(self, run):
        return self.all(f"/api/runs/{run['id']}/steps")

    def prompt(self, run, step):
        return self.get(f"/api/runs/{run['id']}/steps/{step['id']}")["prompt"]

    def artifacts(self, run):
        return self.all(f"/api/runs/{run['id']}/artifacts")

    def watch(self, run=None, after=0):
        """A websocket on one run, or on all the user's. Use it in a `with`."""
        path = f"/ws/runs/{run['id']}?after={after}" if run else "/ws/runs"
        return Socket(self.url.replace("http", "ws", 1) + path, additional_headers=self.headers)


class Socket:
    def __init__(self, url, **options):
        self._opening = connect(url, proxy=None, max_size=None, close_timeout=0.2, **options)
        self.seen = []

    def __enter__(self):
        self.connection = self._opening.__enter__()
        return self

    def __exit__(self, *error):
        self.connection.close()

    def next(self, timeout=60):
        self.seen.append(json.loads(self.connection.recv(timeout)))
        return self.seen[-1]

    def until(self, type, **fields):
        """Read up to the first event with these fields. All that were read are in `seen`."""
        while True:
            event = self.next()
            if event["type"] == type and fields.items() <= event.items():
                return event

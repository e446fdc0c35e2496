"""Clients that keep going through faults as the API tells them to, and check what they were promised."""

import random
import threading
import time
from contextlib import suppress
from uuid import uuid4

import httpx
from websockets.exceptions import WebSocketException

from tests.support.client import Api, Socket, eventually, of_type
from tests.support.stories import ending

PATIENCE = 600  # Seconds. Only a stall should use them up, and no load.


class Persistent(httpx.HTTPTransport):
    """Sends a request again, to any web process, until it has an answer other than 503 or 507."""

    def __init__(self, urls, over):
        super().__init__(limits=httpx.Limits(max_keepalive_connections=0), verify=False)
        self.ports, self.over = [httpx.URL(url).port for url in urls], over
        self.repeats = self.replays = 0

    def handle_request(self, request):
        if request.method == "POST":
            request.headers["Idempotency-Key"] = str(uuid4())
        # Short enough that a request to a frozen process is sent again, and so arrives twice.
        deadline, seconds, repeated = time.monotonic() + PATIENCE, 4, False
        while True:
            assert time.monotonic() < deadline and not self.over.is_set(), f"No answer to {request}."
            request.url = request.url.copy_with(port=random.choice(self.ports))
            request.extensions["timeout"] = httpx.Timeout(seconds).as_dict()
            try:
                response = super().handle_request(request)
                response.read()
                if response.status_code not in (503, 507):
                    break
            except httpx.TimeoutException:
                seconds *= 2
            except httpx.TransportError:
                pass
            repeated = True
            time.sleep(0.2)
        self.repeats += repeated
        self.replays += "Idempotent-Replay" in response.headers
        # These take no key, so an earlier try that got through makes them fail. The story checks that it did.
        if repeated and (request.method, response.status_code) in (("PATCH", 409), ("DELETE", 404)):
            return httpx.Response(204)
        return response


class Watcher(threading.Thread):
    """Follows a run over websockets. It resumes by number after each break, and makes some breaks of its own."""

    def __init__(self, person, run):
        super().__init__(daemon=True)
        self.person, self.path = person, f"/ws/runs/{run['id']}"
        self.is_child = bool(run.get("parent_id"))
        self.seen, self.connections, self.done = [], 0, False
        self.start()

    def run(self):
        while not (self.done or self.person.over.is_set()):
            url = f"{random.choice(self.person.urls).replace('http', 'ws', 1)}{self.path}?after={self.position}"
            with suppress(OSError, WebSocketException), Socket(url, additional_headers=self.person.headers) as socket:
                self.connections += 1
                self._read(socket)
            time.sleep(0.2)

    def _read(self, socket):
        # Silence is no reason to reconnect: that would hide a stream that has stalled.
        while not (self.done or self.person.over.is_set()):
            with suppress(TimeoutError):
                if "seq" in (event := socket.next(timeout=0.5)):
                    self.seen.append(event)
                    if random.random() < 0.05:
                        return

    @property
    def position(self):
        return self.seen[-1]["seq"] if self.seen else 0


class Person(Api):
    def __init__(self, cluster):
        super().__init__(cluster.urls[0], cluster.token)
        self.urls, self.calm, self.over = cluster.urls, cluster.calm, cluster.over
        self.folder = cluster.folder
        self.transport = Persistent(self.urls, self.over)
        self.http = httpx.Client(base_url=self.url, headers=self.headers, transport=self.transport)
        self.watchers, self.decided, self.plays = {}, {}, []
        self.deleted = self.fired = 0

    def follow(self, run):
        if run["id"] not in self.watchers:
            self.watchers[run["id"]] = Watcher(self, run)
        return run

    def post(self, path, body=None, **options):
        answer = super().post(path, body, **options)
        if "last_seq" in answer:
            self.follow(answer)
        if path.startswith("/api/gates/"):
            self.decided.setdefault(answer["id"], []).append(path.rpartition("/")[2])
        return answer

    def settle(self, run, status=None):
        eventually(lambda: Api.settle(self, run, wait=3)["status"] not in ("queued", "running"), timeout=PATIENCE)
        return super().settle(run, status, wait=0)

    def play(self, story):
        """Play it to its end, check each of its runs, and give their endings."""
        runs = story(self)
        for run in runs:
            self._check(self.run(run))
        self.plays.append(runs)
        return [ending(self, run) for run in runs]

    def _check(self, run):
        events, steps, watcher = self.events(run), self.steps(run), self.watchers[run["id"]]
        assert [event["seq"] for event in events] == list(range(1, run["last_seq"] + 1)), "Event numbers have a gap."
        keys = [step["key"] for step in steps if step["outcome"] == "succeeded"]
        assert len(keys) == len(set(keys)), "A step was committed twice."
        decided = [event["gate_id"] for event in of_type(events, "gate_decided")]
        assert decided == self.decided.get(run["id"], []), "The decisions stored are not those acknowledged."
        eventually(lambda: watcher.position >= run["last_seq"] or self.over.is_set(), timeout=PATIENCE)
        watcher.done = True
        assert watcher.seen == events, "A reconnecting client did not see each event once."

"""Every kind of work at once, under faults. `--storm-kills` makes it longer, and `--storm-seed` different."""

import json
import math
from collections import defaultdict

import pytest

from tests.crash.people import PATIENCE, Person
from tests.crash.storm import Storm
from tests.support.client import eventually, of_type
from tests.support.servers.proxy import Proxy
from tests.support.servers.receiver import receiving

# Each wait has a limit of its own, and a long storm has none.
pytestmark = [pytest.mark.once, pytest.mark.timeout(0)]


OF_CHILDREN = ["gate_opened", "gate_decided"]  # The parent's events tell the rest.
ANNOUNCED = [*OF_CHILDREN, "status", "child_started", "child_changed", "schedule_ran"]


def assert_announced(storm, receiver):
    """A webhook may come twice, but only under one id."""
    watchers = [pair for person in storm.people for pair in person.watchers.items()]
    wanted = {
        (run_id, event["seq"])
        for run_id, watcher in watchers
        for event in of_type(watcher.seen, *(OF_CHILDREN if watcher.is_child else ANNOUNCED))
    }
    ids, read = defaultdict(set), []

    def all_came():
        for _, headers, text in (fresh := receiver.received[len(read) :]):
            # A sender that was killed may have sent only part.
            if len(text) == int(headers["Content-Length"]):
                body = json.loads(text)
                ids[body["run"]["id"], body["event"]["seq"]].add(headers["webhook-id"])
        read.extend(fresh)
        return wanted <= ids.keys()

    eventually(all_came, timeout=PATIENCE)
    assert {len(each) for each in ids.values()} == {1}
    print({"webhooks": len(ids), "sent again": len(read) - len(ids)})


def weather(storm, faults, kills, calm_endings):
    """What holds for each run is checked as it ends. This is what holds for the whole."""
    api = Person(storm.cluster)
    with receiving() as receiver:
        api.post("/api/webhooks", {"url": receiver.url, "events": ANNOUNCED})
        storm.blow(faults, kills, calm_endings)
        print(summary := storm.summary())
        assert_announced(storm, receiver)
    watchers = [pair for person in storm.people for pair in person.watchers.items()]
    acknowledged = [run_id for run_id, watcher in watchers if not watcher.is_child]
    assert sorted(run["id"] for run in api.all("/api/runs")) == sorted(acknowledged), "A request had two effects."
    assert summary["takeovers"] and summary["requests sent again"], "The faults met no work."
    assert not [line for line in storm.cluster.output.splitlines() if "Traceback" in line]


def test_the_scaled_deployment_loses_nothing(calm_endings, scaled, postgres, redis, model, pytestconfig):
    with Proxy(postgres.url) as to_database, Proxy(redis.url) as to_redis:
        cluster = scaled(2, 2, through=to_database.url, REDIS_URL=to_redis.url, LOOPWRIGHT_LEASE_SECONDS=4)
        storm = Storm(cluster, model, pytestconfig.option.storm_seed, postgres, redis)
        kills = pytestconfig.option.storm_kills
        # These ten kills come up to ten times for each of the other faults, which take far longer.
        faults = ([storm.kill_worker] * 4 + [storm.kill_web] * 2 + [storm.kill_all]) * min(10, math.ceil(kills / 10))
        faults += [storm.freeze_worker, storm.freeze_web, storm.drain_worker]
        faults += [storm.restart_postgres, storm.crash_postgres, storm.empty_redis]
        faults += [storm.silence(to_database), storm.silence(to_redis)]
        weather(storm, faults, kills, calm_endings)


def test_the_embedded_server_loses_nothing(calm_endings, embedded, model, pytestconfig):
    storm = Storm(embedded, model, pytestconfig.option.storm_seed)
    weather(storm, [storm.kill_web] * 4 + [storm.fill_disk], pytestconfig.option.storm_kills, calm_endings)

"""All four kinds of run at once, under faults. `--storm-kills` makes it longer, and `--storm-seed` different."""

import math

import pytest

from tests.crash.people import Person
from tests.crash.storm import Storm

# Each wait has a limit of its own, and a long storm has none.
pytestmark = [pytest.mark.once, pytest.mark.timeout(0)]


def assert_weathered(storm):
    """What holds for each run was checked as it ended. This is what holds for the whole."""
    summary = storm.summary()
    print(summary)
    api = Person(storm.cluster)
    acknowledged = [run_id for person in storm.people for run_id in person.watchers]
    assert sorted(run["id"] for run in api.all("/api/runs")) == sorted(acknowledged), "A request had two effects."
    assert summary["takeovers"] and summary["requests sent again"], "The faults met no work."
    assert not [line for line in storm.cluster.output.splitlines() if "Traceback" in line]


def test_the_scaled_deployment_loses_nothing(calm_endings, scaled, postgres, redis, model, pytestconfig):
    cluster = scaled(webs=2, workers=2, LOOPWRIGHT_LEASE_SECONDS=4)
    storm = Storm(cluster, model, pytestconfig.option.storm_seed, postgres, redis)
    kills = pytestconfig.option.storm_kills
    # These ten kills come up to four times for each of the other faults, which take far longer.
    faults = ([storm.kill_worker] * 4 + [storm.kill_web] * 2 + [storm.kill_all]) * min(4, math.ceil(kills / 10))
    faults += [storm.freeze_worker, storm.freeze_web, storm.drain_worker]
    faults += [storm.restart_postgres, storm.crash_postgres, storm.empty_redis]
    storm.blow(faults, kills, calm_endings)
    assert_weathered(storm)


def test_the_embedded_server_loses_nothing(calm_endings, embedded, model, pytestconfig):
    storm = Storm(embedded, model, pytestconfig.option.storm_seed)
    storm.blow([storm.kill_web], pytestconfig.option.storm_kills, calm_endings)
    assert_weathered(storm)

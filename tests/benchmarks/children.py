"""What a child costs, under a parent of 100 and under one of 1,000."""

import time

import psycopg

from tests.benchmarks.rig import cpu_seconds, in_rounds, model_process
from tests.support.toy import fan

ROWS_READ = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_user_tables"


def _cost(rig, model_url, count):
    """Per child: milliseconds of our processes' CPU, and on PostgreSQL the rows that it read."""
    with rig.fresh(model_url) as deployment:
        deployment.env["DJANGO_SETTINGS_MODULE"] = "tests.settings"
        api = deployment.start().api()
        fan(api, warm_up := 10)
        before = sum(map(cpu_seconds, deployment.processes))
        run = fan(api, count, budget={"calls": count}, wait=None)
        while (run := api.settle(run))["status"] in ("queued", "running"):
            pass
        assert (run["status"], run["usage"]["calls"]) == ("completed", count), run
        cost = {"ms of CPU": (sum(map(cpu_seconds, deployment.processes)) - before) * 1000 / count}
        if deployment.database_url:
            # A connection reports its counts as it ends.
            deployment.kill()
            time.sleep(1)
            with psycopg.connect(deployment.database_url) as connection:
                cost["rows read"] = float(connection.execute(ROWS_READ).fetchone()[0]) / (count + warm_up)
        return cost


@in_rounds
def children(rig):
    with model_process(0, 1, size=100) as url:
        few, many = (_cost(rig, url, count) for count in (100, 1000))
    for name in few:
        yield f"{name} a child, of 100", few[name], ".1f"
        yield f"{name} a child, of 1,000", many[name], ".1f"
        yield f"{name}, 1,000 against 100", many[name] / few[name], ".2f"

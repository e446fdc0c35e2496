"""Times the admin's pages over HTTP, and `get_step_iteration_count`, among a million step logs and a million events.

    python -m tests.benchmarks.admin [--logs N]

It uses SQLite, or a throwaway database on the PostgreSQL server that TEST_DATABASE_URL names. It needs 2 GB of disk.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from uuid import UUID

import django
import httpx

from tests.support.deployment import Deployment, free_port, settings_for
from tests.support.servers.databases import create_database, drop_database, new_database_url

PAGE_TARGET_MS, COUNT_TARGET_MS = 500, 5
STEPS_PER_RUN, OUTPUT_CHARACTERS, REPEATS = 100, 1000, 5
WORDS = ["the", "plan", "should", "keep", "every", "finished", "step", "while", "reviewers", "argue", "über", "cost"]


def fill(owner, count):
    """The oldest run has a tenth of the logs, and the others 100 each. All play four steps in a loop."""
    from django.db import connection, transaction
    from django.utils import timezone

    from engine.models import Run

    long, now = count // 10, timezone.now()
    runs = [
        Run(id=UUID(int=2**100 + n), owner=owner, kind="flow", title=f"Topic {n}", model="m", status="completed")
        for n in range(1 + (count - long) // STEPS_PER_RUN)
    ]
    Run.objects.bulk_create(runs)
    text = " ".join(random.Random(0).choices(WORDS, k=1000))
    sqlite = connection.vendor == "sqlite"
    as_id = "printf('%%032x', {})" if sqlite else "lpad(to_hex({}), 32, '0')::uuid"
    as_run = "printf('00000010%%024x', {})" if sqlite else "('00000010' || lpad(to_hex({}), 24, '0'))::uuid"
    rows = f"""
        WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})
        SELECT n, CASE WHEN n < {long} THEN 0 ELSE 1 + (n - {long}) / {STEPS_PER_RUN} END AS run,
            1 + CASE WHEN n < {long} THEN n ELSE (n - {long}) %% {STEPS_PER_RUN} END AS number FROM numbers"""
    at = connection.ops.adapt_datetimefield_value(now - timedelta(days=30))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO engine_stepexecutionlog (id, run_id, number, step_id, key, title, outcome, model, prompt,
                omitted, output, reasoning, cut, input_tokens, output_tokens, usage_estimated, duration_ms, error,
                loop_iteration, result_type, labels, created_at)
            SELECT {as_id.format("n")}, {as_run.format("run")}, number, CAST(1 + number %% 4 AS TEXT),
                'turn:' || number, 'Speaker', CASE WHEN n %% 997 = 0 THEN 'failed' ELSE 'succeeded' END, 'm',
                '[["user", ["Go on."]]]', '[]',
                substr(%s, 1 + n %% 2000, {OUTPUT_CHARACTERS}), '', FALSE, 900, 250, FALSE, 4000,
                CASE WHEN n %% 997 = 0 THEN 'Timed out.' ELSE '' END, 1 + number / 4, '', '{{}}', %s
            FROM ({rows}) AS made""",
            [text, at],
        )
        cursor.execute(
            f"""INSERT INTO engine_event (run_id, seq, type, at, data, log_id)
            SELECT {as_run.format("run")}, number, 'step_completed', %s, '{{}}', {as_id.format("n")}
            FROM ({rows}) AS made""",
            [at],
        )
    if not sqlite:
        # What autovacuum does within a minute. Nothing analyses SQLite, here or in use.
        connection.cursor().execute("VACUUM ANALYZE")
    return runs[0], runs[1]


def pages(long, short, count):
    logs, events = "/admin/engine/stepexecutionlog/", "/admin/engine/event/"
    middle = UUID(int=count // 2)
    return {
        "steps": logs,
        "steps, halfway back": f"{logs}?before={middle}",
        "steps that failed": f"{logs}?outcome__exact=failed",
        "steps, a filter that matches none": f"{logs}?loop=break",
        "steps, a date that matches none": f"{logs}?created_at__gte=2999-01-01T00:00Z",
        "steps, a common word": f"{logs}?q=reviewers",
        "steps, a word in none": f"{logs}?q=zebra",
        "steps, words and a filter": f"{logs}?q=timed+out&outcome__exact=failed",
        "steps, by a step's id": f"{logs}?q={middle}",
        "steps, by the long run's id": f"{logs}?q={long.id}",
        "steps of an old run": f"{logs}?run={short.id}",
        "steps of the long run": f"{logs}?run={long.id}",
        "steps of the long run, a filter that matches none": f"{logs}?run={long.id}&loop=break",
        "steps of the long run, a word in none": f"{logs}?run={long.id}&q=zebra",
        "a step of the long run": f"{logs}{UUID(int=count // 10 - 1)}/change/",
        "messages": "/admin/flows/message/",
        "messages, a word in none": "/admin/flows/message/?q=zebra",
        "messages, a filter that matches none": "/admin/flows/message/?loop=break",
        "events": events,
        "events, a type that matches none": f"{events}?type=warning",
        "events, a word in none": f"{events}?q=zebra",
        "events of the long run": f"{events}?run={long.id}",
        "runs": "/admin/engine/run/",
        "runs, searched and filtered": "/admin/engine/run/?q=topic+17&status__exact=completed",
        "the long run": f"/admin/engine/run/{long.id}/change/",
        "the long run, before deleting": f"/admin/engine/run/{long.id}/delete/",
    }


def timed(call, repeats=REPEATS):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append((time.perf_counter() - started) * 1000)
    return times


def report(name, times, target=None):
    missed = target is not None and statistics.median(times) >= target
    print(f"{statistics.median(times):9.1f} {max(times):9.1f}  {name}{'  MISSED' * missed}", flush=True)
    return missed


def measure(deployment, count):
    from django.db import connection

    from engine.models import StepExecutionLog
    from web.accounts.actions import ensure_user, sign_in_path

    user = ensure_user("operator", admin=True)
    long, short = fill(user, count)
    print(f"{connection.vendor}, {StepExecutionLog.objects.count():,} step logs\nmedian ms    max ms")
    missed = []
    with httpx.Client(base_url=deployment.url, timeout=600) as http:
        http.get(sign_in_path(user))

        def load(path, repeats=REPEATS):
            return timed(lambda: http.get(path).raise_for_status(), repeats)

        for name, path in pages(long, short, count).items():
            missed.append(report(name, load(path), PAGE_TARGET_MS))
        for name, run in (("an old run", short), ("the long run", long)):
            times = timed(lambda run=run: StepExecutionLog.get_step_iteration_count(run.id, 1), 200)
            found = StepExecutionLog.get_step_iteration_count(run.id, 1)
            missed.append(report(f"get_step_iteration_count in {name}: {found:,}", times, COUNT_TARGET_MS))
        print("With no target, once each:")
        report("look through all steps, for a filter", load("/admin/engine/stepexecutionlog/?loop=break&whole=1", 1))
        report("look through all steps, for a word", load("/admin/engine/stepexecutionlog/?q=zebra&whole=1", 1))
        report("the owner of them all, before deleting", load(f"/admin/web/user/{user.id}/delete/", 1))
    connection.close()
    return any(missed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=1_000_000)
    count, database = parser.parse_args().logs // 1000 * 1000, new_database_url()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= settings_for(home, database)
        django.setup()
        create_database(database)
        # No model is called.
        deployment = Deployment(home, database, f"http://127.0.0.1:{free_port()}")
        try:
            return measure(deployment.start(), count)
        finally:
            deployment.kill()
            drop_database(database)


if __name__ == "__main__":
    sys.exit(main())

"""Runs on an in-process model that takes no time: `python -m tests.benchmarks.one_loop WORKLOAD RUNS STEPS…`.

It runs the real supervisor and doorbell on the database that the environment names. For each number of steps, in turn,
it plays that many runs and prints JSON.
"""

import asyncio
import json
import os
import sys
import time

import django
from channels.layers import get_channel_layer

from engine.llm import register_provider


def stored_bytes():
    from django.db import connection

    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        else:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        return int(cursor.fetchone()[0])


class InstantModel:
    def load(self, workload):
        self.workload, self.calls, self.asked = workload, 0, asyncio.Event()

    async def complete(self, model, request, on_text):
        self.calls += 1
        self.asked.set()
        reply = self.workload.reply(request, self.calls)
        on_text(reply.text)
        return reply


async def drive(count, asked):
    """Seconds by the clock and of this process's CPU, from before the first claim to after the last release."""
    from engine.runtime.supervisor import Supervisor

    supervisor = Supervisor(count)
    started, cpu = time.perf_counter(), time.process_time()
    supervisor.start(alone=False)
    async with asyncio.timeout(280):
        await asked.wait()
        while tasks := [task for _, task in supervisor._drivers.values()]:
            await asyncio.wait(tasks)
    taken = time.perf_counter() - started, time.process_time() - cpu
    await supervisor.drain(0)
    return taken


def steps_played(run):
    run.refresh_from_db()
    assert run.status == "completed", (run.status, run.error)
    assert not run.logs.exclude(outcome="succeeded").exists()
    # A compaction is logged by the step that needed it.
    return run.logs.exclude(kind="compaction").count()


def main(name, count, *lengths):
    model = InstantModel()
    register_provider("instant", model.complete, calls_tools=True)
    os.environ["LOOPWRIGHT_MODELS"] = "instant:model"
    django.setup()
    from config.memory import settle_memory
    from engine.store.doorbell import doorbell
    from tests.benchmarks.workloads import WORKLOADS
    from web.accounts.actions import ensure_user

    get_channel_layer()  # Imports its backend, as a worker does when it starts.
    settle_memory()
    with asyncio.Runner() as runner:
        ringing = runner.get_loop().create_task(doorbell.serve())
        for steps in lengths:
            model.load(WORKLOADS[name](ensure_user("tester"), steps))
            before = stored_bytes()
            runs = [model.workload.start() for _ in range(count)]
            seconds, cpu = runner.run(drive(count, model.asked))
            played = sum(map(steps_played, runs))
            # A change and research each take a step or two of their own.
            assert abs(played - steps * count) <= 2 * count, played
            totals = {"ms": seconds * 1000, "cpu_ms": cpu * 1000, "bytes": stored_bytes() - before}
            print(json.dumps({name: total / played for name, total in totals.items()}))
        ringing.cancel()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))

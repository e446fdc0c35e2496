"""Two-role loops on an in-process model that takes no time: `python -m tests.benchmarks.one_loop STEPS SCOPE RUNS`.

It runs the real supervisor and doorbell on the database that the environment names, and prints JSON.
"""

import asyncio
import itertools
import json
import os
import sys
import time

import django
from channels.layers import get_channel_layer

from engine.llm import Reply, Usage, register_provider
from tests.benchmarks.replies import make_replies
from tests.support.flows import flow_of, looping


def stored_bytes():
    from django.db import connection

    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        else:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        return int(cursor.fetchone()[0])


async def drive(count, all_asked):
    """Seconds by the clock and of this process's CPU, from before the first claim to after the last release."""
    from engine.runtime.supervisor import Supervisor
    from engine.store.doorbell import doorbell

    ringing, supervisor = asyncio.create_task(doorbell.serve()), Supervisor(count)
    started, cpu = time.perf_counter(), time.process_time()
    supervisor.start(alone=False)
    await asyncio.wait_for(all_asked.wait(), 280)
    await asyncio.wait([task for _, task in supervisor._drivers.values()])
    taken = time.perf_counter() - started, time.process_time() - cpu
    await supervisor.drain(0)
    ringing.cancel()
    return taken


def main(steps, scope, count):
    replies, numbers, all_asked = make_replies(steps), itertools.count(1), asyncio.Event()

    async def instant(model, request, on_text):
        if (number := next(numbers)) == steps * count:
            all_asked.set()
        on_text(text := replies[number % steps])
        return Reply(text, Usage(3000, 300))

    register_provider("instant", instant)
    os.environ["LOOPWRIGHT_MODELS"] = "instant:model"
    django.setup()
    from config.memory import settle_memory
    from flows.actions import save_flow, start_session
    from web.accounts.actions import ensure_user

    user = ensure_user("tester")
    flow = save_flow(user=user, data=flow_of(looping(steps // 2, context_scope=scope)))
    before = stored_bytes()
    runs = [start_session(user=user, flow=flow, topic="Tea", autoplay=True).run for _ in range(count)]
    get_channel_layer()  # Imports its backend, as a worker does when it starts.
    settle_memory()
    seconds, cpu = asyncio.run(drive(count, all_asked))
    for run in runs:
        run.refresh_from_db()
        assert (run.status, run.calls) == ("completed", steps), run.error
    totals = {"ms": seconds * 1000, "cpu_ms": cpu * 1000, "bytes": stored_bytes() - before}
    print(json.dumps({name: total / (steps * count) for name, total in totals.items()}))


if __name__ == "__main__":
    main(*map(json.loads, sys.argv[1:]))

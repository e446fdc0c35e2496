"""One two-role loop on an in-process model that takes no time: `python -m tests.benchmarks.one_loop STEPS SCOPE`.

It runs the real supervisor and doorbell on the database that the environment names, and prints JSON.
"""

import asyncio
import json
import os
import sys
import time

import django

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


async def drive(run):
    from engine.runtime.supervisor import Supervisor
    from engine.store.doorbell import doorbell

    ringing, supervisor = asyncio.create_task(doorbell.serve()), Supervisor(1)
    supervisor.start(alone=False)
    started = time.perf_counter()
    supervisor.wake(run.id, run.owner_id)
    await supervisor._drivers[run.id][1]
    seconds = time.perf_counter() - started
    await supervisor.drain(0)
    ringing.cancel()
    return seconds


def main(steps, scope):
    replies = iter(make_replies(steps))

    async def instant(model, request, on_text):
        on_text(text := next(replies))
        return Reply(text, Usage(3000, 300))

    register_provider("instant", instant)
    os.environ["LOOPWRIGHT_MODELS"] = "instant:model"
    django.setup()
    from config.setup import settle_memory
    from flows.actions import save_flow, start_session
    from web.accounts.actions import ensure_user

    user = ensure_user("tester")
    flow = save_flow(user=user, data=flow_of(looping(steps // 2, context_scope=scope)))
    before = stored_bytes()
    run = start_session(user=user, flow=flow, topic="Tea", autoplay=True).run
    settle_memory()
    seconds = asyncio.run(drive(run))
    run.refresh_from_db()
    assert (run.status, run.calls) == ("completed", steps), run.error
    print(json.dumps({"ms": seconds * 1000 / steps, "bytes": (stored_bytes() - before) / steps}))


if __name__ == "__main__":
    main(int(sys.argv[1]), json.loads(sys.argv[2]))

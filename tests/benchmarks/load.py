"""A real server under many runs, many idle gates and many clients."""

import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from statistics import median, quantiles

import psycopg
from websockets.asyncio.client import connect

from tests.benchmarks.rig import cpu_seconds, in_rounds, model_process, spread, status_of
from tests.support.client import eventually
from tests.support.deployment import ROOT
from tests.support.flows import ROLES, flow_of, looping, play, straight
from tests.support.model_server import ModelServer

RUNS = 500
CALL_SECONDS = 5
CHUNKS = 50

CREATE = """
from flows.actions import start_session
from flows.models import Flow
from django.db import transaction
flow = Flow.objects.get(id="{flow_id}")
with transaction.atomic():
    for _ in range({count}):
        start_session(user=flow.owner, flow=flow, topic="Tea", autoplay={autoplay})
"""


def create_sessions(server, flow, count, *, autoplay):
    """In one transaction, so that all are due at the same moment."""
    code = CREATE.format(flow_id=server.api().post("/api/flows", flow)["id"], count=count, autoplay=autoplay)
    done = server.run("shell", "--no-imports", "-c", code, timeout=600)
    assert done.returncode == 0, done.stderr


def is_busy(api):
    return any(api.get(f"/api/runs?status={status}&limit=1")["results"] for status in ("queued", "running"))


def connections_of(server):
    """The worker's: the web process and this one have other application names."""
    with psycopg.connect(server.database_url) as connection:
        query = (
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'worker'"
        )
        return connection.execute(query).fetchone()[0]


@in_rounds
def throughput(rig):
    steps = 8
    with model_process(CALL_SECONDS, CHUNKS) as model_url, rig.fresh(model_url) as server:
        server.spawn("serve", "--port", server.port)
        if server.scaled:
            server.env["PGAPPNAME"] = "worker"
            server.spawn("worker")
            del server.env["PGAPPNAME"]
        eventually(server.answers)
        api, driver, connections = server.api(), server.processes[-1], 0
        play(api, straight(1))  # Loads the provider's SDK.
        create_sessions(server, flow_of(looping(steps // 2)), RUNS, autoplay=True)
        started, cpu, web_cpu = time.monotonic(), cpu_seconds(driver), cpu_seconds(server.processes[0])
        while is_busy(api):
            time.sleep(0.25 if time.monotonic() - started > steps * CALL_SECONDS else 2)
            connections = max(connections, connections_of(server)) if server.scaled else 0
        seconds, web_cpu = time.monotonic() - started, cpu_seconds(server.processes[0]) - web_cpu
        cpu = cpu_seconds(driver) - cpu
        assert sum(run["usage"]["calls"] for run in api.all("/api/runs?status=completed")) == RUNS * steps + 1
        yield "share of the ideal rate", steps * CALL_SECONDS / seconds, ".1%"
        yield "MB at the peak", status_of(driver, "VmHWM") * 1024 / 1e6, ".0f"
        yield "share of a core", cpu / seconds, ".0%"
        if server.scaled:
            yield "the worker's connections", connections, ".0f"
            yield "the web process's share of a core, with this benchmark's own polling", web_cpu / seconds, ".1%"


@in_rounds
def burst(rig):
    if rig.name != "PostgreSQL":
        return
    with model_process(1, 1) as model_url, rig.fresh(model_url) as server:
        server.env["DJANGO_SETTINGS_MODULE"] = "tests.benchmarks.settings"
        server.env["PYTHONPATH"] = str(ROOT)
        api = server.start().api()
        for _ in range(3):
            server.spawn("worker")
        eventually(lambda: server.output.count("Worker ready") == 4, timeout=90)
        create_sessions(server, flow_of(straight(1)), 2000, autoplay=True)
        while is_busy(api):
            time.sleep(1)
        batches = [int(count) for count in re.findall(r"Claimed (\d+) runs", server.output)]
        assert sum(batches) == len(api.all("/api/runs?status=completed")) == 2000
        yield "claims", len(batches), ".0f"
        yield "those that found no run", batches.count(0) / len(batches), ".1%"


def idle(rig, options):
    with rig.fresh() as server:
        api = server.start().api()
        create_sessions(server, flow_of(straight(1), [ROLES[0], {"name": "b", "human": True}]), 10_000, autoplay=True)
        while is_busy(api):
            time.sleep(1)
        assert len(api.all("/api/runs?status=waiting")) == 10_000
        time.sleep(5)
        before = [cpu_seconds(process) for process in server.processes]
        time.sleep(20)
        for name, process, cpu in zip(("serve", "worker"), server.processes, before, strict=False):
            share = (cpu_seconds(process) - cpu) / 20
            yield f"{name}: {share:.1%} of a core, {status_of(process, 'Threads')} threads"


async def _watch(api, sessions):
    delays, sockets = [], []
    for session in sessions:
        url = f"{api.url.replace('http', 'ws')}/ws/runs/{session['id']}?after={session['last_seq']}"
        sockets.append(await connect(url, additional_headers=api.headers, proxy=None, compression=None))

    async def follow(socket):
        async for frame in socket:
            if frame.startswith('{"seq"'):
                event = json.loads(frame)
                # An event is stamped just before its commit, so this counts the commit too.
                if event["type"] == "step_completed":
                    delays.append(time.time() - datetime.fromisoformat(event["at"]).timestamp())
                elif event.get("status") == "completed":
                    return

    def resume(number, session):
        time.sleep(max(0, started + number * CALL_SECONDS / RUNS - time.monotonic()))
        api.control(session, "resume")

    started = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        resumed = [pool.submit(resume, *pair) for pair in enumerate(sessions)]
        await asyncio.gather(*map(follow, sockets), *map(asyncio.wrap_future, resumed))
    return delays


@in_rounds
def live(rig):
    with model_process(CALL_SECONDS, CHUNKS) as model_url, rig.fresh(model_url) as server:
        api = server.start().api()
        play(api, straight(1))
        create_sessions(server, flow_of(looping(2)), RUNS, autoplay=False)
        delays = asyncio.run(_watch(api, api.all("/api/runs?status=paused")))
        assert len(delays) == RUNS * 4
        yield "p50, ms", median(delays) * 1000, ".0f"
        yield "p99, ms", quantiles(delays, n=100)[98] * 1000, ".0f"


def decision(rig, options):
    model, delays = ModelServer().start(), []
    with rig.fresh(model.url) as server:
        api = server.start().api()
        session = play(api, looping(60), cast={"b": "human"})
        while session["gate"]["content"]["loop_iteration"] < 60:
            time.sleep(0.05)
            sent = time.monotonic()
            session = api.decide(session, text="Go on.")
            delays.append(model.requests[-1].at - sent)
    model.stop()
    yield f"{spread([delay * 1000 for delay in delays], '.0f')} ms, from sending the decision"


def start_up(rig, options):
    for empty in (False, True):
        seconds = []
        for _ in range(3):
            with rig.fresh(empty=empty) as server:
                started = time.monotonic()
                server.spawn("serve", "--port", server.port)
                eventually(server.answers)
                seconds.append(time.monotonic() - started)
        yield f"{spread(seconds, '.2f')} s" + (" on the first start, which makes the tables" if empty else "")

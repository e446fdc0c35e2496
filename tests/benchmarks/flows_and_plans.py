"""Flows and plans at a usual size and at ten times it: `.venv/bin/python -m tests.benchmarks.flows_and_plans [NAME…]`.

Each run is played once through the client, on SQLite with an instant model, and the shorter ones through the terminal
too. Each page and route is then read three times in this process. Times are of the CPU, so a busy machine hardly shows.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import django

from loopwright import Client
from tests.benchmarks.rig import cpu_seconds
from tests.support import flows, planning
from tests.support.deployment import ROOT, Deployment
from tests.support.model_server import Answer, ModelServer
from tests.support.tools import calling, mcp_file

PROSE = "The team **agreed** on a first step, and weighed what it would cost against the season's takings. " * 10
RUN_ROUTES = ("/api/runs/{}/steps", "/api/runs/{}/events", "/api/runs/{}/result", "/runs/{}/steps")
SESSION_ROUTES = ("/sessions/{}", "/api/sessions/{}", "/api/sessions/{}/messages", "/api/sessions/{}/tool-calls")
SESSION_ROUTES += ("/api/sessions/{}/export.md", "/api/sessions/{}/export.json")
PLAN_ROUTES = ("/plans/{}", "/api/plan/{}", "/api/plan/{}/tasks", "/api/plan/{}/export.md", "/api/plan/{}/export.docx")


class Bench:
    def __init__(self, deployment, model):
        from django.test import Client as Browser

        from web.models import User

        self.deployment, self.model, self.api = deployment, model, deployment.api()
        self.client = Client(deployment.url, deployment.token)
        self.browser = Browser(headers={"Host": "localhost"})
        self.browser.force_login(User.objects.get())

    @contextmanager
    def timed(self, name):
        """The server's time, and that of this thread and of the commands that it runs."""

        def spent():
            children = resource.getrusage(resource.RUSAGE_CHILDREN)
            ours = time.thread_time() + children.ru_utime + children.ru_stime
            return sum(map(cpu_seconds, self.deployment.processes)), ours

        before = spent()
        yield
        server, ours = (now - then for now, then in zip(spent(), before, strict=True))
        print(f"  {name:<34} server {server * 1000:7.0f} ms, caller {ours * 1000:6.0f} ms", flush=True)

    def in_terminal(self, *arguments):
        env = os.environ | {"LOOPWRIGHT_URL": self.deployment.url, "LOOPWRIGHT_TOKEN": self.deployment.token}
        with self.timed(f"loopwright {arguments[0]}"):
            command = [*self.deployment.program, *arguments]
            done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stderr

    def read(self, thing_id, *routes):
        from django.db import connection
        from django.test.utils import CaptureQueriesContext

        for route in routes:
            times = []
            for _ in range(3):
                with CaptureQueriesContext(connection) as queries:
                    started = time.process_time()
                    answer = self.browser.get(route.format(thing_id))
                    size = len(answer.getvalue())
                    times.append((time.process_time() - started) * 1000)
                assert answer.status_code == 200, (route, answer.status_code)
            figures = f"{times[0]:6.0f} ms, then {min(times):5.0f} ms, {len(queries):4} queries, {size / 1000:6.0f} KB"
            print(f"  {route:<34} {figures}", flush=True)

    def play(self, steps, roles=flows.ROLES, terminal=True):
        flow = self.api.post("/api/flows", flows.flow_of(steps, roles))
        with self.timed("Client.play"):
            session = self.client.play(flow["id"], "Tea").wait()
        assert session.status == "completed", session.data
        if terminal:
            self.in_terminal("play", flow["id"], "Tea")
        self.read(session.id, *SESSION_ROUTES, *RUN_ROUTES)
        return flow, session

    def plan(self, iterations, tasks):
        rows = [f"| {n} | Do part {n} | It is signed | Ana | Week {n} | {n - 1} |" for n in range(1, tasks + 1)]
        table = "\n".join(["| # | Task | Done when | Owner | Due | After |", "|-|-|-|-|-|-|", *rows])
        self.model.script(
            planning.team_with(
                executor=lambda request: f"{table}\n\n{PROSE}",
                generator=lambda request: "\n\n".join([f"# Plan {request.number}", *[PROSE] * 5, "[tasks]"]),
            )
        )
        with self.timed("Client.plan"):
            plan = self.client.plan(planning.GOAL, max_iterations=iterations, search_memory=False).wait()
            while plan.status == "waiting":
                plan = plan.gate.approve().wait()
        assert (plan.status, len(plan.tasks())) == ("completed", tasks), plan.data
        self.in_terminal("plan", planning.GOAL, "--iterations", str(iterations), "--yes")
        self.read(plan.id, *PLAN_ROUTES, *RUN_ROUTES)


def turns(bench, count):
    bench.model.script(lambda request: f"Reply {request.number}. {PROSE}")
    bench.play(flows.looping(count // 2))


def written_steps(bench, count):
    """With no loop, so the flow itself is long."""
    bench.model.script(lambda request: f"Reply {request.number}.")
    flow, _ = bench.play([step | {"context_scope": "last_message"} for step in flows.straight(count)], terminal=False)
    bench.read(flow["id"], "/flows/{}", "/api/flows/{}", "/sessions/new?flow={}", "/flows")


def tool_calls(bench, count):
    def clerk(request):
        made = (request.number - 1) % (count + 1)
        return calling(("books.echo", {"text": f"{made}. {PROSE[:200]}"})) if made < count else Answer("Done.")

    bench.model.script(clerk)
    bench.play([{"speaker": "a"}], [{"name": "a", "tools": ["books"], "max_tool_calls": count}])


def iterations(bench, count):
    bench.plan(count, 20)


def tasks(bench, count):
    bench.plan(1, count)


SIZES = {turns: (20, 200, 2000), written_steps: (20, 200, 2000), tool_calls: (20, 200)}
SIZES |= {iterations: (4, 40), tasks: (20, 200)}


def main(names):
    model = ModelServer(record=False)
    model.start()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"DJANGO_SETTINGS_MODULE": "config.settings", "LOOPWRIGHT_MODELS": "openai:scripted?context=64000"}
        deployment = Deployment(folder, "", model.url, LOOPWRIGHT_MCP=mcp_file(Path(folder)), **settings)
        deployment.token = deployment.new_token("tester")
        os.environ |= deployment.env
        django.setup()
        try:
            bench = Bench(deployment.start(), model)
            flows.play(bench.api, flows.straight(1))
            for measure, sizes in SIZES.items():
                for size in sizes if measure.__name__ in names or not names else ():
                    print(f"{size:,} {measure.__name__.replace('_', ' ')}")
                    model.reset()
                    measure(bench, size)
        finally:
            deployment.kill()
            model.stop()


if __name__ == "__main__":
    main(sys.argv[1:])

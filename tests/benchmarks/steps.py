"""What a step costs in time and bytes, beside the peers."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.support.deployment import ROOT

ROUNDS = 5


def _last_json(command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def ours(rig, steps, scope):
    with rig.fresh() as deployment:
        command = [sys.executable, "-m", "tests.benchmarks.one_loop", steps, json.dumps(scope)]
        return _last_json(command, env=deployment.env | {"PYTHONPATH": str(ROOT)}, cwd=deployment.home)


def peer(rig, python, engine):
    with rig.fresh(empty=True) as deployment:
        database = deployment.database_url or deployment.home / "peer.sqlite3"
        return _last_json([python, Path(__file__).with_name("peers.py"), engine, database, 1000])


def step_cost(rig, options):
    times = {}
    # In turns, so that a noisy minute falls on all alike.
    for _ in range(ROUNDS):
        times.setdefault("ours", []).append(ours(rig, 1000, {"last": 10})["ms"])
        for engine in ("langgraph", "dbos") if options.peers else ():
            result = peer(rig, options.peers, engine)
            times.setdefault(f"{engine} {result['version']}", []).append(result["ms"])
    peers = {name: median(values) for name, values in times.items()}
    short = peers.pop("ours")
    yield f"{short:.2f} ms a step at 1,000 steps ({min(times['ours']):.2f} to {max(times['ours']):.2f})"
    if peers:
        listed = ", ".join(f"{name} {ms:.2f} ms" for name, ms in peers.items())
        yield f"{short / min(peers.values()):.2f}× the faster peer ({listed})"
    long = ours(rig, 10_000, {"last": 10})["ms"]
    yield f"{long:.2f} ms a step at 10,000 steps, {long / short:.2f}× that at 1,000"


def storage(rig, options):
    yield f"{ours(rig, 1000, 'all')['bytes']:,.0f} bytes a step, with 1,024 of them the reply"

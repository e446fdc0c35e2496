"""What a step costs in time and bytes, beside the peers."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.benchmarks.rig import spread
from tests.support.deployment import ROOT

LENGTHS = {"Flow": 400, "Plan": 200, "Change": 200, "Research": 30}  # Steps.
WARM_UP_STEPS = 8  # Those load the libraries that each kind needs.


def _last_json(command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def ours(rig, workload, *lengths, runs=1):
    """The figures of the last length. Any before it warm the process up."""
    with rig.fresh() as deployment:
        command = [sys.executable, "-m", "tests.benchmarks.one_loop", workload, runs, *lengths]
        return _last_json(command, env=deployment.env | {"PYTHONPATH": str(ROOT)}, cwd=deployment.home)


def peer(rig, python, engine, steps, runs):
    with rig.fresh(empty=True) as deployment:
        database = deployment.database_url or deployment.home / "peer.sqlite3"
        return _last_json([python, Path(__file__).with_name("peers.py"), engine, database, steps, runs])


def in_turns(rig, options, engines, steps, runs):
    """Each engine's results, ours first. In turns, so that a noisy minute falls on all alike."""
    results = {"ours": []}
    for _ in range(options.rounds):
        results["ours"].append(ours(rig, "Flow", steps, runs=runs))
        for engine in engines if options.peers else ():
            result = peer(rig, options.peers, engine, steps, runs)
            results.setdefault(f"{engine} {result['version']}", []).append(result)
    return results


def compared(results):
    """Our median time as a multiple of the fastest peer's."""
    mine, *peers = (median(result["ms"] for result in each) for each in results.values())
    return mine / min(peers)


def step_cost(rig, options):
    results = in_turns(rig, options, ("langgraph", "dbos"), 1000, 1)
    for name, each in results.items():
        times, cpu = ([result[key] for result in each] for key in ("ms", "cpu_ms"))
        yield f"{name}: {spread(times, '.2f')} ms a step, with {median(cpu):.2f} ms of its own CPU"
    if options.peers:
        yield f"{compared(results):.2f}× the faster peer"


def long_run(rig, options):
    short = median(ours(rig, "Flow", 1000)["ms"] for _ in range(options.rounds))
    long = ours(rig, "Flow", 10_000)["ms"]
    yield f"{long:.2f} ms a step at 10,000 steps, {long / short:.2f}× that at 1,000"


def step_kinds(rig, options):
    results = {workload: [] for workload in LENGTHS}
    for _ in range(options.rounds):
        for workload, steps in LENGTHS.items():
            results[workload].append(ours(rig, workload, WARM_UP_STEPS, steps))
    flow = median(result["ms"] for result in results["Flow"])
    for workload, each in results.items():
        times, cpu = ([result[key] for result in each] for key in ("ms", "cpu_ms"))
        cost = f"{spread(times, '.2f')} ms a step, with {median(cpu):.2f} ms of its own CPU"
        yield f"{workload}: {cost}, {median(times) / flow:.1f}× a flow's"


def many_runs(rig, options):
    results = in_turns(rig, options, ("dbos", "dbos-async"), 30, 100)
    for name, each in results.items():
        rates, cpu = [1000 / result["ms"] for result in each], median(result["cpu_ms"] for result in each)
        yield f"{name}: {spread(rates, '.0f')} steps a second over 100 runs, with {cpu:.2f} ms of its own CPU each"
    if options.peers:
        yield f"{1 / compared(results):.2f}× the rate of the faster peer"


def storage(rig, options):
    yield f"{ours(rig, 'FlowShownAll', 1000)['bytes']:,.0f} bytes a step, with 1,024 of them the reply"

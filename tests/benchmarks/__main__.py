"""The engine's benchmarks: `scripts/with-services .venv/bin/python -m tests.benchmarks --peers PYTHON [NAME…]`."""

import argparse
import os
import sys
import tempfile
import traceback

from tests.benchmarks import children, load, neighbours, steps
from tests.benchmarks.rig import Rig
from tests.support.servers.databases import REDIS

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(steps.step_cost, steps.step_kinds, steps.long_run, steps.many_runs, steps.storage),
        *(load.throughput, load.burst, load.idle, load.live, load.decision, load.start_up),
        *(neighbours.neighbours, neighbours.memory, children.children),
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"Of {', '.join(MEASURES)}. Default: all.")
parser.add_argument("--peers", help="The Python of an environment that has the peers: see peers.py.")
parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
parser.add_argument("--rounds", type=int, default=5, help="How often a step's cost is measured (default: 5).")
parser.add_argument("--load-rounds", type=int, default=3, help="The same for throughput, burst and live (default: 3).")
parser.add_argument("--loads", nargs="*", choices=[load.__name__ for load in neighbours.LOADS], help="Default: all.")
options = parser.parse_args()

print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
failed = []
with tempfile.TemporaryDirectory() as folder:
    for database in [options.only] if options.only else ["SQLite", "PostgreSQL"] if REDIS else ["SQLite"]:
        rig = Rig(database, folder)
        for name in options.names or MEASURES:
            try:
                for line in MEASURES[name](rig, options):
                    print(f"{database:<10} {name:<10} {line}", flush=True)
            except Exception:
                # The other measures take too long to lose.
                traceback.print_exc()
                failed.append(f"{name} on {database}")
        rig.close()
sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)

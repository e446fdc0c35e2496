"""The engine's benchmarks: `scripts/with-services .venv/bin/python -m tests.benchmarks --peers PYTHON [NAME…]`."""

import argparse
import os
import tempfile

from tests.benchmarks import load, steps
from tests.benchmarks.rig import Rig
from tests.support.databases import REDIS

MEASURES = {
    measure.__name__: measure
    for measure in (steps.step_cost, steps.storage, load.throughput, load.idle, load.live, load.decision, load.start_up)
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"Of {', '.join(MEASURES)}. Default: all.")
parser.add_argument("--peers", help="The Python of an environment that has the peers: see peers.py.")
parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
options = parser.parse_args()

print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
with tempfile.TemporaryDirectory() as folder:
    for database in [options.only] if options.only else ["SQLite", "PostgreSQL"] if REDIS else ["SQLite"]:
        rig = Rig(database, folder)
        for name in options.names or MEASURES:
            for line in MEASURES[name](rig, options):
                print(f"{database:<10} {name:<10} {line}", flush=True)
        rig.close()

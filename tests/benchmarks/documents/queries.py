"""How long a query on a large sheet takes, as a step of an answer on a real server.

python -m tests.benchmarks.documents.queries [--rows 1000000]
"""

import argparse
import os
import random
import tempfile
import time
from decimal import Decimal

from tests.support.deployment import Deployment
from tests.support.model_server import ModelServer
from tests.support.tools import calling

QUERIES = {
    "Sum": "SELECT sum(amount) FROM sales",
    "Top ten": "SELECT customer, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
    "Count by month": "SELECT month(day), count(DISTINCT customer) FROM sales WHERE region = 'East' GROUP BY 1",
    "Runaway": "SELECT sum(a.amount * b.amount) FROM sales a, sales b",
}
ROUNDS = 3


def sheet(rows):
    """With the sum of its amounts."""
    pick, lines, cents = random.Random(1), ["Order,Day,Region,Customer,Amount"], 0
    for number in range(rows):
        cents += (amount := pick.randrange(100_000))
        day, region = f"2024-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}", pick.choice(["North", "East", "West"])
        lines.append(f"{number},{day},{region},C{pick.randrange(20_000):05},{amount / 100:.2f}")
    return "\n".join(lines).encode(), Decimal(cents) / 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    data, total = sheet(parser.parse_args().rows)
    print(f"{len(data) / 2**20:.0f} MB, whose amounts sum to {total}. Load {os.getloadavg()[0]:.1f}")
    model = ModelServer()
    model.start()
    with tempfile.TemporaryDirectory() as home:
        server = Deployment(home, "", model.url, DJANGO_SETTINGS_MODULE="config.settings", LOOPWRIGHT_EMBEDDINGS="off")
        server.token = server.new_token("benchmark")
        try:
            api = server.start().api()
            batch, started = api.post("/api/batches", {"name": "Sales"})["id"], time.monotonic()
            api.post(f"/api/batches/{batch}/sources", files={"file": ("sales.csv", data)})
            print(f"Added in {time.monotonic() - started:.1f} s")
            for name, query in QUERIES.items():
                for _ in range(1 if name == "Runaway" else ROUNDS):
                    model.reply(calling(("sql", {"query": query})), "Done.")
                    started = time.monotonic()
                    answer = api.post(f"/api/batches/{batch}/ask", {"question": "How much?"}, wait=270)
                    whole = time.monotonic() - started
                    step = next(step for step in api.steps(answer) if step["title"] == "sql")
                    told = model.requests[-1].messages[-1]["content"].splitlines()[-1]
                    print(f"{name}: query {step['duration_ms'] / 1000:.2f} s, whole answer {whole:.1f} s: {told}")
        finally:
            server.stop()
            model.stop()


if __name__ == "__main__":
    main()

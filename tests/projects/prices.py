"""A project with a real test, a change that breaks it, and the repair."""

from pathlib import Path

from tests.projects.editing import change

PRICES = {
    "prices.py": "def gross(net):\n    return round(net * 1.2, 2)\n",
    "test_prices.py": (
        "import unittest\n\nfrom prices import gross\n\n\nclass Prices(unittest.TestCase):\n"
        "    def test_cents(self):\n        self.assertEqual(gross(0.99), 1.19)\n"
    ),
}
REQUEST = "Let gross take a rate"
BREAKING = change(
    "prices.py",
    "def gross(net):\n    return round(net * 1.2, 2)",
    "def gross(net, rate=0.2):\n    return net + net * rate",
)
REPAIR = change("prices.py", "    return net + net * rate", "    return round(net + net * rate, 2)")
REPAIRED = "def gross(net, rate=0.2):\n    return round(net + net * rate, 2)\n"
FAILURE = "AssertionError: 1.188 != 1.19"
# Long enough to be killed in.
SLOW_TESTS = {"command": "sleep 1.5; python3 -m unittest", "runner": "sandbox"}


def repairing(request):
    """Only a model that has read the test's own output repairs the fault."""
    return f"It rounds to cents again.\n\n{REPAIR}" if FAILURE in request.messages[-1]["content"] else BREAKING


def is_testing(deployment):
    """Whether a process of the deployment has started a sandbox."""
    tasks = [task for process in deployment.processes for task in Path(f"/proc/{process.pid}/task").iterdir()]
    try:
        children = [pid for task in tasks for pid in (task / "children").read_text().split()]
        return any(b"unittest" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children)
    except OSError:
        return False

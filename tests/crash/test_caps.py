"""A cap holds across processes, and through their deaths."""

import threading
import time

import pytest

from tests.engine.test_caps import begin, bill
from tests.support.client import eventually

CAP = """
from engine.models import SpendingCap
from web.models import User
SpendingCap.objects.create(owner=User.objects.get(username="tester"), dollars=5)
"""
COUNTED = """
from engine.models import MonthlyUsage
print("calls:", sum(row.calls for row in MonthlyUsage.objects.all()))
"""
FLYING = """
from engine.models import Reservation
print("flying:", Reservation.objects.exclude(until=None).count())
"""


@pytest.mark.slow
def test_a_long_call_keeps_its_reservation_and_a_killed_one_is_counted_and_frees_it(deploy, model):
    bill(model, 5, hold=(hold := threading.Event()))
    server = deploy(LOOPWRIGHT_LEASE_SECONDS=3)
    if server.scaled:
        server.spawn("worker")
    assert server.run("shell", "-c", CAP).returncode == 0
    runs = [begin(server.api()) for _ in range(4)]
    eventually(lambda: model.requests)
    time.sleep(4.5)
    assert len(model.requests) == 1, "The first call may cost all of the cap."

    server.kill()
    hold.set()
    server.start()
    for run in runs:
        server.api().settle(run, "completed")
    assert len(model.requests) == 5 and "calls: 5" in server.run("shell", "-c", COUNTED).stdout


@pytest.mark.slow
def test_a_killed_call_is_counted_though_its_owner_has_no_cap(deploy, model):
    bill(model, 5, hold=(hold := threading.Event()))
    server = deploy(LOOPWRIGHT_LEASE_SECONDS=3)
    runs = [begin(server.api()) for _ in range(2)]
    eventually(lambda: "flying: 2" in server.run("shell", "-c", FLYING).stdout)
    server.kill()
    hold.set()
    server.start()
    for run in runs:
        server.api().settle(run, "completed")
    eventually(lambda: "flying: 0" in server.run("shell", "-c", FLYING).stdout)
    assert len(model.requests) == 4 and "calls: 4" in server.run("shell", "-c", COUNTED).stdout

"""Slow work takes turns by user, and stops when nobody waits for it."""

import asyncio
import random
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context

import pytest

from engine import slow
from engine.runtime.threads import SharedThreads, current_owner
from engine.slow import Abandoned, Busy, Turns, slow_work, stop_if_abandoned


def test_a_user_who_holds_no_turn_goes_before_those_with_a_backlog():
    turns = Turns(each=3, in_all=8)
    tickets = {user: [turns.ask(user) for _ in range(10)] for user in "abcdefg"}
    assert [sum(ticket.done() for ticket in line) for line in tickets.values()] == [3, 1, 1, 1, 1, 1, 0]
    turns.leave("a", tickets["a"][0])
    assert tickets["g"][0].done() and not tickets["a"][3].done()


def test_turns_keep_their_limits_and_none_is_lost():
    rng, turns, asked = random.Random(0), Turns(each=2, in_all=6), []
    for _ in range(3000):
        if asked and rng.random() < 0.5:
            turns.leave(*asked.pop(rng.randrange(len(asked))))
        else:
            asked.append((user := rng.randrange(8), turns.ask(user)))
        held = Counter(user for user, ticket in asked if ticket.done())
        assert max(held.values(), default=0) <= 2 and held.total() <= 6
        assert held.total() == 6 or all(held[user] for user, _ in asked)


async def test_one_owners_steps_leave_threads_for_another_and_stop_when_cancelled():
    threads, running, stopped = SharedThreads("test", Turns(each=2, in_all=4)), [], threading.Semaphore(0)

    def endless():
        running.append(1)
        try:
            while not threading.Event().wait(0.01):
                stop_if_abandoned()
        finally:
            stopped.release()

    async def as_owner(owner, function):
        current_owner.set(owner)
        return await threads(function)

    hogs = [asyncio.create_task(as_owner("hog", endless)) for _ in range(6)]
    while len(running) < 2:
        await asyncio.sleep(0.01)
    assert await asyncio.create_task(as_owner("other", lambda: "done")) == "done"
    for hog in hogs:
        hog.cancel()
    await asyncio.wait(hogs)
    assert await asyncio.create_task(as_owner("hog", lambda: "again")) == "again"
    assert stopped.acquire(timeout=10) and stopped.acquire(timeout=10) and len(running) == 2


def test_a_request_waits_for_its_turn_until_its_client_leaves_or_time_is_up(monkeypatch):
    usual = sys.getswitchinterval()

    def ask(user, gone=None):
        slow.abandoned.set(gone)
        with slow_work(user), slow_work(user):
            return "done"

    with ExitStack() as held, ThreadPoolExecutor(1) as pool:
        for _ in range(slow.turns.TURNS_OF_A_USER):
            held.callback(slow._request_turns.leave, "hog", slow._request_turns.ask("hog"))
        assert Context().run(ask, "other") == "done"
        waiting = pool.submit(ask, "hog", gone := threading.Event())
        gone.set()
        assert isinstance(waiting.exception(10), Abandoned)
        monkeypatch.setattr(slow, "TURN_WAIT_SECONDS", 0)
        with pytest.raises(Busy):
            Context().run(ask, "hog")
    assert (Context().run(ask, "hog"), sys.getswitchinterval()) == ("done", pytest.approx(usual, rel=0.01))

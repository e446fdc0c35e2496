"""Faults in a seeded order, while people play every story again and again."""

import random
import signal
import threading
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import dropwhile

from tests.crash.people import PATIENCE, Person
from tests.crash.stories import ALL, answer
from tests.support.client import eventually
from tests.support.model_server import Answer


def slowly(request):
    """Calls take up to 0.4 s, so that faults meet them half-written."""
    said = answer(request)
    return replace(
        said if isinstance(said, Answer) else Answer(said),
        chunks=4,
        interval=zlib.crc32(request.text.encode()) % 100 / 1000,
    )


class Storm:
    """The seed fixes the faults, their victims and their lengths. What each one interrupts is up to the scheduler."""

    def __init__(self, cluster, model, seed, postgres=None, redis=None):
        self.cluster, self.model, self.postgres, self.redis = cluster, model, postgres, redis
        self.random, self.faults, self.kills = random.Random(seed), Counter(), 0
        self.people = [Person(cluster) for _ in ALL]
        self._healing = {}
        self._began = time.monotonic()
        print(f"The storm's seed is {seed}: repeat it with --storm-seed={seed}.")

    def blow(self, faults, kills, calm_endings):
        """Go through the faults, shuffled, until so many processes have been killed. Then let the work end."""
        self.model.script(slowly)
        with ThreadPoolExecutor(len(ALL)) as pool:
            self._plays = [
                pool.submit(self._keep_playing, person, story, calm_endings.get(story))
                for person, story in zip(self.people, ALL, strict=True)
            ]
            try:
                while self.kills < kills:
                    for fault in self.random.sample(faults, len(faults)):
                        self._tell(fault)
                        self.faults[fault.__name__] += 1
                        fault()
                        self._check_logs()
                self._heal(*self._healing)
                self.cluster.calm.set()
                for play in self._plays:
                    play.result()
            except BaseException:
                self.cluster.over.set()
                raise

    def _tell(self, fault):
        seconds, plays = time.monotonic() - self._began, sum(len(person.plays) for person in self.people)
        print(f"{seconds:6.1f} s: {fault.__name__}, after {self.kills} kills and {plays} plays", flush=True)

    def _check_logs(self):
        """So that a long storm ends at its first traceback."""
        for member in self.cluster.members:
            said = "".join(dropwhile(lambda line: "Traceback" not in line, member.new_lines()))
            assert not said, f"{member.name} logged a traceback:\n{said[:8000]}"

    def _keep_playing(self, person, story, expected):
        while not self.cluster.calm.is_set():
            endings = person.play(story)
            assert expected is None or endings == expected, (
                f"The {story.__name__} ended as\n{endings}\nand with no fault as\n{expected}"
            )

    def _let_work_go_on(self):
        """Until a new model call, and then to some moment of that call or of its commit."""
        calls = len(self.model.requests)

        def called_again():
            for play in self._plays:
                if play.done():
                    play.result()
            return len(self.model.requests) > calls

        eventually(called_again, timeout=PATIENCE)
        time.sleep(self.random.uniform(0, 0.4))

    def _for_a_while(self, victim, seconds, heal):
        """Other faults go on meanwhile."""
        self._healing[victim] = timer = threading.Timer(seconds, heal)
        timer.start()

    def _heal(self, *victims):
        for victim in victims:
            if timer := self._healing.pop(victim, None):
                timer.join()

    def _pick(self, members):
        member = self.random.choice(members)
        self._heal(member)
        member.ready()
        self._let_work_go_on()
        return member

    def _kill(self, *members):
        for member in members:
            member.kill()
            self.kills += 1
        for member in members:
            member.start()

    def _freeze(self, member):
        lease = float(self.cluster.env["LOOPWRIGHT_LEASE_SECONDS"])
        member.signal(signal.SIGSTOP)
        self._for_a_while(member, lease * self.random.uniform(0.5, 2), lambda: member.signal(signal.SIGCONT))

    def _restart_postgres(self, how):
        # A process that finds no database as it starts says so and ends.
        self.cluster.ready()
        self._let_work_go_on()
        self.postgres.stop(how)
        time.sleep(self.random.uniform(0, 3))
        self.postgres.start()

    def kill_worker(self):
        self._kill(self._pick(self.cluster.workers))

    def kill_web(self):
        self._kill(self._pick(self.cluster.webs))

    def kill_all(self):
        self._heal(*self.cluster.members)
        self.cluster.ready()
        self._let_work_go_on()
        self._kill(*self.cluster.members)

    def freeze_worker(self):
        self._freeze(self._pick(self.cluster.workers))

    def freeze_web(self):
        self._freeze(self._pick(self.cluster.webs))

    def drain_worker(self):
        worker = self._pick(self.cluster.workers)
        worker.signal(signal.SIGTERM)
        worker.process.join(PATIENCE)
        assert worker.process.exitcode == 0, f"{worker.name} did not drain."
        worker.start()

    def restart_postgres(self):
        self._restart_postgres(self.postgres.SHUTDOWN)

    def crash_postgres(self):
        self._restart_postgres(self.postgres.CRASH)

    def empty_redis(self):
        self._heal(self.redis)
        self._let_work_go_on()
        self.redis.stop()
        self._for_a_while(self.redis, self.random.uniform(1, 8), self.redis.start)

    def silence(self, proxy):
        def silence_connections():
            self.cluster.ready()
            self._let_work_go_on()
            proxy.silence()

        return silence_connections

    def fill_disk(self):
        """With a kill in the middle, so that the server also has to start on it."""
        web = self._pick(self.cluster.webs)
        self.cluster.disk.fill()
        time.sleep(self.random.uniform(1, 2))
        self.cluster.disk.fill()
        self._kill(web)
        web.ready()
        time.sleep(self.random.uniform(0, 1))
        self.cluster.disk.free()

    def summary(self):
        watchers = [watcher for person in self.people for watcher in person.watchers.values()]
        return {
            "seconds": round(time.monotonic() - self._began),
            "processes killed": self.kills,
            **self.faults,
            "runs": len(watchers),
            "runs deleted at work": sum(person.deleted for person in self.people),
            "times that schedules fired": sum(person.fired for person in self.people),
            "children": sum(watcher.is_child for watcher in watchers),
            "plays": {story.__name__: len(person.plays) for person, story in zip(self.people, ALL, strict=True)},
            "takeovers": self.cluster.output.count("Taking over a run"),
            "model calls": len(self.model.requests),
            "calls cut off": sum(request.aborted for request in self.model.requests),
            "decisions": sum(len(gates) for person in self.people for gates in person.decided.values()),
            "requests sent again": sum(person.transport.repeats for person in self.people),
            "answers replayed": sum(person.transport.replays for person in self.people),
            "events": sum(len(watcher.seen) for watcher in watchers),
            "websockets": sum(watcher.connections for watcher in watchers),
        }

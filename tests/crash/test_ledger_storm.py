"""Sessions whose tool appends to a ledger, while processes are killed. `--storm-kills` makes it longer."""

import random
import re
import signal
import threading
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.crash.people import PATIENCE, Person
from tests.support.client import at_once, eventually
from tests.support.flows import contents, start
from tests.support.servers.mcp_server import HttpServer, lines
from tests.support.tools import calling, mcp_file, tool_calls

pytestmark = [pytest.mark.once, pytest.mark.timeout(0)]

TURNS = 4
STEPS = [{"speaker": "a", "logic_config": {"next_step_order": 1, "max_loops": TURNS}}]
# One server is a child of the process that is killed, and the other goes on with a call whose sender has died.
CLERKS = [("books", "openai:scripted"), ("remote", "openai:scripted"), ("remote", "anthropic:scripted")] * 2


def bookkeeper(request):
    """Each turn appends a line of its own. The tool then takes up to 0.5 s to answer."""
    turn = request.text.count("Your turn, a.")
    if len(request.tool_results) == turn:
        return f"Booked {turn}."
    line = f"{re.search(r'Topic: (.*)', request.text)[1]} turn {turn}"
    arguments = {"line": line, "sleep": zlib.crc32(line.encode()) % 500 / 1000}
    return calling((request.tools[0], arguments), reasoning="It is due.")


class Clerk(Person):
    """Approves each call, sometimes with two clicks, and settles a doubt by reading the ledger."""

    def __init__(self, cluster, ledger, seed):
        super().__init__(cluster)
        self.ledger, self.random = ledger, random.Random(seed)
        self.approvals, self.doubts, self.tries = Counter(), Counter(), Counter()

    def work(self, name, server, model, calm):
        roles = [{"name": "a", "tools": [f"{server}.append"]}]
        for number in count(1):
            session = start(self, STEPS, roles=roles, topic=f"{name}.{number}", model=model, autoplay=True)
            self.watchers[session["id"]].done = True
            while gate := (session := self.settle(session))["gate"]:
                self._answer(gate)
            assert session["status"] == "completed", session["error"]
            assert contents(self, session) == [f"Booked {turn + 1}." for turn in range(TURNS)]
            self.tries.update((call["arguments"]["line"], call["status"]) for call in tool_calls(self, session))
            if calm.is_set():
                return

    def _answer(self, gate):
        line, decision = gate["content"]["arguments"]["line"], "approve"
        if gate["kind"] == "tool_unknown":
            self.doubts[line] += 1
            decision = self.random.choice(["approve", "finish" if line in lines(self.ledger) else "reject"])
        clicks = [lambda: self.http.post(f"/api/gates/{gate['id']}", json={"decision": decision}).status_code]
        assert sorted(at_once(*clicks * self.random.randint(1, 2))) in ([200], [200, 409])
        self.approvals[line] += decision == "approve"


def weather(cluster, model, folder, options):
    """Kills, each a moment after an approval or a write, until there have been enough."""
    rng, ledger, calm, faults = random.Random(options.storm_seed), folder / "ledger.txt", threading.Event(), Counter()
    clerks, drivers = [Clerk(cluster, ledger, rng.random()) for _ in CLERKS], cluster.workers or cluster.webs
    model.script(bookkeeper)

    def wait_for_more(measure):
        def has_risen():
            for play in filter(lambda play: play.done(), plays):
                play.result()
            return measure() > before

        before = measure()
        eventually(has_risen, timeout=PATIENCE)

    with ThreadPoolExecutor(len(clerks)) as pool:
        plays = [pool.submit(clerk.work, n, *CLERKS[n], calm) for n, clerk in enumerate(clerks)]
        try:
            while faults["kills"] < options.storm_kills:
                cluster.ready()
                # A write first: a run whose process keeps dying with no step finished is failed, by design.
                wait_for_more(lambda: len(lines(ledger)))
                if rng.random() < 0.5:
                    wait_for_more(lambda: sum(sum(list(clerk.approvals.values())) for clerk in clerks))
                time.sleep(rng.uniform(0, 0.2))
                victims = rng.choice([drivers, drivers, [rng.choice(drivers)], cluster.members])
                if cluster.workers and len(victims) == 1 and rng.random() < 0.5:
                    faults["freezes"] += 1
                    victims[0].signal(signal.SIGSTOP)
                    time.sleep(1.5 * float(cluster.env["LOOPWRIGHT_LEASE_SECONDS"]))
                    victims[0].signal(signal.SIGCONT)
                    continue
                for member in victims:
                    member.kill()
                for member in victims:
                    member.start()
                faults["kills"] += len(victims)
            calm.set()
            for play in plays:
                play.result()
        except BaseException:
            cluster.over.set()
            raise
    return clerks, Counter(lines(ledger)), faults


def assert_never_twice(cluster, model, folder, options):
    clerks, written, faults = weather(cluster, model, folder, options)
    approvals, doubts, tries = (
        sum((vars(c)[name] for c in clerks), Counter()) for name in ("approvals", "doubts", "tries")
    )
    assert written.keys() <= approvals.keys(), "A call ran that nobody approved."
    for line, approved in approvals.items():
        assert tries[line, "done"] <= written[line] <= approved, f"{line} ran {written[line]} times."
        assert approved == tries[line, "done"] + doubts[line], (
            f"An approval of {line} ended in no answer and no question."
        )
        assert doubts[line] == tries[line, "unknown"]
    assert doubts, "The faults met no call."
    assert model.refused == [] and "Traceback" not in cluster.output
    twice = sum(times > 1 for times in written.values())
    counts = {"calls": len(approvals), "approvals": approvals.total(), "lines written": written.total()}
    print(dict(faults) | counts | {"doubts": doubts.total(), "written again on a second approval": twice})


@pytest.fixture
def servers(tmp_path_factory):
    """The MCP file, in the folder of the ledger."""
    folder = tmp_path_factory.mktemp("books")
    remote = HttpServer(folder)
    yield mcp_file(folder, remote={"url": remote.url})
    remote.stop()


def test_the_scaled_deployment_sends_no_call_twice(scaled, servers, model, pytestconfig):
    cluster = scaled(webs=1, workers=2, LOOPWRIGHT_LEASE_SECONDS=2, LOOPWRIGHT_MCP=servers)
    assert_never_twice(cluster, model, servers.parent, pytestconfig.option)


def test_the_embedded_server_sends_no_call_twice(embedded, servers, model, pytestconfig):
    embedded.env["LOOPWRIGHT_MCP"] = str(servers)
    embedded.webs[0].kill()
    embedded.webs[0].start()
    assert_never_twice(embedded.ready(), model, servers.parent, pytestconfig.option)

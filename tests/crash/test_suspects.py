"""Which run is to blame when a process keeps dying."""

from contextlib import suppress
from threading import Event

import httpx
import pytest

from tests.crash.people import Person
from tests.support.client import Api, eventually
from tests.support.model_server import Answer
from tests.support.toy import by_goal, start_toy

pytestmark = [pytest.mark.once, pytest.mark.slow]


def test_a_run_whose_call_is_cut_off_again_and_again_goes_on(embedded, model):
    api, server = Person(embedded), embedded.webs[0]
    model.reply(*[Answer("Cut off", hold=Event())] * 8, "Done")
    run = start_toy(api, {"a": {}})
    for calls in range(1, 9):
        eventually(lambda: len(model.requests) == calls or api.run(run)["error"], timeout=90)  # noqa: B023
        server.kill()
        server.start()
    api.settle(run, "completed")


@pytest.mark.parametrize("fault", ["exit", "exit in save"])
def test_a_run_that_keeps_killing_its_process_fails_alone(embedded, model, fault):
    api, server, hold = Person(embedded), embedded.webs[0], Event()
    model.script(by_goal(slow=Answer("Done", hold=hold)))
    bystanders = [start_toy(api, {"slow": {}}) for _ in range(5)]
    # The server may die before it answers.
    with suppress(httpx.TransportError):
        start_toy(Api(api.url, api.token), {"a": {"fault": fault}})
    for _ in range(6):
        server.process.join(90)
        assert server.process.exitcode == 1
        server.start()
    hold.set()
    for run in bystanders:
        api.settle(run, "completed")
    assert "stopped 6 times" in api.settle(api.all("/api/runs")[0], "failed")["error"]

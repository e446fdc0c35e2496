import time
from datetime import datetime

import pytest

from tests.support import flows
from tests.support.client import eventually
from tests.support.research import Research, new_batch, researcher
from tests.support.routes import everyone


@pytest.mark.slow
def test_each_time_fires_once_with_two_workers_and_a_kill_at_its_minute(deploy, model, site):
    model.script(researcher)
    server = deploy(LOOPWRIGHT_FETCH_ALLOW="127.0.0.1")
    api = server.api()
    batch = new_batch(api, {})
    site.pages["/nile"] = 200, {"Content-Type": "text/plain"}, b"The Nile is 6,650 km long. The Rhine carries barges."
    api.post(f"/api/batches/{batch['id']}/sources", {"url": f"{site.url}/nile"})
    research = Research(api, model, batch=batch)
    research.settle()
    site.pages["/nile"] = 200, {"Content-Type": "text/plain"}, b"The Nile is 6,700 km long. The Rhine carries barges."
    model.script(everyone)
    flow = api.post("/api/flows", flows.flow_of(flows.straight(1)))
    if server.scaled:
        server.spawn("worker")

    minute = (time.time() + 15) // 60 * 60 + 60
    cron = time.strftime("%M %H * * *", time.gmtime(minute))
    works = [{"refresh": research.started["id"]}, *({"flow_id": flow["id"], "topic": f"Tea {n}"} for n in range(20))]
    for work in works:
        schedule = api.post("/api/schedules", {"cron": cron} | work)
        assert datetime.fromisoformat(schedule["next_at"]).timestamp() == minute
    time.sleep(max(0, minute - time.time()))
    eventually(lambda: any(schedule["runs"] for schedule in api.all("/api/schedules")))
    for pause in (1.2, 0):
        server.restart()
        if server.scaled:
            server.spawn("worker")
        time.sleep(pause)

    def outcomes():
        return [[time["outcome"] for time in schedule["runs"]] for schedule in api.all("/api/schedules")]

    eventually(lambda: outcomes() == [["completed"]] * len(works), timeout=120)
    assert sorted(run["title"] for run in api.all("/api/sessions")) == sorted(work["topic"] for work in works[1:])
    assert len(research.events("research_refreshed")) == len(research.events("schedule_ran")) == 1
    assert "6,700" in str(research.get()["steps"])

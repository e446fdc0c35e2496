"""A colleague's runs do not keep an owner from deleting documents, and lose no quote when they go."""

import re

import pytest

from knowledge.models import Source
from tests.support import flows, planning
from tests.support.research import Research, add_text, new_batch
from tests.support.routes import browser_of, everyone
from web.accounts.actions import delete_user

NILE = "The Nile is 6,650 km long."


def citing(request):
    marks = re.findall(r"^(\[cite:\d+\]) The Nile", request.text, re.MULTILINE)
    writes = request.text.startswith(("You are A.", "You are the generator"))
    return f"# Nile\n\nIt is long {''.join(marks[:1])}." if writes else everyone(request)


class Colleague:
    """Has a research, a plan and a session, each of which cites the owner's one source."""

    def __init__(self, owner, api, model):
        model.script(citing)
        self.api, self.batch = api, new_batch(owner, {})
        self.source = add_text(owner, self.batch, "Nile", NILE)
        owner.share(self.batch, api, "view", "batch")
        steps, batch_id = [{"step_id": 1, "goal": "Nile length"}], self.batch["id"]
        self.research = Research(api, model, batch=self.batch, question="A private question", plan=steps)
        self.plan = planning.at_checkpoint(api, goal="Sail the Nile", batch_id=batch_id)
        roles = [flows.ROLES[0] | {"batch_id": batch_id}, flows.ROLES[1]]
        self.session = flows.start(api, flows.looping(2), roles=roles, topic="The Nile", batch_id=batch_id)
        flows.step(api, self.session)
        self.runs = [self.research.started, self.plan, self.session]

    def work(self):
        places = zip(("research", "plan", "sessions"), self.runs, strict=True)
        exports = [self.api.http.get(f"/api/{kind}/{run['id']}/export.md").text for kind, run in places]
        cited = [self.research.get()["report"], self.api.run(self.plan), flows.messages(self.api, self.session)[0]]
        assert [[citation["quote"] for citation in text["citations"]] for text in cited] == [[NILE]] * 3
        return exports, cited[0], cited[1]["plan_content"], cited[2]

    def was_told(self, words):
        return all(words in self.api.events(run, "warning")[-1]["message"] for run in self.runs)


@pytest.fixture
def colleague(api, outsider, model):
    return Colleague(api, outsider, model)


def test_the_owner_is_told_whose_runs_use_a_batch_and_can_delete_it_anyway(api, outsider, colleague, model, server):
    path, before, name = f"/api/batches/{colleague.batch['id']}", colleague.work(), outsider.user.username
    refusal = api.delete(path, expect=409)["error"]
    assert refusal["code"] == "used_by_others" and "private" not in refusal["message"]
    assert f"{name}'s research, {name}'s plan, {name}'s session. Delete it with force=true" in refusal["message"]
    page = browser_of(server.url, api.user).http.get(path.removeprefix("/api")).text
    assert f"Work by {name} uses it" in page and f'{path}?force=true"' in page
    outsider.delete(f"{path}?force=true", expect=403)

    own = flows.start(api, flows.straight(1), batch_id=colleague.batch["id"])
    assert "The session “Tea” uses" in api.delete(f"{path}?force=true", expect=409)["error"]["message"]
    assert [batch["id"] for batch in outsider.all("/api/batches")] == [colleague.batch["id"]]
    api.delete(f"/api/runs/{own['id']}")
    api.delete(f"{path}?force=true", expect=204)
    assert not Source.objects.filter(id=colleague.source["id"]).exists()
    assert colleague.work() == before and colleague.was_told("batch “Rivers” was deleted")
    browser = browser_of(server.url, outsider.user)
    assert [browser.http.get(f"/runs/{run['id']}", follow_redirects=True).status_code for run in colleague.runs] == [
        200
    ] * 3

    # Each can go on, with documents of the colleague's own.
    colleague.research.post("steps/1/rerun")
    assert "sources were deleted" in colleague.research.settle("failed")["error"]
    assert colleague.work()[1]["citations"] == before[1]["citations"]
    [empty] = outsider.all("/api/batches")
    add_text(outsider, empty, "Atlas", "The Nile has a length of eleven countries.")
    colleague.research.post("refresh")
    assert colleague.research.step(1)["citations"][0]["source_title"] == "Atlas"
    assert outsider.control(colleague.session, "resume", wait=60)["status"] == "completed"
    assert flows.messages(outsider, colleague.session)[0] == before[3] and "eleven countries" in model.requests[-1].text
    assert planning.decide(outsider, colleague.plan, 1, "finish")["status"] == "completed"


def test_a_source_that_only_colleagues_cite_can_be_deleted_and_so_can_its_owner(api, colleague):
    path, before = f"/api/sources/{colleague.source['id']}", colleague.work()
    assert api.delete(path, expect=409)["error"]["code"] == "used_by_others"
    api.delete(f"{path}?force=true", expect=204)
    assert colleague.work() == before and colleague.was_told("source “Nile” was deleted")
    delete_user(user=api.user)
    assert colleague.work() == before and colleague.was_told("batch “Rivers” was deleted")

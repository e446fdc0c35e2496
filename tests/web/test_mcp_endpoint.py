"""The official MCP client against a real server."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.projects import client as projects
from tests.support import flows, planning
from tests.support.research import new_batch, number_of
from tests.support.routes import sign_in
from web.accounts.actions import create_token
from web.models import Scope

RIVERS = {"Nile": "The Nile is 6,650 km long.", "Rhine": "Barges on the Rhine go to Rotterdam."}


class Agent:
    def __init__(self, api, scope=Scope.WORK, **options):
        self.url, self.options = f"{api.url}/mcp", options
        self.headers = {"Authorization": f"Bearer {create_token(user=api.user, scope=scope)}"}

    def _ask(self, request):
        async def ask():
            async with (
                httpx2.AsyncClient(headers=self.headers, timeout=90) as http,
                Client(streamable_http_client(self.url, http_client=http), **self.options) as client,
            ):
                return await request(client)

        # A browser test may have left a loop running in this thread.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, ask()).result()

    def tools(self):
        return [tool.name for tool in self._ask(lambda client: client.list_tools()).tools]

    def call(self, name, **arguments):
        result = self._ask(lambda client: client.call_tool(name, arguments))
        return result.content[0].text if result.is_error else json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_finds_and_searches_its_own_batches_alone(api, outsider, mode):
    batch, agent = new_batch(api, RIVERS), Agent(api, Scope.READ, mode=mode)
    assert agent.tools() == ["list_batches", "search", "ask", "start", "get_run"]
    assert agent.call("list_batches") == {"batches": [{"id": batch["id"], "name": batch["name"], "source_count": 2}]}
    found = agent.call("search", batch=batch["name"].upper(), query="barges")
    assert found["passages"][0] == {"source_title": "Rhine", "text": RIVERS["Rhine"]}
    assert batch["id"] in agent.call("search", batch="Lakes", query="barges")
    assert "`read`" in agent.call("start", kind="plan", text="Open a bakery")
    assert "not yours" in Agent(outsider).call("search", batch=batch["id"], query="barges")


def test_an_agent_gets_a_cited_answer(api, model):
    model.script(lambda request: f"It is 6,650 km long. [cite:{number_of(request, '6,650 km')}]")
    batch, agent = new_batch(api, RIVERS), Agent(api)
    answer = agent.call("ask", batch=batch["name"], question="How long is the Nile?")
    assert answer["status"] == "completed" and answer["text"].startswith("It is 6,650 km long. [1]")
    [citation] = answer["data"]["citations"]
    assert (citation["source_title"], citation["quote"]) == ("Nile", RIVERS["Nile"])
    assert [source["read"] for source in answer["coverage"]] == [1, 1]
    agent.call("ask", batch=batch["id"], question="Are you sure?", after=answer["id"])
    assert "How long is the Nile?" in model.requests[-1].text


def test_an_agent_starts_work_and_gets_its_result(api, model):
    model.script(planning.team)
    agent = Agent(api)
    started = agent.call("start", kind="plan", text="Open a bakery")
    ended = agent.call("get_run", run_id=started["id"], wait=50)
    assert (ended["status"], ended["url"]) == ("completed", f"{api.url}/runs/{started['id']}")
    assert ended["text"] == api.http.get(f"/api/plan/{started['id']}/export.md").text

    model.script(lambda request: "Oolong is best.")
    flow = api.post("/api/flows", flows.flow_of(flows.straight(1)) | {"name": "Tea"})
    played = agent.call("start", kind="flow", flow=flow["name"], text="Which tea?")
    assert agent.call("get_run", run_id=played["id"], wait=50)["text"] == "Oolong is best."


def test_a_change_that_an_agent_starts_waits_for_review(api, model):
    first = projects.create(api, {"a.py": "size = 1\n"}, name="Shop")
    model.reply("a.py\n<<<<<<< SEARCH\nsize = 1\n=======\nsize = 2\n>>>>>>> REPLACE\n")
    agent = Agent(api)
    started = agent.call("start", kind="change", project="shop", text="Make size 2")
    assert "review" in agent.call("get_run", run_id=started["id"], wait=50)["waits_for"]
    api.get(f"/api/runs/{started['id']}/result", expect=409)
    assert api.get(f"/api/projects/{first['project_id']}")["active_generation_id"] == first["id"]


def test_only_a_valid_token_gets_in(api, server):
    hello = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for headers in ({}, {"Authorization": f"Bearer {'0' * 64}"}, {"Cookie": sign_in(api.user)}):
        answer = httpx.post(f"{server.url}/mcp", json=hello, headers=headers, verify=False)
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert api.http.post("/mcp", json=hello | {"padding": "x" * 2**16}).status_code == 413

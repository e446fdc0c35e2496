"""Roles that call tools, against a real MCP server whose ledger shows what was done."""

import json
from functools import partial

import pytest
from django.contrib.auth.models import Group

from engine.tools import mcp
from tests.support.client import at_once, eventually
from tests.support.deployment import MODELS, Deployment
from tests.support.flows import contents, flow_of, looping, messages, start, step
from tests.support.servers.databases import drop_database, new_database_url
from tests.support.servers.mcp_server import TOOLS, entry, lines
from tests.support.tools import CLERK, append, calling, clerk, mcp_file, statuses, tool_calls


@pytest.fixture(scope="module")
def books(template, shared_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("books")
    servers = mcp_file(folder, gone=entry(folder, cwd=str(folder / "later")))
    variables = {"LOOPWRIGHT_MCP": servers, "LOOPWRIGHT_MODELS": f"{MODELS},openai:mute?tools=no"}
    deployment = Deployment(
        folder / "home", new_database_url(), shared_model.url, LOOPWRIGHT_LEASE_SECONDS=4, **variables
    )
    deployment.copy_data(template)
    deployment.folder = folder
    yield deployment.start()
    deployment.kill()
    drop_database(deployment.database_url)


@pytest.fixture
def api(books, model):
    for name in ("ledger.txt", "calls.txt", "tools.json"):
        (books.folder / name).unlink(missing_ok=True)
    logged = len(books.output)
    yield books.api()
    print(books.output[logged:])
    assert model.refused == []


@pytest.fixture
def ledger(books):
    return partial(lines, books.folder / "ledger.txt")


@pytest.mark.parametrize("name", ["openai:scripted", "anthropic:scripted"])
def test_reading_needs_no_approval_and_writing_does(api, model, ledger, name):
    model.reply(calling(("books.echo", {"text": "Hi"}), append("one"), text="Let me see.", reasoning="Hm."), "Done.")
    session = clerk(api, looping(2), model=name)
    gate = session["gate"]
    assert (gate["kind"], gate["decisions"], ledger()) == ("tool", ["approve", "reject"], [])
    assert {"server": "books", "tool": "append", "arguments": {"line": "one"}}.items() <= gate["content"].items()
    assert 'unfinished turn\n\n> - Tool call: books.echo {"text": "Hi"}. Done.\n' in export(api, session)
    answers = at_once(*[lambda: api.http.post(f"/api/gates/{gate['id']}", json={"decision": "approve"})] * 3)
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409]
    assert api.settle(session, "completed")["usage"]["calls"] == 5
    assert ledger() == ["one"] and contents(api, session)[0] == "Done."
    steps = api.steps(session)
    assert [log["kind"] for log in steps[:4]] == ["tool_request", "tool_call", "tool_call", "message"]
    first, second, other, again, _ = model.requests
    assert "books.append" in first.tools and not other.tools and "Added one" not in other.text
    assert second.tool_results == again.tool_results == ["Hi", "Added one"]
    assert [turn["role"] for turn in api.prompt(session, steps[3])] == ["system", "user", "assistant", "tool", "tool"]
    assert 'Tool call: books.append {"line": "one"}. Done. Approved by tester.' in export(api, session)
    assert api.get(f"/api/sessions/{session['id']}/export.json")["tool_calls"] == tool_calls(api, session)


def export(api, session):
    return api.http.get(f"/api/sessions/{session['id']}/export.md").text


def test_a_rejection_is_told_to_the_model_which_goes_on(api, model, ledger):
    model.reply(calling(append("one")), calling(append("one")), "Very well.")
    session = api.decide(clerk(api), "reject", feedback="Not today.")
    assert "rejected this call" in model.requests[1].tool_results[0] and "Not today." in model.requests[1].text
    assert api.decide(session, "approve")["status"] == "completed"
    assert (ledger(), statuses(api, session)) == (["one"], ["rejected", "done"])


def test_an_approval_is_for_one_call(api, model, ledger):
    model.reply(calling(append("same"), append("same")), calling(append("same")))
    session = clerk(api)
    for count in (1, 2, 3):
        assert session["gate"]["kind"] == "tool"
        session = api.decide(session, "approve")
        assert len(ledger()) == count


@pytest.mark.parametrize(
    ("decision", "status", "told"),
    [("finish", "happened", "did take effect"), ("reject", "did_not_happen", "had no effect")],
)
def test_a_call_that_gets_no_answer_reaches_a_person(api, model, ledger, decision, status, told):
    model.reply(calling(append("one", die=True)))
    session = api.decide(clerk(api), "approve")
    assert (session["gate"]["kind"], ledger()) == ("tool_unknown", ["one"])
    session = api.decide(session, "approve")
    assert (session["gate"]["content"]["times_sent"], ledger()) == (2, ["one"] * 2)
    assert api.decide(session, decision)["status"] == "completed"
    assert (statuses(api, session), ledger()) == (["unknown", "unknown", status], ["one"] * 2)
    assert told in model.requests[1].tool_results[0]


def test_a_retry_after_a_cancel_and_a_branch_send_nothing_unasked(api, model, ledger):
    model.script(
        lambda request: calling(append("one", sleep=60)) if request.tools and not request.tool_results else "Hi"
    )
    session = clerk(api, [{"speaker": "b"}, {"speaker": "a"}])
    api.decide(session, "approve", wait=None)
    eventually(ledger)
    api.control(session, "cancel")
    assert "may have taken effect" in api.events(session, "warning")[0]["message"]
    session = api.control(session, "retry", wait=60)
    assert session["gate"]["kind"] == "tool_unknown"
    api.control(session, "cancel")
    assert len(api.events(session, "warning")) == 1
    session = api.control(session, "retry", wait=60)
    api.decide(session, "finish")
    first, last = (message["id"] for message in messages(api, session))
    path = f"/api/sessions/{session['id']}/branch"
    assert api.post(path, {"message_id": first, "autoplay": True}, wait=60)["gate"]["kind"] == "tool"
    rewritten = api.post(path, {"message_id": last, "content": "Mine", "autoplay": True}, wait=60)
    assert (rewritten["status"], statuses(api, rewritten), ledger()) == ("completed", ["unknown", "happened"], ["one"])


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_call_leaves_it_to_a_person(api, books, model, ledger):
    model.reply(calling(append("one", sleep=60), reasoning="Hm."))
    session = clerk(api, model="anthropic:scripted")
    api.decide(session, "approve", wait=None)
    eventually(ledger)
    books.restart()
    session = api.settle(session, "waiting")
    assert session["gate"]["kind"] == "tool_unknown"
    assert (api.decide(session, "finish")["status"], ledger()) == ("completed", ["one"])


def test_an_approval_does_not_pass_to_a_tool_that_has_changed(api, books, model, ledger):
    model.reply(calling(append("one")))
    session = clerk(api)
    (books.folder / "tools.json").write_text(json.dumps({"append": TOOLS["echo"]}))
    assert (api.decide(session, "approve")["status"], ledger()) == ("completed", [])
    assert statuses(api, session) == ["not_run"] and "has changed" in model.requests[1].text
    assert "has changed" in api.events(session, "warning")[0]["message"]


def test_a_dead_server_fails_the_step_by_name_and_a_retry_goes_on(api, books, model):
    session = clerk(api, looping(1), roles=[CLERK[1] | {"name": "a"}, {"name": "b", "tools": ["gone"]}])
    assert session["status"] == "failed" and "The tool server gone is not available" in session["error"]
    assert {server["name"]: bool(server["problem"]) for server in api.get("/api/tools")["servers"]}["gone"]
    (books.folder / "later").mkdir()
    assert (api.control(session, "retry", wait=60)["status"], len(model.requests)) == ("completed", 2)


def test_calls_that_cannot_be_made_are_explained_to_the_model(api, books, model):
    bad = [("books.append", {"line": "x"}), ("books.echo", {"text": 1}), ("books.echo", '{"text": '), ("search", {})]
    model.reply(calling(*bad))
    session = clerk(api, roles=[{"name": "a", "tools": ["books.echo", "search"]}])
    assert (statuses(api, session), lines(books.folder / "calls.txt")) == (["not_run"] * 4, [])
    results = model.requests[1].tool_results
    assert "You have search, books.echo" in results[0] and "is not of type 'string'" in results[1]
    assert "no documents" in api.events(session, "warning")[0]["message"]


def test_a_turn_has_a_bounded_number_of_calls_and_each_model_call_is_budgeted(api, books, model):
    twice = calling(("books.read", {}), ("books.read", {}))
    model.script(lambda request: "Enough." if request.body.get("tool_choice") == "none" else twice)
    session = clerk(api, roles=[CLERK[0] | {"max_tool_calls": 3}], budget={"calls": 1})
    assert (session["pause_reason"], statuses(api, session)) == ("budget", ["done"] * 2)
    api.control(session, "resume", budget={"calls": 9}, wait=60)
    assert (statuses(api, session), contents(api, session)) == (["done"] * 3 + ["not_run"], ["Enough."])


def test_one_step_takes_in_the_calls_and_approvals_before_its_message(api, model):
    model.reply(calling(("books.read", {}), append("one")), "Done.")
    session = clerk(api, looping(1), autoplay=False)
    assert api.decide(step(api, session), "approve")["status"] == "paused"
    assert contents(api, session) == ["Done."]


def test_results_too_long_for_the_context_are_kept_whole_and_the_turn_remembers_its_calls(api, model):
    model.reply(calling(append("one"), ("books.echo", {"text": "word ", "times": 9000})))
    session = clerk(api, roles=[{"name": "a", "tools": ["books.append", "books.echo"]}], model="openai:small")
    assert api.decide(session, "approve")["status"] == "completed"
    assert tool_calls(api, session)[1]["result"] == "word " * 9000
    assert 'books.append {"line": "one"} (done):\nAdded one' in model.requests[1].text
    assert any("a result of books.echo" in note for note in api.steps(session)[-1]["omitted"])


def listed(api):
    """Once the server has started, which a list does not wait long for."""
    return eventually(lambda: [tool for tool in api.all("/api/tools") if tool["server"]], timeout=60)


def test_a_start_is_refused_by_name(api):
    listed(api)

    def refusal(tools, **fields):
        return clerk(api, roles=[{"name": "a", "tools": tools}], expect=400, **fields)["error"]["message"]

    assert "openai:mute cannot call tools" in refusal(["books"], model="openai:mute")
    assert 'no tool for "books.apend". It has append' in refusal(["books.apend"])


@pytest.mark.parametrize("name", ["openai:scripted", "anthropic:scripted"])
def test_odd_tools_are_used_or_left_out_with_a_word(api, books, model, name):
    forms = [{"properties": {key: {"type": "string"}}, "required": [key]} for key in ("id", "email")]
    odd = {"find": {"inputSchema": {"oneOf": forms}, "annotations": {"readOnlyHint": True}}, "now": {"inputSchema": {}}}
    odd["dig"] = TOOLS["read"] | {"execution": {"taskSupport": "required"}}
    (books.folder / "tools.json").write_text(json.dumps(odd))
    model.reply(calling(("books.find", {"id": "7", "email": "a"}), ("books.find", {"id": "7"})), "Found.")
    session = clerk(api, model=name)
    assert (statuses(api, session), contents(api, session), model.refused) == (["not_run", "done"], ["Found."], [])
    [warning] = [event["message"] for event in api.events(session, "warning")]
    assert warning.startswith("The tool books.dig is left out: it runs only as an MCP task")
    assert api.get("/api/tools")["servers"][0]["left_out"] == [warning]
    assert warning in clerk(api, roles=[{"name": "a", "tools": ["books.dig"]}], expect=400)["error"]["message"]


def test_a_server_is_only_for_its_groups(local_api, settings, tmp_path):
    settings.MCP_SERVERS = mcp.read_servers(mcp_file(tmp_path, books=entry(tmp_path, groups=["clerks"])))
    flow = flow_of(looping(1), CLERK)
    assert [tool["name"] for tool in local_api.all("/api/tools")] == ["search", "read_source", "sql", "research"]
    assert list(local_api.post("/api/flows", flow, expect=400)["error"]["fields"]) == ["roles.0.tools"]
    local_api.user.groups.add(Group.objects.create(name="clerks"))
    tools = {tool["name"]: tool["read_only"] for tool in listed(local_api)}
    mcp.disconnect()
    assert (tools["books.read"], tools["books.append"]) == (True, False)
    saved = start(local_api, looping(1), roles=CLERK)["flow_id"]
    local_api.user.groups.clear()
    local_api.patch(f"/api/flows/{saved}", {"name": "Still mine"})
    refused = local_api.post("/api/sessions", {"flow_id": saved, "topic": "Tea"}, expect=400)
    assert '"books" is not a tool that you may use' in refused["error"]["message"]

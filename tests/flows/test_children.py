"""Roles that have research or another flow as a tool, and people's messages in a session."""

from threading import Event

import yaml

from tests.support.flows import contents, flow_of, looping, messages, start, step
from tests.support.model_server import Answer
from tests.support.research import assert_exact, new_batch, researcher
from tests.support.servers import mcp_server
from tests.support.tools import calling, clerk, mcp_file, tool_calls
from tests.support.toy import children

VERDICT = {"type": "object", "properties": {"fine": {"type": "boolean"}}, "required": ["fine"]}


def having(*tools):
    return [{"name": "a", "prompt": "You are the chair.", "tools": list(tools)}]


def helper(api, name="Critic", steps=({"speaker": "c"},), **role):
    return api.post("/api/flows", flow_of(list(steps), [{"name": "c", **role}]) | {"name": name})


def test_a_role_plays_another_flow_by_name_or_id_and_gets_its_result(api, model):
    helper(api)
    judge = helper(api, "Judge", [{"speaker": "c", "output": VERDICT}, {"speaker": "c"}])
    by_id = f"flow:{judge['id']}"
    asks = calling(("flow:critic", {"topic": "Milk?"}), (by_id, {"topic": "Sugar?"}), (by_id, {"topic": " "}))
    model.reply(asks, "No milk.", '{"fine": true}', "That is all.", "Black, then.")
    session = clerk(api, roles=having("flow:critic", by_id))
    assert (session["status"], session["usage"]["calls"], contents(api, session)) == ("completed", 5, ["Black, then."])
    first, second, blank = tool_calls(api, session)
    assert (first["result"], yaml.safe_load(second["result"])) == ("No milk.", {"fine": True})
    assert (blank["status"], blank["child_id"]) == ("not_run", None)
    assert [run["id"] for run in children(api, session)] == [first["child_id"], second["child_id"]]
    assert "Milk?" in model.requests[1].text and "chair" not in model.requests[1].text
    assert [run["id"] for run in api.all("/api/sessions")] == [session["id"]]


def test_the_quotes_of_research_can_be_cited_by_the_role_that_asked(api, model):
    def answer(request):
        if "You are the chair." not in request.text:
            return researcher(request)
        return "So it is [cite:1]." if request.tool_results else calling(("research", {"question": "How long?"}))

    model.script(answer)
    roles = [having("research")[0] | {"documents": False}]
    session = clerk(api, roles=roles, batch_id=new_batch(api)["id"])
    ((child,), (said,)) = children(api, session), messages(api, session)
    assert (child["kind"], child["status"], said["content"]) == ("research", "completed", "So it is [1].")
    assert said["citations"][0]["quote"] == api.run(child)["report"]["citations"][0]["quote"]
    assert_exact(api, said)
    rewritten = {"message_id": said["id"], "content": "Still so [1]."}
    assert messages(api, api.post(f"/api/sessions/{session['id']}/branch", rewritten))[0]["citations"]

    session = clerk(api, roles=roles)
    assert "no documents" in tool_calls(api, session)[0]["result"] and api.events(session, "warning")


def test_a_flow_must_be_there_and_open_when_it_is_named_started_and_called(api, outsider, model):
    theirs, one = helper(outsider, "Secret"), [{"speaker": "a"}]
    for entry in ("flow:Secret", f"flow:{theirs['id']}", "flow:"):
        assert entry in api.post("/api/flows", flow_of(one, having(entry)), expect=400)["error"]["message"]
    share = outsider.share(theirs, api, kind="flow")
    twins = [helper(api, "Twin") for _ in range(2)]
    assert twins[0]["id"] in api.post("/api/flows", flow_of(one, having("flow:Twin")), expect=400)["error"]["message"]
    listed = {tool["name"] for tool in api.all("/api/tools")}
    assert {"research", "flow:Debate", f"flow:{theirs['id']}", f"flow:{twins[0]['id']}"} <= listed

    tools = [entry := f"flow:{theirs['id']}", "research", "flow:Debate"]
    session = start(api, one, roles=having(*tools))
    exported = api.http.get(f"/api/flows/{session['flow_id']}", headers={"Accept": "application/yaml"}).text
    again = api.http.post("/api/flows", content=exported, headers={"Content-Type": "application/yaml"})
    assert again.json()["roles"][0]["tools"] == tools
    outsider.delete(f"/api/shares/{share['id']}")
    refused = api.post("/api/sessions", {"flow_id": session["flow_id"], "topic": "Tea"}, expect=400)
    assert entry in refused["error"]["message"]
    model.reply(calling((entry, {"topic": "Tell."})), "Then not.")
    assert step(api, session)["message"]["content"] == "Then not."
    assert "no longer shared" in tool_calls(api, session)[0]["result"] and not children(api, session)


def test_a_flow_that_calls_itself_ends(api, model):
    flow = helper(api)
    api.patch(f"/api/flows/{flow['id']}", {"roles": [{"name": "c", "tools": ["flow:Critic"]}]})
    model.script(lambda request: "Done." if request.tool_results else calling(("flow:Critic", {"topic": "Again"})))
    session = api.post("/api/sessions", {"flow_id": flow["id"], "topic": "Tea", "autoplay": True}, wait=60)
    assert (session["status"], session["usage"]["calls"]) == ("completed", 8)


def test_a_step_stops_at_a_childs_gate_and_a_colleague_keeps_their_branch_of_the_child(api, outsider, model):
    helper(api, human=True)
    model.reply(calling(("flow:Critic", {"topic": "Well?"})), "Thanks.")
    session = start(api, [{"speaker": "a"}], roles=having("flow:Critic"))
    gate = step(api, session)["gate"]
    child = {"id": gate["run_id"]}
    assert session["id"] in step(api, child, expect=409)["error"]["message"]
    api.post(f"/api/gates/{gate['id']}", {"text": "Fine."})
    api.settle(session, "completed")
    assert tool_calls(api, session)[0]["result"] == "Fine."
    api.share(session, outsider, "edit")
    branch = outsider.post(f"/api/sessions/{child['id']}/branch", {"message_id": messages(api, child)[0]["id"]})
    assert contents(outsider, branch) == ["Fine."]


def test_a_tool_server_keeps_the_name_research(deploy, model, tmp_path):
    api = deploy(LOOPWRIGHT_MCP=mcp_file(tmp_path, research=mcp_server.entry(tmp_path))).api()
    model.reply(calling(("research.echo", {"text": "Hi"})), "Done.")
    session = clerk(api, roles=having("research"))
    assert [(call["server"], call["status"]) for call in tool_calls(api, session)] == [("research", "done")]
    assert "research" not in [tool["name"] for tool in api.all("/api/tools")]


def test_a_message_after_the_last_prompt_gets_one_more_turn_and_its_place_in_the_exports(api, model):
    helper(api)
    roles = [{"name": "a"}, {"name": "b", "tools": ["flow:Critic"]}]
    late = [calling(("flow:Critic", {"topic": "Shorter?"})), "Yes.", "Short."]
    model.reply("One.", Answer("Long.", hold=(hold := Event())), *late)
    session = start(api, looping(1), roles=roles, autoplay=True)
    model.wait_for(2)
    api.say(session, "Be brief.")
    hold.set()
    assert api.settle(session, "completed")["executed_steps_count"] == 3
    said = [(message["speaker"], message["content"], message["loop_iteration"]) for message in messages(api, session)]
    assert said == [("a", "One.", 1), ("b", "Long.", 1), ("b", "Short.", None)]
    assert "Be brief." in model.requests[2].text and "reply" not in [log["kind"] for log in api.steps(session)]
    text = api.http.get(f"/api/sessions/{session['id']}/export.md").text
    places = [text.index(part) for part in ("One.", f"from {api.user.username}\n\nBe brief.", "Long.", "b · In reply")]
    assert places == sorted(places)
    (remark,) = api.get(f"/api/sessions/{session['id']}/export.json")["steering"]
    assert (remark["turn"], remark["author_name"], remark["text"]) == (2, api.user.username, "Be brief.")
    rewritten = {"message_id": messages(api, session)[-1]["id"], "content": "Mine."}
    branch = api.post(f"/api/sessions/{session['id']}/branch", rewritten, wait=60)
    assert (branch["status"], contents(api, branch)) == ("completed", ["One.", "Long.", "Mine."])


def test_the_extra_turn_is_a_models_and_keeps_its_schema(api, model):
    model.reply('{"fine": true}', '{"fine": false}')
    roles = [{"name": "a"}, {"name": "b", "human": True}]
    session = clerk(api, [{"speaker": "a", "output": VERDICT}, {"speaker": "b"}], roles=roles)
    api.say(session, "Look again.")
    assert api.decide(session, text="Bye.")["result"] == {"fine": False}
    assert [message["speaker"] for message in messages(api, session)] == ["a", "b", "a"]


def test_a_session_of_people_alone_takes_no_message_too_long_for_the_model_that_answers_it(api):
    roles = [{"name": "a", "human": True}]
    session = start(api, [{"speaker": "a"}], roles=roles, autoplay=True, wait=60, model="openai:small")
    assert "more briefly" in api.say(session, "word " * 1000, expect=400)["error"]["message"]

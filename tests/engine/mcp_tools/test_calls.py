"""Calls over stdio and HTTP, to servers that work, die, stall and change."""

import asyncio
import json
import os
import signal
import sys
import time

import pytest

from engine.tools import mcp
from tests.support.servers.mcp_server import TOOLS, HttpServer, entry, lines

pytestmark = pytest.mark.once


@pytest.fixture
def http(tmp_path):
    server = HttpServer(tmp_path)
    yield server
    server.stop()


@pytest.fixture(params=["stdio", "http"])
def server(request, set_up, tmp_path):
    if request.param == "stdio":
        return set_up(entry(tmp_path))
    return set_up({"url": request.getfixturevalue("http").url, "read_only": "annotated"})


class Start:
    count = 0

    async def __call__(self):
        self.count += 1


async def process_of(server):
    return json.loads((await mcp.call_tool(server, "process", {})).text)


def ends(pid):
    for _ in range(500):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.01)
    return False


async def test_every_page_of_tools_is_listed_and_each_can_be_called(server, tmp_path):
    tools = (await mcp.list_tools(server)).tools
    assert [tool.full_name for tool in tools] == [f"books.{name}" for name in TOOLS]
    assert [tool.name for tool in tools if not tool.read_only] == ["append"]
    assert tools[0].argument_problems({"line": 7}) == ["line: 7 is not of type 'string'"]

    async def sending():
        assert not lines(tmp_path / "ledger.txt")

    added = await mcp.call_tool(server, "append", {"line": "é <b>"}, fingerprint=tools[0].fingerprint, sending=sending)
    assert added == mcp.ToolResult("Added é <b>")
    said = await asyncio.gather(*(mcp.call_tool(server, "echo", {"text": str(n), "sleep": 0.05}) for n in range(12)))
    assert [result.text for result in said] == [str(n) for n in range(12)]


@pytest.mark.parametrize(("read_only", "free"), [([], []), (["read", "append"], ["append", "read"])])
async def test_a_servers_own_hints_count_only_if_the_operator_says_so(set_up, tmp_path, read_only, free):
    server = set_up(entry(tmp_path, read_only=read_only))
    assert [tool.name for tool in (await mcp.list_tools(server)).tools if tool.read_only] == free
    with pytest.raises(mcp.ToolChanged, match="without approval"):
        await mcp.call_tool(server, "echo", {"text": "a"})
    assert not lines(tmp_path / "calls.txt")


async def test_a_result_is_bounded_text(server):
    async def result_of(**answer):
        return await mcp.call_tool(server, "raw", answer)

    long = await mcp.call_tool(server, "echo", {"text": "ab\x00", "times": 1_000_000})
    assert (len(long.text), long.cut, long.text[:3]) == (200_000, True, "ab\ufffd") and "3,000,000" in long.text
    content = [
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///a", "text": "Inside"}},
        {"type": "resource_link", "uri": "file:///b", "name": "b"},
    ]
    assert (await result_of(result={"content": content, "structuredContent": {"n": 1}})).text.splitlines() == [
        "[Content of the type image/png was left out: only text is passed on.]",
        "Inside",
        "[A link to b: file:///b]",
        '{"n": 1}',
    ]
    failed = {"content": [{"type": "text", "text": "No such file"}], "isError": True}
    assert await result_of(result=failed) == mcp.ToolResult("No such file", is_error=True)
    assert await result_of(error={"code": -32602, "message": "Bad path"}) == mcp.ToolResult("Bad path", is_error=True)
    with pytest.raises(mcp.NoAnswer, match="not MCP"):
        await result_of(result={"content": 7})


@pytest.mark.parametrize(
    ("texts", "structured", "shown"),
    [
        (["Found 1 order."], {"orders": [{"id": "é7"}]}, 'Found 1 order.\n{"orders": [{"id": "é7"}]}'),
        ([""], {"n": 1}, '{"n": 1}'),
        ([], {}, "{}"),
        (['{"n": 1}'], {"n": 1, "more": 2}, '{"n": 1}\n{"n": 1, "more": 2}'),
        (['{"n": 1}'], {"n": True}, '{"n": 1}\n{"n": true}'),
        (["7"], {"overdue": 7}, '7\n{"overdue": 7}'),
        (["Found.", '{ "b":2, "a":1 }'], {"a": 1, "b": 2}, 'Found.\n{ "b":2, "a":1 }'),
        (["Dear Ann"], {"content": "Dear Ann"}, "Dear Ann"),
        (["1", "2"], {"result": [1, 2]}, "1\n2"),
    ],
)
async def test_structured_content_is_shown_unless_the_text_holds_it(set_up, http, texts, structured, shown):
    result = {"content": [{"type": "text", "text": text} for text in texts], "structuredContent": structured}
    assert (
        await mcp.call_tool(set_up({"url": http.url, "read_only": ["raw"]}), "raw", {"result": result})
    ).text == shown


@pytest.mark.parametrize("modern", [False, True])
async def test_a_flawed_tool_costs_at_most_itself(server, tmp_path, modern):
    if modern:
        (tmp_path / "modern").touch()
    flawed = {
        "empty": {"inputSchema": {}},
        "bare": {"description": 7},
        "nulls": {"inputSchema": {"type": "object", "properties": [], "required": None, "$schema": 1}},
        "trimmings": {"inputSchema": {}, "outputSchema": {"type": "list"}, "icons": 1, "annotations": "read-only"},
        "may_wait": {"inputSchema": {}, "execution": {"taskSupport": "optional"}},
    }
    unusable = {
        "task": {"inputSchema": {"type": "object"}, "execution": {"taskSupport": "required"}},
        "word": {"inputSchema": {"type": "string"}},
        "nameless": {"name": ["a"]},
        "header": {"inputSchema": {"properties": {"a": {"type": "string", "x-mcp-header": "not a token"}}}},
    }
    (tmp_path / "tools.json").write_text(json.dumps(flawed | unusable))
    offer = await mcp.list_tools(server)
    assert [tool.name for tool in offer.tools] == [*TOOLS, *flawed, *([] if modern else ["header"])]
    assert [tool.problem for tool in offer.left_out] == [
        "The tool books.task is left out: it runs only as an MCP task, which Loopwright does not start.",
        "The tool books.word is left out: its inputSchema does not describe an object.",
        "The tool books.? is left out: it has no name.",
        *(["The tool books.header is left out: its x-mcp-header annotations are not valid."] if modern else []),
    ]
    assert not any(tool.read_only for tool in offer.tools if tool.name in flawed)
    assert (await mcp.call_tool(server, "empty", {"a": 1}, sending=Start())).text == '{"a": 1}'


async def test_a_server_that_is_not_done_gets_its_state_back_until_it_is(server, tmp_path):
    (tmp_path / "modern").touch()
    start = Start()
    assert (await mcp.call_tool(server, "append", {"line": "a", "legs": 3}, sending=start)).text == "Added a"
    assert (start.count, lines(tmp_path / "ledger.txt")) == (1, ["a"])
    asking = {"resultType": "input_required", "requestState": "1", "inputRequests": {"a": {"method": "roots/list"}}}
    assert "asked for more input" in (await mcp.call_tool(server, "raw", {"result": asking})).text
    with pytest.raises(mcp.NoAnswer, match="it was not done after 1 s"):
        await mcp.call_tool(server.model_copy(update={"timeout": 1}), "echo", {"text": "a", "legs": 10**6})


async def test_a_call_that_dies_midway_is_in_doubt_and_is_not_sent_again(server, tmp_path):
    with pytest.raises(mcp.NoAnswer, match=r"books.append was sent and not answered: (its process ended|the conn)"):
        await mcp.call_tool(server, "append", {"line": "once", "die": True}, sending=Start())
    assert (await mcp.call_tool(server, "read", {})).text == "once"


async def test_an_error_that_may_mean_a_lost_call_leaves_only_a_write_in_doubt(set_up, tmp_path):
    error = {"error": {"code": -32000, "message": "No luck"}}
    assert await mcp.call_tool(set_up(entry(tmp_path)), "raw", error) == mcp.ToolResult("No luck", is_error=True)
    with pytest.raises(mcp.NoAnswer, match="answered with the error -32000"):
        await mcp.call_tool(set_up(entry(tmp_path, read_only=[])), "raw", error, sending=Start())
    with pytest.raises(mcp.NoAnswer, match="its process ended"):
        await mcp.call_tool(set_up(entry(tmp_path)), "echo", {"die": True})


async def test_a_huge_answer_over_http_is_not_read_whole(set_up, http, monkeypatch):
    monkeypatch.setattr("engine.tools.mcp.transports.MAX_ANSWER_BYTES", 2**20)
    server = set_up({"url": http.url, "read_only": ["echo"]})
    with pytest.raises(mcp.NoAnswer, match="it sent over 1 MB"):
        await mcp.call_tool(server, "echo", {"text": "ab", "times": 2**20})
    assert (await mcp.call_tool(server, "echo", {"text": "ab"})).text == "ab"


async def test_a_gateways_error_is_no_answer(set_up, http):
    http.behind_gateway = True
    with pytest.raises(mcp.NoAnswer, match="HTTP 502"):
        await mcp.call_tool(set_up({"url": http.url}), "append", {"line": "a", "die": True}, sending=Start())


async def test_a_slow_call_ends_at_its_deadline_and_spoils_no_other(server):
    server = server.model_copy(update={"timeout": 1})
    with pytest.raises(mcp.NoAnswer, match="silent for 1 s"):
        await mcp.call_tool(server, "echo", {"text": "late", "sleep": 30})
    assert (await mcp.call_tool(server, "echo", {"text": "now"})).text == "now"


async def test_a_silent_server_is_sent_nothing_and_is_used_again_when_it_answers(server, tmp_path):
    hasty, start = server.model_copy(update={"start_timeout": 0.3}), Start()
    (tmp_path / "silent").touch()
    assert "not answered yet" in mcp.survey([hasty], wait=0.01)[0].problem
    with pytest.raises(mcp.ServerDown, match=r"books is not available: it was silent for 0.3 s"):
        await mcp.call_tool(hasty, "append", {"line": "a"}, sending=start)
    (tmp_path / "silent").unlink()
    assert ((await mcp.call_tool(server, "read", {})).text, start.count) == ("", 0)


@pytest.mark.parametrize(
    ("change", "says"),
    [(None, "no longer has"), (TOOLS["append"] | {"inputSchema": {"type": "object"}}, "has changed")],
)
async def test_an_approval_does_not_hold_for_a_changed_tool(server, tmp_path, change, says):
    [append, *_], start = (await mcp.list_tools(server)).tools, Start()
    (tmp_path / "tools.json").write_text(json.dumps({"append": change}))
    with pytest.raises(mcp.ToolChanged, match=says):
        await mcp.call_tool(server, "append", {"line": "a"}, fingerprint=append.fingerprint, sending=start)
    assert (start.count, lines(tmp_path / "calls.txt")) == (0, [])


async def test_an_approval_holds_across_a_new_key_but_not_for_another_server_of_the_same_name(set_up, tmp_path, http):
    [append, *_] = (await mcp.list_tools(set_up(entry(tmp_path)))).tools
    approved = {"fingerprint": append.fingerprint, "sending": Start()}
    await mcp.call_tool(set_up(entry(tmp_path, env={"KEY": "new"})), "append", {"line": "a"}, **approved)
    with pytest.raises(mcp.ToolChanged):
        await mcp.call_tool(set_up({"url": http.url}), "append", {"line": "b"}, **approved)
    assert lines(tmp_path / "ledger.txt") == ["a"]


async def test_a_start_that_cannot_be_committed_sends_nothing(server, tmp_path):
    async def sending():
        raise LookupError

    with pytest.raises(LookupError):
        await mcp.call_tool(server, "append", {"line": "a"}, sending=sending)
    assert (await mcp.call_tool(server, "read", {})).text == ""


async def test_one_process_serves_all_without_our_keys_and_is_replaced_when_it_dies(set_up, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    monkeypatch.setenv("BOOKS_KEY", "theirs")
    server = set_up(entry(tmp_path, env={"KEY": "${BOOKS_KEY}"}))
    first, second = await asyncio.gather(process_of(server), process_of(server))
    assert first == second and first["env"]["KEY"] == "theirs" and "ours" not in first["env"].values()
    os.kill(first["pid"], signal.SIGKILL)
    assert ends(first["pid"])
    again = await process_of(server)
    mcp.disconnect()
    assert ends(again["pid"])


async def test_a_cancelled_call_lets_its_connection_close(set_up, tmp_path):
    server = set_up(entry(tmp_path))
    pid = (await process_of(server))["pid"]
    for pause in (0, 0.2):
        call = asyncio.create_task(mcp.call_tool(server, "echo", {"text": "a", "sleep": 30}))
        await asyncio.sleep(pause)
        call.cancel()
        await asyncio.wait([call])
    await mcp.list_tools(set_up(entry(tmp_path, timeout=5)))
    assert ends(pid)


async def test_an_http_server_that_was_restarted_is_joined_again(set_up, tmp_path):
    first = HttpServer(tmp_path)
    server = set_up({"url": first.url, "read_only": ["read"]})
    await mcp.list_tools(server)
    first.session = "forgotten"
    await mcp.call_tool(server, "append", {"line": "a"}, sending=Start())
    first.stop()
    with pytest.raises(mcp.ServerDown, match="nothing answers at its address"):
        await mcp.call_tool(server, "read", {})
    second = HttpServer(tmp_path, first.server_port)
    assert (await mcp.call_tool(server, "read", {})).text == "a"
    second.stop()


def test_a_key_goes_in_a_header(set_up, http):
    http.key = "right"
    [wrong] = mcp.survey([set_up({"url": f"{http.url}?secret", "headers": {"Authorization": "Bearer secret"}})])
    assert "refused access (HTTP 401)" in wrong.problem and "secret" not in repr(wrong)
    assert mcp.survey([set_up({"url": http.url, "headers": {"Authorization": "Bearer right"}})])[0].tools


@pytest.mark.parametrize(
    ("broken", "says", "detail"),
    [
        ({"command": "no-such-program"}, "its command cannot be used (No such file or directory)", ""),
        ({"command": sys.executable, "cwd": "missing"}, "its folder cannot be used", ""),
        ({"command": sys.executable, "args": ["-c", "exit('Bad key sk-1')"]}, "its process ended", "Bad key sk-1"),
    ],
)
def test_a_server_that_cannot_start_says_why_and_keeps_its_log_for_the_operator(set_up, broken, says, detail):
    [offer] = mcp.survey([set_up(broken)], wait=None)
    assert says in offer.problem and "sk-1" not in offer.problem and offer.detail == detail

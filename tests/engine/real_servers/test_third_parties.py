"""The real filesystem and time servers."""

import pytest

from engine.tools import mcp
from tests.support.flows import contents
from tests.support.tools import calling, clerk, statuses

pytestmark = pytest.mark.slow

TO_TOKYO = {"source_timezone": "UTC", "time": "09:30", "target_timezone": "Asia/Tokyo"}


async def test_their_schemas_can_be_checked_and_their_errors_are_results(third_parties):
    servers = mcp.read_servers(third_parties)
    try:
        tools = {tool.full_name: tool for offer in mcp.survey(servers.values(), wait=None) for tool in offer.tools}
        assert tools["files.read_text_file"].read_only and not tools["files.write_file"].read_only
        assert tools["files.write_file"].argument_problems({"path": "a"}) == [
            "the value: 'content' is a required property"
        ]
        read = await mcp.call_tool(servers["files"], "read_text_file", {"path": "agenda.txt"})
        assert read == mcp.ToolResult("Call Tōkyō at 09:30 UTC.")
        missing = await mcp.call_tool(servers["files"], "read_text_file", {"path": "none.txt"})
        assert missing.is_error and "ENOENT" in missing.text
        assert "T18:30:00+09:00" in (await mcp.call_tool(servers["time"], "convert_time", TO_TOKYO)).text
        nowhere = await mcp.call_tool(servers["time"], "convert_time", TO_TOKYO | {"target_timezone": "Nowhere"})
        assert nowhere.is_error and "Nowhere" in nowhere.text
    finally:
        mcp.disconnect()


def test_a_flow_reads_converts_and_writes_after_an_approval_that_outlives_a_crash(
    deploy, model, third_parties, tmp_path
):
    server, note = deploy(LOOPWRIGHT_MCP=third_parties), tmp_path / "desk" / "note.txt"
    api = server.api()
    model.reply(
        calling(("files.read_text_file", {"path": "agenda.txt"}), ("time.convert_time", TO_TOKYO)),
        calling(("files.write_file", {"path": "note.txt", "content": "18:30 in Tōkyō"})),
        "Noted.",
    )
    secretary = {"name": "a", "prompt": "You keep the diary.", "tools": ["files", "time.convert_time"]}
    session = clerk(api, roles=[secretary], model="anthropic:scripted")
    assert (session["gate"]["content"]["tool"], note.exists()) == ("write_file", False)
    agenda, converted = model.requests[1].tool_results
    assert agenda == "Call Tōkyō at 09:30 UTC." and "T18:30:00+09:00" in converted
    server.restart()
    assert api.decide(session, "approve")["status"] == "completed"
    assert note.read_text("utf-8") == "18:30 in Tōkyō"
    assert (statuses(api, session), contents(api, session), model.refused) == (["done"] * 3, ["Noted."], [])

"""No server can hold a call, or fill memory, without end."""

import pytest

from engine import llm
from engine.llm.hosted import streams
from tests.engine.llm.test_calls import until
from tests.engine.llm.test_faults import SSE
from tests.support.model_server import Answer, Refusal


async def test_an_endless_reply_is_cut_counted_and_hung_up_on(server, each_protocol):
    server.reply(Answer("Once", endless=" more" * 100))
    reply = await each_protocol(max_tokens=100)
    assert reply.cut and reply.text.startswith("Once more") and "past its limit of 100" in reply.warnings[0]
    assert reply.usage.estimated and reply.usage.output_tokens > len(reply.text) / 4
    await until(lambda: server.requests[0].aborted)


async def test_keep_alives_alone_do_not_hold_a_call(server, each_protocol, monkeypatch):
    await each_protocol()
    monkeypatch.setenv("LOOPWRIGHT_MODEL_TIMEOUT", "1")
    monkeypatch.setattr(streams, "KEPT_ALIVE_TIMEOUTS", 0.3)
    server.reply(Answer("Hm", endless="", interval=0.02))
    with pytest.raises(llm.TryAgain, match=r"keep-alives alone.*LOOPWRIGHT_MODEL_TIMEOUT"):
        await each_protocol()


async def test_a_trickle_ends_at_the_deadline(server, openai, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_MODEL_DEADLINE", "0.5")
    server.reply(Answer(endless="a", interval=0.02))
    with pytest.raises(llm.TryAgain, match=r"did not finish within 0.5 s.*LOOPWRIGHT_MODEL_DEADLINE"):
        await openai()


@pytest.mark.parametrize("headers", [SSE, {}], ids=["line", "body"])
async def test_a_huge_event_is_refused_before_it_is_read_whole(server, openai, headers):
    promised = {"content-length": 50 * 2**20}
    server.reply(Refusal(200, b"data: " * bool(headers) + b"x" * (streams.MAX_EVENT_BYTES + 1), headers | promised))
    with pytest.raises(llm.GiveUp, match="far more data"):
        await openai()


async def test_only_the_start_of_a_huge_error_is_read(server, ask):
    server.reply(Refusal(503, b"Busy " * 200_000, {"content-length": 50 * 2**20}))
    with pytest.raises(llm.TryAgain, match="Busy Busy"):
        await ask()

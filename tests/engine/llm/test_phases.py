"""A reply that has several messages or blocks: what is the answer, and what is sent back."""

import json

import pytest

from engine import llm
from tests.engine.llm.conftest import Caller
from tests.support.model_server import Answer, Refusal

SAID, EDIT = "I'll round the totals.", "app.py\n```python\ntotal = round(total)\n```"
TOOLS = (llm.Tool("now", "The time.", {"type": "object"}),)


@pytest.fixture
def gpt():
    return Caller("openai", "api=responses", "gpt-6.2-sol")


def message(text, **fields):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **fields}


def phases(request):
    return [item.get("phase") for item in request.messages if item.get("role") == "assistant"]


async def test_commentary_is_kept_apart_from_the_answer(server, gpt):
    server.reply(Answer(EDIT, commentary=SAID, reasoning="Hm."))
    reply = await gpt()
    assert (reply.text, "".join(gpt.streamed), reply.reasoning) == (EDIT, EDIT, f"Hm.\n\n{SAID}")


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "text"),
    [
        ("commentary", "final_answer", EDIT),
        ("a_later_phase", None, EDIT),
        ("final_answer", "commentary", SAID),
        (None, None, f"{SAID}\n\n{EDIT}"),
    ],
)
async def test_the_finished_messages_decide_and_two_never_share_a_line(server, gpt, streams, first, second, text):
    whole = {"status": "completed", "output": [message(SAID, phase=first), message(EDIT, phase=second)]}
    events = [{"type": "response.output_text.delta", "delta": piece} for piece in (SAID, EDIT)]
    events.append({"type": "response.completed", "response": whole})
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    server.reply(Refusal(200, stream, {"content-type": "text/event-stream"}) if streams else Refusal(200, whole))
    assert (await gpt()).text == text


async def test_commentary_alone_is_no_answer(server, gpt):
    server.reply(Answer(commentary=SAID, usage=(30, 7)), Answer(commentary=SAID, finish="length"))
    with pytest.raises(llm.TryAgain, match="stopped before its answer") as caught:
        await gpt()
    assert caught.value.usage == llm.Usage(30, 7)
    with pytest.raises(llm.GiveUp, match="max_output"):
        await gpt()


async def test_each_earlier_turn_goes_back_with_its_phase(server, gpt):
    server.reply(Answer(commentary=SAID, tool_calls=[("now", {})]))
    reply = await gpt(tools=TOOLS)
    assert reply.text == SAID
    turns = [
        llm.ChatMessage("user", "Look."),
        llm.ChatMessage("assistant", reply.text, reply.tool_calls, reply.verbatim),
        llm.ChatMessage("tool", "Noon.", tool_call_id=reply.tool_calls[0].id),
        llm.ChatMessage("assistant", "It is noon."),
        llm.ChatMessage("user", "Thanks."),
    ]
    others = [Caller("openai", "api=responses", name).model for name in ("gpt-5.3-codex", "gpt-4.1")]
    server.reply("Fine.", "Fine.", "Fine.", Refusal(400, "Unknown parameter: 'input[2].phase'."))
    server.requests.clear()
    for model in (gpt.model, *others, others[0]):
        await llm.complete(model, llm.Request(turns, 100, tools=TOOLS), print)
    phased, plain = ["commentary", "final_answer"], [None, None]
    assert list(map(phases, server.requests)) == [phased, phased, plain, phased, plain]


async def test_anthropics_text_on_each_side_of_its_reasoning_does_not_share_a_line(server, caller):
    ask = caller("anthropic")
    server.reply(Answer(EDIT, commentary=SAID, reasoning="Hm."), Answer(" Now.", commentary=SAID))
    assert (await ask()).text == "".join(ask.streamed) == f"{SAID}\n\n{EDIT}"
    assert (await ask()).text == f"{SAID} Now."

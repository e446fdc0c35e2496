import pytest

from tests.support.model_server import Answer


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 100])
async def test_think_tags_are_found_however_they_are_split(server, openai, size):
    text = "\n<think>Is `</think>` a tag?</think>\n\nYes, <b>it</b> is."
    server.reply(Answer(chunks=[text[start : start + size] for start in range(0, len(text), size)]))
    reply = await openai()
    assert (reply.text, reply.reasoning) == ("Yes, <b>it</b> is.", "Is `</think>` a tag?")
    assert "".join(openai.streamed) == reply.text


@pytest.mark.parametrize("tag", ["thought", "think"])
async def test_gemmas_own_tag_is_reasoning_for_gemma_alone(server, caller, tag):
    text = f"<{tag}>2 + 2</{tag}>Four."
    server.script(lambda request: Answer(text, chunks=len(text)))
    gemma = caller("gemini", name="gemma-4-31b-it")
    reply = await gemma()
    assert (reply.text, reply.reasoning, "".join(gemma.streamed)) == ("Four.", "2 + 2", "Four.")
    assert (await caller("gemini")()).text == (text if tag == "thought" else "Four.")


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_a_reasoning_field_is_kept_apart(server, each_protocol, field):
    ask = each_protocol
    server.reply(Answer("Four.", reasoning="2 + 2", reasoning_field=field))
    reply = await ask()
    assert (reply.text, reply.reasoning, "".join(ask.streamed)) == ("Four.", "2 + 2", "Four.")


@pytest.mark.parametrize(
    ("reasoning", "joint"),
    [("Hm.", "\n</think>\n\n"), ("Hm.", "</think>"), ('A 5" nail', "</think>\n"), ("```\nx\n```", "\n</think>")],
)
async def test_a_lone_closing_tag_ends_reasoning_only_for_a_model_known_to_write_so(server, caller, reasoning, joint):
    text = f"{reasoning}{joint}Four."
    server.script(lambda request: text)
    for known in (caller("openai", name="DeepSeek-R1"), caller("openai", "opens_think=yes")):
        reply = await known()
        assert (reply.text, reply.reasoning) == ("Four.", reasoning)
    for other in (caller("openai"), caller("openai", "opens_think=no", name="qwq")):
        assert [(await other()).text for _ in range(3)] == [text] * 3


async def test_a_lone_closing_tag_stays_once_the_server_has_set_reasoning_apart(server, caller):
    server.reply(Answer("It ends with </think>\nand goes on.", reasoning="Hm."))
    assert (await caller("openai", "opens_think=yes")()).text == "It ends with </think>\nand goes on."


async def test_a_model_that_sends_only_the_closing_tag_is_remembered_until_it_stops(server, caller):
    openai = caller("openai", "opens_think=yes")
    server.reply("Hm.</think>Zero.", "Hm.</think>One.", "Hm, hm.</think>Two.", "Three.", Answer(chunks=["Fo", "ur."]))
    await openai()
    await openai()
    assert (await openai()).text == "".join(openai.streamed) == "Two."
    assert (await openai()).text == "".join(openai.streamed) == "Three."
    await openai()
    assert openai.streamed == ["Fo", "ur."]


@pytest.mark.parametrize(
    "text",
    [
        'parse.py\n```python\nreply.split("</think>")\n```\n',
        "````md\n```\n</think>\n```\n````",
        "```\n<think>\nan example\n</think>\n```",
        "Strip `</think>` first.",
        "The tag </think> ends it.",
        "    </think>\n",
        "END = '</think>'",
        '{"code": "a</think>b"}',
        "Models write <think>this</think>first.",
        "<thing>",
        "<th",
    ],
)
async def test_a_tag_in_the_answer_stays(server, caller, text):
    openai = caller("openai", "opens_think=yes")
    server.reply(Answer(text, chunks=len(text)))
    reply = await openai()
    assert (reply.text, reply.reasoning, "".join(openai.streamed)) == (text, "", text)

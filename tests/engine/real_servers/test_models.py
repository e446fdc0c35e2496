"""Each protocol against a real server, with the starter model."""

import pytest

from engine import llm
from tests.support.servers.real_models import CONTEXT, LlamaServer, Ollama, convert

pytestmark = pytest.mark.slow

STOCK = llm.Tool(
    "depot.stock",
    "How many of an item are in stock.",
    {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]},
)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    yield (path := convert(tmp_path_factory.mktemp("weights") / "smol.gguf"))
    path.unlink()


@pytest.fixture(scope="module")
def llama(weights):
    with LlamaServer(weights) as server:
        yield server


@pytest.fixture(scope="module")
def ollama(weights):
    with Ollama(weights) as server:
        yield server


def served(entry, server):
    return llm.parse_models(f"{entry}&url={server.url}/v1&context={CONTEXT}")[0]


@pytest.fixture(params=["openai:smol?api=chat", "openai:smol?api=responses", "anthropic:smol?", "ollama:smol?"])
def real(request):
    return served(request.param, request.getfixturevalue("ollama" if "ollama" in request.param else "llama"))


def ask(model, messages, max_tokens=48, **options):
    messages = [llm.ChatMessage("user", messages)] if isinstance(messages, str) else messages
    return llm.complete(model, llm.Request(messages, max_tokens, temperature=0, **options), lambda text: None)


def example(item, count):
    """So small a model calls a tool only after it has seen it done."""
    return [
        llm.ChatMessage("user", f"How many {item} are in stock?"),
        llm.ChatMessage("assistant", "", (llm.ToolCall(item, STOCK.name, {"item": item}),)),
        llm.ChatMessage("tool", str(count), tool_call_id=item),
        llm.ChatMessage("assistant", f"There are {count} {item} in stock."),
    ]


async def test_a_tool_call_makes_a_round_trip(real):
    talk = [*example("apples", 12), *example("pears", 30), llm.ChatMessage("user", "How many lemons are in stock?")]
    reply = await ask(real, talk, tools=(STOCK,))
    [call] = reply.tool_calls
    assert call.name == STOCK.name and call.arguments["item"].startswith("lemon")
    talk.append(llm.ChatMessage("assistant", reply.text, reply.tool_calls, reply.verbatim))
    talk.append(llm.ChatMessage("tool", "57", tool_call_id=call.id))
    answer = await ask(real, talk, tools=(STOCK,))
    assert "57" in answer.text and not (answer.tool_calls or answer.warnings or answer.usage.estimated)
    assert answer.usage.input_tokens > reply.usage.input_tokens > 200


async def test_a_reply_at_the_limit_is_cut(real):
    reply = await ask(real, "Write a very long story about a fox.", 16)
    assert (reply.cut, reply.usage.output_tokens) == (True, 16)


async def test_a_prompt_that_does_not_fit_is_refused_and_not_cut(real):
    with pytest.raises(llm.FitSmaller):
        await ask(real, "one two three " * CONTEXT)


async def test_ollama_as_an_openai_server_is_not_left_to_drop_a_turn(ollama):
    [model] = llm.parse_models(f"openai:smol?url={ollama.url}/v1")
    talk = [llm.ChatMessage("user", "one two three " * 1400), llm.ChatMessage("assistant", "Four.")]
    for is_sent in (True, False):
        with pytest.raises(llm.FitSmaller) as caught:
            await ask(model, [*talk, llm.ChatMessage("user", "And then?")], 4)
        assert (caught.value.context, bool(caught.value.usage)) == (4096, is_sent)
    assert (await ask(model, "Hello.", 4)).text


@pytest.mark.parametrize(("entry", "server"), [("openai:smol?", "llama"), ("ollama:smol?", "ollama")])
async def test_a_schema_holds_the_reply(request, entry, server):
    schema = {"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]}
    reply = await ask(served(entry, request.getfixturevalue(server)), "Is the tea ready?", schema=schema)
    assert not llm.value_problems(llm.last_json_object(reply.text), schema)


async def test_ollama_names_its_models_when_one_is_unknown(ollama):
    problem = await llm.check(served("ollama:smoll?", ollama))
    assert "ollama pull smoll" in problem and "It offers smol:latest" in problem

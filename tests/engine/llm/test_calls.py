import asyncio
import subprocess
import sys
import threading

import pytest

from engine import llm
from engine.llm.endpoints import find_endpoint
from engine.llm.registry import PROVIDERS
from tests.support.model_server import Answer, ModelServer, Refusal


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("openai", "/v1/chat/completions"),
        ("gemini", "/v1beta/openai/chat/completions"),
        ("anthropic", "/v1/messages"),
    ],
)
async def test_each_provider_streams_a_reply_with_its_own_key(server, caller, monkeypatch, provider, path):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", " own-key\n")
    server.reply(Answer(chunks=["Good ", "day, ", "世界\u2028!"], usage=(12, 5)))
    ask = caller(provider)

    assert await ask(temperature=0.3) == llm.Reply("Good day, 世界\u2028!", llm.Usage(12, 5))
    assert ask.streamed == ["Good ", "day, ", "世界\u2028!"]
    [sent] = server.requests
    assert (sent.path, sent.model) == (path, ask.model.name)
    assert sent.headers["authorization"] == "Bearer own-key"
    assert sent.messages == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
    assert (sent.body["max_tokens"], sent.body["temperature"]) == (100, 0.3)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "ollama"])
async def test_a_server_of_ones_own_needs_no_key_and_gets_no_other_providers(server, caller, monkeypatch, provider):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    if provider != "openai":
        monkeypatch.setenv("OPENAI_ORG_ID", "secret-org")
    assert (await caller(provider)()).text == "Reply 1"
    assert "secret" not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("host", "root"),
    [
        ("box", "http://box:11434"),
        (":99", "http://127.0.0.1:99"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://box:99/", "http://box:99"),
        ("https://me:pw@box/llm/v1", "https://me:pw@box/llm"),
        ("ollama.com", "https://ollama.com"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::]:99", "http://[::1]:99"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(caller, monkeypatch, host, root):
    """Nothing is sent."""
    monkeypatch.setenv("OLLAMA_HOST", host)
    endpoint = find_endpoint(caller("ollama").model)
    assert (endpoint.url_of("/api/chat"), endpoint.url_of("/embeddings")) == (
        f"{root}/api/chat",
        f"{root}/v1/embeddings",
    )


async def test_unstorable_text_is_replaced_both_ways(server, ask):
    server.reply(Answer(chunks=["a\x00b\ud800 ", "\ud83d", "\ude00"]))
    assert (await ask("in\x00\udc00")).text == "a\ufffdb\ufffd 😀"
    assert "".join(ask.streamed).encode().startswith("a\ufffdb\ufffd ".encode())
    assert server.requests[0].messages[1]["content"] == "in\ufffd\ufffd"


async def test_cancelling_hangs_up(server, ask):
    server.reply(Answer("one two", hold=threading.Event(), hold_after=1))
    call = asyncio.create_task(ask())
    await until(lambda: ask.streamed)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await until(lambda: server.requests[0].aborted)
    assert (await ask()).text == "Reply 2"
    assert not server.requests[1].aborted


async def test_400_streams_are_open_at_once(server, openai):
    """Both ends are in this process, and a usual limit is 1,024 open files."""
    hold = threading.Event()
    server.script(lambda request: Answer(request.messages[-1]["content"], hold=hold))
    replies = asyncio.gather(*(openai(f"call {number}") for number in range(400)))
    await until(lambda: len(server.requests) == 400)
    hold.set()
    assert [reply.text for reply in await replies] == [f"call {number}" for number in range(400)]


def test_calls_work_from_one_event_loop_after_another(ask):
    assert [asyncio.run(ask()).text for _ in range(3)] == ["Reply 1", "Reply 2", "Reply 3"]


async def test_only_a_prompt_that_will_be_sent_again_asks_anthropic_to_cache(server, caller):
    ask = caller("anthropic")
    await ask()
    await ask(grows=True)
    turns = [llm.ChatMessage("user", "a"), llm.ChatMessage("assistant", "b"), llm.ChatMessage("user", "c")]
    await llm.complete(ask.model, llm.Request(turns, 10), print)
    assert ["cache_control" in sent.body for sent in server.requests] == [False, True, True]


@pytest.mark.parametrize(("api", "kind"), [("chat", "text"), ("responses", "input_text")])
async def test_a_start_that_is_reused_ends_at_a_breakpoint_where_one_is_needed(server, caller, api, kind):
    request = llm.Request([llm.ChatMessage("user", "Lease. Why?", reused=6)], 10)
    for name in ("gpt-5.6-luna", "gpt-5.5"):
        await llm.complete(caller("openai", f"api={api}", name=name).model, request, print)
    server.reply(Refusal(400, "Unknown parameter: 'prompt_cache_breakpoint'."))
    await llm.complete(caller("openai", f"api={api}", name="gpt-6").model, request, print)
    start = {"type": kind, "text": "Lease.", "prompt_cache_breakpoint": {"mode": "explicit"}}
    marked, plain = [start, {"type": kind, "text": " Why?"}], "Lease. Why?"
    assert [sent.messages[0]["content"] for sent in server.requests] == [marked, plain, marked, plain]


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_only_a_prompt_that_will_be_sent_again_pays_openai_for_a_cache_write(server, caller, api):
    server.script(lambda request: Answer("Hi", usage=(100_000, 1)))
    ask = caller("openai", f"api={api}", name="gpt-6.2-sol")
    [listed] = llm.parse_models("openai:gpt-6.2-sol")
    once, again = await ask(), await ask(grows=True)
    assert (once.usage.cache_write_tokens, again.usage.cache_write_tokens) == (0, 100_000)
    assert listed.cost(again.usage) / listed.cost(once.usage) == pytest.approx(1.25, abs=0.001)

    for name in ("gpt-5.6-luna", "openai/gpt-5.10", "gpt-5.5", "gpt-35-turbo", "gpt-oss-120b"):
        await caller("openai", f"api={api}", name=name)()
    server.reply(Refusal(400, "Unknown parameter: 'prompt_cache_options'."))
    await ask()
    opted_out = ["prompt_cache_options" in sent.body for sent in server.requests[2:]]
    assert opted_out == [True, True, False, False, False, True, False]


async def test_a_registered_provider_serves_its_models(monkeypatch):
    async def echo(model, request, on_text):
        return llm.Reply(f"<think>hm</think>{model.name}\x00", llm.Usage(1, 1))

    monkeypatch.setitem(PROVIDERS, "echo", None)
    llm.register_provider("echo", echo)
    streamed = []
    reply = await llm.complete(llm.parse_models("echo:me")[0], llm.Request([], 10), streamed.append)
    assert (reply.text, reply.reasoning, streamed) == ("me\ufffd", "hm", ["me\ufffd"])


async def test_a_provider_is_loaded_from_a_file_and_a_broken_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "echo", None)
    (path := tmp_path / "echo.py").write_text(
        "from engine.llm import Reply, Usage, register_provider\n"
        "async def echo(model, request, on_text):\n"
        "    return Reply(request.messages[0].content, Usage())\n"
        "register_provider('Echo', echo)\n"
    )
    llm.load_providers(f" json, {path},")
    [model] = llm.parse_models("echo:me")
    assert (await llm.complete(model, llm.Request([llm.ChatMessage("user", "Hi")], 10), print)).text == "Hi"
    with pytest.raises(llm.GiveUp, match="echo:me cannot call tools"):
        await llm.complete(model, llm.Request([], 10, tools=(llm.Tool("search", "", {}),)), print)
    with pytest.raises(ValueError, match=r"LOOPWRIGHT_PROVIDERS has 'no\.such'.*No module named"):
        llm.load_providers("no.such")


async def test_check_sends_the_real_output_limit(server, openai):
    refusal = Refusal(400, "max_tokens=16384 cannot be greater than max_model_len=max_total_tokens=8192.")
    server.script(lambda request: refusal if request.body["max_tokens"] > 8192 else "OK")
    assert "?context=8192" in await llm.check(openai.model)


async def test_check_lists_what_the_server_offers_when_a_name_is_unknown(server, each_protocol):
    server.reply(Refusal(404, "The model does not exist."))
    offered = (await llm.check(each_protocol.model)).partition("It offers ")[2]
    assert set(offered.rstrip(".").split(", ")) == {"scripted", "scripted-large"}
    assert server.requests[-1].path == "/v1/models"


async def test_check_passes_a_working_model_and_explains_a_broken_one(server, ask):
    server.reply(Answer("", finish="length", reasoning="hm"), Refusal(401))
    assert await llm.check(ask.model) is None
    assert f"Set {ask.provider.upper()}_API_KEY" in await llm.check(ask.model)


async def test_an_unreachable_server_says_what_to_set_and_is_used_once_it_is_back(ask, monkeypatch):
    own = ModelServer().start()
    own.stop()
    variable = f"{ask.provider.upper()}_BASE_URL"
    monkeypatch.setenv(variable, own.url.replace("//", "//me:hunter2@"))
    with pytest.raises(llm.TryAgain, match=f"Cannot reach .* at {own.url}.*{variable}.*LOOPWRIGHT_MODELS") as caught:
        await ask()
    assert "hunter2" not in str(caught.value)
    own.start()
    try:
        assert (await ask()).text == "Reply 1"
    finally:
        own.stop()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPENAI_BASE_URL", "not an address"),
        ("OPENAI_BASE_URL", "http://127.0.0.1:port"),
        ("OPENAI_API_KEY", "“quoted”"),
        ("LOOPWRIGHT_MODEL_TIMEOUT", "soon"),
        ("LOOPWRIGHT_MODEL_TIMEOUT", "0"),
        ("LOOPWRIGHT_MODEL_DEADLINE", "-1"),
    ],
)
async def test_a_bad_setting_is_named(server, openai, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(llm.GiveUp, match=variable):
        await openai()
    assert not server.requests


def test_importing_and_parsing_load_nothing_heavy():
    heavy = {"openai", "anthropic", "httpx2", "mistralrs", "huggingface_hub", "genai_prices", "jsonschema", "django"}
    code = "import sys; from engine import llm; llm.parse_models('openai:gpt-5'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "engine.llm" in loaded
    assert not heavy & set(loaded)


async def test_hundreds_of_open_streams_each_arrive_whole_and_in_order(server, ask):
    count, everyone_in = 200, threading.Event()

    def pieces(number):
        return [f"{number}.{piece} 世界;" for piece in range(20)]

    async def call(number):
        streamed = []
        reply = await llm.complete(ask.model, llm.Request([llm.ChatMessage("user", str(number))], 100), streamed.append)
        return reply.text, streamed

    server.script(lambda request: Answer(chunks=pieces(request.text), interval=0.02, hold=everyone_in, hold_after=1))
    tasks = [asyncio.create_task(call(number)) for number in range(count)]
    await until(lambda: len(server.requests) == count)
    everyone_in.set()
    tasks[0].cancel()
    replies = await asyncio.gather(*tasks[1:])
    assert replies == [("".join(pieces(number)), pieces(number)) for number in range(1, count)]

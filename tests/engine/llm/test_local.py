"""The built-in runtime, on the real starter model."""

import asyncio
import os
import shutil
import subprocess
import sys
import time

import pytest
from pydantic import BaseModel, Field

from engine import llm
from engine.llm.local import runtime
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.slow

[STARTER] = llm.parse_models("")
STORY = "Write a very long story about a fox."


class Idea(BaseModel):
    name: str = Field(min_length=1, max_length=2000)
    steps: list[str] = Field(min_length=2, max_length=50)
    score: float


def ask(prompt, max_tokens, on_text=lambda text: None, model=STARTER, **options):
    return llm.complete(model, llm.Request([llm.ChatMessage("user", prompt)], max_tokens, **options), on_text)


def run_python(code, **environment):
    command = [sys.executable, "-c", f"import asyncio, os\nfrom engine import llm\n{code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=200)


def worker_process():
    return runtime._runtime.workers[STARTER.name].process


async def test_the_starter_streams_a_reply_and_counts_its_tokens():
    streamed = []
    reply = await ask("What is the capital of France?", 20, streamed.append, temperature=0)
    assert "Paris" in reply.text
    assert len(streamed) > 1
    assert "".join(streamed) == reply.text
    assert reply.usage.input_tokens > 7 and reply.usage.output_tokens > 1 and not reply.usage.estimated


async def test_a_schema_held_reply_ends_within_the_limit():
    reply = await ask("Describe a new board game at great length, as JSON.", 100, schema=Idea, temperature=0)
    assert not reply.cut
    assert len(llm.parse_reply(reply.text, Idea).steps) >= 2


async def test_owners_take_turns():
    finished = []

    async def call(owner):
        assert (await ask(STORY, 2, owner=owner, temperature=0)).cut
        finished.append(owner)

    await asyncio.gather(*map(call, "aaabc"))
    assert "".join(finished) == "abcaa"


async def test_a_cancelled_call_leaves_nothing_in_the_next():
    writing = asyncio.Event()
    call = asyncio.create_task(ask(STORY, 5000, lambda text: writing.set()))
    queued = asyncio.create_task(ask(STORY, 5000))
    await writing.wait()
    call.cancel()
    queued.cancel()
    assert "Paris" in (await ask("What is the capital of France?", 20, temperature=0)).text


async def test_cancelling_while_a_long_prompt_is_read_ends_the_work():
    await ask("Hi", 1)
    process = worker_process()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(ask("word " * 7000, 5), 0.5)
    assert await asyncio.to_thread(process.wait, 20) != 0


async def test_a_crash_is_retried_on_a_fresh_process():
    with pytest.raises(llm.TryAgain, match="broke off"):
        await ask(STORY, 500, lambda text: worker_process().kill(), temperature=0)
    assert await llm.check(STARTER) is None


async def test_an_overflow_names_the_real_context():
    with pytest.raises(llm.FitSmaller) as caught:
        await ask("word " * 9000, 5)
    assert caught.value.context == 8192


async def test_silence_is_a_stall_but_waiting_in_line_is_not(monkeypatch):
    await ask("Hi", 1)
    monkeypatch.setenv("LOOPWRIGHT_MODEL_TIMEOUT", "4")
    stalled, queued = await asyncio.gather(ask("word " * 7000, 5), ask(STORY, 2), return_exceptions=True)
    assert isinstance(stalled, llm.TryAgain) and "LOOPWRIGHT_MODEL_TIMEOUT" in str(stalled)
    assert queued.usage.output_tokens == 2


def test_a_cached_model_runs_silently_with_no_network_and_ends_with_its_parent(server):
    llm.download(STARTER)
    code = """
[model] = llm.parse_models("")
request = llm.Request([llm.ChatMessage("user", "Write a very long story.")], 5000)
def leave(text):
    print(llm.local.runtime._runtime.workers[model.name].process.pid)
    raise SystemExit
asyncio.run(llm.complete(model, request, leave))
"""
    result = run_python(code, HF_ENDPOINT=server.url)
    assert (result.returncode, result.stderr, server.requests) == (0, "", [])
    deadline = time.monotonic() + 20
    state = ["ps", "-o", "stat=", "-p", str(int(result.stdout))]
    while subprocess.run(state, capture_output=True, text=True).stdout.strip()[:1] not in ("", "Z"):
        assert time.monotonic() < deadline, "The model's process outlived its parent."
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("hub_is_up", "name", "says"),
    [
        (False, "nobody/nothing", "cannot be reached"),
        (True, "nobody/nothing", "Check the name"),
        (True, "a/b/c", "neither"),
    ],
)
def test_a_failed_download_is_one_clear_line(tmp_path, hub_is_up, name, says):
    hub = ModelServer().start()
    if not hub_is_up:
        hub.stop()
    code = f"print(asyncio.run(llm.check(llm.parse_models('local:{name}')[0])))"
    result = run_python(code, HF_ENDPOINT=hub.url, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="0")
    hub.stop()
    [line] = result.stdout.splitlines()
    assert says in line and "LOOPWRIGHT_MODELS" in line
    assert not result.stderr


async def test_a_folder_that_is_missing_partial_or_corrupt_is_named(tmp_path):
    [model] = llm.parse_models(f"local:{tmp_path / 'model'}")
    assert "There is no folder" in await llm.check(model)
    shutil.copytree(llm.download(STARTER), model.name, ignore=shutil.ignore_patterns("*.safetensors"))
    assert "not a whole model" in await llm.check(model)
    (tmp_path / "model" / "model.safetensors").write_text("junk")
    assert "cannot be loaded" in await llm.check(model)


def test_a_platform_with_no_runtime_is_told_what_to_use(monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    with pytest.raises(llm.GiveUp, match=r"mistralrs.*ollama:NAME"):
        llm.download(STARTER)

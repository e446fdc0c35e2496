"""The CPU that model calls cost the server: `python -m tests.benchmarks.model_calls`."""

import asyncio
import gc
import os
import statistics
import subprocess
import sys
import time

from engine import llm
from tests.support.model_server import ModelServer, Refusal

REQUEST = llm.Request([llm.ChatMessage("user", "word " * 400)], max_tokens=1000)
STREAMS = 500


async def cpu_seconds(model, streams, rounds):
    """The median of three runs, after one that opens the connections."""

    async def caller():
        for _ in range(rounds):
            await llm.complete(model, REQUEST, lambda text: None)

    times = []
    for _ in range(4):
        start = time.process_time()
        await asyncio.gather(*(caller() for _ in range(streams)))
        times.append(time.process_time() - start)
        gc.freeze()  # As the server does after start-up.
    return statistics.median(times[1:])


def over_http(entry, chunks):
    command = [sys.executable, "-m", "tests.support.model_server", f"--chunks={chunks}", "--interval=0.05"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            os.environ.update(OPENAI_BASE_URL=f"{url}/v1", ANTHROPIC_BASE_URL=url, OLLAMA_HOST=url)
            return asyncio.run(cpu_seconds(llm.parse_models(entry)[0], STREAMS, 1)) / STREAMS
        finally:
            server.terminate()


def huge_line():
    """The CPU time of the event loop's thread, which is how long it keeps others waiting."""
    server = ModelServer().start()
    server.reply("Warm.", Refusal(200, b"data: " + b"x" * 50 * 2**20, {"content-type": "text/event-stream"}))
    [model] = llm.parse_models(f"openai:m?url={server.url}/v1")

    async def refused():
        await llm.complete(model, REQUEST, lambda text: None)
        start = time.thread_time()
        try:
            await llm.complete(model, REQUEST, lambda text: None)
        except llm.GiveUp:
            return time.thread_time() - start

    try:
        return asyncio.run(refused())
    finally:
        server.stop()


async def instant(model, request, on_text):
    on_text("word " * 200)
    return llm.Reply("word " * 200, llm.Usage(400, 200))


def main():
    llm.register_provider("instant", instant)
    seconds = asyncio.run(cpu_seconds(llm.parse_models("instant:model")[0], 1, 10_000)) / 10_000
    print(f"in process: {seconds * 1e6:.1f} µs a call")
    print(f"a 50 MB line: refused after {huge_line() * 1e3:.0f} ms")
    for entry in ("openai:m", "openai:m?api=responses", "anthropic:m", "ollama:m"):
        short, long = over_http(entry, 1), over_http(entry, 51)
        print(f"{entry}, {STREAMS} streams: {short * 1e3:.2f} ms a call, {(long - short) / 50 * 1e6:.0f} µs a chunk")


if __name__ == "__main__":
    main()

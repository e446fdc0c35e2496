"""A scripted model server on loopback that speaks streaming OpenAI chat completions and Anthropic messages.

As a process, for benchmarks: `python -m tests.support.model_server --help`. It prints its URL and serves until ended.
"""

import argparse
import asyncio
import json
import threading
import time
import traceback
from collections import deque
from dataclasses import dataclass, field


@dataclass
class Answer:
    text: str | dict = ""
    finish: str | None = "stop"  # OpenAI's word, translated for Anthropic. None ends the stream without one.
    delay: float = 0  # Seconds before the first byte.
    chunks: int | list[str] | None = None  # How many pieces to send the text in (default 3), or the pieces.
    interval: float = 0  # Seconds between pieces.
    usage: tuple[int, int] | bool | None = True  # (input, output); True counts 4 characters a token; None sends none.
    hold: threading.Event | None = None  # The stream stalls, after `hold_after` pieces, until this is set.
    hold_after: int = 0
    running_usage: bool = False  # Every piece carries the totals so far.
    cached: int = 0  # How many of the input tokens came from the prefix cache.
    reasoning: str = ""
    reasoning_field: str = "reasoning_content"
    refusal: str = ""
    error: dict | None = None  # Sent inside the stream, after the text, in place of a finish reason.
    drop: bool = False  # Close the socket after the text.

    def pieces(self):
        if isinstance(self.chunks, list):
            return self.chunks
        text = self.text if isinstance(self.text, str) else json.dumps(self.text)
        count = min(self.chunks or 3, len(text))
        return [text[len(text) * i // count : len(text) * (i + 1) // count] for i in range(count)]


@dataclass
class Refusal:
    """A whole HTTP response. A dict or list is sent as JSON, bytes as they are, and a str as an error's message."""

    status: int
    body: str | bytes | dict | list | None = None
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Recorded:
    path: str
    headers: dict  # Names are in lower case.
    body: dict
    number: int = 0  # 1 for the first request since the last reset.
    at: float = field(default_factory=time.monotonic)
    aborted: bool = False

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        system = [{"role": "system", "content": self.body["system"]}] if self.body.get("system") else []
        return system + self.body.get("messages", [])

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


class OpenAIWire:
    def __init__(self, answer, input_tokens):
        self.answer, self.input_tokens = answer, input_tokens

    def event(self, delta=None, finish=None, written=None):
        data = {"id": "scripted", "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": []}
        if delta is not None:
            data["choices"] = [{"index": 0, "delta": delta, "finish_reason": finish}]
        if written is not None:
            data["usage"] = {
                "prompt_tokens": self.input_tokens,
                "completion_tokens": written,
                "total_tokens": self.input_tokens + written,
                "prompt_tokens_details": {"cached_tokens": self.answer.cached},
            }
        return f"data: {json.dumps(data)}\n\n"

    def opening(self):
        events = self.event({"role": "assistant", "content": ""})
        if self.answer.reasoning:
            events += self.event({self.answer.reasoning_field: self.answer.reasoning})
        if self.answer.refusal:
            events += self.event({"refusal": self.answer.refusal})
        return events

    def piece(self, text, written):
        return self.event({"content": text}, written=written if self.answer.running_usage else None)

    def closing(self, written):
        if self.answer.error:
            return f"data: {json.dumps({'error': self.answer.error})}\n\n"
        if not self.answer.finish:
            return "data: [DONE]\n\n"
        usage = self.event(written=written) if self.answer.usage else ""
        return self.event({}, self.answer.finish) + usage + "data: [DONE]\n\n"


class AnthropicWire(OpenAIWire):
    STOPS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}

    def named(self, kind, **data):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"

    def opening(self):
        message = {"id": "scripted", "type": "message", "role": "assistant", "model": "scripted", "content": []}
        if self.answer.usage:
            cached = self.answer.cached
            fresh = self.input_tokens - cached
            message["usage"] = {"input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": 1}
        events = self.named("message_start", message=message) + self.named("ping")
        self.index = 0
        if self.answer.reasoning:
            thought = {"type": "thinking_delta", "thinking": self.answer.reasoning}
            events += self.named("content_block_start", index=0, content_block={"type": "thinking", "thinking": ""})
            events += self.named("content_block_delta", index=0, delta=thought)
            events += self.named("content_block_stop", index=0)
            self.index = 1
        return events + self.named("content_block_start", index=self.index, content_block={"type": "text", "text": ""})

    def piece(self, text, written):
        events = self.named("content_block_delta", index=self.index, delta={"type": "text_delta", "text": text})
        if self.answer.running_usage:
            events += self.named("message_delta", delta={}, usage={"output_tokens": written})
        return events

    def closing(self, written):
        if self.answer.error:
            return self.named("error", error=self.answer.error)
        events = self.named("content_block_stop", index=self.index)
        if not self.answer.finish:
            return events
        stop = "refusal" if self.answer.refusal else self.STOPS.get(self.answer.finish, self.answer.finish)
        usage = {"usage": {"output_tokens": written}} if self.answer.usage else {}
        return events + self.named("message_delta", delta={"stop_reason": stop}, **usage) + self.named("message_stop")


class Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server = server
        self.buffer = bytearray()
        self.request = self.task = None

    def connection_made(self, transport):
        self.transport = transport
        self.server._connections.add(self)

    def connection_lost(self, error):
        self.server._connections.discard(self)
        if self.request:
            self.request.aborted = True
            self.task.cancel()

    def data_received(self, data):
        self.buffer += data
        head_end = self.buffer.find(b"\r\n\r\n")
        if head_end < 0:
            return
        first, *lines = self.buffer[:head_end].decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        end = head_end + 4 + int(headers.get("content-length", 0))
        if len(self.buffer) < end:
            return
        self.request = Recorded(first.split()[1], headers, json.loads(self.buffer[head_end + 4 : end] or b"{}"))
        del self.buffer[:end]
        answer = self.server._answer(self.request)
        self.task = asyncio.create_task(self.respond(answer, self.server._generation))

    async def respond(self, answer, generation):
        if answer.delay:
            await asyncio.sleep(answer.delay)
        if isinstance(answer, Refusal):
            self.refuse(answer)
        else:
            await self.stream(answer, generation)
        self.request = None

    def refuse(self, refusal):
        body = f"Scripted error {refusal.status}" if refusal.body is None else refusal.body
        if isinstance(body, str):
            body = {"error": {"message": body}}
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        headers = {"content-type": "application/json", "content-length": len(body)}
        headers |= {name.lower(): value for name, value in refusal.headers.items()}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.transport.write(f"HTTP/1.1 {refusal.status} Scripted\r\n{lines}\r\n".encode() + body)

    async def stream(self, answer, generation):
        pieces = answer.pieces()
        counted = (len(self.request.text) // 4 + 1, sum(map(len, pieces)) // 4 + 1)
        read, written = answer.usage if isinstance(answer.usage, tuple) else counted
        wire = (AnthropicWire if self.request.path.endswith("/messages") else OpenAIWire)(answer, read)
        self.transport.write(
            b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
        )
        self.send(wire.opening())
        due = time.monotonic()
        for sent in range(len(pieces) + 1):
            if answer.hold and sent == min(answer.hold_after, len(pieces)):
                await self.server._held(answer.hold, generation)
                due = time.monotonic()
            if sent < len(pieces):
                self.send(wire.piece(pieces[sent], written * (sent + 1) // len(pieces)))
                if answer.interval:
                    # On a schedule, so that a busy server does not make the whole answer slower.
                    due += answer.interval
                    await asyncio.sleep(due - time.monotonic())
        if answer.drop:
            self.transport.close()
            return
        self.send(wire.closing(written), last=True)

    def send(self, events, last=False):
        data = events.encode()
        if not self.transport.is_closing():
            self.transport.write(b"%x\r\n%s\r\n%s" % (len(data), data, b"0\r\n\r\n" if last else b""))


class ModelServer:
    """An answer is a str, a dict (sent as JSON text), an Answer or a Refusal."""

    def __init__(self, port=0, record=True):
        self.port, self.record = port, record
        self.requests = []
        self._count = self._generation = 0
        self._queue = deque()
        self._script = None
        self._arrived = threading.Condition()
        self._connections = set()
        self._holds = []

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        """Starting again after `stop` serves on the same port."""
        self._loop = asyncio.new_event_loop()
        listen = self._loop.create_server(lambda: Connection(self), "127.0.0.1", self.port, backlog=4096)
        self._thread = threading.Thread(target=self._loop.run_forever, name="model-server", daemon=True)
        self._thread.start()
        self._listener = asyncio.run_coroutine_threadsafe(listen, self._loop).result()
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    def stop(self):
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def reset(self):
        """Forget answers, script and requests, and release held answers."""
        with self._arrived:
            self._queue.clear()
            self._script = None
            self.requests.clear()
            self._count = 0
            self._generation += 1

    def reply(self, *answers):
        self._queue.extend(answers)

    def script(self, function):
        """Answer with `function(request)` when the queue is empty. It must not block: use `delay` or `hold`."""
        self._script = function

    def wait_for(self, count, timeout=20):
        """Block until so many requests have arrived, and return them."""
        with self._arrived:
            if not self._arrived.wait_for(lambda: self._count >= count, timeout):
                raise AssertionError(f"The model got {self._count} requests in {timeout} s, not {count}.")
            return list(self.requests)

    def _answer(self, request):
        with self._arrived:
            self._count += 1
            request.number = self._count
            if self.record:
                self.requests.append(request)
            self._arrived.notify_all()
            try:
                if not request.path.endswith(("/chat/completions", "/v1/messages")):
                    return Refusal(404, f"No route {request.path}")
                if self._queue:
                    answer = self._queue.popleft()
                else:
                    answer = self._script(request) if self._script else f"Reply {request.number}"
                if not isinstance(answer, str | dict | Answer | Refusal):
                    raise TypeError(f"{answer!r} is not an answer")
            except Exception as error:
                traceback.print_exc()
                return Refusal(400, f"The test's script raised {error!r}")
        return answer if isinstance(answer, Answer | Refusal) else Answer(answer)

    async def _held(self, event, generation):
        released = self._loop.create_future()
        self._holds.append((event, generation, released))
        if len(self._holds) == 1:
            self._loop.call_soon(self._release)
        await released

    def _release(self):
        """One poll serves every held stream."""
        for event, generation, released in self._holds:
            if not released.done() and (event.is_set() or generation != self._generation):
                released.set_result(None)
        self._holds = [hold for hold in self._holds if not hold[2].done()]
        if self._holds:
            self._loop.call_later(0.005, self._release)

    async def _close(self):
        self._listener.close()
        for connection in list(self._connections):
            connection.transport.abort()
        await asyncio.sleep(0.01)
        self._holds = []


def main():
    parser = argparse.ArgumentParser(description="Serve one scripted answer to every request.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--size", type=int, default=1000, help="characters in an answer")
    parser.add_argument("--chunks", type=int, default=10, help="pieces in an answer")
    parser.add_argument("--delay", type=float, default=0, help="seconds before the first byte")
    parser.add_argument("--interval", type=float, default=0, help="seconds between pieces")
    options = parser.parse_args()
    server = ModelServer(options.port, record=False)

    def answer(request):
        text = (f"Reply {request.number}. " + "word " * options.size)[: options.size]
        return Answer(text, chunks=options.chunks, delay=options.delay, interval=options.interval)

    server.script(answer)
    print(server.start().url, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()

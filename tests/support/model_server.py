"""A scripted model server on loopback that speaks each hosted protocol, and refuses what real ones refuse.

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

from tests.support.servers.model_rules import Rules
from tests.support.servers.model_wires import wire_for

SERVED = ("scripted", "scripted-large")  # What it lists. It answers to any name.
IDENTITY_KEY, WORKSPACE = "sk-ant-identity-linked", "wrkspc_01Scripted"  # Anthropic takes this key only for that.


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
    commentary: str = ""  # Said before the text: in that phase by Responses, and before the reasoning by Anthropic.
    refusal: str = ""
    fingerprint: str = ""
    error: dict | None = None  # Sent inside the stream, after the text, in place of a finish reason.
    drop: bool = False  # Close the socket after the text.
    tool_calls: list | tuple = ()  # (name, arguments) pairs. Arguments that are a str are sent as they are.
    endless: str | None = None  # After the text, this piece is sent for ever; an empty one as a keep-alive.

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
    def route(self):
        return self.path.partition("?")[0]

    @property
    def messages(self):
        """As they were sent, after any system text."""
        system = [{"role": "system", "content": self.body["system"]}] if self.body.get("system") else []
        return system + self.body.get("messages", self.body.get("input", []))

    @property
    def parts(self):
        """The messages, with each block of a message on its own."""
        return [
            part
            for message in self.messages
            for part in (message["content"] if isinstance(message.get("content"), list) else [message])
        ]

    @property
    def text(self):
        """What was said, tool results included."""
        return "\n".join(part.get("content") or part.get("text") or part.get("output") or "" for part in self.parts)

    @property
    def tools(self):
        """The names offered, with their dots."""
        return [tool.get("function", tool)["name"].replace("__", ".") for tool in self.body.get("tools", ())]

    @property
    def tool_results(self):
        kinds = ("tool", "tool_result", "function_call_output")
        results = [part for part in self.parts if part.get("role", part.get("type")) in kinds]
        return [part.get("content", part.get("output")) for part in results]


def workspace_refusal(request):
    named = request.headers.get("anthropic-workspace-id")
    if named not in (None, WORKSPACE):
        return Refusal(404, f"Workspace `{named}` not found.")
    if not named and any(IDENTITY_KEY in value for value in request.headers.values()):
        return Refusal(400, "anthropic-workspace-id is required when authenticating with an identity-linked API key")
    return None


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
        wire = wire_for(self.request)(answer, read, self.request)
        if answer.tool_calls:
            self.server._rules.remember(self.request, wire)
        self.transport.write(b"HTTP/1.1 200 OK\r\ncontent-type: %s\r\ntransfer-encoding: chunked\r\n\r\n" % wire.TYPE)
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
        while answer.endless is not None:
            self.send(wire.piece(answer.endless, written) if answer.endless else wire.KEEP_ALIVE)
            await asyncio.sleep(answer.interval or 0.001)
        if answer.drop:
            self.transport.close()
            return
        self.send(wire.closing(written), last=True)

    def send(self, events, last=False):
        data = events.encode()
        if (data or last) and not self.transport.is_closing():
            self.transport.write(b"%x\r\n%s\r\n%s" % (len(data), data, b"0\r\n\r\n" if last else b""))


class ModelServer:
    """An answer is a str, a dict (sent as JSON text), an Answer or a Refusal."""

    def __init__(self, port=0, record=True):
        self.port, self.record = port, record
        self.requests = []
        self.refused = []  # Why each request that broke a provider's rules was refused. It used up no answer.
        self.pages = {}  # What other routes answer.
        self._rules = Rules()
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
            self.refused.clear()
            self.pages.clear()
            self._count = 0
            self._generation += 1

    def reply(self, *answers):
        self._queue.extend(answers)

    def script(self, function):
        """Answer with `function(request)` when the queue is empty. It must not block: use `delay` or `hold`."""
        self._script = function

    def wait_for(self, count, timeout=60):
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
                if refusal := workspace_refusal(request):
                    return refusal
                if request.route in self.pages:
                    return Refusal(200, self.pages[request.route])
                if request.route.endswith("/models"):
                    return Refusal(200, {"data": [{"id": name} for name in SERVED]})
                if not wire_for(request):
                    return Refusal(404, f"No route {request.path}")
                if problem := self._rules.broken_by(request):
                    self.refused.append(problem)
                    return Refusal(400, problem)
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

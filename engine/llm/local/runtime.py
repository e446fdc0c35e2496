"""The built-in runtime: one call at a time, taking turns between owners.

Each model runs in a child process. In ours, mistralrs would hold the GIL for the whole load, could not be stopped
while it reads a prompt, and would take the server with it if memory ran out.
"""

import asyncio
import contextlib
import json
import queue
import re
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.llm.endpoints import stall_timeout
from engine.llm.errors import FitSmaller, GiveUp, ModelError, TryAgain
from engine.llm.local.weights import download
from engine.llm.replies.schemas import local_grammar
from engine.llm.specs import ModelSpec
from engine.llm.types import OnText, Reply, Request, Usage
from engine.text.clean import clean

POLL_SECONDS = 0.05
STOP_SECONDS = 1.0
_SAMPLING = {"temperature": 0.7, "top_k": 40, "top_p": 0.95}
# Left alone, the starter repeats itself until the limit.
_STARTER_SAMPLING = {"temperature": 0.4, "top_k": 40, "top_p": 0.9, "repetition_penalty": 1.15}
# It also rambles, so its end-of-turn token (2) is favoured, but only after a whole sentence or a closed code fence.
_TEXT = r"(?:[^`]|`[^`\n]+`)"
_STARTER_PROSE = {
    "logit_bias": {2: 7.5},
    "grammar_type": "regex",
    "grammar": rf'{_TEXT}{{60,}}[.!?"}}]|{_TEXT}*(?:```[^`]+```{_TEXT}*)+',
}


@dataclass(eq=False)
class _Job:
    model: ModelSpec
    request: Request
    loop: asyncio.AbstractEventLoop
    news: asyncio.Queue[str | Reply | Exception] = field(default_factory=asyncio.Queue)
    abandoned: bool = False

    def tell(self, item: str | Reply | Exception) -> None:
        try:
            self.loop.call_soon_threadsafe(self.news.put_nowait, item)
        except RuntimeError:  # The caller's loop has closed.
            self.abandoned = True


class _Abandoned(Exception):
    pass


class _Worker:
    """Our end of one model's process."""

    def __init__(self, model: ModelSpec) -> None:
        # -P keeps the script's folder off the import path.
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), str(download(model))]
        # In a session of its own, so that Ctrl-C reaches only the server, which decides when calls end.
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
        )
        self._events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._read, name="local-model-reader", daemon=True).start()
        first = self._events.get()
        if "ready" not in first:
            self.kill()
            cause = " ".join(first.get("error", "its process died, perhaps for lack of memory").split()).rstrip(".")
            raise GiveUp(f"{model.id} cannot be loaded: {cause}. Set LOOPWRIGHT_MODELS to another model.")

    def generate(self, job: _Job) -> Reply:
        timeout = stall_timeout()
        if job.abandoned:  # While the model loaded.
            raise _Abandoned
        self._send(_order(job.model, job.request))
        text = reasoning = ""
        while "text" in (event := self._next(job, timeout)):
            text += event["text"]
            reasoning += event["reasoning"]
            if event["text"]:
                job.tell(event["text"])
        if "error" in event:
            raise _classify(job.model, event["error"])
        if not event.get("done") or event["done"] in ("error", "canceled"):
            self.kill()
            raise TryAgain(f"The process running {job.model.id} broke off, perhaps for lack of memory.")
        return Reply(text, Usage(*event["usage"] or ()), reasoning, cut=event["done"] == "length")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _next(self, job: _Job, timeout: float) -> dict[str, Any]:
        deadline = time.monotonic() + timeout
        while not job.abandoned:
            with contextlib.suppress(queue.Empty):
                return self._events.get(timeout=POLL_SECONDS)
            if time.monotonic() > deadline:
                self.kill()
                raise TryAgain(
                    f"{job.model.id} timed out after {timeout:g} s of silence. "
                    "Raise LOOPWRIGHT_MODEL_TIMEOUT if it is just slow."
                )
        self._stop()
        raise _Abandoned

    def _stop(self) -> None:
        """Writing stops at the next token. Reading a long prompt stops only with the process."""
        self._send(None)
        try:
            while "text" in self._events.get(timeout=STOP_SECONDS):
                pass
        except queue.Empty:
            self.kill()

    def _send(self, order: dict[str, Any] | None) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # The reader reports a dead process.
            self.process.stdin.write(json.dumps(order).encode() + b"\n")
            self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with contextlib.suppress(OSError, ValueError), self.process:
            for line in self.process.stdout:
                self._events.put(json.loads(line))
        self._events.put({})


class _Runtime:
    def __init__(self) -> None:
        self.workers: dict[str, _Worker] = {}
        self._waiting: dict[str, deque[_Job]] = {}  # By owner, in the order of their turns.
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def submit(self, job: _Job) -> None:
        with self._changed:
            self._waiting.setdefault(job.request.owner, deque()).append(job)
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="local-model", daemon=True)
                self._thread.start()
            self._changed.notify()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                owner = next(iter(self._waiting))
                job = self._waiting[owner].popleft()
            try:
                if not job.abandoned:
                    job.tell(self._worker(job.model).generate(job))
            except Exception as error:
                job.tell(error)
            with self._changed:
                if more := self._waiting.pop(owner):
                    self._waiting[owner] = more

    def _worker(self, model: ModelSpec) -> _Worker:
        if model.name not in self.workers or self.workers[model.name].process.poll() is not None:
            self.workers[model.name] = _Worker(model)
        return self.workers[model.name]


_runtime = _Runtime()


async def complete(model: ModelSpec, request: Request, on_text: OnText) -> Reply:
    job = _Job(model, request, asyncio.get_running_loop())
    _runtime.submit(job)
    try:
        while isinstance(item := await job.news.get(), str):
            on_text(item)
    finally:
        job.abandoned = True
    if isinstance(item, Exception):
        raise item
    return item


def _order(model: ModelSpec, request: Request) -> dict[str, Any]:
    order: dict[str, Any] = {
        "messages": [{"role": message.role, "content": clean(message.content)} for message in request.messages],
        "max_tokens": request.max_tokens,
        **(_STARTER_SAMPLING if model.is_starter else _SAMPLING),
    }
    if request.temperature is not None:
        order["temperature"] = request.temperature
    if request.schema is not None:
        grammar = local_grammar(request.schema, request.max_tokens, plain_words=model.is_starter)
        order |= {"grammar_type": "json_schema", "grammar": grammar}
    elif model.is_starter:
        order |= _STARTER_PROSE
    return order


def _classify(model: ModelSpec, message: str) -> ModelError:
    if size := re.search(r"sequence length is greater than (\d+)", message):
        problem = f"The prompt overflowed the context of {model.id}. Set ?context={size[1]} in LOOPWRIGHT_MODELS."
        return FitSmaller(problem, context=int(size[1]))
    return GiveUp(f"{model.id} could not answer: {message}")

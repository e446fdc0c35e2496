"""The built-in runtime: one thread runs mistralrs, one call at a time, taking turns between owners."""

import asyncio
import os
import threading
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from engine.llm.errors import GiveUp, ModelError
from engine.llm.schemas import local_grammar
from engine.llm.specs import ModelSpec
from engine.llm.types import OnText, Reply, Request, Usage
from engine.llm.weights import download
from engine.text.clean import clean
from engine.text.tokens import estimate_tokens


@dataclass(eq=False)
class _Job:
    model: ModelSpec
    request: Request
    loop: asyncio.AbstractEventLoop
    news: asyncio.Queue[str | Reply | ModelError] = field(default_factory=asyncio.Queue)
    abandoned: bool = False

    def tell(self, item: str | Reply | ModelError) -> None:
        try:
            self.loop.call_soon_threadsafe(self.news.put_nowait, item)
        except RuntimeError:  # The caller's loop has closed.
            self.abandoned = True


class _Runtime:
    def __init__(self) -> None:
        self._waiting: dict[str, deque[_Job]] = {}
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._runners: dict[str, Any] = {}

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
            if not job.abandoned:
                try:
                    job.tell(self._generate(job))
                except ModelError as error:
                    job.tell(error)
                except BaseException as error:
                    job.tell(GiveUp(f"{job.model.id} failed: {error}"))
            with self._changed:
                if more := self._waiting.pop(owner):
                    self._waiting[owner] = more

    def _generate(self, job: _Job) -> Reply:
        os.environ.setdefault("RUST_LOG", "off")
        folder = download(job.model)
        import mistralrs

        if job.model.name not in self._runners:
            which = mistralrs.Which.Plain(model_id=str(folder), dtype=mistralrs.ModelDType.F32)
            self._runners[job.model.name] = mistralrs.Runner(which, token_source="none")
        request = job.request
        options: dict[str, Any] = {}
        if request.schema:
            options = {"grammar_type": "json_schema", "grammar": local_grammar(request.schema, request.max_tokens)}
        messages = [{"role": m.role, "content": clean(m.content)} for m in request.messages]
        chat = mistralrs.ChatCompletionRequest(
            messages=messages,
            model="default",
            max_tokens=request.max_tokens,
            stream=True,
            temperature=0.5,
            repetition_penalty=1.15,
            **options,
        )
        text, finish = "", None
        for chunk in self._runners[job.model.name].send_chat_completion_request(chat):
            if job.abandoned:
                break
            choice = chunk.choices[0]
            finish = choice.finish_reason
            if choice.delta.content:
                text += choice.delta.content
                job.tell(choice.delta.content)
        usage = Usage(sum(estimate_tokens(m.content) for m in request.messages), estimate_tokens(text), True)
        return Reply(text, usage, cut=finish == "length")


_runtime = _Runtime()


async def complete(model: ModelSpec, request: Request, on_text: OnText) -> Reply:
    job = _Job(model, request, asyncio.get_running_loop())
    _runtime.submit(job)
    try:
        while isinstance(item := await job.news.get(), str):
            on_text(item)
    finally:
        job.abandoned = True
    if isinstance(item, ModelError):
        raise item
    return item

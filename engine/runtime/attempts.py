"""One try of one step: prepare it, reserve its cost, call the model, check the reply. Its driver records it."""

import asyncio
import errno
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import InterfaceError, OperationalError

from engine.errors import Conflict
from engine.llm import ModelSpec, parse_reply, schema_instruction
from engine.llm.errors import CUT_OFF, GiveUp, ModelError, NeedsRepair, TryAgain
from engine.llm.plain_tools import complete_with_tools
from engine.llm.types import Reply, Request, Usage
from engine.models import PendingStep, Reservation, Run, Status, StepExecutionLog
from engine.offered_models import find_model, not_offered
from engine.prompts import Prompt
from engine.runtime import threads
from engine.runtime.crash_loops import SUSPECT_CRASHES, InThread
from engine.runtime.effects import Overtaken, perform_effect
from engine.steering import Remark, room_for, with_remarks
from engine.store.doorbell import doorbell
from engine.text.clean import clean
from engine.text.tokens import clip, estimate_tokens
from engine.workflow import Call, Child, Effect, Ended, Result, Step, Task, Work, load_workflow

FULL_DISK_SECONDS = 30  # Between tries, which then last as long as a finished reply is held.

T = TypeVar("T")
logger = logging.getLogger(__name__)


@dataclass
class Attempt:
    run: Run
    step: Step
    pending: PendingStep | None
    rooms: dict[str, int]  # Prompt sizes, by model, that this lease has learned from overflows.
    seq: int  # The last event that was committed before it began.
    remarks: Sequence[Remark] = ()  # All that people had said by then.
    ended: Run | None = None  # The step's child, once it has.

    log: StepExecutionLog = field(init=False)
    model: ModelSpec | None = None
    prompt: Prompt | None = None
    max_tokens: int = 0
    only_judges: bool = False
    to_start: Child | None = None
    sent: bool = False
    reply: Reply | None = None
    usage: Usage | None = None
    value: Any = None
    error: Exception | None = None
    reservation: Reservation | None = None
    earmarked: bool = False
    held_back: bool = False
    cut_by_cap: bool = False
    aborted: bool = False
    committed: bool = False
    _performed: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        step = self.step
        self.log = StepExecutionLog(
            kind=step.kind, step_id=step.step_id[:200], key=step.key, title=step.title[:200], labels=dict(step.labels)
        )

    def clean_log(self) -> StepExecutionLog:
        """As the step left it, without what an earlier try to commit it wrote there."""
        self._performed = self._performed or vars(self.log).copy()
        vars(self.log).update(self._performed)
        return self.log

    @property
    def said(self) -> int:
        """As `Run.said`, when it began."""
        return self.remarks[-1].number if self.remarks else 0

    @property
    def result(self) -> Result:
        return Result(self.log, self.value, self.reply, self.prompt, self.said)

    async def perform(
        self,
        reserve: Callable[["Attempt"], Awaitable[bool]],
        own_code: Callable[[InThread[Any], Callable[[], Any]], Awaitable[Any]],
    ) -> None:
        """Never raises: the driver commits whatever became of it."""
        started, self._own_code = time.monotonic(), own_code
        try:
            prepare = self.step.prepare
            task = await self._run(self._prepare, await prepare() if inspect.iscoroutinefunction(prepare) else None)
            if isinstance(task, Work):
                self._announce()
                await self._work(task)
            elif isinstance(task, Effect):
                self._announce()
                self.value = await perform_effect(task, self.run, self.step.key, self._mark_sent)
            elif not isinstance(task, Child):
                await self._call(task, reserve)
            elif self.ended:
                self.value = await threads.work(_ending_of, self.ended)
            else:
                self.to_start = task
        except (asyncio.CancelledError, Overtaken):
            self.aborted = True
        except Exception as error:
            self.fail(error)
        self.log.duration_ms = int((time.monotonic() - started) * 1000)

    def fail(self, error: Exception) -> None:
        self.error = error
        if isinstance(error, ModelError):
            self.usage = self.usage or error.usage
        elif isinstance(error, InterfaceError | OperationalError):
            logger.warning("Step %s will be tried again after a database error: %s", self.step.step_id, error)
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            logger.warning("Step %s will be tried again, as a disk is full: %s", self.step.step_id, error)
            self.error = TryAgain("The server's disk is full.", after=FULL_DISK_SECONDS)
        elif isinstance(error, Conflict | ObjectDoesNotExist):
            # As when the run was deleted, or taken over and moved on, while this was reading.
            logger.warning("Step %s met a change: %s", self.step.step_id, error)
        elif not isinstance(error, NeedsRepair):
            logger.error("Step %s failed.", self.step.step_id, exc_info=error)

    async def _run(self, function: Callable[..., T], *args: Any) -> T:
        if self.step.quick and self.run.crashes < SUSPECT_CRASHES:
            return function(*args)
        return await self._own_code(threads.work, partial(function, *args))

    async def _work(self, work: Work) -> None:
        if inspect.iscoroutinefunction(work.do):
            self.value = await work.do()
        else:
            self.value = await self._own_code(threads.slow, work.do)

    def _mark_sent(self) -> None:
        self.sent = True

    def _prepare(self, task: Any = None) -> Task:
        task = task or self.step.prepare()
        if not isinstance(task, Call):
            return task
        if task.schema is not None and self.pending and self.pending.repairs:
            # While tools may be called a reply is not held to its schema, and some models need that.
            task = replace(task, must_answer=True)
        self.model = model = find_model(self.run.model_for(task.model))
        if model is None:
            raise GiveUp(not_offered(self.run.model_for(task.model)))
        self.max_tokens = min(task.max_tokens or model.max_output, model.max_output)
        room = model.context - self.max_tokens
        if smaller := (self.pending and self.pending.room) or self.rooms.get(model.id):
            room = min(room, smaller)
            self.max_tokens = min(self.max_tokens, max(room // 2, 256))
        self.prompt, self.only_judges = _fit(task, room, self.pending, self.remarks), task.only_judges
        return task

    async def _call(self, call: Call, reserve: Callable[["Attempt"], Awaitable[bool]]) -> None:
        assert self.model and self.prompt
        if not await reserve(self):
            self.held_back = True
            return
        limit = self.reservation.output_tokens if self.reservation else self.max_tokens
        self._announce()
        run_id, streamed = str(self.run.id), []

        def on_text(text: str) -> None:
            streamed.append(text)
            doorbell.stream(run_id, self.step.key, clean(text))

        request = Request(
            self.prompt.messages(),
            limit,
            call.temperature,
            call.schema,
            str(self.run.owner_id),
            self.prompt.tools,
            call.must_answer,
            call.grows,
        )
        self.sent = True
        try:
            self.reply = await complete_with_tools(self.model, request, on_text, in_words=not call.has_text_form)
        except asyncio.CancelledError:
            self.usage = Usage(self.prompt.tokens, estimate_tokens("".join(streamed)), estimated=True)
            raise
        except GiveUp as error:
            # Reasoning can use up a short limit before the answer begins.
            used_up = error.usage is not None and error.usage.output_tokens >= limit * 0.9
            self.cut_by_cap = used_up and limit < self.max_tokens
            raise
        self.usage = self.reply.usage
        self.cut_by_cap = self.reply.cut and limit < self.max_tokens
        if self.cut_by_cap:
            return
        if self.reply.tool_calls and (call.must_answer or not self.prompt.tools):
            raise NeedsRepair(
                "No tool can be called now. Answer with what you have.",
                "The model called a tool in place of answering.",
            )
        if call.schema is not None or call.parse:
            await self._run(self._check, call, self.reply)

    def _check(self, call: Call, reply: Reply) -> None:
        if call.schema is not None and not reply.tool_calls:
            if reply.cut:
                raise NeedsRepair("Your reply was cut off before the JSON ended. Send a shorter one.", CUT_OFF)
            self.value = parse_reply(reply.text, call.schema)
        if call.parse:
            self.value = call.parse(self.result)

    def _announce(self) -> None:
        step = self.step
        event = {"type": "step_started", "step_id": step.step_id, "key": step.key, "title": step.title}
        doorbell.announce(str(self.run.id), self.seq, event | {"labels": step.labels})


def _ending_of(child: Run) -> Ended:
    status = Status(child.told["status"])
    if status != Status.COMPLETED:
        return Ended(child.id, status, error=child.error)
    return Ended(child.id, status, *load_workflow(child).result())


def _fit(call: Call, room: int, pending: PendingStep | None, remarks: Sequence[Remark]) -> Prompt:
    """The app's prompt, people's words, the schema, and for a repair the bad reply and its problem, in the room."""
    instruction = "" if call.schema is None else f"\n\n{schema_instruction(call.schema)}"
    bad_reply = problem = ""
    if pending and pending.problem:
        bad_reply, problem = (_shorten(text, room // 6) for text in (pending.bad_reply, pending.problem))
    extra = sum(estimate_tokens(text) + 8 for text in (instruction, bad_reply, problem) if text)
    prompt = with_remarks(call.prompt(room - extra - room_for(remarks)), remarks)
    if not extra:
        return prompt
    *earlier, (role, parts) = prompt.turns
    # A tool's result follows a turn that was sent with the schema already.
    turns = [*earlier, (role, parts if role == "tool" or not instruction else [*parts, instruction])]
    if problem and call.afresh:
        turns[-1] = role, [*turns[-1][1], f"\n\nAn earlier reply was of no use. {problem}"]
    elif problem:
        turns += [("assistant", [bad_reply or "(nothing)"]), ("user", [problem])]
    return replace(prompt, turns=turns, tokens=prompt.tokens + extra)


def _shorten(text: str, tokens: int) -> str:
    kept = clip(text, tokens)
    return text if kept == text else f"{kept}[…]"

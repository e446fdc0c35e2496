"""What a change and an answer share: a model that may look things up, run a command or ask the person.

Each turn of the work is one conversation, which follows from the last and ends with a reply that calls no tool. A model
that cannot call tools writes its requests and edits in its reply, and so may any other until it has called one.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

from engine import llm
from engine.conversation import Conversation, Growth, Said, Sequel, Tool, Writing
from engine.events import emit
from engine.llm.plain_tools import takes_tools
from engine.models import Run, StepExecutionLog
from engine.offered_models import find_model
from engine.workflow import Call, End, Next, Repair, Result
from knowledge.reading import Reading, document_tools
from projects.edits.operations import BadReply, Grep, Question, Read, Request, RunCommand
from projects.events import ContextSelected
from projects.models import Generation
from projects.workflow.commands import has_shell
from projects.workflow.lean import LeanPrompts
from projects.workflow.prompting import MAX_LOOKUP_ROUNDS, MAX_LOOKUPS_AT_ONCE, Prompts
from projects.workflow.shell import ShellTool
from projects.workflow.tools import AskTool, GrepTool, ReadTool, as_call, read_in
from projects.workflow.transcript import Replied, Transcript, data_of
from projects.workflow.view import Seen, View

TEMPERATURES = (0.1, 0.5, 0.8)
MAX_COMMANDS_AT_ONCE = 3
SMALL_CONTEXT = 8_192  # Up to this, tools and their results would crowd out the files.
_ABSORBED = ("read", "grep", "edit", "write", "delete", "rename", "shell")  # A test also moves the checks on.
# What the model is told beside the results of a reply, by that reply's labels.
_ASIDES = {
    "with_edits": "No edit of that reply was applied. Give them all again when you are ready.",
    "too_many": (
        f"Only the first {MAX_LOOKUPS_AT_ONCE} requests, and {MAX_COMMANDS_AT_ONCE} commands, of a reply are answered."
    ),
}


class Dialogue:
    goal: str  # What the model is to give in the end.

    def __init__(self, run: Run, generation: Generation) -> None:
        self.run, self.generation = run, generation
        self.transcript = Transcript(run)
        self._talk: Conversation | None = None
        self.look()

    def look(self) -> None:
        """Makes all that holds on to the files as they are now."""
        self.view = View(self.generation)

    def next(self) -> Next:
        return End(rejected=True) if self.generation.rejected else self.next_turn()

    def next_turn(self) -> Next:
        raise NotImplementedError

    def requests_in(self, result: Result) -> tuple[Sequence[Request], bool]:
        """And whether there are edits beside them. It may raise BadReply."""
        raise NotImplementedError

    def parse(self, result: Result) -> Any:
        """What `take` is given, of a reply that calls no tool. It may raise BadReply."""
        raise NotImplementedError

    def take(self, result: Result) -> Repair | None:
        """Its value is `parse`'s, or a BadReply."""
        raise NotImplementedError

    def own_tools(self) -> list[Tool]:
        """Beside those that look things up."""
        return [ShellTool(self.view, keeps=False)] if has_shell(self.generation) else []

    def fault(self) -> str:
        """What the model is to repair, in words for it."""
        return ""

    def news(self, fault: str) -> list[str]:
        """What has happened since the last turn."""
        return []

    def absorb(self, log: StepExecutionLog) -> bool:
        """A reply that calls tools, and their results, change no row that is not in memory, but for the draft's."""
        if log.model:
            is_known = "tool_calls" in data_of(log) and not (self.view.shelf or self.view.is_outdated_by_reads())
        else:
            is_known = data_of(log).get("tool") in _ABSORBED
        if not (is_known and self._talk and self._talk.absorb(log)):
            return False
        self.transcript.add(log)
        if "changed" in data_of(log):
            self.look()
            self._talk.tools = self._tools()
            vars(self).pop("_fault", None)
        vars(self).pop("_prompts", None)
        return True

    @property
    def has_tools(self) -> bool:
        """A model that began without them goes on so, since a change of form costs the whole prompt."""
        model, reply = find_model(self.run.model_for()), self.transcript.last_reply
        if model is None or (reply and reply.model == model.id and not data_of(reply).get("had_tools")):
            return False
        return model.context > SMALL_CONTEXT and not model.is_starter and takes_tools(model)

    def converse(self, step_id: str, title: str) -> Next:
        if reply := self.transcript.open_turn:
            step_id, title = reply.step_id, reply.title
        if self._talk is None or self._declares != self.has_tools:
            self._talk = self._conversation(step_id, title)
            vars(self).pop("_prompts", None)
        return self._talk.next()

    @property
    def _declares(self) -> bool:
        return bool(self._talk and self._talk.writing and self._talk.writing.declares)

    def drop_calls(self, why: str) -> None:
        if reply := self.transcript.open_turn:
            self._conversation(reply.step_id, reply.title).drop_calls(why)

    def _tools(self) -> list[Tool]:
        tools = [ReadTool(self.view, lambda: self._topic), GrepTool(self.view), *self.own_tools(), AskTool(self.view)]
        if shelf := self.view.shelf:
            tools += document_tools(Reading(self.run, logs=self.transcript.logs), shelf)
        return tools

    def _conversation(self, step_id: str, title: str) -> Conversation:
        earlier, follows, has_tools = self.transcript.earlier_turns, None, self.has_tools
        if earlier and not data_of(earlier[-1]).get("anew"):
            follows = Sequel(Said.of(earlier[-1]), lambda prompt, room: self._prompts.grown(prompt.then("user"), room))
        # At one temperature, a small model that gave no edit gives none again.
        was_idle = bool(earlier) and earlier[-1].result_type == Replied.UNCHANGED
        return Conversation(
            self.run,
            f"{step_id}-{len(earlier) + 1}",
            opening=lambda: Call(self._prompts.opening, parse=self._parse),
            finish=self._finish,
            tools=self._tools(),
            noted=self._note,
            growth=Growth(
                follows,
                closing=lambda prompt, room: self._prompts.grown(prompt, room),
                retell=None if has_tools else lambda room: self._prompts.retold(room),
            ),
            writing=Writing(self._written, has_tools, TEMPERATURES[1:] if was_idle else TEMPERATURES),
            step_id=step_id,
            title=title,
            logs=self.transcript.logs,
        )

    @property
    def _lookups(self) -> list[list[dict[str, Any]]]:
        """This turn's rounds of calls since a person last answered, newest first."""
        assert self._talk
        rounds = (exchange.calls for exchange in reversed(self._talk.so_far.exchanges))
        return list(takewhile(lambda calls: calls[0]["name"] != AskTool.declaration.name, rounds))

    @cached_property
    def _fault(self) -> str:
        # Only what a command printed loses its secrets: a model would copy that mask from code or a person's words.
        return self.view.secrets.masked(fault) if (fault := self.fault()) else ""

    @property
    def _topic(self) -> str:
        """What files are ranked by."""
        return f"{self.view.words}\n{self._fault}"

    @cached_property
    def _prompts(self) -> Prompts:
        assert self._talk
        reply, exchange = self.transcript.last_reply, self._talk.so_far.last
        news = [text for label, text in _ASIDES.items() if reply and reply.labels.get(label)]
        if told := data_of(reply).get("told"):
            news.append(told)
        if not exchange or self.transcript.has_signed_off:
            news += self.news(self._fault)
        form = LeanPrompts if self._declares else Prompts
        return form(self.view, self._topic, self._fault, news, exchange.results if exchange else [], len(self._lookups))

    def _written(self, result: Result) -> list[llm.ToolCall]:
        if self.transcript.used_tools and self.has_tools:
            return []
        try:
            requests, with_edits = self.requests_in(result)
        except BadReply:
            return []  # `parse` meets the same fault.
        wanted = self._worth_a_call(requests, Seen.by(result.prompt), with_edits)
        over = [request for request in wanted if isinstance(request, RunCommand)][MAX_COMMANDS_AT_ONCE:]
        kept = [request for request in wanted[:MAX_LOOKUPS_AT_ONCE] if request not in over]
        calls = [as_call(request, f"{len(self.transcript.replies) + 1}.{at}") for at, request in enumerate(kept, 1)]
        last = [(call["name"], call["arguments"]) for calls in self._lookups[:1] for call in calls]
        if [(call.name, call.arguments) for call in calls] in ([], last):
            return []
        labels = {"with_edits": with_edits, "too_many": len(kept) < len(wanted)}
        result.log.labels |= {label: True for label, holds in labels.items() if holds}
        return calls

    def _worth_a_call(self, requests: Sequence[Request], seen: Seen, with_edits: bool) -> list[Request]:
        """Beside edits, that is only a question, or a file that the model has not seen."""
        if question := next((request for request in requests if isinstance(request, Question)), None):
            return [question]
        if len(self._lookups) >= MAX_LOOKUP_ROUNDS:
            return []
        known = () if self.generation.changes is not None and not with_edits else set(seen.whole)
        reads = [Read(r.path.replace("\\", "/").removeprefix("./"), r.lines) for r in requests if isinstance(r, Read)]
        wanted: list[Request] = [read for read in reads if read.path not in known]
        if not with_edits:
            wanted += [request for request in requests if isinstance(request, Grep)]
            wanted += [
                request for request in requests if isinstance(request, RunCommand) and has_shell(self.generation)
            ]
        return list(dict.fromkeys(wanted))

    def refusal_of(self, requests: Sequence[Request]) -> BadReply:
        """Of a reply with nothing but requests, none of which was worth a call."""
        if any(isinstance(request, RunCommand) for request in requests) and not has_shell(self.generation):
            return BadReply("No command can be run for this project. Work from its files.")
        return BadReply(f"The reply only asks to see more, and there is no more to show. Now give {self.goal}.")

    def _parse(self, result: Result) -> Any:
        try:
            return self.parse(result)
        except BadReply as refusal:
            return BadReply(*map(self.view.with_masks, refusal.reasons))

    def _note(self, result: Result) -> None:
        log, seen = result.log, Seen.by(result.prompt)
        emit(self.run, ContextSelected(seen.whole, seen.excerpted, seen.outlined, seen.file_count))
        log.data = data_of(log) | {"adjustments": len(self.generation.feedback)}
        if result.prompt and result.prompt.tools:
            log.data["had_tools"] = True
        if result.reply and result.reply.prompt_truncated:
            log.data["blind"] = True
        if not (calls := log.data.get("tool_calls")):
            return
        names = {call["name"] for call in calls}
        log.result_type = Replied.QUESTION if names == {"ask"} else Replied.CALLS
        if names <= {"read", "grep"}:
            log.result_type = Replied.READ
        sound = [call for call, target in zip(calls, log.data["targets"], strict=True) if "problem" not in target]
        if reads := [read_in(call["arguments"]) for call in sound if call["name"] == "read"]:
            self.generation.reads.append([(read.path, read.lines) for read in reads])
            self.generation.save(update_fields=["reads"])

    def _finish(self, result: Result) -> Repair | None:
        if repair := self.take(result):
            return repair
        self.generation.save()
        return None

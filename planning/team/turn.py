"""One agent's turn: a conversation in which it may search the plan's documents, and then writes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from engine.conversation import Conversation, Growth
from engine.events import Warned, emit
from engine.models import Run, StepKind
from engine.prompts import Prompt
from engine.text.tidy import unfence
from engine.workflow import Call, Next, Result
from knowledge.citations import Cited
from knowledge.claims.proposals import given_in, with_doubts
from knowledge.reading import Reading, Shelf, can_search, document_tools
from planning.memory.entries import WITHHELD, is_withheld
from planning.models import Iteration, cited
from planning.tasks.table import checked_by_cell, put_in_place, with_header
from planning.team.agents import EXECUTOR, GENERATOR, PLANNER, PROPOSER, VERIFIER, Agent
from planning.team.briefing import MOST_SEARCHES, AgentBriefing, Briefed, Standing
from planning.team.citations import keep_markers


class AgentTurn:
    def __init__(
        self,
        agent: Agent,
        standing: Standing,
        iteration: Iteration | None,
        thread: str,
        finish: Callable[["AgentTurn", Result], None],
        title: str,
        labels: dict[str, Any],
    ) -> None:
        plan, run, self._standing = standing.plan, standing.plan.run, standing
        self.agent, self.plan, self.iteration = agent, plan, iteration
        shelf = Shelf(run.owner_id, plan.batch_id, job="plan") if plan.batch_id else None
        self._shelf = shelf if shelf and shelf.is_open() else None
        self._withholds_memory = is_withheld(plan)
        if self._withholds_memory:
            thread += "-shared"  # A turn that was under way begins again, since its prompt holds the memory.
        # Only a plan with documents has calls before an agent's last.
        logs = None if plan.batch_id else ()
        self._reading = Reading(run, thread, logs)
        self._conversation = Conversation(
            run,
            thread,
            opening=self._opening,
            finish=partial(finish, self),
            tools=document_tools(self._reading, self._shelf) if self._shelf and self._can_search() else [],
            limit=MOST_SEARCHES,
            noted=self._note,
            growth=Growth(leaves_room=False, retell=self._retell),
            step_id=agent.name,
            logs=logs,
            title=title,
            labels=labels,
        )

    def next(self, begin: Callable[[], None] | None = None) -> Next:
        steps = self._conversation.next()
        return [replace(step, begin=begin) for step in steps] if isinstance(steps, list) else steps

    def written(self, result: Result) -> Cited:
        """The agent's text, with its citations."""
        text = unfence(result.text)
        written = Cited(with_header(text) if self.agent is EXECUTOR else text)
        if cites := self._reading.shown(result.prompt):
            assert result.prompt
            given = given_in(result.prompt, by_models=self._briefing().by_the_team())
            check = partial(with_doubts, self.plan.goal, given=given)
            written = checked_by_cell(self._reading.cite(written.text, result.prompt), check)
        if self.iteration and self.agent is GENERATOR:
            written = put_in_place(written, cited(self.iteration.deliverables))
        earlier = cited(self.plan.current if self.agent.writes == "plan" else None)
        return keep_markers(written, earlier) if cites else written

    def _can_search(self) -> bool:
        model = self.agent.model(self.plan)
        return bool(model and model.calls_tools and can_search(model))

    def _briefing(self) -> AgentBriefing:
        documents = self._reading, self._shelf
        return AgentBriefing(self.agent, self.plan, self._standing, self.iteration, *documents, self._withholds_memory)

    def _opening(self) -> Call:
        agent, prompt = self.agent, partial(self._briefing().prompt, may_search=bool(self._conversation.tools))
        return Call(prompt, agent.own_model(self.plan), schema=agent.schema, only_judges=agent is VERIFIER)

    def _retell(self, room: int) -> Prompt:
        """A full prompt is written anew with no tool, so that the plan's own text need not give way to results."""
        return self._briefing().prompt(room, looked_up=self._reading.looked_up())

    def _note(self, result: Result) -> None:
        assert result.prompt
        log, shown, earlier = result.log, result.prompt.notes, self._conversation.so_far.last
        self._reading.note(result, is_last=log.kind != StepKind.TOOL_REQUEST)
        log.loop_iteration = (self.iteration and self.iteration.number) or None
        if isinstance(shown, Briefed):
            warn_once(self.plan.run, shown.warning)
            if self._withholds_memory:
                warn_once(self.plan.run, WITHHELD)
            self._keep_memory(shown)
            briefed = {"memory": [entry["id"] for entry in shown.memory.entries], "tokens": shown.tokens}
        else:  # The prompt has grown from an earlier one.
            assert earlier
            briefed = earlier.data["briefed"]
        log.data = (log.data or {}) | {"briefed": briefed}

    def _keep_memory(self, shown: Briefed) -> None:
        """How much of each entry the prompt held. One that has been deleted keeps its last record."""
        if self.plan.memory and self.agent in (PROPOSER, PLANNER):
            used = {entry["id"]: entry for entry in shown.memory.entries}
            self.plan.memory = [used.get(entry["id"], entry) for entry in self.plan.memory]
            self.plan.save(update_fields=["memory"])


def warn_once(run: Run, message: str) -> None:
    if message and not run.events.filter(type=Warned.type, data__message=message).exists():
        emit(run, Warned(message))

"""What each agent is shown. Only the newest plan ever is, and the rest have budgets, so prompts do not grow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.utils import timezone

from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.steering import remarks_to
from engine.text.tokens import estimate_tokens
from knowledge.citations import Cited, Evidence, unmarked
from knowledge.citations.evidence import Quotable
from knowledge.claims.proposals import how_to_cite, in_doubt
from knowledge.reading import Found, Reading, Shelf, room_of
from knowledge.reading.choosing import queries_in
from planning.excerpts import SEPARATOR, fit_together
from planning.memory.recalling import Recalled, recall
from planning.models import Feedback, Iteration, Plan, cited
from planning.tasks.keeping import progress_of
from planning.tasks.table import HEADER, table_in
from planning.team.agents import PROPOSER, Agent
from planning.team.verdicts import list_issues

INSTRUCTION_TOKENS = 560  # Set aside for a template's own words.
CITING_TOKENS = 230  # And for those about documents,
SEARCHING_TOKENS = 40  # and about searching them.
MEMORY_TOKENS = 6000
DOCUMENT_TOKENS = 8000
PASSAGES = 24
MOST_SEARCHES = 6
PROPOSAL_WORDS = 300
SEARCHED_FEEDBACK = 4  # The newest pieces, and as many messages.

PLAN_NAME = "the current plan"
NO_DOCUMENTS = "This plan's batch is empty or is no longer shared with its owner, so the agents saw no documents."
_NAMES = {"plan": PLAN_NAME, "issues": "the open issues"}
_LEAD_INS: dict[str, str] = {
    Feedback.Kind.REQUEST: "",
    Feedback.Kind.REJECTION: "They rejected an earlier version because: ",
    Feedback.Kind.EDIT: "They edited the plan by hand. Keep what they added (+) and leave out what they removed (-):\n",
}


class Briefed(Evidence):
    """The `notes` of an agent's prompt."""

    memory: Recalled
    tokens: int  # Of the memory and the documents.
    warning: str


def memory_budget(room: int) -> int:
    return min(MEMORY_TOKENS, max(room - INSTRUCTION_TOKENS, 0) // 4)


def as_said(item: Feedback) -> str:
    return _LEAD_INS[item.kind] + item.text


class Standing:
    """What a workflow reads once for all its agents. Only a command changes it, but for the issues of each verdict."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @cached_property
    def issues(self) -> list[dict[str, str]]:
        judged = self.plan.last_judged()
        return judged.verdict.data["issues"] if judged else []

    @cached_property
    def feedback(self) -> list[Feedback]:
        """Newest first."""
        return list(self.plan.feedback.reverse())

    @cached_property
    def progress(self) -> str:
        return progress_of(self.plan)


@dataclass
class AgentBriefing:
    """It reads and searches only when a prompt is asked for, which is slow work."""

    agent: Agent
    plan: Plan
    standing: Standing
    iteration: Iteration | None
    reading: Reading
    shelf: Shelf | None
    withholds_memory: bool

    def prompt(self, room: int, *, may_search: bool = False, looked_up: Sequence[Quotable] = ()) -> Prompt:
        """What the agent has `looked_up` comes before the other passages."""
        agent, shown = self.agent, Briefed(self.reading.quotes, listed=False)
        passages = [*looked_up, *(self._found.passages if self._found else ())]
        has_documents = bool(passages) or any(text.quotes for text in self._texts.values())
        texts = {name: shown.marked(text) if has_documents else text.text for name, text in self._texts.items()}
        safe = unmarked if has_documents else str
        for_memory = 0 if self.withholds_memory else memory_budget(room)
        memory = recall(self.plan.run.owner_id, self.plan.memory, for_memory, [*self._asked, *self._task])

        spare = room - INSTRUCTION_TOKENS
        if has_documents:
            spare -= CITING_TOKENS
        if may_search:
            spare -= SEARCHING_TOKENS
        taken, said = _tokens(*memory.excerpts, *texts.values()), list(map(as_said, self.standing.feedback))
        for_documents = spare // 5 if has_documents else 0
        feedback = fit_together(said, max(spare // 3, spare - taken - for_documents))
        budget = min(DOCUMENT_TOKENS, max(spare // 5, spare - taken - _tokens(*filter(None, feedback))))
        documents = self.shelf.show(shown, passages, budget, self._found) if self.shelf else shown.show_all([], budget)

        model = agent.model(self.plan)
        words = model.max_output // 2 if model else PROPOSAL_WORDS
        context = {name: Flexible(text, _NAMES.get(name, f"the {name}")) for name, text in texts.items()} | {
            "memory": [Shared(safe(text)) for text in memory.excerpts],
            "documents": Shared(documents.text),
            "how_to_cite": how_to_cite(self.plan.goal) if has_documents else "",
            "searches": MOST_SEARCHES if may_search else 0,
            "feedback": [Shared(safe(text)) for text in reversed(feedback) if text],
            "task_header": HEADER,
            "has_task_table": "deliverables" in texts and bool(table_in(texts["deliverables"])),
            "has_messages": bool(self.plan.run.said),
            "today": f"{timezone.localdate():%A %Y-%m-%d}",
            "words": min(words, PROPOSAL_WORDS) if agent is PROPOSER else words,
        }
        shown.memory, shown.tokens = memory, documents.tokens + sum(map(estimate_tokens, memory.excerpts))
        shown.warning = self._warning()
        prompt = render_prompt(f"planning/{agent.template}", context, room, notes=shown)
        omitted = [*prompt.omitted, *memory.omitted, *documents.omitted]
        if lost := sum(whole != fitted for whole, fitted in zip(said, feedback, strict=True)):
            omitted.append(f"all or part of {lost:,} of {len(feedback):,} pieces of feedback")
        return replace(prompt, omitted=omitted)

    def by_the_team(self) -> list[str]:
        """What only agents vouch for in its prompt. The person may have edited the current plan."""
        texts = {name: text.text for name, text in self._texts.items() if name not in ("goal", "progress")}
        return [in_doubt(text) if name == "plan" else text for name, text in texts.items()]

    def _warning(self) -> str:
        if self._found and self._found.passages:
            return self._found.notice
        return NO_DOCUMENTS if self.plan.batch_id else ""

    @property
    def _issues(self) -> list[dict[str, str]]:
        return self.standing.issues if "issues" in self.agent.reads else []

    @cached_property
    def _texts(self) -> dict[str, Cited]:
        plan, iteration = self.plan, self.iteration
        material = {
            "proposal": cited(None if plan.proposal_approved else plan.proposal),
            "approach": cited(plan.proposal if plan.proposal_approved else None),
            "plan": cited(plan.current),
            "progress": Cited(self.standing.progress if "progress" in self.agent.reads else ""),
            "issues": Cited(list_issues(self._issues)),
            "strategy": cited(iteration.strategy if iteration else None),
            "deliverables": cited(iteration.deliverables if iteration else None),
        }
        return {name: material[name] for name in self.agent.reads} | {"goal": Cited(plan.goal)}

    @cached_property
    def _asked(self) -> list[str]:
        """Queries from what the person said."""
        messages = [remark.text for remark in reversed(remarks_to(self.plan.run))]
        newest = [*messages[:SEARCHED_FEEDBACK], *(item.text for item in self.standing.feedback[:SEARCHED_FEEDBACK])]
        return [*(query for text in newest for query in queries_in(text, 2)), *queries_in(self.plan.goal, 3)]

    @cached_property
    def _task(self) -> list[str]:
        """Queries from the agent's own work."""
        work = self._texts.get(self.agent.works_on, Cited(""))
        return [*(issue["problem"] for issue in self._issues[:3]), *queries_in(work.text, 4)]

    @cached_property
    def _found(self) -> Found | None:
        room = room_of(self.agent.model(self.plan), DOCUMENT_TOKENS)
        return self.shelf.for_task(self._task, PASSAGES, room, self._asked) if self.shelf else None


def _tokens(*texts: str) -> int:
    return sum(estimate_tokens(text) + SEPARATOR for text in texts)

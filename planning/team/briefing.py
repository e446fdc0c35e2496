"""What each agent is shown. Only the newest plan ever is, and the rest have budgets, so prompts do not grow."""

from dataclasses import dataclass, replace
from functools import partial

from django.utils import timezone

from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.text.tokens import estimate_tokens
from engine.workflow import Call
from knowledge.citations import HOW_TO_CITE, Cited, Evidence, Quote, unmarked
from knowledge.search.index import Passage
from knowledge.search.short_sources import short_sources
from knowledge.search.stored import Search
from planning.access import sources_of
from planning.excerpts import SEPARATOR, fit_together
from planning.memory.entries import Memory
from planning.memory.recalling import Recalled, recall
from planning.models import Feedback, Iteration, Plan, cited
from planning.team.agents import PROPOSER, Agent
from planning.team.documents import find_passages, queries_in
from planning.team.verdicts import list_issues

INSTRUCTION_TOKENS = 560  # Set aside for a template's own words.
CITING_TOKENS = 140  # And for those about documents.
MEMORY_TOKENS = 6000
DOCUMENT_TOKENS = 8000
PROPOSAL_WORDS = 300
SEARCHED_FEEDBACK = 4  # The newest pieces.

PLAN_NAME = "the current plan"
NO_DOCUMENTS = "This plan's batch is empty or is no longer shared with its owner, so the agents saw no documents."
_NAMES = {"plan": PLAN_NAME, "issues": "the open issues"}
_LEAD_INS: dict[str, str] = {
    Feedback.Kind.REQUEST: "",
    Feedback.Kind.REJECTION: "They rejected an earlier version because: ",
    Feedback.Kind.EDIT: "They edited the plan by hand. Keep what they added (+) and leave out what they removed (-):\n",
}


@dataclass(frozen=True)
class Shown:
    """The `notes` of an agent's prompt."""

    memory: Recalled
    documents: str
    quotes: dict[int, Quote]
    warning: str


@dataclass(frozen=True)
class _Brief:
    agent: Agent
    plan: Plan
    memory: list[Memory]
    texts: dict[str, Cited]
    feedback: list[str]  # Newest first.
    queries: list[str]
    passages: list[Passage]
    warning: str


def memory_budget(room: int) -> int:
    return min(MEMORY_TOKENS, max(room - INSTRUCTION_TOKENS, 0) // 4)


def call(agent: Agent, plan: Plan, iteration: Iteration | None = None) -> Call:
    judged = plan.last_judged()
    issues = judged.verdict.data["issues"] if judged else []
    material = {
        "proposal": cited(None if plan.proposal_approved else plan.proposal),
        "approach": cited(plan.proposal if plan.proposal_approved else None),
        "plan": cited(plan.current),
        "issues": Cited(list_issues(issues)),
        "strategy": cited(iteration.strategy if iteration else None),
        "deliverables": cited(iteration.deliverables if iteration else None),
    }
    texts = {name: material[name] for name in agent.reads} | {"goal": Cited(plan.goal)}
    feedback = list(plan.feedback.reverse())
    asked = [query for item in feedback[:SEARCHED_FEEDBACK] for query in queries_in(item.text, 2)]
    asked += queries_in(plan.goal, 3)
    task = [issue["problem"] for issue in issues[:3] if "issues" in agent.reads]
    task += queries_in(material.get(agent.works_on, Cited("")).text, 4)

    passages, warning = [], ""
    if plan.batch_id:
        sources = sources_of(plan)
        search = Search(sources)
        passages = find_passages(search, short_sources(sources), asked, task)
        warning = search.notice if passages else NO_DOCUMENTS
    brief = _Brief(agent, plan, plan.memory, texts, list(map(as_said, feedback)), [*asked, *task], passages, warning)
    return Call(partial(_prompt, brief), model=agent.own_model(plan), schema=agent.schema)


def as_said(item: Feedback) -> str:
    return _LEAD_INS[item.kind] + item.text


def _prompt(brief: _Brief, room: int) -> Prompt:
    agent, plan, evidence = brief.agent, brief.plan, Evidence()
    has_documents = bool(brief.passages) or any(text.quotes for text in brief.texts.values())
    texts = {name: evidence.marked(text) if has_documents else text.text for name, text in brief.texts.items()}
    safe = unmarked if has_documents else str
    memory = recall(plan.run.owner_id, brief.memory, memory_budget(room), brief.queries)

    spare = room - INSTRUCTION_TOKENS - CITING_TOKENS * has_documents
    taken = _tokens(*memory.excerpts, *texts.values())
    feedback = fit_together(brief.feedback, max(spare // 3, spare - taken - spare // 5 * has_documents))
    budget = min(DOCUMENT_TOKENS, max(spare // 5, spare - taken - _tokens(*filter(None, feedback))))
    documents, omitted = _documents(evidence, brief.passages, budget)

    model = agent.model(plan)
    words = model.max_output // 2 if model else PROPOSAL_WORDS
    context = {name: Flexible(text, _NAMES.get(name, f"the {name}")) for name, text in texts.items()} | {
        "memory": [Shared(safe(text)) for text in memory.excerpts],
        "documents": Shared(documents),
        "how_to_cite": HOW_TO_CITE if has_documents else "",
        "feedback": [Shared(safe(text)) for text in reversed(feedback) if text],
        "today": f"{timezone.localdate():%A %Y-%m-%d}",
        "words": min(words, PROPOSAL_WORDS) if agent is PROPOSER else words,
    }
    shown = Shown(memory, documents, evidence.quotes, brief.warning)
    prompt = render_prompt(f"planning/{agent.template}", context, room, notes=shown)
    if lost := sum(whole != fitted for whole, fitted in zip(brief.feedback, feedback, strict=True)):
        omitted.append(f"all or part of {lost:,} of {len(feedback):,} pieces of feedback")
    return replace(prompt, omitted=prompt.omitted + memory.omitted + omitted)


def _tokens(*texts: str) -> int:
    return sum(estimate_tokens(text) + SEPARATOR for text in texts)


def _documents(evidence: Evidence, passages: list[Passage], budget: int) -> tuple[str, list[str]]:
    """The passages that were found, and in up to a third of the room any other sentence that the texts cite."""
    earlier = list(evidence.quotes.values())
    reserved = min(budget // 3, Evidence().show_quotes(earlier, budget).tokens * 5 // 4)
    found = evidence.show(passages, budget - reserved)
    others = evidence.show_quotes(earlier, budget - found.tokens)
    return "\n\n".join(filter(None, [found.text, others.text])), [*found.omitted, *others.omitted]

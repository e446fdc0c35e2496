"""The step that proposes a plan, and the gate that asks about it."""

import json
from functools import partial

from django.db.models import Count, Sum

from engine.artifacts import add_artifact
from engine.events import emit
from engine.models import Decision, Gate
from engine.offered_models import find_model
from engine.prompts import Flexible, render_prompt
from engine.workflow import Ask, Call, Result, Step
from knowledge.search.stored import searching
from research.events import PlanReady
from research.sheet import Sheet, Stage
from research.workflow.sources import require_sources, shelf_of
from research.writing import replies

EXCERPTS = 6


def plan_step(sheet: Sheet) -> Step:
    key = f"plan:{len(sheet.session.feedback)}"
    return Step("plan", key, partial(_prepare, sheet), partial(_save, sheet), "Propose a plan")


def plan_gate(sheet: Sheet) -> Ask:
    return Ask(
        "research_plan",
        {"question": sheet.session.question, "steps": sheet.outline},
        partial(_decide, sheet),
        (Decision.APPROVE, Decision.ADJUST, Decision.REJECT),
        unused_feedback=(Decision.APPROVE,),
    )


def _prepare(sheet: Sheet) -> Call:
    session = sheet.session
    require_sources(session)
    passages = searching(
        shelf_of(session).sources(),
        lambda search: search.relevant(session.question, limit=EXCERPTS) or search.first(EXCERPTS),
    )
    titles = session.sources.order_by("id").values_list("title", flat=True)[:200]
    excerpts = (f"Source: {passage.source_title}\n{passage.text}" for passage in passages)
    model = session.phase_models.get("plan", "")
    spec = find_model(sheet.run.model_for(model))
    size = session.sources.aggregate(count=Count("id"), characters=Sum("characters", default=0))
    # The starter would ask for a table whatever the question.
    may_tabulate = size["count"] > 1 and not (spec and spec.is_starter)
    context = {
        "size": size if may_tabulate else None,
        "question": session.question,
        "sources": Flexible("\n".join(f"- {title}" for title in titles), "the source titles"),
        "excerpts": Flexible("\n\n".join(excerpts), "the excerpts"),
        "plan": Flexible(json.dumps(sheet.outline, ensure_ascii=False), "the last plan"),
        "feedback": Flexible("\n".join(f"- {text}" for text in session.feedback), "the feedback", keep="end"),
    }
    return Call(
        partial(render_prompt, "research/plan", context),
        model,
        schema=replies.ProposalWithTables if may_tabulate else replies.Proposal,
        parse=lambda result: replies.read_proposal(result.value.steps),
    )


def _save(sheet: Sheet, result: Result) -> None:
    sheet.replace_steps(result.value)
    sheet.session.stage = Stage.APPROVED if sheet.session.auto_approve else Stage.PROPOSED
    sheet.session.save(update_fields=["stage"])
    add_artifact(sheet.run, "plan", sheet.plan_text.content, data={"steps": result.value})
    emit(sheet.run, PlanReady(result.value))


def _decide(sheet: Sheet, gate: Gate) -> None:
    session = sheet.session
    if gate.decision == Decision.ADJUST:
        session.stage = Stage.PROPOSING
        session.feedback.append(gate.feedback)
        # An edit that was made against the old plan must not land on the new one.
        session.revision += 1
    else:
        session.stage = Stage.APPROVED if gate.decision == Decision.APPROVE else Stage.REJECTED
    session.save()

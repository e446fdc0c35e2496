from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from engine.actions import new_run
from engine.artifacts import add_artifact
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.events import emit
from engine.models import Run
from engine.offered_models import choose_model
from knowledge.access import ANSWERS, BATCHES
from knowledge.actions import lock_batch
from knowledge.answers.actions import earlier_than
from knowledge.models import Answer, Batch, Source
from research import limits
from research.actions.changes import checked
from research.events import PlanReady
from research.models import KIND, Report, ResearchSession
from research.sheet import Sheet, Stage
from research.sheet.columns import checked_columns
from research.sheet.graph import order
from web.access import Verb, may
from web.models import User

EARLIER_QUESTIONS = 5


def start_research(
    *,
    user: User,
    batch: Batch,
    question: str,
    style: str | None = None,
    web_search: bool = False,
    auto_approve: bool = False,
    verify: bool = False,
    dig: bool | None = None,
    models: Mapping[str, str | None] | None = None,
    plan: list[dict[str, Any]] | None = None,
    model: str | None = None,
    budget: Budget | None = None,
    only: QuerySet[Source] | None = None,
) -> ResearchSession:
    """Start on the sources that the batch has now, or `only` on some. A given plan needs no approval."""
    BATCHES.find(user, batch.pk, Verb.EDIT if web_search else Verb.VIEW)
    if web_search and not settings.SEARXNG_URL:
        raise BadInput("Web search is off. An operator turns it on with LOOPWRIGHT_SEARXNG_URL.", field="web_search")
    outline = _outline(plan or [])
    chosen = {phase: choose_model(name, field=f"models.{phase}").id for phase, name in (models or {}).items() if name}
    with new_run(user=user, kind=KIND, title=question, model=model, budget=budget) as run:
        session = ResearchSession(
            run=run,
            batch=batch,
            question=question,
            style=style or "",
            web_search=web_search,
            auto_approve=auto_approve,
            verify=verify,
            dig=verify if dig is None else dig,
            phase_models=chosen,
            stage=Stage.APPROVED if outline else Stage.PROPOSING,
        )
        _begin(session, only)
        if outline:
            sheet = Sheet(session)
            sheet.replace_steps(outline)
            add_artifact(run, "plan", sheet.plan_text.content, data={"steps": sheet.outline}, by_person=True)
            emit(run, PlanReady(sheet.outline))
    return session


def research_answer(*, answer: Answer, user: User, question: str | None = None, **options: Any) -> ResearchSession:
    """On the answer's sources. A follow-up may mean nothing alone, so the questions before it come with it."""
    ANSWERS.find(user, answer.pk, Verb.VIEW)
    if answer.batch is None:
        raise Conflict("Only an answer from a batch can be turned into research.")
    thread = [
        row.question for row in (*earlier_than(answer, EARLIER_QUESTIONS), answer) if may(user, Verb.VIEW, row.run)
    ]
    question = question or "\n".join(thread)
    checked(question, "question", limits.QUESTION_CHARACTERS)
    only = Source.objects.filter(id__in=answer.source_ids).all_versions() if answer.source_ids else None
    return start_research(user=user, batch=answer.batch, question=question, only=only, **options)


def start_as_child(run: Run, question: str, batch_id: UUID | str) -> None:
    """It plans and runs with no gate. Another run's model may have worded the question, so it digs."""
    checked(question, "question", limits.QUESTION_CHARACTERS)
    if not (batch := BATCHES.visible_to(run.owner_id).filter(pk=batch_id).first()):
        raise BadInput("The batch was deleted, or is no longer shared with this run's owner.", field="batch_id")
    _begin(ResearchSession(run=run, batch=batch, question=question, auto_approve=True, dig=True))


def _begin(session: ResearchSession, only: QuerySet[Source] | None = None) -> None:
    held = lock_batch(session.batch_id).sources.only("id", "batch")
    sources = list(held if only is None else held.filter(id__in=only.values("id")))
    if not sources and not session.web_search:
        raise BadInput("This batch has no sources. Add some first.", field="batch_id")
    session.save(force_insert=True)
    session.sources.add(*sources)
    if only is not None:
        session.taken_out.add(*held.exclude(id__in=only.values("id")))
    Report.objects.create(session=session)


def _outline(plan: list[dict[str, Any]]) -> list[dict[str, Any]]:
    steps: dict[int, dict[str, Any]] = {}
    for step in plan:
        if step["step_id"] in steps:
            raise BadInput(f"Two steps have the id {step['step_id']}.", field="plan")
        depends_on = sorted(set(step.get("depends_on") or ()))
        try:
            columns = checked_columns(step.get("columns") or (), depends_on)
        except BadInput as error:
            raise BadInput(f"Step {step['step_id']}: {error.message}", field="plan") from error
        steps[step["step_id"]] = {**step, "depends_on": depends_on, "columns": columns}
    order({step_id: step["depends_on"] for step_id, step in steps.items()})
    return list(steps.values())

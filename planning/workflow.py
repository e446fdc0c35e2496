from functools import partial
from typing import Any

from django.db.models import Q

from engine.actions import set_free
from engine.artifacts import add_artifact
from engine.errors import BadInput
from engine.events import Warned, emit
from engine.models import Artifact, Decision, Gate, Run, Status, StepExecutionLog, StepKind
from engine.offered_models import find_model
from engine.workflow import Ask, End, Next, Result, Step, Work, Workflow, register
from knowledge.answers import register_subject
from knowledge.citations import Cited
from knowledge.search.own import drop_text
from knowledge.search.readiness import wait_until_indexed
from knowledge.uses import Use, register_use
from planning import events
from planning.display import facts, gates
from planning.display.exports import as_markdown
from planning.display.versions import changed_lines, same_text
from planning.excerpts import fit_together
from planning.memory.lessons import learn
from planning.models import KIND, Checkpoint, Feedback, Iteration, Plan, Reason, Stage, cited
from planning.subject import PlanSubject
from planning.tasks.keeping import keep_tasks
from planning.team.agents import EXECUTOR, GENERATOR, PLANNER, PROPOSER, REVISER, VERIFIER
from planning.team.briefing import PLAN_NAME, Standing
from planning.team.citations import cites, move
from planning.team.estimate import estimate
from planning.team.turn import AgentTurn, warn_once
from planning.team.verdicts import verdict_as_markdown

APPROVE, ADJUST, FINISH, REJECT = Decision.APPROVE, Decision.ADJUST, Decision.FINISH, Decision.REJECT

EDIT_TOKENS = 2000  # Of the reminder of an edit that later prompts carry. The edited plan itself is kept whole.
MOVING_FIELDS = ("stage", "iteration", "proposal", "proposal_approved", "current", "memory", "awaits_search")

register_use(KIND, Use("plan", lambda batch: Q(plan__batch=batch), cites, move=move))
register_subject(KIND, PlanSubject)


@register
class PlanWorkflow(Workflow):
    """Each hook moves `Plan.stage` on in the transaction that records its cause, so `next` only has to read it."""

    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.plan = Plan.objects.select_related("proposal", "current").get(run=run)
        self.plan.run = run
        self.last, self.standing = self.plan.iterations.last(), Standing(self.plan)
        self.checkpoint = gates.checkpoint_content(self.plan) if self.plan.stage == Stage.CHECKPOINT else {}

    def next(self) -> Next:
        if self.plan.awaits_search:
            indexes = filter(None, [self.plan.batch_id, self.run.owner_id if self.plan.memory else None])
            prepare = partial(Work, partial(wait_until_indexed, *indexes))
            return [Step("index", "index", prepare, self._save_search, "Prepare the search", kind=StepKind.SEARCH)]
        if reason := self._owed_revision():
            return self._turn(self._iteration_for(reason))
        return self._planned()

    def absorb(self, log: StepExecutionLog) -> bool:
        """The hooks change the rows that are in memory. A checkpoint and the documents have to be read."""
        return self.plan.stage == Stage.ITERATE and not self.plan.batch_id

    def models(self) -> list[str]:
        return ["", *self.plan.agent_models.values()]

    def result(self) -> tuple[str, Any]:
        text = cited(self.plan.current or self.plan.proposal)
        return as_markdown(self.plan), {"content": text.text, "citations": text.citations}

    @classmethod
    def before_delete(cls, run: Run) -> None:
        # Locked, so that its goal is not indexed meanwhile.
        for plan in Plan.objects.select_for_update(no_key=True).filter(run=run).only("pk"):
            drop_text(plan.pk)
        # A version belongs to its project.
        for change in run.children.filter(kind="generation", status=Status.COMPLETED):
            set_free(change)

    def _planned(self) -> Next:
        plan = self.plan
        match plan.stage:
            case Stage.PROPOSE:
                thread = f"proposal.{plan.proposal.version + 1 if plan.proposal else 1}"
                return AgentTurn(PROPOSER, self.standing, None, thread, self._save_proposal, "Proposal", {}).next()
            case Stage.AWAIT_APPROVAL:
                content = gates.proposal_content(plan.proposal)
                return Ask("proposal", content, self._decide_proposal, (APPROVE, ADJUST, REJECT), opened=self._propose)
            case Stage.ITERATE:
                assert self.last
                return self._turn(self.last)
            case Stage.CHECKPOINT:
                decisions = (APPROVE, ADJUST, FINISH, REJECT)
                # An open gate's number and diff are history. What is decided on is the plan's text.
                asked = self.run.open_gate
                content = asked.content | {"plan": plan.content} if asked else self.checkpoint
                return Ask("checkpoint", content, self._decide_checkpoint, decisions, True, self._reach)
        return End(rejected=plan.stage == Stage.REJECTED, save=self._end)

    def _owed_revision(self) -> Reason | None:
        """For a person's message that no writer has seen, before the plan ends or asks. An open gate stays open."""
        plan = self.plan
        if not self.run.has_unheard:
            return None
        if plan.stage == Stage.CHECKPOINT and not self.run.open_gate:
            return Reason.MESSAGE
        # To finish is to take the plan as it stands, whatever was said before.
        finished = plan.checkpoints.filter(gate__decision=FINISH, left=plan.current)
        return Reason.CLOSING if plan.stage == Stage.ACCEPTED and not finished.exists() else None

    # Moving on

    def go_on(self) -> None:
        """Start the next scheduled iteration, or end if there is none."""
        if self.plan.iteration < self.plan.max_iterations:
            self._iterate(Reason.SCHEDULED)
        else:
            self._enter(Stage.ACCEPTED)

    def refine(self, feedback: str) -> None:
        self._note(feedback)
        emit(self.run, events.RefineRequested(feedback))
        self._iterate(Reason.REFINE)

    def _iterate(self, reason: Reason) -> None:
        self._start(self._iteration_for(reason))

    def _iteration_for(self, reason: Reason) -> Iteration:
        position = self.last.position + 1 if self.last else 1
        number = self.plan.iteration + 1 if reason == Reason.SCHEDULED else self.plan.iteration
        return Iteration(plan=self.plan, position=position, number=number, reason=reason.value)

    def _start(self, iteration: Iteration) -> None:
        if iteration is not self.last:
            iteration.save()
            self.last = iteration
            self._enter(Stage.ITERATE)

    def _enter(self, stage: Stage) -> None:
        self.plan.stage = stage
        self.plan.save(update_fields=MOVING_FIELDS)

    def _note(self, feedback: str, decision: str = "") -> None:
        if feedback.strip():
            kind = Feedback.Kind.REJECTION if decision == REJECT else Feedback.Kind.REQUEST
            Feedback.objects.create(plan=self.plan, kind=kind, text=feedback.strip())

    def _save_search(self, result: Result) -> None:
        warn_once(self.run, result.value)
        result.log.output = result.value or "Search by words and by meaning is ready."
        self.plan.awaits_search = False
        self._enter(Stage(self.plan.stage))

    def _end(self) -> None:
        emit(self.run, events.LessonLearned(learn(self.plan).id))
        if self.plan.stage == Stage.ACCEPTED:
            keep_tasks(self.plan)
            emit(self.run, events.FinalPlan(self.plan.current, facts.metadata(self.plan)))

    # The proposal

    def _save_proposal(self, turn: AgentTurn, result: Result) -> None:
        assert result.log.data
        plan, briefed = self.plan, result.log.data["briefed"]
        model = find_model(self.run.model) or find_model(result.log.model)
        assert model
        terms = {
            "max_iterations": plan.max_iterations,
            "checkpoint_interval": plan.checkpoint_interval,
            "checkpoints_after": list(plan.checkpoint_iterations),
            "memory": [entry for entry in plan.memory if entry["id"] in briefed["memory"]],
            "model": model.id,
        }
        spend = estimate(plan, model, approach=result.text, shown=briefed["tokens"])
        plan.proposal = self._keep(turn, result, terms | spend)
        self._enter(Stage.AWAIT_APPROVAL)

    def _propose(self, gate: Gate) -> None:
        emit(self.run, events.Proposed(gate))

    def _decide_proposal(self, gate: Gate) -> None:
        self._note(gate.feedback, gate.decision)
        if gate.decision == APPROVE:
            self.plan.proposal_approved = True
            self.go_on()
        else:
            self._enter(Stage.PROPOSE if gate.decision == ADJUST else Stage.REJECTED)

    # An iteration

    def _turn(self, iteration: Iteration) -> Next:
        if iteration.draft_id:
            agent = VERIFIER
        elif iteration.is_revision:
            agent = REVISER
        else:
            agent = GENERATOR if iteration.deliverables_id else EXECUTOR if iteration.strategy_id else PLANNER
        begin = None
        if iteration is not self.last:
            begin = partial(self._start, iteration)
        elif agent is PLANNER and not iteration.started:
            begin = partial(self._begin, iteration)
        save = partial(self._save_verdict if agent is VERIFIER else self._save, iteration)
        thread, title = f"{iteration.position}.{agent.name}", agent.name.capitalize()
        return AgentTurn(agent, self.standing, iteration, thread, save, title, self._about(iteration)).next(begin)

    def _about(self, iteration: Iteration) -> dict[str, Any]:
        return {
            "iteration": iteration.number,
            "max_iterations": self.plan.max_iterations,
            "extra": iteration.reason != Reason.SCHEDULED,
            "reason": iteration.reason,
        }

    def _begin(self, iteration: Iteration) -> None:
        if Iteration.objects.filter(id=iteration.id, started=False).update(started=True):
            emit(self.run, events.IterationStarted(**self._about(iteration)))

    def _save(self, iteration: Iteration, turn: AgentTurn, result: Result) -> None:
        assert result.prompt
        agent, artifact = turn.agent, self._keep(turn, result, self._about(iteration))
        if agent is PLANNER:
            iteration.strategy = artifact
        elif agent is EXECUTOR:
            iteration.deliverables = artifact
        else:
            if result.prompt.cuts(PLAN_NAME):
                message = (
                    f"Version {self.plan.current.version} of the plan did not fit the model's context, so the next "
                    "may lack its end. Both are kept. Use a model with a larger context for a plan this long."
                )
                emit(self.run, Warned(message))
            iteration.draft = self.plan.current = artifact
            self.plan.save(update_fields=["current"])
        iteration.save(update_fields=["strategy", "deliverables", "draft"])

    def _keep(self, turn: AgentTurn, result: Result, data: dict[str, Any]) -> Artifact:
        agent, text = turn.agent, turn.written(result)
        if result.log.cut:
            emit(self.run, Warned(f"The {agent.name} was cut off at the model's output limit. Its text is kept."))
        return add_artifact(self.run, agent.writes, text.text, data=data | {"cut": result.log.cut} | _citations(text))

    def _save_verdict(self, iteration: Iteration, turn: AgentTurn, result: Result) -> None:
        data, about = result.value.as_data(), self._about(iteration)
        iteration.verdict = add_artifact(self.run, "verdict", verdict_as_markdown(data), data=about | data)
        iteration.score, self.standing.issues = data["score"], data["issues"]
        iteration.save(update_fields=["verdict", "score"])
        if not iteration.is_revision:
            emit(self.run, events.IterationCompleted(**about, score=data["score"], summary=data["summary"]))

        self.plan.iteration = iteration.number
        if iteration.reason in (Reason.REFINE, Reason.CLOSING):
            self._enter(Stage.ACCEPTED)
        elif iteration.number in self.plan.checkpoint_iterations:
            self._enter(Stage.CHECKPOINT)
        else:
            self.go_on()

    # A checkpoint

    def _reach(self, gate: Gate) -> None:
        number, iteration, summary = (gate.content[name] for name in ("number", "iteration", "summary"))
        Checkpoint.objects.create(plan=self.plan, gate=gate, number=number, iteration=iteration, summary=summary)
        emit(self.run, events.CheckpointReached(gate, number, iteration, summary))

    def _decide_checkpoint(self, gate: Gate) -> None:
        plan, decision = self.plan, str(gate.decision)
        edited = self._take_edit(gate.text)
        self._note(gate.feedback, decision)
        plan.checkpoints.filter(gate=gate).update(left=plan.current)
        event = {"adjust": events.CheckpointAdjusted, "reject": events.CheckpointRejected}.get(
            decision, events.CheckpointApproved
        )
        emit(self.run, event(gate.content["number"], plan.iteration, decision, gate.feedback, edited))

        has_feedback = bool(gate.feedback.strip())
        if decision == REJECT:
            self._enter(Stage.REJECTED)
        elif decision == FINISH:
            if has_feedback:
                message = "Finish makes no more calls, so this feedback is kept as a lesson. Refine to work it in."
                emit(self.run, Warned(message))
            self._enter(Stage.ACCEPTED)
        elif decision == ADJUST:
            self._iterate(Reason.ADJUST)
        elif has_feedback and plan.iteration == plan.max_iterations:
            self._iterate(Reason.CLOSING)
        else:
            self.go_on()

    def _take_edit(self, text: str) -> bool:
        plan = self.plan
        if text and not text.strip():
            raise BadInput("text: An edited plan cannot be blank. Leave text out to keep the plan.", field="text")
        if not text or same_text(plan.content, text):
            return False
        before = cited(plan.current)
        after = before.rewritten(text)
        # Markers mean nothing to a model, which is shown marks of its own.
        if changes := changed_lines(*(version.replace_markers(lambda marker: "") for version in (before, after))):
            Feedback.objects.create(plan=plan, kind=Feedback.Kind.EDIT, text=fit_together([changes], EDIT_TOKENS)[0])
        data = {"iteration": plan.iteration} | _citations(after)
        plan.current = add_artifact(self.run, "plan", text, data=data, by_person=True)
        return True


def _citations(text: Cited) -> dict[str, Any]:
    return {"citations": text.citations} if text.quotes else {}

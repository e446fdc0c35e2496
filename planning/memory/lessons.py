"""The lesson that a plan leaves when it ends. It quotes the person, so it costs no model call and invents nothing."""

from engine.text.tidy import one_line
from planning.models import Feedback, Note, Plan, Reason, Stage, uncited

MOST_QUOTED = 6

_LEAD_INS: dict[str, str] = {
    Feedback.Kind.REJECTION: "Rejected because",
    Feedback.Kind.REQUEST: "Asked for",
    Feedback.Kind.EDIT: "Edited by hand",
}


def learn(plan: Plan) -> Note:
    """Add a lesson from what was said since the plan last ended. Earlier lessons stay as they are."""
    unlearned = plan.feedback.filter(learned=False)
    said = list(unlearned.reverse()[:MOST_QUOTED])
    unlearned.update(learned=True)
    outcome = _outcome(plan)

    # The person's last words come first, since a short budget cuts a lesson's end.
    lines = [f"{_LEAD_INS[item.kind]}: {one_line(item.text, 1000 if item is said[0] else 300)}" for item in said]
    judged = plan.last_judged()
    gist = judged.verdict.data["summary"] if judged else uncited(plan.proposal)
    lines.append(f'{outcome}: "{one_line(plan.goal, 300)}". {one_line(gist, 400)}'.strip())
    return Note.objects.create(
        owner_id=plan.run.owner_id,
        title=one_line(f"{outcome}: {plan.run.title}", 200),
        content="\n".join(lines),
        origin=Note.Origin.LEARNED,
        plan=plan,
        routine=not (said or plan.stage == Stage.REJECTED),
    )


def _outcome(plan: Plan) -> str:
    if plan.stage == Stage.REJECTED:
        return "Rejected"
    if plan.iterations.filter(reason=Reason.REFINE).exists():
        return "Refined"
    return "Approved" if plan.proposal_approved else "Completed"

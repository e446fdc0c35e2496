"""What a plan's gates show."""

from typing import Any

from engine.models import Artifact
from planning.display.facts import scores
from planning.display.versions import diff
from planning.models import Plan, cited


def proposal_content(proposal: Artifact) -> dict[str, Any]:
    return {"version": proposal.version, "approach": proposal.content, "citations": []} | proposal.data


def checkpoint_content(plan: Plan) -> dict[str, Any]:
    """For the next asking. The diff starts from the plan as the person last left it, so an undone edit shows."""
    run, judged = plan.run, plan.last_judged()
    assert judged
    number, verdict, changes = plan.checkpoints.count() + 1, judged.verdict.data, ""
    if last := plan.checkpoints.exclude(left=None).select_related("left").last():
        names = {"old_name": f"checkpoint {last.number}", "new_name": f"checkpoint {number}"}
        changes = diff(last.left.content, plan.content, **names)
    return {
        "number": number,
        "iteration": plan.iteration,
        "max_iterations": plan.max_iterations,
        "summary": verdict["summary"],
        "plan": plan.content,
        "citations": cited(plan.current).citations,
        "diff": changes,
        "scores": scores(plan.iterations.all()),
        "marks": verdict["marks"],
        "open_issues": verdict["issues"],
        "spend": {
            "calls": run.calls,
            "input_tokens": run.input_tokens,
            "output_tokens": run.output_tokens,
            "cached_tokens": run.cached_tokens,
            "cost": run.cost,
        },
    }

"""What a person is shown of a plan: at its gates, beside it, and as a file."""

import re
from typing import Any

from engine.models import Artifact, Status
from engine.text.tidy import one_line
from planning.models import Plan, Reason
from planning.texts import diff
from planning.verdicts import list_issues

_MARKUP = re.compile(r"[*_`]")
# "OKR" is in "OKRs", but "RICE" is not in "price", nor "5%" in "15%" or "2.5%". Chinese has no word breaks to check.
_STARTS = r"(?!(?<=[a-z])[a-z]|(?<=\d)\d|(?<=\d[.,])\d)"
_ENDS = r"(?!(?<=[a-z])[a-z]|(?<=\d)[.,]?\d)"


def proposal_content(proposal: Artifact) -> dict[str, Any]:
    return {"version": proposal.version, "approach": proposal.content} | proposal.data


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
        "diff": changes,
        "scores": scores(plan),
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


def scores(plan: Plan) -> list[dict[str, Any]]:
    rows = plan.iterations.exclude(score=None).values_list("number", "reason", "score")
    return [{"iteration": number, "reason": reason, "score": score} for number, reason, score in rows]


def metadata(plan: Plan) -> dict[str, Any]:
    """Counts from the plan's rows, and the verifier's last findings."""
    history, judged, current = scores(plan), plan.last_judged(), plan.current
    verdict = judged.verdict.data if judged else {}
    return {
        "iterations": sum(row["reason"] != Reason.CLOSING for row in history),
        "extra_iterations": sum(row["reason"] in (Reason.ADJUST, Reason.REFINE) for row in history),
        "checkpoints": plan.checkpoints.exclude(gate__withdrawn=True).count(),
        "frameworks_used": stated(verdict.get("frameworks", []), plan.content),
        "data_points": stated(verdict.get("data_points", []), plan.content),
        "scores": history,
        "marks": verdict.get("marks"),
        "summary": verdict.get("summary"),
        "open_issues": verdict.get("issues", []),
        "verified": bool(judged and judged.draft_id == plan.current_id),
        "edited": bool(current and current.author == Artifact.Author.PERSON),
        "cut": bool(current and current.data.get("cut")),
    }


def stated(quotes: list[str], text: str) -> list[str]:
    """The quotes that the text really holds, once each. A verifier can misquote, and a person can edit one out."""
    text = _plain(text)
    found: dict[str, str] = {}
    for quote in quotes:
        plain = _plain(quote)
        pattern = f"{_STARTS}{re.escape(plain)}s?{_ENDS}"
        if plain and plain in text and re.search(pattern, text):
            found.setdefault(plain, quote.strip())
    return list(found.values())


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).casefold().split())


def as_markdown(plan: Plan) -> str:
    """The plan with its open issues, or the proposal if it has got no further."""
    run, facts = plan.run, metadata(plan)
    parts = [plan.content.strip()]
    if not plan.current:
        parts = [f"# {one_line(plan.goal, 200)}", "No plan has been written."]
        if plan.proposal:
            parts += ["## Proposal", plan.proposal.content]
    if facts["cut"]:
        parts.append("*(Cut off at the model's output limit.)*")
    if facts["open_issues"]:
        parts += ["## Open issues", list_issues(facts["open_issues"])]

    notes = [f"Goal: {one_line(plan.goal, 2000)}"]
    if run.status != Status.COMPLETED:
        notes.append(f"Status: {run.status}. This is not a final plan.")
    if facts["scores"]:
        notes.append(f"Iterations: {facts['iterations']}")
        notes.append(f"Verifier's score: {facts['scores'][-1]['score']:g} of 10")
        if not facts["verified"]:
            notes.append("The text has changed since the verifier gave its score and issues.")
    return "\n\n".join([*parts, "---", "\n".join(f"- {note}" for note in notes)]) + "\n"

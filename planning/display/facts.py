"""What was counted of a plan, and what its verifier found."""

import re
from typing import Any

from django.db.models import QuerySet

from engine.models import Artifact
from planning.events import RefineRequested
from planning.models import REVISIONS, Iteration, Plan, Reason, uncited

_MARKUP = re.compile(r"[*_`]")
# "OKR" is in "OKRs", but "RICE" is not in "price", nor "5%" in "15%" or "2.5%". Chinese has no word breaks to check.
_STARTS = r"(?!(?<=[a-z])[a-z]|(?<=\d)\d|(?<=\d[.,])\d)"
_ENDS = r"(?!(?<=[a-z])[a-z]|(?<=\d)[.,]?\d)"


def scores(iterations: QuerySet[Iteration]) -> list[dict[str, Any]]:
    rows = iterations.exclude(score=None).values_list("number", "reason", "score")
    return [{"iteration": number, "reason": reason, "score": score} for number, reason, score in rows]


def metadata(plan: Plan, earlier: Artifact | None = None) -> dict[str, Any]:
    """Counts from the plan's rows, and the verifier's last findings. With an `earlier` version, those up to it."""
    iterations = plan.iterations.filter(draft__version__lte=earlier.version) if earlier else plan.iterations.all()
    history, current = scores(iterations), earlier or plan.current
    judged = iterations.exclude(verdict=None).select_related("verdict").last()
    verdict = judged.verdict.data if judged else {}
    text = uncited(current)
    return {
        "iterations": sum(row["reason"] not in REVISIONS for row in history),
        "extra_iterations": sum(row["reason"] in (Reason.ADJUST, Reason.REFINE) for row in history),
        "checkpoints": plan.checkpoints.exclude(gate__withdrawn=True).count(),
        "frameworks_used": stated(verdict.get("frameworks", []), text),
        "data_points": stated(verdict.get("data_points", []), text),
        "scores": history,
        "marks": verdict.get("marks"),
        "summary": verdict.get("summary"),
        "open_issues": verdict.get("issues", []),
        "verified": bool(judged and current and judged.draft_id == current.id),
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


def refinements(plan: Plan) -> list[dict[str, Any]]:
    """What each refinement was asked to do, oldest first."""
    asked = plan.run.events.filter(type=RefineRequested.type).select_related("actor").order_by("seq")
    return [
        {"feedback": event.data["feedback"], "author_name": event.actor and event.actor.username, "seq": event.seq}
        for event in asked
    ]

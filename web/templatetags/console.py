"""The parts that console pages share."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django import template
from django.db.models import Q
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from engine import budget
from engine.actions import failing_models
from engine.events import StatusChanged, TermsChanged
from engine.llm import STARTER_NOTICE, GiveUp
from engine.models import BUSY, ENDED, Gate, Outcome, PauseReason, Run, Status, StepKind
from engine.offered_models import find_model, offered_models
from engine.workflow import models_of
from web import markdown
from web.access import Verb, may, started_by
from web.console import diffs
from web.kinds import KINDS, Kind, run_path
from web.schedules.jobs import can_refresh
from web.templatetags.icons import icon

register = template.Library()
register.simple_tag(icon)
register.filter(run_path)
register.filter(can_refresh)

MOST_DECISIONS = 10
MOST_CHILDREN = 8


@register.filter(name="markdown")
def as_markdown(text: str | None) -> str:
    html = markdown.render(str(text or ""))
    return format_html('<div class="prose" dir="auto">{}</div>', mark_safe(html))


@register.filter
def ago(moment: datetime) -> str:
    minutes = int((timezone.now() - moment).total_seconds() // 60)
    if minutes < 60:
        words = f"{minutes} min ago" if minutes > 0 else "just now"
    elif minutes < 7 * 1440:
        words = f"{minutes // 60} h ago" if minutes < 1440 else f"{minutes // 1440} d ago"
    else:
        words = f"{moment.day} {moment:%b %Y}"
    exact = f"{moment:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)


@register.filter
def number(value: int) -> str:
    return f"{value:,}"


@register.filter
def roughly(value: int) -> str:
    """An estimate, to two digits."""
    return number(round(value, 2 - len(str(value))))


@register.filter
def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


@register.filter
def duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


@register.filter
def words(name: str) -> str:
    """`research_plan` as "research plan"."""
    return str(name).replace("_", " ")


@register.filter
def busy(run: Run) -> bool:
    return run.status in BUSY


@register.filter
def ended(run: Run) -> bool:
    return run.status in ENDED


@register.filter
def out_of_budget(run: Run) -> bool:
    """It paused at the budget that it still has. Any other pause for money, as at a monthly cap, has an `error`."""
    if run.pause_reason != PauseReason.BUDGET or run.error:
        return False
    changes = run.events.filter(type__in=(StatusChanged.type, TermsChanged.type)).order_by("-seq")
    return changes.values_list("type", flat=True).first() != TermsChanged.type


@register.filter
def status_label(run: Run) -> str:
    if out_of_budget(run):
        return "Budget spent"
    if run.pause_reason == PauseReason.STUCK:
        return "Stuck"
    return "Pausing" if run.status == Status.RUNNING and run.allowance == 0 else run.status.capitalize()


@register.filter
def called_models(run: Run) -> list[str]:
    """Kept on the run, since a page asks twice and the answer loads its workflow."""
    if "called_models" not in vars(run):
        try:
            vars(run)["called_models"] = models_of(run)
        except GiveUp:
            vars(run)["called_models"] = [run.model]
    return vars(run)["called_models"]


@register.filter
def failed_models(run: Run) -> list[str]:
    """Of roles and phases: those that a retry with a model would replace."""
    if run.status != Status.FAILED or run.awaited or called_models(run) == [run.model]:
        return []
    return [name for name in failing_models(run) if name != run.model]


@register.filter
def kind_of(run: Run) -> Kind | None:
    return KINDS.get(run.kind)


@register.filter
def within(path: str, kind: Kind) -> bool:
    return path.startswith(kind.paths)


@register.simple_tag
def kinds() -> list[Kind]:
    return list(KINDS.values())


@register.simple_tag
def models() -> list[Any]:
    return offered_models()


@register.simple_tag
def status(run: Run, *, announced: bool = False) -> str:
    """Screen readers speak the changes of one that is `announced`."""
    live = "polite" if announced else "off"
    return format_html('<span class="status {}" aria-live="{}">{}</span>', run.status, live, status_label(run))


@register.inclusion_tag("web/parts/starter_notice.html")
def starter_notice(run: Run | None = None) -> dict[str, Any]:
    """Shown while the run's model, or without a run the default one, is the starter."""
    model = find_model(run.model) if run else offered_models()[0]
    return {"notice": STARTER_NOTICE if model and model.is_starter else None}


@register.inclusion_tag("web/parts/terms.html")
def terms(run: Run | None = None, *, expanded: bool = False, budget_of: UUID | None = None) -> dict[str, Any]:
    """The model picker and the budget, as the fields `model` and `budget.*`. A run gives their present values.

    `budget_of` is another run to link to in place of the budget.
    """
    others = [name for name in called_models(run) if name != run.model] if run else []
    return {
        "run": run,
        "budget": budget.budget_of(run) if run else {},
        "is_offered": run and any(model.id == run.model for model in offered_models()),
        "others": others,
        "failed": failed_models(run) if run else [],
        "models": offered_models(),
        "expanded": expanded,
        "budget_of": budget_of,
        "notice": STARTER_NOTICE,
    }


@register.inclusion_tag("web/parts/run_notices.html", takes_context=True)
def run_notices(context: Any, run: Run, warnings_after: int = 0) -> dict[str, Any]:
    """`warnings_after` is the number of an event that put earlier warnings out of date."""
    retrying = run.pending_steps.exclude(next_try_at=None).exclude(last_error="").defer("bad_reply")
    warned = run.events.filter(type="warning", seq__gt=warnings_after).exclude(data__has_key="for_now")
    warnings = warned.order_by("-seq").values_list("data", flat=True)[:20]
    return {
        "run": run,
        "editable": may(context["request"].user, Verb.EDIT, run),
        "retrying": retrying[:3] if run.status in BUSY else [],
        "warnings": list(dict.fromkeys(warning["message"] for warning in warnings))[:3],
    }


@register.inclusion_tag("web/parts/steering.html", takes_context=True)
def steering(context: Any, run: Run, *, shows_remarks: bool = True, folded: bool = False) -> dict[str, Any]:
    """The children that the run waits for, what people have said to it, and the box to say more."""
    user, is_live = context["request"].user, run.status not in ENDED
    kinds = [StepKind.REPLY, StepKind.STEER] if shows_remarks else [StepKind.REPLY]
    said = run.logs.filter(step_id__in=kinds, kind__in=kinds, outcome=Outcome.SUCCEEDED)
    awaited = run.children.filter(awaited=True).order_by("id")
    gate = run.awaited_gate if run.parked else None
    return {
        "run": run,
        "awaited": awaited[:MOST_CHILDREN] if run.has_children and is_live else [],
        "gate": gate,
        "may_decide": gate and may(user, Verb.DECIDE, run),
        "said": said.defer("prompt", "reasoning").order_by("number") if run.said else [],
        "may_say": is_live and may(user, Verb.EDIT, run),
        # Beside a gate's own form, a second box would only mislead.
        "is_open": not folded and run.status != Status.WAITING,
    }


@register.inclusion_tag("web/parts/children.html")
def children_of(run: Run) -> dict[str, Any]:
    if not run.has_children:
        return {}
    children = started_by(run)
    return {"run": run, "children": children[:MOST_CHILDREN], "count": children.count()}


@register.inclusion_tag("web/parts/gate_form.html", takes_context=True)
def gate_form(
    context: Any,
    gate: Gate,
    *,
    text: str = "",
    text_label: str = "Edit it yourself",
    draft: str | int = "",
    cannot_approve: str = "",
    **labels: str,
) -> dict[str, Any]:
    """`text` is what a person's own edit starts from. `approve="Apply"` and the like rename a decision's button.

    Gates of one page that have the same `draft` share what was typed and not yet sent. `cannot_approve` is a
    reason to show in place of that button.
    """
    order = ["adjust", "finish", "reject"] if cannot_approve else ["approve", "adjust", "finish", "reject"]
    buttons = [(name, labels.get(name, name.capitalize())) for name in order if name in gate.decisions]
    adjustable = "adjust" in gate.decisions
    return {
        "gate": gate,
        "allowed": may(context["request"].user, Verb.DECIDE, gate.run),
        "text": text,
        "text_label": text_label,
        "draft": draft,
        "buttons": buttons,
        "cannot_approve": cannot_approve,
        "replies": gate.takes_text and "approve" not in gate.decisions,
        "adjust": labels.get("adjust", "Adjust"),
        "placeholder": "What should change? Needed to adjust." if adjustable else "Optional",
    }


@register.inclusion_tag("web/parts/decisions.html")
def decisions(run: Run) -> dict[str, Any]:
    """The newest, and each one that came with feedback. A turn in a conversation is shown there instead."""
    gates = run.gates.exclude(decision="", feedback="").select_related("decided_by").defer("content", "text", "result")
    newest = gates.order_by("-id").values("id")[:MOST_DECISIONS]
    return {"gates": gates.filter(Q(id__in=newest) | ~Q(feedback="")).order_by("-id")}


@register.inclusion_tag("web/parts/pager.html", takes_context=True)
def pager(context: Any, page: Any) -> dict[str, Any]:
    return {"page": page, "request": context["request"]}


def _diff(rows: list[diffs.DiffRow]) -> dict[str, Any]:
    return {"rows": rows[: diffs.MAX_ROWS], "left_out": max(0, len(rows) - diffs.MAX_ROWS)}


@register.inclusion_tag("web/parts/diff.html")
def diff(old: str, new: str) -> dict[str, Any]:
    return _diff(diffs.compare(old, new))


@register.inclusion_tag("web/parts/diff.html")
def patch(text: str, *, headers: bool = True) -> dict[str, Any]:
    return _diff([row for row in diffs.read_patch(text) if headers or row.kind != "meta"])

"""One budget for a run and all below it. A prompt is set aside before it is sent, so only replies overshoot."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import F

from engine.budget import Spend, remaining
from engine.models import HAS_NEWS, Earmark, Run, Status
from engine.store.news import untold


def earmark(run: Run, key: str, prompt: Spend, beside: Iterable[Spend]) -> bool:
    """Whether the budget covers the prompt, beside what the run's own calls in flight may still add."""
    roots = Run.objects.filter(id=run.root_id or run.id)
    if not roots.exclude(budget_calls=None, budget_tokens=None, budget_cost=None).exists():
        return True
    with transaction.atomic():
        root = roots.select_for_update(no_key=True).first()
        if root is None or (left := remaining(root)) is None:
            return True
        if not left.covers([*_not_yet_counted(root, run), *beside, prompt]):
            return False
        amounts = {"root": root, "epoch": run.epoch, "tokens": prompt.tokens, "cost": prompt.cost}
        Earmark.objects.update_or_create(run_id=run.id, key=key, defaults=amounts)
    return True


def _not_yet_counted(root: Run, run: Run) -> list[Spend]:
    """Other runs' calls in flight, and what the root has yet to be told of."""
    live = Earmark.objects.filter(root=root, run__status=Status.RUNNING, epoch=F("run__epoch")).exclude(run=run)
    while True:
        flying = [Spend(1, row.tokens, row.cost) for row in live.all()]
        usages = list(map(untold, Run.objects.filter(HAS_NEWS, root=root)))
        # A call that was committed between the two reads is in both. Under the root's lock, none is added.
        if not flying or live.count() == len(flying):
            return flying + [
                Spend(u["calls"], u["input_tokens"] + u["output_tokens"], u["priced_cost"]) for u in usages
            ]


def release(run: Run, key: str | None = None) -> None:
    """In the commit that counts the call, or with no key when the run has none in flight."""
    Earmark.objects.filter(run_id=run.id, **({} if key is None else {"key": key})).delete()

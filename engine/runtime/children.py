"""The children that a claimed run waits for. All of it happens under the run's lock."""

from collections.abc import Collection

from django.db import transaction

from engine.actions import start_child, steer_child
from engine.errors import Refused
from engine.models import BUSY, ENDED, PauseReason, Run, Status
from engine.store.news import take_news
from engine.workflow import Child, Ended


class Children:
    """By their steps' keys, as they stood when they last told their parent."""

    def __init__(self, run: Run) -> None:
        self._awaited: dict[str, Run] = {}
        if run.has_children:
            take_news(run)
            self._awaited = {child.parent_key: child for child in run.children.filter(awaited=True)}

    def __bool__(self) -> bool:
        return bool(self._awaited)

    def ended(self, key: str) -> Run | None:
        child = self._awaited.get(key)
        return child if child and child.told["status"] in ENDED else None

    def is_out(self, key: str) -> bool:
        return key in self._awaited and not self.ended(key)

    def start(self, run: Run, key: str, child: Child) -> Ended | None:
        """A child that is refused has ended at once."""
        try:
            with transaction.atomic():
                start_child(run, key, child, awaited=True)
        except Refused as refusal:
            return Ended(None, Status.FAILED, error=refusal.message)
        return None

    def collect(self, key: str) -> None:
        if child := self._awaited.pop(key, None):
            Run.objects.filter(id=child.id).update(awaited=False)

    def supersede(self, listed: Collection[str]) -> None:
        """Cancels those whose steps the workflow lists no more."""
        for key in self._awaited.keys() - listed:
            steer_child(self._awaited[key], "cancel")
            self.collect(key)

    def are_among(self, listed: Collection[str]) -> bool:
        return all(key in listed for key in self._awaited)

    def any_is(self, *statuses: Status) -> bool:
        return any(child.told["status"] in statuses for child in self._awaited.values())

    @property
    def are_working(self) -> bool:
        return self.any_is(*BUSY)

    @property
    def held_up(self) -> Run | None:
        """One that is paused, and by a person only if all are."""
        paused = [child for child in self._awaited.values() if child.status == Status.PAUSED]
        return min(paused, key=lambda child: child.pause_reason == PauseReason.PERSON, default=None)

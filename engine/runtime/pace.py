"""How many steps a run has in flight."""

from collections.abc import Iterable
from datetime import datetime

from engine.llm.errors import TryAgain
from engine.models import PendingStep

PARALLEL_STEPS = 4


class Pace:
    """A run with `Workflow.at_once` finds what its provider bears, as TCP does on a network.

    It doubles its width until a call is turned away. Each refusal then halves it, and it grows by one a round.
    """

    def __init__(self) -> None:
        self._width: float = PARALLEL_STEPS
        self._most, self._is_paced, self._was_refused = PARALLEL_STEPS, False, False
        self.quiet_until: datetime | None = None  # The provider said to wait, which goes for all of the run's calls.

    @property
    def width(self) -> int:
        return min(int(self._width), self._most)

    def load(self, most: int | None, pending: Iterable[PendingStep]) -> None:
        self._most, self._is_paced = most or PARALLEL_STEPS, most is not None
        waits = [row.next_try_at for row in pending if row.waits and row.next_try_at] if self._is_paced else []
        self.quiet_until = max(waits, default=None)
        self._was_refused |= bool(waits)

    def note(self, error: Exception | None) -> None:
        """What became of a step."""
        if error is None:
            self._width = min(self._width + (1 / self._width if self._was_refused else 1), self._most)
        elif isinstance(error, TryAgain) and self._is_paced:
            self._width, self._was_refused = max(self._width / 2, 1), True

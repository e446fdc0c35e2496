"""Counts each call of a provider's embedding model toward the cap of the index's owner."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from engine import caps
from engine.llm.errors import GiveUp
from engine.llm.specs import ModelSpec
from engine.llm.types import Usage
from engine.models import Reservation, SpendingCap
from engine.slow import abandoned
from engine.text.tokens import estimate_tokens
from knowledge.models import SearchIndex
from knowledge.search.embedders import TEXT_CHARACTERS, hosted_model, is_local

ASK_AGAIN_SECONDS = 0.2


@dataclass(frozen=True)
class Bill:
    owner_id: UUID
    index_id: UUID
    model: ModelSpec
    estimate: Usage
    reservation: Reservation | None

    def settle(self, usage: Usage | None) -> None:
        # The call is paid for even if nobody waits for it any more.
        token = abandoned.set(None)
        try:
            caps.settle(self.owner_id, self.index_id, self.model, usage, self.reservation)
        finally:
            abandoned.reset(token)


def open_bill(
    index_id: UUID, texts: Sequence[str], *, seconds: float, wait: float = 0, is_large: bool = False
) -> Bill | None:
    """Before a call that takes at most so many `seconds`. None if the model is local.

    One that `is_large` is recorded even without a cap, to be counted if its process dies.

    Raises GiveUp if the cap cannot pay, and CapReserved if other calls hold it for longer than `wait`.
    """
    if is_local():
        return None
    owner_id = SearchIndex.objects.filter(id=index_id).values_list("owner_id", flat=True).first()
    if owner_id is None:
        raise GiveUp("These sources were deleted.")
    model, tokens = hosted_model(), sum(estimate_tokens(text[:TEXT_CHARACTERS]) for text in texts)
    reservation, deadline = None, time.monotonic() + wait
    while SpendingCap.objects.filter(owner_id=owner_id).exists():
        try:
            reservation = caps.reserve(owner_id, index_id, model, tokens, range(1), seconds)
            break
        except caps.OverCap as refusal:
            raise GiveUp(str(refusal)) from None
        except caps.CapReserved:
            if time.monotonic() >= deadline:
                raise
            time.sleep(ASK_AGAIN_SECONDS)
    if is_large and not reservation:
        (reservation := caps.reservation_of(owner_id, index_id, model, tokens, seconds)).save(force_insert=True)
    return Bill(owner_id, index_id, model, Usage(tokens, 0, estimated=True), reservation)

"""A provider's embeddings, under their owner's cap."""

import pytest

from engine import caps
from engine.models import Reservation, SpendingCap
from engine.offered_models import find_model
from engine.store.usage import spent_this_month
from knowledge.models import SearchIndex
from tests.knowledge.embedder import serving_embedder
from tests.knowledge.test_search import TEXTS, embed, search, state
from tests.support.research import new_batch


@pytest.fixture
def embedder(settings):
    with serving_embedder() as server:
        settings.EMBEDDINGS = server.setting
        yield server


@pytest.mark.parametrize(
    ("price", "cap", "said"), [("&price=1000/0", 0.01, "could not pay"), ("", 100, "needs a price")]
)
def test_a_call_that_the_cap_may_not_cover_is_not_made(local_api, embedder, settings, price, cap, said):
    settings.EMBEDDINGS = embedder.setting.partition("&price")[0] + price
    SpendingCap.objects.create(owner=local_api.user, dollars=cap)
    embed(batch := new_batch(local_api, TEXTS))
    assert embedder.calls == [] and said in search(local_api, batch, "task")["notice"]


def test_vectors_wait_for_the_calls_that_hold_the_cap(local_api, embedder, user):
    SpendingCap.objects.create(owner=user, dollars=1)
    priced = find_model("openai:priced")
    held = caps.reserve(user.id, user.id, priced, 10, range(1, 1000), 60)
    embed(batch := new_batch(local_api, TEXTS))
    assert (embedder.calls, state(local_api, batch)["indexed"]) == ([], False)

    caps.settle(user.id, user.id, priced, None, held)
    SearchIndex.objects.update(due_at="2020-01-01T00:00Z")
    embed(batch)
    assert state(local_api, batch)["indexed"] and spent_this_month(user.id) == pytest.approx(0.03)
    assert not Reservation.objects.filter(owner=user).exists()


def test_a_query_that_is_given_up_on_is_counted(local_api, embedder, user, monkeypatch):
    SpendingCap.objects.create(owner=user, dollars=1)
    embed(batch := new_batch(local_api, TEXTS))
    embedder.hold_after = 0
    monkeypatch.setattr("knowledge.search.ranking.QUERY_SECONDS", 0.5)
    assert "took over" in search(local_api, batch, "task")["notice"]
    assert state(local_api, batch)["usage"]["calls"] == 2 and not Reservation.objects.filter(owner=user).exists()

"""Prices from the list bundled with genai-prices. Nothing here uses the network."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from typing import Any

from engine.llm.types import Usage


@dataclass(frozen=True)
class ListedPrice:
    """A model's entry. Its rates are read at each use, since some change on a date or by the hour."""

    entry: Any  # A genai_prices ModelInfo. Its own calculator works in Decimal, too slowly for every step.

    @property
    def price(self) -> tuple[float, float]:
        rates = self.entry.get_prices(datetime.now(UTC))
        return _rate(rates, "input_mtok", 0), _rate(rates, "output_mtok", 0)

    def cost(self, usage: Usage) -> float:
        rates = self.entry.get_prices(datetime.now(UTC))
        counts = {
            "input_mtok": max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0),
            "cache_read_mtok": usage.cache_read_tokens,
            "cache_write_mtok": usage.cache_write_tokens,
            "output_mtok": usage.output_tokens,
        }
        return sum(count * _rate(rates, kind, usage.input_tokens) for kind, count in counts.items() if count) / 1e6


def _rate(rates: Any, kind: str, prompt_tokens: int) -> float:
    rate = getattr(rates, kind)
    if rate is None:
        return _rate(rates, "input_mtok", prompt_tokens) if kind.startswith("cache") else 0.0
    if not hasattr(rate, "tiers"):
        return float(rate)
    return float(next((tier.price for tier in reversed(rate.tiers) if prompt_tokens > tier.start), rate.base))


def find_listing(maker: str, name: str, url: str) -> ListedPrice | None:
    """A known host (OpenRouter, Groq…) has its own prices; a proxy has the maker's."""
    from genai_prices.data_snapshot import get_snapshot

    places = ([(None, url)] if url else []) + [(maker, None)]
    # The list leaves out some Mythos models. Anthropic prices each as the Fable of its number.
    names = dict.fromkeys([name, name.replace("claude-mythos-", "claude-fable-")])
    for (provider_id, api_url), listed in product(places, names):
        try:
            return ListedPrice(get_snapshot().find_provider_model(listed, None, provider_id, api_url)[1])
        except LookupError:
            continue
    return None

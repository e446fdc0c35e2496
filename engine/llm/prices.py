"""Prices from the list bundled with genai-prices. Nothing here uses the network."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from engine.llm.types import Usage

_LISTED_AS = {"openai": "openai", "anthropic": "anthropic", "gemini": "google"}


@dataclass(frozen=True)
class Listing:
    rates: Any  # A genai_prices ModelPrice. Its own calculator works in Decimal, too slowly for every step.

    @property
    def price(self) -> tuple[float, float]:
        return self._rate("input_mtok", 0), self._rate("output_mtok", 0)

    def cost(self, usage: Usage) -> float:
        counts = {
            "input_mtok": max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0),
            "cache_read_mtok": usage.cache_read_tokens,
            "cache_write_mtok": usage.cache_write_tokens,
            "output_mtok": usage.output_tokens,
        }
        return sum(count * self._rate(kind, usage.input_tokens) for kind, count in counts.items() if count) / 1e6

    def _rate(self, kind: str, prompt_tokens: int) -> float:
        rate = getattr(self.rates, kind)
        if rate is None:
            return self._rate("input_mtok", prompt_tokens) if kind.startswith("cache") else 0.0
        if not hasattr(rate, "tiers"):
            return float(rate)
        return float(next((tier.price for tier in reversed(rate.tiers) if prompt_tokens > tier.start), rate.base))


def find_listing(provider: str, name: str) -> Listing | None:
    """A known host behind OPENAI_BASE_URL (OpenRouter, Groq…) has its own prices; a proxy has the maker's."""
    if provider not in _LISTED_AS:
        return None
    from genai_prices.data_snapshot import get_snapshot

    url = os.environ.get("OPENAI_BASE_URL", "").strip() if provider == "openai" else ""
    for provider_id, api_url in ([(None, url)] if url else []) + [(_LISTED_AS[provider], None)]:
        try:
            _, model = get_snapshot().find_provider_model(name, None, provider_id, api_url)
        except LookupError:
            continue
        return Listing(model.get_prices(datetime.now(UTC)))
    return None

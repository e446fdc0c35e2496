"""A provider's embedding model. OpenAI, Gemini and Ollama all serve OpenAI's route. Slow to import."""

from collections.abc import Sequence
from functools import cache

import httpx2
import numpy as np

from engine.llm.endpoints import find_endpoint
from engine.llm.errors import GiveUp, TryAgain
from engine.llm.specs import ModelSpec, parse_models
from engine.llm.types import Usage
from engine.text.tidy import one_line
from engine.text.tokens import estimate_tokens
from knowledge.search.embedders import Embedded, unit

TEXTS_PER_CALL = 100  # Gemini takes no more.
CALL_SECONDS = 120
PASSING_STATUSES = (408, 409, 425, 429)


def embed_at_provider(setting: str, texts: Sequence[str]) -> Embedded:
    try:
        [model] = parse_models(setting)
    except ValueError as error:
        raise GiveUp(str(error).replace("LOOPWRIGHT_MODELS", "LOOPWRIGHT_EMBEDDINGS")) from None
    answers = [_call(model, texts[start : start + TEXTS_PER_CALL]) for start in range(0, len(texts), TEXTS_PER_CALL)]
    usages = [Usage(tokens, 0) for _, tokens in answers]
    vectors = unit(np.concatenate([vectors for vectors, _ in answers]))
    return Embedded(vectors, [(usage, model.cost(usage)) for usage in usages])


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(timeout=httpx2.Timeout(CALL_SECONDS, connect=10))


def _call(model: ModelSpec, texts: Sequence[str]) -> tuple[np.ndarray, int]:
    endpoint = find_endpoint(model)
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    try:
        response = _client().post(
            f"{endpoint.url}/embeddings", headers=headers, json={"model": model.name, "input": texts}
        )
    except httpx2.HTTPError as error:
        cause = endpoint.redact(str(error)).rstrip(".") or type(error).__name__
        raise TryAgain(f"Cannot reach the embedding model {model.id} at {endpoint.address}: {cause}.") from None
    if not response.is_success:
        status, after = response.status_code, response.headers.get("Retry-After", "")
        problem = f"The embedding model {model.id} answered {status}: {one_line(endpoint.redact(response.text), 300)}"
        if status >= 500 or status in PASSING_STATUSES:
            raise TryAgain(problem, after=int(after) if after.isdecimal() else None)
        raise GiveUp(f"{problem} Check LOOPWRIGHT_EMBEDDINGS and {endpoint.key_variable}.")
    try:
        answer = response.json()
        # Gemini leaves out an index of 0, and its usage.
        rows = sorted(answer["data"], key=lambda row: row.get("index") or 0)
        vectors = np.array([row["embedding"] for row in rows], np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ValueError
        return vectors, int((answer.get("usage") or {}).get("prompt_tokens") or sum(map(estimate_tokens, texts)))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise TryAgain(f"{endpoint.address} did not answer with a vector for each text that was sent.") from None

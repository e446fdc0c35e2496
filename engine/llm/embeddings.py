"""Calls a provider's embedding model. All that have one serve OpenAI's route. Blocks, and is slow to import."""

import json
import math
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

import httpx2

from engine.llm.endpoints import Endpoint, find_endpoint
from engine.llm.errors import GiveUp, TryAgain
from engine.llm.hosted.faults import ServerFault, classify
from engine.llm.specs import ModelSpec
from engine.llm.types import Usage
from engine.text.tokens import estimate_tokens

TEXTS_PER_CALL = 100  # Gemini takes no more.
CALL_SECONDS = 120
MOST_ANSWER_BYTES = 64 * 2**20


def embed(model: ModelSpec, texts: Sequence[str]) -> tuple[list[list[float]], Usage]:
    """A vector for each of up to TEXTS_PER_CALL texts. Raises a ModelError."""
    if not (model.record.service and model.record.service.embeds):
        raise GiveUp(f"{model.provider} has no embedding models. Name another provider in LOOPWRIGHT_MODELS.")
    endpoint = find_endpoint(model)
    try:
        response, body = _post(endpoint, {"model": model.name, "input": texts})
    except httpx2.HTTPError:
        raise TryAgain(
            f"{model.id} does not answer at {endpoint.address}. Start that server, or check {endpoint.url_variable}."
        ) from None
    try:
        answer = json.loads(body)
    except ValueError:
        answer = body[:2000].decode(errors="replace")
    if not response.is_success:
        raise classify(ServerFault(response.status_code, answer, response.headers), model, endpoint)
    try:
        # Gemini leaves out an index of 0, and its usage.
        vectors = [row["embedding"] for row in sorted(answer["data"], key=lambda row: row.get("index") or 0)]
        tokens = int((answer.get("usage") or {}).get("prompt_tokens") or 0)
        is_sound = all(vector and len(vector) == len(vectors[0]) and math.isfinite(sum(vector)) for vector in vectors)
    except (ValueError, LookupError, TypeError, AttributeError):
        is_sound = False
    if not is_sound or len(vectors) != len(texts):
        raise TryAgain(f"{endpoint.address} did not answer with a vector for each text that was sent.")
    return vectors, Usage(tokens or sum(map(estimate_tokens, texts)), 0, estimated=not tokens)


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(timeout=httpx2.Timeout(CALL_SECONDS, connect=10))


def _post(endpoint: Endpoint, request: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
    deadline, body = time.monotonic() + CALL_SECONDS, bytearray()
    with _client().stream("POST", endpoint.url_of("/embeddings"), headers=endpoint.headers, json=request) as response:
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MOST_ANSWER_BYTES or time.monotonic() > deadline:
                raise TryAgain(f"The answer from {endpoint.address} did not end.")
    return response, bytes(body)

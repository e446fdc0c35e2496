"""A provider's embedding model. Slow to import."""

from collections.abc import Sequence

import numpy as np

from engine.llm import embeddings
from engine.llm.errors import GiveUp, ModelError, TryAgain
from engine.llm.specs import parse_models
from knowledge.search.embedders import VARIABLE, Embedded, unit


def embed_at_provider(setting: str, texts: Sequence[str]) -> Embedded:
    try:
        model, *others = parse_models(setting, variable=VARIABLE)
    except ValueError as error:
        raise GiveUp(str(error)) from None
    if others:
        raise GiveUp(f"{VARIABLE} takes one model.")
    size = embeddings.TEXTS_PER_CALL
    try:
        answers = [embeddings.embed(model, texts[start : start + size]) for start in range(0, len(texts), size)]
    except ModelError as error:
        message = str(error).replace("LOOPWRIGHT_MODELS", VARIABLE)
        raise (TryAgain(message, after=error.after) if isinstance(error, TryAgain) else GiveUp(message)) from None
    vectors = unit(np.array([vector for vectors, _ in answers for vector in vectors], np.float32))
    return Embedded(vectors, [(usage, model.cost(usage)) for _, usage in answers])

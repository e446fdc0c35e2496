"""A provider's embedding model. Slow to import."""

from collections.abc import Sequence

import numpy as np

from engine.llm import embeddings
from engine.llm.errors import GiveUp, ModelError, TryAgain
from engine.llm.specs import ModelSpec
from knowledge.search.embedders import VARIABLE, Embedded, unit


def embed_at_provider(model: ModelSpec, texts: Sequence[str]) -> Embedded:
    try:
        vectors, usage = embeddings.embed(model, texts)
    except ModelError as error:
        message = str(error).replace("LOOPWRIGHT_MODELS", VARIABLE)
        raise (TryAgain(message, after=error.after) if isinstance(error, TryAgain) else GiveUp(message)) from None
    return Embedded(unit(np.array(vectors, np.float32)), usage)

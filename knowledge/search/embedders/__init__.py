"""Turns texts into vectors with the model that LOOPWRIGHT_EMBEDDINGS names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.conf import settings

from engine.llm.errors import GiveUp, ModelError
from engine.llm.specs import ModelSpec, parse_models
from engine.llm.types import Usage

if TYPE_CHECKING:
    import numpy as np

BUILT_IN = "local:Xenova/all-MiniLM-L6-v2"
VARIABLE = "LOOPWRIGHT_EMBEDDINGS"
TEXT_CHARACTERS = 3_000  # More than a passage holds. A query may be longer than a model takes.


@dataclass(frozen=True)
class Embedded:
    vectors: "np.ndarray"  # Each of length 1, or 0 for a text that the model cannot read.
    usage: Usage | None = None  # At a provider.


def embedder_name() -> str:
    """What stored vectors are labelled with: the setting without its options. Empty if search by meaning is off."""
    name = settings.EMBEDDINGS.partition("?")[0].strip() or BUILT_IN
    return "" if name.lower() == "off" else name


def is_local() -> bool:
    return embedder_name().lower().startswith("local:")


def _model_name() -> str:
    name = embedder_name()
    if not (model := name.partition(":")[2].strip()):
        raise GiveUp(
            f"{VARIABLE} has {name!r}. Set it to local:HUB_ID_OR_FOLDER, openai:NAME, gemini:NAME, ollama:NAME or off."
        )
    return model


def hosted_model() -> ModelSpec:
    """Raises GiveUp if the setting is wrong."""
    _model_name()
    try:
        model, *others = parse_models(settings.EMBEDDINGS, variable=VARIABLE)
    except ValueError as error:
        raise GiveUp(str(error)) from None
    if others:
        raise GiveUp(f"{VARIABLE} takes one model.")
    return model


def embed(texts: Sequence[str]) -> Embedded:
    """Slow. A provider gets one call, for which a user needs a `Bill`.

    Raises TryAgain for a fault that may pass, and GiveUp for one that an operator must mend.
    """
    texts = [text[:TEXT_CHARACTERS] for text in texts]
    if is_local():
        from knowledge.search.embedders.local import embed_locally

        return Embedded(embed_locally(_model_name(), texts, english_only=embedder_name() == BUILT_IN))
    from knowledge.search.embedders.hosted import embed_at_provider

    return embed_at_provider(hosted_model(), texts)


def unit(vectors: "np.ndarray") -> "np.ndarray":
    lengths = (vectors**2).sum(axis=1, keepdims=True) ** 0.5
    return (vectors / lengths.clip(min=1e-12)).astype("float32")


def probe() -> tuple[bool, str]:
    """For `doctor`: whether search by meaning works, and a line about it."""
    if not embedder_name():
        return True, "Search by meaning is off, so search goes by words."
    try:
        size = embed(["Does this work?"]).vectors.shape[1]
    except ModelError as error:
        return False, f"{error} Until then, search goes by words."
    return True, f"{embedder_name()} gives vectors of {size} numbers."

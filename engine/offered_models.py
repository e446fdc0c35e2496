"""The models that this server offers."""

from django.conf import settings

from engine.errors import BadInput
from engine.llm.specs import ModelSpec


def offered_models() -> list[ModelSpec]:
    """The first is the default."""
    return settings.MODELS


def find_model(model_id: str) -> ModelSpec | None:
    """An alias may be written with its provider in front, as other models are."""
    models = offered_models()
    exact = next((model for model in models if model.id == model_id), None)
    return exact or next((model for model in models if f"{model.provider}:{model.id}" == model_id), None)


def choose_model(model_id: str | None, *, field: str = "model") -> ModelSpec:
    """The model that a person asked for, or the default."""
    if not model_id:
        return offered_models()[0]
    if model := find_model(model_id.partition("?")[0].strip()):
        return model
    raise BadInput(not_offered(model_id), field=field)


def not_offered(model_id: str) -> str:
    names = ", ".join(model.id for model in offered_models())
    return f'The model "{model_id}" is not offered here. Pick one of {names}, or add it to LOOPWRIGHT_MODELS.'

"""Faults of a model call, named by what happens next. A message never holds a key."""

from engine.llm.types import Usage


class ModelError(Exception):
    """`usage` is set when the failed call spent tokens."""

    def __init__(self, message: str, *, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage


class TryAgain(ModelError):
    """Send the same request later: after `after` seconds, if the server said."""

    def __init__(self, message: str, *, after: float | None = None, usage: Usage | None = None) -> None:
        super().__init__(message, usage=usage)
        self.after = after


class RateLimited(TryAgain):
    """Too much was asked of the server. That is no fault, whether or not it says how long to wait."""


class FitSmaller(ModelError):
    """The prompt overflowed the context, which is `context` tokens, if the server said."""

    def __init__(self, message: str, *, context: int | None = None, usage: Usage | None = None) -> None:
        super().__init__(message, usage=usage)
        self.context = context


class GiveUp(ModelError):
    """Trying again cannot help. The message says what to change."""


class UnknownModel(GiveUp):
    """The server has no model of that name."""


class ToolsRefused(GiveUp):
    """The model, as it is served, takes no tools."""


CUT_OFF = "The model's reply was cut off at its output limit."


class NeedsRepair(Exception):
    """The reply cannot be used. The message is written for the model, which is asked to try again."""

    def __init__(self, problem: str, cause: str = "") -> None:
        super().__init__(problem)
        self.cause = cause or "The model's reply was not in the form that was asked for."  # What people read.

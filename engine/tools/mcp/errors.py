"""Faults of a tool call. Each says whether the call was sent, and none quotes a server's set-up."""

from engine.llm.errors import GiveUp, TryAgain


class ServerDown(TryAgain):
    """Nothing was sent. `detail` is for the operator alone: a server's own log can hold its secrets."""

    def __init__(self, message: str, *, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class ToolChanged(GiveUp):
    """Nothing was sent: the tool is not the one that was offered."""


class NoAnswer(TryAgain):
    """The call was sent, and may or may not have run. Only a read-only one may be tried again unasked."""

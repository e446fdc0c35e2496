class LoopwrightError(Exception):
    """Its text says what went wrong, in words for a person."""

    code = "failed"


class WrongUse(LoopwrightError, ValueError):
    """An argument or a setting cannot be used. Nothing was started."""

    code = "wrong_use"


class Unreachable(LoopwrightError):
    """The server did not answer for as long as the client would wait."""

    code = "unreachable"


class Unavailable(LoopwrightError):
    """The sandbox cannot be made, so nothing was run. The message says what to do."""


class ApiError(LoopwrightError):
    """The server refused a request."""

    def __init__(self, status: int, code: str, message: str, fields: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.message, self.fields = status, code, message, fields or {}

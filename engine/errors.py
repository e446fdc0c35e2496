"""Why an action refuses. The API, the pages and the admin each turn these into their own kind of answer."""


class Refused(Exception):
    code = "refused"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code


class BadInput(Refused):
    """The request is wrong. `field` is a path such as `goal` or `steps.2.speaker`."""

    code = "invalid"

    def __init__(self, message: str, *, field: str | None = None, fields: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.fields = {field: [message]} if field else fields or {}


class Conflict(Refused):
    """The request is fine, but not in the state that things are in now."""

    code = "conflict"


class Outdated(Conflict):
    """The action found something out of date, and wrote that down. A transaction around it must still commit."""


class TooLarge(Refused):
    code = "too_large"

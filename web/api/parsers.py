import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import IO, Any

from django.http import HttpRequest
from rest_framework.exceptions import NotAcceptable
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser

from engine.errors import BadInput, TooLarge
from engine.text.clean import clean_json
from engine.text.decoding import decode

# Of JSON and of YAML.
MAX_DEPTH = 32
MAX_VALUES = 100_000

# Up to the next bracket or comma that is outside a string. It never backtracks.
_VALUE = re.compile(r"""(?:[^"\[{,]++|"[^"\\]*+(?:\\.[^"\\]*+)*+"?)*+(?:[\[{,]|\Z)""", re.DOTALL)


def read_text(stream: IO[bytes] | HttpRequest, limit: int) -> str:
    """A request's body, in whatever encoding its file was saved."""
    body = stream.read(limit + 1)
    if len(body) > limit:
        raise TooLarge(f"This request's body can be at most {limit / 2**20:g} MB.")
    try:
        return decode(body).text
    except ValueError:
        raise BadInput("The body is not text.") from None


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
    return bool(level)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def load_json(text: str) -> dict[str, Any]:
    # Counted first: once parsed, a body of `[],[],…` takes thirty times its size.
    if len(text) > MAX_VALUES and next(islice(_VALUE.finditer(text), MAX_VALUES + 1, None), None):
        raise TooLarge(f"The body holds more than {MAX_VALUES:,} values.")
    try:
        data = json.loads(text, parse_constant=_refuse_constant)
        if _too_deep(data):
            raise RecursionError
    except ValueError as error:
        raise BadInput(f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise BadInput(f"The body is nested more than {MAX_DEPTH} levels deep.") from None
    if not isinstance(data, dict):
        raise BadInput("The body must be a JSON object.")
    return data


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        view = (parser_context or {})["view"]
        data = load_json(read_text(stream, view.max_body))
        return data if view.verbatim else clean_json(data)


class Negotiation(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        """A client that accepts none of the formats gets the first, so that downloads work with any Accept."""
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except NotAcceptable:
            return renderers[0], renderers[0].media_type

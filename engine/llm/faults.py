"""Reads a server's error and names what happens next."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from engine.llm.endpoints import Endpoint
from engine.llm.errors import FitSmaller, GiveUp, ModelError, TryAgain
from engine.llm.specs import ModelSpec

MAX_QUOTE = 400
MAX_WAIT = 24 * 3600.0

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|model|prompt) length|(prompt|input) is too long"
    r"|exceeds? (the )?(available |model's )?context|input token count.*exceeds|request too large for"
    r"|greater than the context length|longer than the model's context|reduce the length of the messages"
)
_CONTEXT_SIZE = re.compile(
    r"(?:\"n_ctx\": ?|(?:context|model|prompt) (?:length|size|window)(?: is| of)?(?: only)? \(?|tokens allowed \(?"
    r"|\d+(?: tokens)? > |limit of |\(tpm\): limit )(\d[\d,]{2,})"
)
_QUOTA = re.compile(
    r"insufficient_quota|credit balance|insufficient (credits|balance|funds)|billing_(error|hard_limit|not_active)"
    r"|specified (api |workspace api )?usage limits|spend(ing)?[ _]limit|\"quotaid\": ?\"[^\"]*perday"
)
_BAD_KEY = re.compile(
    r"api[ _]key[ _](not valid|invalid|expired)|(invalid|incorrect|valid)[ _]api[ _]key|authentication_"
)
_NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|not a valid|no such) model|model\b.{0,100}(not found|does not exist)"
)
_FILTERED = re.compile(r"content[ _](filter|policy|management)|usage polic|flagged|prohibited_content")


class ServerFault(Exception):
    """An error as the server sent it. `status` is 200 for one sent inside a stream."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> None:
        self.status = status
        self.headers = headers or {}
        self.message = _find_message(body)
        self.words = (body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)).lower()[:20_000]
        error = body.get("error") if isinstance(body, dict) else None
        if status == 200 and isinstance(error, dict):
            self.status = _status_in_stream(error)


@dataclass(frozen=True)
class Quirks:
    """What a model's server has refused, so that later calls leave it out."""

    dropped: frozenset[str] = field(default_factory=frozenset)
    limit_name: str | None = None
    max_tokens: int | None = None


# An optional parameter, and the words by which a server refuses it.
_OPTIONAL = {
    "response_format": r"response_format|response_?schema|json_schema|json mode|structured output|grammar|schema",
    "output_config": r"output_config|output[ _]format|structured output|grammar|schema",
    "temperature": r"temperature",
    "stream_options": r"stream_options|include_usage",
    "cache_control": r"cache_control",
}
_OUTPUT_CAP = re.compile(
    r"supports at most (\d+)|> (\d+), which is the maximum|less than or equal to `?(\d+)|range[^\[]*\[\d+, ?(\d+)\]"
)


def adapt(quirks: Quirks, body: dict[str, Any], fault: ServerFault) -> Quirks | None:
    """The quirks under which the same request may pass, if the fault names a parameter that was sent."""
    if fault.status not in (400, 422, 500, 501) or _OVERFLOW.search(fault.words):
        return None
    # A validation error may echo the whole request, so only its message is read.
    words = fault.message.lower()
    limit_name = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
    if re.search(r"max_(completion_)?tokens", words):
        if cap := _OUTPUT_CAP.search(words):
            most = int(next(filter(None, cap.groups())))
            return Quirks(quirks.dropped, quirks.limit_name, most) if 0 < most < body[limit_name] else None
        if quirks.limit_name is None and re.search(r"support|unknown|unrecognized|not permitted|extra", words):
            other = "max_completion_tokens" if limit_name == "max_tokens" else "max_tokens"
            return Quirks(quirks.dropped, other, quirks.max_tokens)
    for name, pattern in _OPTIONAL.items():
        if name in body and re.search(pattern, words):
            return Quirks(quirks.dropped | {name}, quirks.limit_name, quirks.max_tokens)
    return None


def classify(fault: ServerFault, model: ModelSpec, endpoint: Endpoint) -> ModelError:
    status, words = fault.status, fault.words
    quote = " ".join(endpoint.redact(fault.message).split())[:MAX_QUOTE]
    said = f"The server said{'' if status == 200 else f' ({status})'}: {quote or 'nothing more'}"
    wait = _wait(fault)

    if status == 413 or _OVERFLOW.search(words):
        size = _CONTEXT_SIZE.search(words)
        return FitSmaller(
            f"The prompt overflowed the context of {model.id}. Set its ?context= in LOOPWRIGHT_MODELS. {said}",
            context=int(size[1].replace(",", "")) if size else None,
        )
    # Gemini words its per-minute limit as a spent quota, but says when to come back.
    if status == 402 or _QUOTA.search(words) or (wait is None and "exceeded your current quota" in words):
        return GiveUp(
            f"The quota for {model.id} is spent. Add credit, set {endpoint.key_variable} to another key, "
            f"or pick another model. {said}"
        )
    if status in (408, 409, 425, 429) or status >= 500:
        state = "is rate limited" if status == 429 else "is unavailable"
        return TryAgain(f"{model.id} {state}. {said}", after=wait)
    if status != 401 and _FILTERED.search(words):
        return GiveUp(f"A content filter blocked the request to {model.id}. Reword it, or pick another model. {said}")
    if status in (401, 403) or _BAD_KEY.search(words):
        return GiveUp(f"Access to {model.id} was denied. Set {endpoint.key_variable} to a valid key. {said}")
    if status == 404 or _NO_MODEL.search(words):
        pull = f"Run `ollama pull {model.name}`, or check" if model.provider == "ollama" else "Check"
        return GiveUp(
            f"{endpoint.address} does not know the model {model.name}. "
            f"{pull} the name in LOOPWRIGHT_MODELS and the address in {endpoint.url_variable}. {said}"
        )
    if status == 200:
        return TryAgain(f"{model.id} failed partway through its reply. {said}", after=wait)
    if status < 400:
        return GiveUp(f"{endpoint.address} redirects elsewhere. Set {endpoint.url_variable} to the final address.")
    return GiveUp(f"{model.id} rejected the request. {said}")


def _status_in_stream(error: dict[str, Any]) -> int:
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return 200


def _find_message(body: Any) -> str:
    if isinstance(body, list):
        return "; ".join(map(_find_message, body))
    if isinstance(body, dict):
        for key in ("error", "message", "detail", "msg"):
            if body.get(key):
                where = body.get("param") or ".".join(map(str, body.get("loc") or ()))
                message = _find_message(body[key])
                return f"{where}: {message}" if where and str(where) not in message else message
        return json.dumps(body, ensure_ascii=False)
    return re.sub(r"<[^<>]*>", " ", body) if isinstance(body, str) and body.lstrip().startswith("<") else str(body)


def _wait(fault: ServerFault) -> float | None:
    """Seconds from `retry-after-ms`, `Retry-After` (seconds or a date) or Gemini's `retryDelay`."""
    delay = re.search(r"retrydelay\W+([\d.]+)s", fault.words)
    after = fault.headers.get("retry-after", "")
    for value, unit in ((fault.headers.get("retry-after-ms", ""), 0.001), (after, 1), (delay[1] if delay else "", 1)):
        try:
            seconds = float(value) * unit
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return min(seconds, MAX_WAIT)
    try:
        moment = parsedate_to_datetime(after)
    except ValueError:
        return None
    seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return min(max(seconds, 0), MAX_WAIT)

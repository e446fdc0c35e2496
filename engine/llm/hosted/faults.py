"""Reads a server's error and names what happens next."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from engine.llm.endpoints import Endpoint
from engine.llm.errors import FitSmaller, GiveUp, ModelError, RateLimited, ToolsRefused, TryAgain, UnknownModel
from engine.llm.specs import ModelSpec
from engine.retry_after import retry_after

MAX_QUOTE = 400
MAX_WAIT = 24 * 3600.0

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|model|prompt) length|(prompt|input) is too long"
    r"|exceeds? (the )?(available |model's )?context|input token count.*exceeds|request too large for"
    r"|greater than the context length|longer than the model's context|reduce the length of the messages"
    r"|greater than max_model_len|with (a )?context length of only|n_keep\b.{0,20}>= ?n_ctx"
    r"|longer than the context length"
)
_CONTEXT_SIZE = re.compile(
    r"(?:n_ctx\W{1,3}|max_model_len(?:=max_total_tokens)?\W{1,2}"
    r"|(?:context|model|prompt) (?:length|size|window)(?: is| of)?(?: only)? \(?|tokens allowed \(?"
    r"|\d+(?: tokens)? > |limit of |\(tpm\): limit )(\d[\d,]{2,})"
)
_QUOTA = re.compile(
    r"insufficient_quota|credit[ _]balance|insufficient (credits|balance|funds)|billing_(error|hard_limit|not_active)"
    r"|credits (are )?depleted|spend(ing)? cap|usage_limit_exceeded"
    r"|specified (api |workspace api )?usage limits|spend(ing)?[ _]limit|\"quotaid\": ?\"[^\"]*perday"
)
_BAD_KEY = re.compile(
    r"api[ _]key[ _](not valid|invalid|expired)|(invalid|incorrect|valid)[ _]api[ _]key|authentication_"
)
_NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|not a valid|no such) model|model\b.{0,100}(not found|does not exist)"
)
_NO_TOOLS = re.compile(r"does not support tools|support tool use|enable-auto-tool-choice|requires --jinja")
_FILTERED = re.compile(
    r"content[ _](filter|policy|management)|usage polic|flagged|prohibited_content"
    r"|(bio|cyber)_policy|policy_violation|safety reasons"
)
_WORKSPACE = re.compile(r"workspace-id|workspace\b.{0,100}not found")
# An error inside a stream has no status of its own. Its code, or else its type, stands for one.
_STATUS_OF_CODE = {
    429: re.compile(r"rate_limit.*|too_many_requests|slow_down"),
    403: re.compile(r"permission_error"),
    400: re.compile(r"invalid_(prompt|request_error)|data_residency_mismatch|.*(_policy|image).*"),
}
# As OpenAI ("try again in 1m2.5s"), Azure ("retry after 26 seconds") and Gemini ("retry in 37.1s") word it.
_SPAN = r"(\d{1,9}(?:\.\d+)?) ?(ms|millisecond|second|sec|s|minute|min|m|hour|h)s?(?![a-z]) ?"
_DELAY_IN_WORDS = re.compile(rf"(?:try again|retry) (?:in|after) ((?:{_SPAN})+)")


class ServerFault(Exception):
    """An error as the server sent it. `status` is 200 for one sent inside a stream."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> None:
        self.status = status
        self.headers = headers or {}
        self.message = _find_message(body)
        self.words = (body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)).lower()[:20_000]
        self.is_in_stream = status == 200
        error = body.get("error", body) if isinstance(body, dict) else None
        if self.is_in_stream and isinstance(error, dict):
            self.status = _status_in_stream(error)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or bool(_OVERFLOW.search(self.words))

    @property
    def is_about_the_model(self) -> bool:
        return bool(_NO_MODEL.search(self.words))


def classify(fault: ServerFault, model: ModelSpec, endpoint: Endpoint) -> ModelError:
    status, words = fault.status, fault.words
    quote = " ".join(endpoint.redact(fault.message).split())[:MAX_QUOTE]
    said = f"The server said{'' if fault.is_in_stream else f' ({status})'}: {quote or 'nothing more'}"
    wait = _wait(fault)

    if fault.is_overflow:
        size = _CONTEXT_SIZE.search(words)
        context = int(size[1].replace(",", "")) if size else None
        advice = f"Set its ?context={context or ''} in LOOPWRIGHT_MODELS."
        return FitSmaller(f"The prompt overflowed the context of {model.id}. {advice} {said}", context=context)
    if status == 402 and wait is not None:  # OpenRouter, while calls in flight hold the credit.
        return TryAgain(f"{model.id} has no credit free for now. {said}", after=wait)
    # Gemini words its per-minute limit as a spent quota, but says when to come back.
    if status == 402 or _QUOTA.search(words) or (wait is None and "exceeded your current quota" in words):
        return GiveUp(
            f"The quota for {model.id} is spent. Add credit, set {endpoint.key_variable} to another key, "
            f"or pick another model. {said}"
        )
    if status == 429:
        return RateLimited(f"{model.id} is rate limited. {said}", after=wait)
    if status in (408, 409, 425) or status >= 500:
        return TryAgain(f"{model.id} is unavailable. {said}", after=wait)
    if endpoint.service.workspace_header and _WORKSPACE.search(words):
        return GiveUp(
            f"The key for {model.id} needs a workspace that it may use. Set {endpoint.workspace_variable} to the id of "
            f"one, from Settings, Workspaces in the provider's console. {said}"
        )
    if status != 401 and _FILTERED.search(words):
        return GiveUp(f"A content filter blocked the request to {model.id}. Reword it, or pick another model. {said}")
    if status in (401, 403) or _BAD_KEY.search(words):
        return GiveUp(f"Access to {model.id} was denied. Set {endpoint.key_variable} to a valid key. {said}")
    if _NO_TOOLS.search(words):
        return ToolsRefused(f"{model.id} cannot call tools as it is served. Pick another model. {said}")
    if status == 404 or fault.is_about_the_model:
        install = endpoint.service.install_command
        pull = f"Run `{install} {model.name}`, or check" if install else "Check"
        return UnknownModel(
            f"{endpoint.address} does not know the model {model.name}. "
            f"{pull} the name in LOOPWRIGHT_MODELS and the address in {endpoint.url_variable}. {said}"
        )
    if status == 200:
        return TryAgain(f"{model.id} failed partway through its reply. {said}", after=wait)
    if status < 400:
        return GiveUp(f"{endpoint.address} redirects elsewhere. Set {endpoint.url_variable} to the final address.")
    if "/v1/responses" in words and "responses" in endpoint.service.apis:
        return GiveUp(f"{model.id} needs the Responses API for this. Add ?api=responses in LOOPWRIGHT_MODELS. {said}")
    if model.effort and re.search(r"effort|think", words):
        return GiveUp(f"{model.id} does not take effort={model.effort}. Change that in LOOPWRIGHT_MODELS. {said}")
    return GiveUp(f"{model.id} rejected the request. {said}")


def _status_in_stream(error: dict[str, Any]) -> int:
    code = str(error.get("code") or error.get("type"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    return next((status for status, codes in _STATUS_OF_CODE.items() if codes.fullmatch(code[:100])), 200)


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
    """Seconds from `retry-after-ms`, `Retry-After` (seconds or a date), Gemini's `retryDelay` or the message."""
    delay = re.search(r"retrydelay\W+([\d.]+)s", fault.words)
    stated = [fault.headers.get("retry-after-ms", ""), fault.headers.get("retry-after", ""), delay[1] if delay else ""]
    for value, unit in zip(stated, (0.001, 1, 1), strict=True):
        if (seconds := retry_after(value)) is not None:
            return min(seconds * unit, MAX_WAIT)
    return _wait_in_words(fault.words)


def _wait_in_words(words: str) -> float | None:
    """In whole seconds, or a run of "try again in 20ms" would use up the tries at once."""
    if not (delay := _DELAY_IN_WORDS.search(words)):
        return None
    seconds = sum(
        float(number) * (0.001 if unit in ("ms", "millisecond") else {"s": 1, "m": 60, "h": 3600}[unit[0]])
        for number, unit in re.findall(_SPAN, delay[1])
    )
    return min(max(math.ceil(seconds), 1), MAX_WAIT)

"""Alters a request that a server has refused, and remembers for a while what the server takes."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace

from engine.llm.hosted.faults import ServerFault
from engine.llm.protocols.exchange import Quirks, Workaround
from engine.llm.replies.schemas import schema_text
from engine.llm.types import Request

REMEMBERED_SECONDS = 3600.0
MAX_REFUSED_SCHEMAS = 256

_NAMES_THE_FORMAT = r"response_format|response_?schema|json_schema|json mode|structured output|grammar|output_config"
# A workaround, and the words by which a server asks for it.
_ASKED_FOR = {
    Workaround.OTHER_LIMIT_NAME: (
        r"^(?=.*max_(completion_)?tokens)(?=.*(support|unknown|unrecognized|not permitted|extra))"
    ),
    Workaround.NO_SCHEMA: rf"{_NAMES_THE_FORMAT}|(output|text|invalid)[ _.]format|schema",
    Workaround.NO_TEMPERATURE: r"temperature",
    Workaround.NO_STREAM_OPTIONS: r"stream_options|include_usage",
    Workaround.NO_CACHE_CONTROL: r"cache_control|prompt_cache",
    Workaround.NO_PHASE: r"\bphase\b",
    Workaround.NO_ENCRYPTED_REASONING: r"^include\b|encrypted.content.* not supported",
    Workaround.ALWAYS_REASONING_CONTENT: r"reasoning_content.* must be passed back|missing .?reasoning_content",
    Workaround.ALTERNATING_ROLES: r"must alternate",
    Workaround.NO_VERBATIM: r"signature|thinking.? block|encrypted.content|reasoning_content|reasoning.? item",
}
_OUTPUT_CAP = re.compile(
    r"supports at most (\d+)|> (\d+), which is the maximum|less than or equal to `?(\d+)|range[^\[]*\[\d+, ?(\d+)\]"
)


def adaptations(quirks: Quirks, fault: ServerFault) -> Iterator[Quirks]:
    """Quirks under which the request may pass. One that leaves the request as it was is no use."""
    if fault.status in (404, 405) and not fault.is_about_the_model:
        yield replace(quirks, changes=quirks.changes | Workaround.FALLBACK_API)
    if fault.status not in (400, 422, 500, 501) or fault.is_overflow:
        return
    # A validation error may echo the whole request, so only its message is read.
    words = " ".join(fault.message[:2000].lower().split())
    if re.search(r"max_(completion_|output_)?tokens", words) and (cap := _OUTPUT_CAP.search(words)):
        if most := int(next(filter(None, cap.groups()))):
            yield replace(quirks, max_tokens=min(most, quirks.max_tokens or most))
        return
    for change, pattern in _ASKED_FOR.items():
        if re.search(pattern, words):
            yield replace(quirks, changes=quirks.changes | change)


class KnownQuirks:
    """What one model's server has refused. It is forgotten in time, since servers are upgraded."""

    def __init__(self) -> None:
        self._quirks = Quirks()
        self._refused_schemas: set[str] = set()
        self._forget_at = 0.0
        self.fingerprint = ""  # Of its last reply.

    def recall(self, request: Request) -> Quirks:
        if self._forget_at and time.monotonic() > self._forget_at:
            self._quirks, self._refused_schemas, self._forget_at = Quirks(), set(), 0
        if self._refused_schemas and request.schema and schema_text(request.schema) in self._refused_schemas:
            return replace(self._quirks, changes=self._quirks.changes | Workaround.NO_SCHEMA)
        return self._quirks

    def learn(self, request: Request, quirks: Quirks, faults: list[ServerFault]) -> None:
        """From a request that passed after these faults. A refused schema or history says nothing about another."""
        self._quirks = replace(quirks, changes=quirks.changes & ~(Workaround.NO_SCHEMA | Workaround.NO_VERBATIM))
        self._forget_at = self._forget_at or time.monotonic() + REMEMBERED_SECONDS
        # A passing fault can mention a schema too, and asking again costs only a refused request.
        messages = [fault.message.lower() for fault in faults if Workaround.NO_SCHEMA in quirks.changes]
        lasting = any(re.search(_NAMES_THE_FORMAT, words) and "invalid schema" not in words for words in messages)
        if lasting and request.schema and len(self._refused_schemas) < MAX_REFUSED_SCHEMAS:
            self._refused_schemas.add(schema_text(request.schema))

"""A result is stored whole. One that is too long is shown a part at a time."""

from engine import llm
from engine.conversation.thread import Thread, fitted_parts
from engine.conversation.tools import CallStatus, Told, Tool, Use
from engine.models import StepExecutionLog
from engine.prompts import Output, Part
from engine.text.tokens import clip, estimate_tokens
from engine.workflow import Work

MOST_RESULT_TOKENS = 16_000
_FOOTNOTE_TOKENS = 60


def result_room(room: int) -> int:
    return min(room // 3, MOST_RESULT_TOKENS)


def is_long(log: StepExecutionLog, tokens: int) -> bool:
    return not fitted_parts(log) and estimate_tokens(log.output) > tokens


def shown(log: StepExecutionLog, tokens: int, *, offers_more: bool) -> list[Part]:
    if is_long(log, tokens):
        return [_part(log, 0, tokens, offers_more)]
    return [*fitted_parts(log)] or [Output(log.number, log.output)]


def _text(log: StepExecutionLog) -> str:
    return "".join(fitted_parts(log)) or log.output


def _part(log: StepExecutionLog, start: int, tokens: int, offers_more: bool) -> str:
    text = _text(log)
    kept = clip(text[start:], max(tokens - _FOOTNOTE_TOKENS, 1))
    if start + len(kept) < len(text) and (whole_lines := kept.rfind("\n") + 1) > len(kept) // 2:
        kept = kept[:whole_lines]
    end = start + len(kept)
    first, last, count = (text.count("\n", 0, at) + 1 for at in (start, max(end - 1, 0), len(text) - 1))
    where = f"Lines {first:,} to {last:,} of {count:,}."
    if count == 1:
        where = f"Characters {start:,} to {end:,} of {len(text):,}."
    if offers_more and end < len(text):
        where += f' For the rest, call `more` with "result": {log.number}, "start": {end}.'
    return f"{kept}\n[{where}]"


class More(Tool):
    declaration = llm.Tool(
        "more",
        "Read on in a result that was shown only in part, or read again one that was left out.",
        {
            "type": "object",
            "properties": {
                "result": {"type": "integer", "description": "Its number."},
                "start": {"type": "integer", "minimum": 0, "description": "The character to start at. By default 0."},
            },
            "required": ["result"],
        },
    )

    def __init__(self, thread: Thread) -> None:
        self._thread = thread

    def start(self, use: Use) -> Work:
        def read() -> Told:
            log, start = self._thread.result_numbered(use.arguments["result"]), int(use.arguments.get("start", 0))
            if log is None:
                return Told("No result has that number.", CallStatus.FAILED)
            if start >= (length := len(_text(log))):
                return Told(f"That result has only {length:,} characters.", CallStatus.FAILED)
            part = _part(log, start, use.room, offers_more=True)
            return Told("Shown again.", parts=[part]) if fitted_parts(log) else Told(part)

        return Work(read)

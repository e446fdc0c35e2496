"""The messages of steps that have an `output` schema. Such a message is always JSON, and nothing else."""

import json
from typing import Any

from engine.errors import BadInput
from engine.llm import GiveUp, value_problems
from engine.models import StepExecutionLog
from engine.text.clean import clean_json


def as_text(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def read_value(text: str, schema: dict[str, Any], field: str) -> Any:
    """A person's JSON, which nothing mends."""
    try:
        value = clean_json(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"This step's message must be JSON that fits its output schema: {error}.", field=field) from None
    try:
        problems = value_problems(value, schema)
    except GiveUp as error:
        raise BadInput(str(error), field=field) from None
    if problems:
        raise BadInput(f"This does not fit the step's output schema. {'; '.join(problems[:8])}.", field=field)
    return value


def keep_value(log: StepExecutionLog, value: Any) -> None:
    """A reply that had to be mended, or had words around its JSON, is kept beside the message."""
    try:
        whole = json.loads(log.output) == value
    except (ValueError, RecursionError):
        whole = False
    log.data = (log.data or {}) | {"value": value} | ({} if whole else {"reply": log.output})
    if not whole:
        log.output = as_text(value)

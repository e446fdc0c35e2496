"""Exact prompts, and the memory that a run drew on, are its owner's unless a share says otherwise.

Whatever sends a step log, a gate, an artifact or an event to a person passes it through here. An app that names
memory in a gate's content or an artifact's data does so under the key `memory`.
"""

from copy import copy
from typing import Any
from uuid import UUID

from engine.llm import ChatMessage
from engine.models import Run, StepExecutionLog
from engine.store.stored_prompts import read_prompt
from web.access import RUNS, Verb

MEMORY = "memory"
# What a step wrote or did. The rest of its `data` is for building later prompts: passages, files, a provider's turn.
PUBLIC_DATA = {"content", "citations", "value", "tool_calls", "server", "tool", "arguments", "command", "exit_code"}
PUBLIC_DATA |= {"changed", "child_id"}


def sees_prompts(user_id: UUID | None, run: Run | UUID) -> bool:
    """Nobody in particular does not."""
    if user_id is None:
        return False
    if isinstance(run, Run) and run.owner_id == user_id:
        return True
    run_id = run.id if isinstance(run, Run) else run
    return RUNS.open_to(user_id, Verb.VIEW, prompts=True).filter(id=run_id).exists()


def without_prompt(log: StepExecutionLog) -> StepExecutionLog:
    """A model's reasoning retells its prompt, and what was left out is named by its title."""
    log = copy(log)
    log.prompt, log.reasoning, log.omitted = [], "", []
    data = log.data if isinstance(log.data, dict) else {}
    log.data = {name: value for name, value in data.items() if name in PUBLIC_DATA} or None
    return log


def step_for(user_id: UUID, log: StepExecutionLog) -> dict[str, Any]:
    """What `web/parts/step.html` shows."""
    sees = sees_prompts(user_id, log.run)
    prompt: list[ChatMessage] = read_prompt(log) if sees else []
    return {"log": log if sees else without_prompt(log), "prompt": prompt, "prompt_hidden": not sees}


def names_memory(content: Any) -> bool:
    return isinstance(content, dict) and bool(content.get(MEMORY))


def content_for(user_id: UUID | None, run: Run | UUID, content: Any) -> Any:
    """A gate's content or an artifact's data. It makes a query only if that names memory."""
    return content | {MEMORY: []} if names_memory(content) and not sees_prompts(user_id, run) else content


def event_for(user_id: UUID | None, run: Run | UUID, event: dict[str, Any]) -> dict[str, Any]:
    return event | {"content": content_for(user_id, run, event["content"])} if "content" in event else event

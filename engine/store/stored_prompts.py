"""Exact prompts, stored so that they grow with the text and not with its square.

A stored prompt is a list of `[role, parts]`. A part is a short string, `{"blob": id}`, or
`{"range": [first, last], "titles": [...]}`: the outputs of the same run's succeeded messages with those numbers.
"""

from dataclasses import replace
from typing import Any

from engine.blobs import pack, read_blobs, store_blobs
from engine.llm.types import ChatMessage, Role
from engine.models import Outcome, PromptBlob, Run, StepExecutionLog, StepKind
from engine.prompts import Entry, Part, Prompt, Range

LONGEST_LITERAL = 160


def store_prompt(run: Run, prompt: Prompt, known: dict[str, int]) -> list[Any]:
    """`known` maps the texts that this run already quotes to their blobs, and is brought up to date."""
    texts = {part for _, parts in prompt.turns for part in parts if isinstance(part, str)}
    if new := {text: pack(text.encode()) for text in texts if len(text) > LONGEST_LITERAL and text not in known}:
        ids = store_blobs(run.owner_id, new.values())
        links = [PromptBlob(run=run, blob_id=blob_id) for blob_id in ids.values()]
        PromptBlob.objects.bulk_create(links, ignore_conflicts=True)
        known.update({text: ids[packed.sha256] for text, packed in new.items()})

    def store(part: Part) -> Any:
        if isinstance(part, Range):
            return {"range": [part.first, part.last]} | ({} if part.titles is None else {"titles": part.titles})
        return {"blob": known[part]} if part in known else part

    return [[role, [store(part) for part in parts if part]] for role, parts in prompt.turns]


def read_prompt(log: StepExecutionLog) -> list[ChatMessage]:
    """The messages exactly as they were sent."""
    return Prompt(_read_turns(log), 0).messages()


def sent_prompt(log: StepExecutionLog) -> Prompt:
    """A call's prompt, for the next one to grow from with `then`."""
    prompt = Prompt([], 0, log.omitted)
    for role, parts in (turns := _read_turns(log)):
        prompt = prompt.then(role, *(part if isinstance(part, str) else part.text for part in parts))
    return replace(prompt, turns=turns)


def _read_turns(log: StepExecutionLog) -> list[tuple[Role, list[Part]]]:
    pointers = [part for _, parts in log.prompt for part in parts if isinstance(part, dict)]
    blobs = read_blobs(part["blob"] for part in pointers if "blob" in part)

    def read(part: Any) -> Part:
        if isinstance(part, str):
            return part
        if "blob" in part:
            return blobs[part["blob"]].decode()
        logs = StepExecutionLog.objects.filter(
            run_id=log.run_id, number__range=part["range"], outcome=Outcome.SUCCEEDED, kind=StepKind.MESSAGE
        )
        if "titles" in part:
            logs = logs.filter(title__in=part["titles"])
        text = "".join(Entry.of(*row).text for row in logs.order_by("number").values_list("number", "title", "output"))
        first, last = part["range"]
        return Range(first, last, tuple(part["titles"]) if "titles" in part else None, text)

    return [(role, list(map(read, parts))) for role, parts in log.prompt]

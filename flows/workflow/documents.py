"""A session's documents: what a speaker is shown unasked, and what a message cites.

The whole session has one `Reading`, so a mark means the same to every role. A message's `output` has those marks. Its
`data` has the message as people read it, and the citations.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from engine.models import Run, StepExecutionLog, StepKind
from engine.offered_models import find_model
from engine.prompts import Entry, Prompt
from knowledge.citations import Cited, Evidence, Listing
from knowledge.citations.marks import numbers_in
from knowledge.claims.proposals import given_in, is_prose, with_doubts, without_judgements
from knowledge.models import Batch, Source
from knowledge.reading import Found, Reading, Shelf, room_of
from knowledge.reading.catalogue import ON_GAPS

PASSAGES = 12
MOST_RECITED = 40
WHOLE_TOKENS = 8_000  # Documents that fit in so many are shown whole.
TITLE_TOKENS = 600


def titles(shelf: Shelf) -> str:
    """The same for every turn, so it cannot say how much of each was shown."""
    listed = shelf.catalogue().listed(TITLE_TOKENS) if shelf.is_open() else ""
    return listed and f"{listed}\n{ON_GAPS}"


def find(shelf: Shelf, queries: Sequence[str], model: str) -> Found:
    return shelf.for_task(queries, PASSAGES, room_of(find_model(model), WHOLE_TOKENS))


def sentences(
    reading: Reading, search: dict[str, Any], entries: Sequence[Entry], earlier: Prompt | None, room: int
) -> tuple[Listing, Evidence]:
    """What a search found, and what the newest messages cite, short of what the prompt lists already."""
    recited = (number for entry in entries[:-4:-1] for number in numbers_in(entry.text))
    own = [reading.quotes[number] for number in recited if reading.batches.get(number) == search["batch_id"]]
    evidence = reading.evidence(earlier)
    return evidence.show_all(reading.passages(search), room, own[:MOST_RECITED]), evidence


def cite(reading: Reading, log: StepExecutionLog, prompt: Prompt | None, topic: str, by_people: list[str]) -> None:
    """Keep the marks that the prompt showed, or for a person's text any that the session knows.

    People see a model's stray figures labelled. A typed value or other data takes no label, not even the model's own,
    so its doubts stand beside it.
    """
    cited, doubts = reading.cite(log.output, prompt), []
    content = cited.text
    if prompt:
        # A role may repeat what only another has read.
        given = "\n".join([given_in(prompt), *by_people, *(quote.quote for quote in reading.quotes.values())])
        check = partial(with_doubts, topic, given=given if reading.quotes else "")
        is_typed = "value" in (log.data or {})
        if is_prose(content) and not is_typed:
            content = check(cited).text
        else:
            texts = _texts(json.loads(content)) if is_typed else [content]
            labelled = {text: check(cited.rewritten(text)).text for text in texts}
            doubts = [marked for text, marked in labelled.items() if marked != text]
            content = without_judgements(content)
            cited = Cited(content, cited.quotes)
    log.output = reading.marked(cited)
    if cited.quotes or doubts or content != cited.text:
        log.data = (log.data or {}) | {"content": content, "citations": cited.citations}
        log.data |= {"doubts": doubts} if doubts else {}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def cites(run: Run, source: Source) -> bool:
    said = run.logs.filter(kind=StepKind.MESSAGE, data__has_key="citations").values_list("data", flat=True)
    return any(citation["source_id"] == str(source.id) for data in said if data for citation in data["citations"])


def move(run: Run, old: Batch, new: Batch) -> None:
    session = run.session
    session.batches.add(new)
    session.batches.remove(old)
    if session.batch_id == old.id:
        session.batch = new
    for role in session.definition["roles"]:
        if role.get("batch_id") == str(old.id):
            role["batch_id"] = str(new.id)
    session.save(update_fields=["batch", "definition"])

"""The sentences that a model has been shown, each under one number. All of it is kept in step logs' `data`:

sentences   those that the step was the first to number, as citations
listed      runs of numbers, [first, last]: the sentences whose words a call's prompt or a tool's result holds
read        of a call, {source id: [[start, end], …]}: the text that its prompt adds to the one that it grew from
passages    of a search: the numbers of what it found, passage by passage, with the `batch_id`
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q

from engine.conversation import Told
from engine.conversation.tools import CallStatus
from engine.models import Outcome, Run, StepExecutionLog, StepKind
from engine.prompts import Prompt
from engine.text.tokens import estimate_tokens
from engine.workflow import Result
from knowledge.citations import Cited, Evidence, Quote, cite, mark
from knowledge.citations.evidence import as_listed
from knowledge.citations.marks import numbers_in
from knowledge.reading.citable import citable
from knowledge.reading.coverage import Stretches, joined, stretches_of
from knowledge.reading.shelf import Found, Sentences

MOST_POINTED_TO = 20
_PLACE_TOKENS = 40


class Reading:
    """Make one when the workflow is loaded. Only `absorb` changes it.

    With a `thread`, the numbers are that conversation's own, so that several can read at once. Without, they are the
    whole run's, and come from its searches alone: a mark then means the same in every prompt.
    """

    def __init__(self, run: Run, thread: str = "", logs: Iterable[StepExecutionLog] | None = None) -> None:
        self.run = run
        self.quotes: dict[int, Quote] = {}
        self.batches: dict[int, str] = {}  # Where a search found each.
        self.searched: set[str] = set()  # The ids of batches.
        self._own = (f"{thread}.", f"{thread}:") if thread else ("",)
        self._results: dict[str, set[int]] = {}  # What each search's result lists, by its text.
        self._in_view: set[int] = set()  # Listed by the last call's prompt, or by a result since.
        if logs is None:
            own = Q(kind__in=(StepKind.SEARCH, StepKind.TOOL_REQUEST, StepKind.TOOL_CALL))
            if thread:
                own = Q(key__startswith=f"{thread}.") | Q(key__startswith=f"{thread}:")
            found = run.logs.filter(own, outcome=Outcome.SUCCEEDED).order_by("number")
            logs = found.only("run", "number", "key", "kind", "model", "output", "data")
        for log in logs:
            self.absorb(log)

    def absorb(self, log: StepExecutionLog) -> None:
        """For `Workflow.absorb`."""
        if not log.key.startswith(self._own):
            return
        data = log.data or {}
        new, listed = Cited.from_citations("", data.get("sentences", ())).quotes, _numbers(data.get("listed", ()))
        self.quotes.update(new)
        if log.model:
            self._in_view = listed
        elif "batch_id" in data:
            self.searched.add(data["batch_id"])
            self.batches |= dict.fromkeys(new, data["batch_id"])
            self._results["".join(data.get("parts", ())) or log.output] = listed
            self._in_view = self._in_view | listed

    def evidence(self, earlier: Prompt | None = None) -> Evidence:
        """To list sentences in a new prompt, or in one that grows from `earlier`. Make it that prompt's `notes`."""
        return Evidence(self.quotes, listed=self._listed_in(earlier) if earlier else ())

    def keep(self, found: Found) -> dict[str, Any]:
        """The `data` of a search's log, from which `passages` gives what it found."""
        evidence = Evidence(self.quotes)
        passages = [[evidence.number(quote) for quote in passage.quotes()] for passage in found.passages]
        return {"batch_id": found.batch_id, "passages": passages, "sentences": self._new_in(evidence)}

    def passages(self, data: dict[str, Any]) -> list[Sentences]:
        return [Sentences([self.quotes[number] for number in numbers]) for numbers in data["passages"]]

    def told(self, found: Found, room: int, *, is_public: bool = False) -> Told:
        """What a tool found, in so many tokens. A sentence that the model has before it is only pointed to.

        Unless it `is_public`, only those who may see the run's prompts can read it.
        """
        evidence = Evidence(self.quotes, listed=self._in_view)
        seen = {self.quotes[number]: number for number in self._in_view if number in self.quotes}
        again = dict.fromkeys(seen[quote] for passage in found.passages for quote in passage.quotes() if quote in seen)
        pointer = f"Found, and listed earlier: {mark(*list(again)[:MOST_POINTED_TO])}" if again else ""
        listing = evidence.show(found.passages, room - len(pointer) // 2)
        text = "\n\n".join(filter(None, [listing.text, pointer])) or "Nothing matches. Try other words."
        summary = None if is_public else f"Passages found: {len(found.passages)}."
        return self._result(found, text, summary, evidence, evidence.listed - self._in_view)

    def told_in_order(self, found: Found, size: int, room: int, *, is_public: bool = False) -> Told:
        """The next part of a source of so many characters, with no sentence left out, and the way to the rest."""
        evidence = Evidence(self.quotes, listed=False)
        text = evidence.show(found.passages, room - _PLACE_TOKENS).text
        quotes = [evidence.quotes[number] for number in evidence.listed]
        if not quotes:
            return Told("There is no room to show more. Make fewer calls at once.", CallStatus.FAILED)
        start, end = min(quote.start for quote in quotes), max(quote.end for quote in quotes)
        place = f"Characters {start:,} to {end:,} of {size:,}."
        is_over = end == found.passages[-1].quotes()[-1].end and found.is_last
        rest = "The source ends here." if is_over else f'To read on, call `read_source` with "start": {end}.'
        return self._result(found, f"{text}\n[{place} {rest}]", None if is_public else place, evidence, evidence.listed)

    def looked_up(self) -> list[Sentences]:
        """What the tools' results have listed, the newest first, for a prompt that is written anew."""
        return [Sentences([self.quotes[n] for n in sorted(listed)]) for listed in reversed(self._results.values())]

    def _result(self, found: Found, text: str, summary: str | None, evidence: Evidence, listed: set[int]) -> Told:
        data = {"batch_id": found.batch_id, "sentences": self._new_in(evidence), "listed": _runs(listed)}
        return Told(text, data=data) if summary is None else Told(summary, data=data, parts=[text])

    def passed_on(self, cited: Cited, batch_id: str, room: int) -> Told:
        """Another run's result, and in what is left of so many tokens its quotes. The model may cite those itself."""
        evidence = Evidence(self.quotes, listed=self._in_view)
        text = evidence.marked(cited)
        listing = evidence.show_quotes(list(cited.quotes.values()), room * 9 // 10 - estimate_tokens(text))
        text += f"\n\nThe sentences that it cites:\n\n{listing.text}" if listing.text else ""
        listed = _runs(evidence.listed - self._in_view)
        return Told(text, data={"batch_id": batch_id, "sentences": self._new_in(evidence), "listed": listed})

    def note(self, result: Result, *, is_last: bool = False) -> None:
        """Record what a call was shown, for every reply. After a thread's last one, its numbers need no keeping."""
        prompt = result.prompt
        assert prompt
        evidence, before = self._evidence_of(prompt), self._listed_before(prompt)
        listed = before | evidence.listed | self._in_results(prompt)
        quotes = self.quotes | evidence.quotes
        record = {
            "sentences": [] if is_last else self._new_in(evidence),
            "listed": [] if is_last else _runs(listed),
            "read": stretches_of(quotes[number] for number in listed - before if number in quotes),
        }
        if record := {name: value for name, value in record.items() if value}:
            result.log.data = (result.log.data or {}) | record

    def read_in(self, prompt: Prompt) -> Stretches:
        """All the text that it holds."""
        quotes = self.quotes | self._evidence_of(prompt).quotes
        return stretches_of(quotes[number] for number in self._listed_in(prompt) if number in quotes)

    def shown(self, prompt: Prompt | None) -> dict[int, Quote]:
        """What a reply to this prompt may cite. With no prompt, what a person may."""
        if prompt is None:
            return self.quotes
        quotes = self.quotes | self._evidence_of(prompt).quotes
        given = (message.content for message in prompt.messages() if message.role in ("user", "tool"))
        return {number: quotes[number] for number in numbers_in("\n".join(given)) if number in quotes}

    def cite(self, text: str, prompt: Prompt | None) -> Cited:
        """Under the run's lock, which keeps a source from being deleted. One that went during the call is not cited."""
        asked = numbers_in(text)
        shown = self.shown(prompt) if asked else {}
        quotes = {number: shown[number] for number in asked if number in shown}
        return cite(text, citable(quotes))

    def marked(self, cited: Cited) -> str:
        """Text as people read it, with this reading's marks in place of its markers."""
        numbers = {quote: number for number, quote in self.quotes.items()} if cited.quotes else {}
        return cited.replace_markers(lambda marker: mark(numbers[cited.quotes[marker]]))

    def _new_in(self, evidence: Evidence) -> list[dict[str, Any]]:
        new = {number: quote for number, quote in evidence.quotes.items() if number not in self.quotes}
        return Cited("", new).citations

    def _evidence_of(self, prompt: Prompt) -> Evidence:
        return prompt.notes if isinstance(prompt.notes, Evidence) else Evidence()

    def _listed_in(self, prompt: Prompt) -> set[int]:
        return self._listed_before(prompt) | self._evidence_of(prompt).listed | self._in_results(prompt)

    def _listed_before(self, prompt: Prompt) -> set[int]:
        """By the prompt that this one grew from."""
        if not (prompt.base and self.quotes):
            return set()
        earlier = StepExecutionLog.objects.filter(run_id=self.run.id, number=prompt.base.number)
        return _numbers(earlier.values_list("data__listed", flat=True).first() or ())

    def _in_results(self, prompt: Prompt) -> set[int]:
        """A prompt that is written anew may hold only the start of a result."""
        held = [part if isinstance(part, str) else part.text for _, parts in prompt.turns for part in parts]
        listed = {number for text in held for number in self._results.get(text, ())}
        if prompt.compacted_from:
            text = "\n".join([*held, ""])
            others = {number for numbers in self._results.values() for number in numbers} - listed
            listed |= {number for number in others if f"{mark(number)} {as_listed(self.quotes[number])}\n" in text}
        return listed


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    return joined(((number, number) for number in numbers), 1)


def _numbers(runs: Iterable[list[int]]) -> set[int]:
    return {number for first, last in runs for number in range(first, last + 1)}

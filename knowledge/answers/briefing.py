"""The first prompt for a question: the work that it is about, earlier answers, and the passages that match it."""

from dataclasses import replace

from django.utils import timezone

from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.steering import remarks_to
from engine.text.tidy import one_line
from engine.text.tokens import estimate_tokens
from knowledge.answers.actions import earlier_than
from knowledge.answers.subjects import Subject
from knowledge.citations import HOW_TO_CITE, Cited, Evidence, unmarked
from knowledge.models import Answer
from knowledge.reading import Shelf
from knowledge.reading.choosing import queries_in
from knowledge.wording import wording_for
from web.access import Verb, may

REMEMBERED = 5  # Of the questions before it.
PASSAGES = 24
DOCUMENT_TOKENS = 14_000
INSTRUCTION_TOKENS = 600
TITLE_TOKENS = 10


def opening(answer: Answer, subject: Subject, evidence: Evidence, may_search: bool, room: int) -> Prompt:
    earlier, shelf = _remembered(answer), subject.shelf()
    asked = queries_in(answer.question, 3)
    # "And in winter?" means nothing without the question before it.
    continued = queries_in(f"{earlier[-1].question}\n{answer.question}", 2) if earlier else []
    passages = shelf.for_question(asked, continued, PASSAGES, min(DOCUMENT_TOKENS, room)).passages if shelf else []

    spare = room - INSTRUCTION_TOKENS - min(estimate_tokens(answer.question), room // 4)
    material = subject.material([*asked, *continued], spare * 2 // 3 if passages else spare)
    remarks = remarks_to(subject.run) if answer.run.parent_id else []
    said = "\n".join(f"- {remark.author}: {remark.text}" for remark in reversed(remarks))
    kept = [row for row in earlier if row.written and _rests_on(row, shelf)]
    given = [("The task", Cited(subject.goal)), *material.texts.items()]
    given += [("What people said to steer the work, newest first", Cited(said))]
    given += [(f"Your answer to “{one_line(row.question, 200)}”", row.cited) for row in kept]
    texts = [(unmarked(title), evidence.marked(text)) for title, text in given if text.text]
    taken = sum(estimate_tokens(title + text) + TITLE_TOKENS for title, text in texts)
    budget = min(DOCUMENT_TOKENS, max(spare // 3, spare - taken))
    listing = shelf.show(evidence, passages, budget) if shelf else evidence.show_all([], budget)
    context = {
        "noun": subject.noun,
        "today": f"{timezone.localdate():%A %Y-%m-%d}",
        "wording": wording_for(asked_in(answer, subject)) if subject.keeps_to_sources else None,
        "how_to_cite": HOW_TO_CITE if evidence.quotes else "",
        "may_search": may_search,
        "texts": [(title, Flexible(text, title[0].lower() + title[1:])) for title, text in texts],
        "sentences": Shared(listing.text),
        "question": Flexible(unmarked(answer.question), "the question"),
    }
    prompt = render_prompt("knowledge/answer", context, room, notes=evidence)
    return replace(prompt, omitted=[*prompt.omitted, *material.omitted, *listing.omitted])


def asked_in(answer: Answer, subject: Subject) -> str:
    """All that the person said. It gives the labels' language, and the figures that a judgement may use."""
    return f"{answer.question}\n{subject.goal}"


def _remembered(answer: Answer) -> list[Answer]:
    """Not those of a colleague's that the asker may not see."""
    return [row for row in earlier_than(answer, REMEMBERED) if may(answer.run.owner, Verb.VIEW, row.run)]


def _rests_on(earlier: Answer, shelf: Shelf | None) -> bool:
    """What an answer drew from a source that has since been taken out, replaced or left unchosen is not passed on."""
    cited = {citation["source_id"] for citation in earlier.citations}
    return not (shelf and cited) or shelf.sources().filter(id__in=cited).count() == len(cited)

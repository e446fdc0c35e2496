"""A rewrite of a selection. It cites with the document's own markers, so it can be put in the selection's place."""

import re
from dataclasses import replace

from engine.prompts import Flexible, Prompt, Shared, render_prompt
from knowledge.citations import Cited, Evidence, cite, mark, unmarked
from knowledge.citations.text import CODE
from knowledge.claims.drafts import Draft

AROUND_CHARACTERS = 3_000
_NUMBER_IN_BRACKETS = re.compile(rf"{CODE}|\[(?P<number>\d{{1,9}})\]", re.MULTILINE)


def suggestion_prompt(question: str, instruction: str, document: Cited, start: int, end: int, room: int) -> Prompt:
    def marked(text: str) -> str:
        return Cited(unmarked(text), document.quotes).replace_markers(mark)

    text = document.text
    context = {
        "question": unmarked(question),
        "instruction": unmarked(instruction),
        "selection": Shared(marked(text[start:end])),
        "before": Flexible(marked(text[max(start - AROUND_CHARACTERS, 0) : start]), "the text before", keep="end"),
        "after": Flexible(marked(text[end : end + AROUND_CHARACTERS]), "the text after"),
    }
    needed = render_prompt("research/suggest", context | {"before": "", "after": "", "evidence": "…"}, room).tokens
    quotes = dict.fromkeys([*document.rewritten(text[start:end]).quotes.values(), *document.quotes.values()])
    listing = Evidence(document.quotes, listed=False).show_quotes(list(quotes), (room - needed) // 2)
    context["evidence"] = Shared(listing.text)
    prompt = render_prompt("research/suggest", context, room, notes=dict(document.quotes))
    return replace(prompt, omitted=[*prompt.omitted, *listing.omitted])


def replacement_of(draft: Draft, selected: str) -> Cited:
    """With the space that the selection had at its ends. Brackets of its own are escaped, lest they cite."""

    def escape(found: re.Match[str]) -> str:
        return rf"\[{found['number']}\]" if int(found["number"] or -1) in draft.shown else found[0]

    cited, document = cite(_NUMBER_IN_BRACKETS.sub(escape, draft.marked()), draft.shown), Cited("", draft.shown)
    return document.rewritten(selected.replace(selected.strip(), cited.numbered_as(document), 1))

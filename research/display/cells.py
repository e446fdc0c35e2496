"""Steps and the report as a page shows them: a state in words, and text whose markers are links."""

import re
from dataclasses import dataclass

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from knowledge.citations import UNSUPPORTED, Cited, Quote
from research.graph import order
from research.models import Cell
from research.sheet import Sheet, State
from web.markdown import TAG
from web.templatetags.console import as_markdown

# Private-use characters carry the markers through the sanitiser. Tags are passed over whole, with their attributes.
_OPEN, _CLOSE = "\ue000", "\ue001"
_TAG_OR_MARK = re.compile(rf"{TAG}|{_OPEN}(?P<marker>\d{{1,9}}){_CLOSE}|(?P<unsupported>{UNSUPPORTED})")
_LABELS = {"pending": "To do", "stale": "Stale", "running": "Running", "completed": "Done", "failed": "Failed"}


@dataclass(frozen=True)
class Shown:
    cell: Cell
    state: State
    due: bool  # It will run without being asked.
    step_id: int | None = None  # None for the report.
    goal: str = ""
    depends_on: tuple[int, ...] = ()
    may_depend_on: tuple[tuple[int, str], ...] = ()  # The steps that would make no cycle, with their goals.

    @property
    def label(self) -> str:
        return _LABELS[self.state.status]

    @property
    def html(self) -> SafeString:
        return linked(self.cell.cited)

    @property
    def references(self) -> list[tuple[int, Quote, str]]:
        return [(marker, quote, address_of(quote)) for marker, quote in sorted(self.cell.cited.quotes.items())]


def steps_of(sheet: Sheet) -> list[Shown]:
    needs: dict[int, set[int]] = {}
    for step_id in order({step_id: tuple(step.depends_on) for step_id, step in sheet.steps.items()}):
        direct = sheet.steps[step_id].depends_on
        needs[step_id] = {step_id}.union(*(needs[other] for other in direct))
    goals = [(step_id, step.goal[:120]) for step_id, step in sorted(sheet.steps.items())]
    return [
        Shown(
            step,
            sheet.state(step),
            sheet.is_due(step),
            step_id,
            step.goal,
            tuple(step.depends_on),
            tuple(pair for pair in goals if step_id not in needs[pair[0]]),
        )
        for step_id, step in sorted(sheet.steps.items())
    ]


def report_of(sheet: Sheet) -> Shown:
    return Shown(sheet.report, sheet.state(sheet.report), sheet.is_due(sheet.report))


def address_of(quote: Quote) -> str:
    return f"{reverse('source', args=[quote.source_id])}?start={quote.start}&end={quote.end}#quote"


def linked(cited: Cited) -> SafeString:
    def replace(found: re.Match[str]) -> str:
        if found["unsupported"]:
            return f'<span class="unsupported" title="No source was cited for this">{found[0]}</span>'
        if not (quote := cited.quotes.get(int(found["marker"] or -1))):
            return found[0]
        link = '<a class="cite" data-cite href="{}" title="{}">[{}]</a>'
        return format_html(link, address_of(quote), f"{quote.source_title}: {quote.quote[:300]}", found["marker"])

    text = cited.replace_markers(lambda n: f"{_OPEN}{n}{_CLOSE}" if n in cited.quotes else f"[{n}]")
    return mark_safe(_TAG_OR_MARK.sub(replace, as_markdown(text)))

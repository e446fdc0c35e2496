"""Fits earlier findings and numbered sentences into a prompt, and remembers exactly which numbers were shown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.prompts import Prompt, Shared, render_prompt
from engine.text.tokens import clip, estimate_tokens
from knowledge.citations import Cited, Quote
from knowledge.search.index import Passage
from research.numbering import Numbering, without_markers

# For a number, a heading or a line end, and for markers that grow when they are renumbered.
_LINE_TOKENS = 4
_FINDINGS_OVERHEAD = 1.1
_CLAIM_END = re.compile(r"(?=\n)|[.!?\]](?= [^\[])|[。！？](?! ?\[)")
CUT_FINDINGS = "characters of the findings of step"


def briefed_prompt(
    name: str, context: dict[str, Any], findings: Mapping[int, Cited], passages: Sequence[Passage], room: int
) -> Prompt:
    """Render a template with `findings` and `evidence`. The prompt's `notes` are the quotes, by number."""
    bare = render_prompt(name, {**context, "findings": findings and "…", "evidence": "…"}, room)
    briefing = _Briefing(room - bare.tokens - _LINE_TOKENS)
    findings_text = briefing.add_findings(findings, share=0.5 if passages else 1)
    behind_findings = list(briefing.numbering.quotes.values())
    briefing.add_passages(passages)
    briefing.add_quotes(behind_findings)
    values = {**context, "findings": Shared(findings_text), "evidence": Shared("\n".join(briefing.lines).strip())}
    prompt = render_prompt(name, values, room, notes=briefing.numbering.quotes)
    return replace(prompt, omitted=[*prompt.omitted, *briefing.omitted])


class _Briefing:
    def __init__(self, room: int) -> None:
        self.room = room
        self.numbering = Numbering()
        self.lines: list[str] = []
        self.omitted: list[str] = []
        self._listed: set[Quote] = set()
        self._heading = ""

    def add_findings(self, findings: Mapping[int, Cited], *, share: float) -> str:
        """Short findings are shown whole, and the long ones share what is left."""
        left, kept = int(self.room * share / _FINDINGS_OVERHEAD), {}
        for position, step_id in enumerate(sorted(findings, key=lambda key: len(findings[key].text))):
            whole = findings[step_id].text
            text = clip(whole, left // (len(findings) - position) - 2 * _LINE_TOKENS)
            if text != whole:
                # Half a claim can say the opposite of the whole.
                ends = (end.end() for end in _CLAIM_END.finditer(whole, 0, len(text) + 2) if end.end() <= len(text))
                text = whole[: max(ends, default=0)].rstrip()
                self.omitted.append(f"{len(whole) - len(text):,} {CUT_FINDINGS} {step_id}")
            if text:
                kept[step_id] = findings[step_id].rewritten(text)
                left -= estimate_tokens(text) + 2 * _LINE_TOKENS
        shown = "\n\n".join(f"From step {key}:\n{self.numbering.renumber(kept[key])}" for key in sorted(kept))
        self.room -= estimate_tokens(shown)
        return shown

    def add_passages(self, passages: Sequence[Passage]) -> None:
        whole = 0
        while whole < len(passages) and all(self._add(quote) for quote in passages[whole].quotes()):
            whole += 1
        if whole < len(passages):
            self.omitted.append(f"the last {len(passages) - whole} of {len(passages)} passages, in whole or part")

    def add_quotes(self, quotes: Sequence[Quote]) -> None:
        if missing := sum(not self._add(quote) for quote in quotes):
            self.omitted.append(f"the text of {missing} of the {len(quotes)} sentences that earlier findings cite")

    def _add(self, quote: Quote) -> bool:
        if quote in self._listed:
            return True
        heading = f"\nSource: {without_markers(quote.source_title)}" + (f", page {quote.page}" if quote.page else "")
        sentence = without_markers(quote.quote)
        cost = estimate_tokens(sentence) + _LINE_TOKENS + (estimate_tokens(heading) if heading != self._heading else 0)
        if cost > self.room:
            return False
        if heading != self._heading:
            self.lines.append(heading)
        self.lines.append(f"[{self.numbering.number(quote)}] {sentence}")
        self._listed.add(quote)
        self.room, self._heading = self.room - cost, heading
        return True

"""Fits earlier findings into the prompt of a step or of the report."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from engine.prompts import Prompt, Shared, render_prompt
from engine.text.tokens import clip, estimate_tokens
from knowledge.citations import Cited, Evidence, Listing
from knowledge.reading import Reading
from research import limits
from research.models import ResearchStep

FINDINGS = "the findings"  # For `Prompt.cuts`.
_LINE_TOKENS = 8
_CLAIM_END = re.compile(r"(?=\n)|[.!?\]](?= [^\[])|[。！？](?! ?\[)")


def findings_of(steps: Iterable[ResearchStep]) -> dict[str, Cited]:
    return {f"The findings of step {step.step_id}": step.cited for step in steps if step.artifact}


def with_findings(
    name: str,
    context: dict[str, Any],
    reading: Reading,
    findings: Mapping[str, Cited],
    room: int,
    documents: Callable[..., Listing] | None = None,
) -> Prompt:
    """Render a template with `findings`, each under its title, and `evidence`: their quotes, and any `documents`."""
    bare = render_prompt(name, {**context, "findings": findings and "…", "evidence": "…"}, room)
    left, evidence = room - bare.tokens - _LINE_TOKENS, reading.evidence()
    earlier, omitted = _fit_findings(evidence, findings, left // 2 if documents else left)
    left -= estimate_tokens(earlier)
    listing = documents(evidence, room=min(left, limits.READING_TOKENS)) if documents else evidence.show_all([], left)
    values = {"findings": Shared(earlier), "evidence": Shared(listing.text)}
    prompt = render_prompt(name, context | values, room, notes=evidence)
    shortened = prompt.shortened | {FINDINGS} if omitted else prompt.shortened
    return replace(prompt, omitted=[*prompt.omitted, *omitted, *listing.omitted], shortened=shortened)


def _fit_findings(evidence: Evidence, findings: Mapping[str, Cited], room: int) -> tuple[str, list[str]]:
    """Short findings are shown whole, and the long ones share what is left."""
    kept, omitted, trial = {}, [], Evidence()
    for position, title in enumerate(sorted(findings, key=lambda title: len(findings[title].text))):
        whole, tokens = findings[title], room // (len(findings) - position) - _LINE_TOKENS
        # Marks are longer than markers, and their numbers depend on what else is shown.
        size = estimate_tokens(trial.marked(whole)) + len(whole.quotes)
        text = whole.text
        if size > tokens:
            limit = len(clip(text, tokens * estimate_tokens(text) * 9 // (size * 10)))
            # Half a claim can say the opposite of the whole.
            ends = (end.end() for end in _CLAIM_END.finditer(text, 0, limit + 2) if end.end() <= limit)
            text = text[: max(ends, default=0)].rstrip()
            omitted.append(f"{len(whole.text) - len(text):,} characters of {title[0].lower()}{title[1:]}")
        if text:
            kept[title] = whole.rewritten(text)
            room -= min(size, tokens) + _LINE_TOKENS
    return "\n\n".join(f"{title}:\n{evidence.marked(kept[title])}" for title in findings if title in kept), omitted

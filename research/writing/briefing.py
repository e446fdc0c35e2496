"""Shares a prompt's room between earlier findings and the sentences of a `Reading`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.prompts import Prompt, Shared, render_prompt
from engine.text.tokens import clip, estimate_tokens
from knowledge.citations import Cited, Evidence
from knowledge.citations.evidence import Quotable
from knowledge.reading import Reading
from research import limits
from research.models import ResearchStep

FIRST_SHARE = 0.6  # Of the room, where look-ups may follow.
LEAST_LISTING = 300
FINDINGS = "the findings"  # For `Prompt.cuts`.
_LINE_TOKENS = 8
_CLAIM_END = re.compile(r"(?=\n)|[.!?\]](?= [^\[])|[。！？](?! ?\[)")


def findings_of(steps: Iterable[ResearchStep]) -> dict[str, Cited]:
    return {f"The findings of step {step.step_id}": step.cited for step in steps if step.artifact}


def briefed_prompt(
    name: str,
    context: dict[str, Any],
    reading: Reading,
    findings: Mapping[str, Cited],
    passages: Sequence[Quotable],
    room: int,
    *,
    share: float = 1,
) -> Prompt:
    """Render a template with `findings`, each under its title, and `evidence`. They take `share` of the room left."""
    bare = render_prompt(name, {**context, "findings": findings and "…", "evidence": "…"}, room)
    left, evidence = int((room - bare.tokens - _LINE_TOKENS) * share), reading.evidence()
    earlier, omitted = _fit_findings(evidence, findings, left // 2 if passages else left)
    left -= estimate_tokens(earlier)
    listing = evidence.show_all(passages, min(left, limits.READING_TOKENS) if passages else left)
    values = {"findings": Shared(earlier), "evidence": Shared(listing.text)}
    prompt = render_prompt(name, context | values, room, notes=evidence)
    shortened = prompt.shortened | {FINDINGS} if omitted else prompt.shortened
    return replace(prompt, omitted=[*prompt.omitted, *omitted, *listing.omitted], shortened=shortened)


def with_passages(
    prompt: Prompt, reading: Reading, passages: Sequence[Quotable], room: int, rounds_left: int
) -> Prompt:
    """What a look-up found. A prompt that is nearly full overflows, so that its conversation tells it anew."""
    closing = "There are no more look-ups. Give your whole answer now."
    if rounds_left:
        times = "1 more time" if rounds_left == 1 else f"{rounds_left} more times"
        closing = f"You may look things up {times}, or give your whole answer now."
    left = room - prompt.tokens - estimate_tokens(closing) - 4 * _LINE_TOKENS
    tokens = min(left // 2 if rounds_left else left, limits.READING_TOKENS // 3)
    evidence = reading.evidence(prompt)
    listing = evidence.show(passages, max(tokens, LEAST_LISTING))
    found = f"More numbered sentences:\n{listing.text}" if listing.text else "That found nothing new."
    return replace(prompt.and_then(found, f"\n\n{closing}"), omitted=listing.omitted, notes=evidence)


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

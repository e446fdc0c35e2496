"""Fits earlier findings and numbered sentences into a prompt. A prompt's `notes` are the quotes shown, by number."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.prompts import Prompt, Shared, render_prompt
from engine.text.tokens import clip, estimate_tokens
from knowledge.citations import Cited, Evidence, Quote
from knowledge.search.index import Passage
from research import limits

FIRST_SHARE = 0.6  # Of the room, where look-ups may follow.
LEAST_LISTING = 300
_LINE_TOKENS = 8
_CLAIM_END = re.compile(r"(?=\n)|[.!?\]](?= [^\[])|[。！？](?! ?\[)")
CUT_FINDINGS = "characters of"


def briefed_prompt(
    name: str,
    context: dict[str, Any],
    findings: Mapping[str, Cited],
    passages: Sequence[Passage],
    room: int,
    *,
    share: float = 1,
) -> Prompt:
    """Render a template with `findings`, each under its title, and `evidence`. They take `share` of the room left."""
    bare = render_prompt(name, {**context, "findings": findings and "…", "evidence": "…"}, room)
    left, evidence = int((room - bare.tokens - _LINE_TOKENS) * share), Evidence()
    earlier, omitted = _fit_findings(evidence, findings, left // 2 if passages else left)
    left -= estimate_tokens(earlier)
    behind = list(evidence.quotes.values())
    kept_back = min(sum(estimate_tokens(quote.quote) + 2 * _LINE_TOKENS for quote in behind), left // 4)
    read = evidence.show(passages, min(left - kept_back, limits.READING_TOKENS))
    cited = evidence.show_quotes(behind, left - read.tokens)
    values = {"findings": Shared(earlier), "evidence": Shared(f"{read.text}\n\n{cited.text}".strip())}
    prompt = render_prompt(name, context | values, room, notes=evidence.quotes)
    return replace(prompt, omitted=[*prompt.omitted, *omitted, *read.omitted, *cited.omitted])


def grown_prompt(
    earlier: Prompt, reply: str, shown: Mapping[int, Quote], passages: Sequence[Passage], room: int, rounds_left: int
) -> Prompt | None:
    """The earlier prompt, the reply that asked for more, and what that found. None if they do not fit."""
    prompt, evidence = earlier.then("assistant", reply), Evidence(shown)
    closing = (
        f"You may look things up {rounds_left} more time{'s' * (rounds_left > 1)}, or give your whole answer now."
        if rounds_left
        else "There are no more look-ups. Give your whole answer now."
    )
    left = room - prompt.tokens - estimate_tokens(closing) - 4 * _LINE_TOKENS
    if left < LEAST_LISTING:
        return None
    listing = evidence.show(passages, min(left // 2 if rounds_left else left, limits.READING_TOKENS // 3))
    found = f"More numbered sentences:\n{listing.text}" if listing.text else "That found nothing new."
    return replace(prompt.then("user", found, f"\n\n{closing}"), omitted=listing.omitted, notes=evidence.quotes)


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
            omitted.append(f"{len(whole.text) - len(text):,} {CUT_FINDINGS} {title[0].lower()}{title[1:]}")
        if text:
            kept[title] = whole.rewritten(text)
            room -= min(size, tokens) + _LINE_TOKENS
    return "\n\n".join(f"{title}:\n{evidence.marked(kept[title])}" for title in findings if title in kept), omitted

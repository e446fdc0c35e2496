"""Divides a token budget among texts."""

from collections.abc import Sequence

from engine.text.tokens import clip, estimate_tokens

GAP = "[…]"
LEAST_EXCERPT = 50  # Tokens. Less of a text than this says nothing useful.
SEPARATOR = 4  # Tokens for what a template puts around each text.


def fit_together(texts: Sequence[str], budget: int) -> list[str]:
    """Fit texts, most important first, into so many tokens. One that is left out comes back empty.

    Short texts stay whole and long ones share the rest evenly, so one long text never pushes out the others.
    """
    needs, floor = [], 0
    for text in texts:
        need = estimate_tokens(text) + SEPARATOR
        floor += min(need, LEAST_EXCERPT)
        if floor > budget:
            break
        needs.append(need)
    fitted = [""] * len(texts)
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        allowed = min(needs[index], budget // (len(needs) - done))
        budget -= allowed
        whole = allowed == needs[index]
        fitted[index] = texts[index] if whole else clip(texts[index], allowed - SEPARATOR - estimate_tokens(GAP)) + GAP
    return fitted

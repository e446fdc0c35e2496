"""Words what a run has spent, or would spend."""


def amounts(calls: int, tokens: int, dollars: float | None) -> str:
    words = f"{calls:,} call{'' if calls == 1 else 's'}, {tokens:,} tokens"
    if dollars is None:
        return words
    return f"{words}, ${dollars:.4f}" if 0 < dollars < 0.1 else f"{words}, ${dollars:,.2f}"

"""Token counts without a tokenizer. They lean high, since each model counts in its own way."""

from typing import Literal

ASCII_PER_TOKEN = 3.5


def estimate_tokens(text: str) -> int:
    """ASCII counts 3.5 characters a token; other scripts half a token per extra UTF-8 byte."""
    if not text:
        return 0
    if text.isascii():
        return int(len(text) / ASCII_PER_TOKEN) + 1
    plain = len(text.encode("ascii", "ignore"))
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return int(plain / ASCII_PER_TOKEN + extra_bytes * 0.55) + 1


def clip(text: str, tokens: int, *, keep: Literal["start", "end"] = "start") -> str:
    """The longest start (or end) of the text that fits in so many tokens."""

    def take(length: int) -> str:
        return text[:length] if keep == "start" else text[len(text) - length :]

    low, high = 0, min(len(text), int(max(tokens, 0) * ASCII_PER_TOKEN))
    while low < high:
        middle = (low + high + 1) // 2
        if estimate_tokens(take(middle)) <= tokens:
            low = middle
        else:
            high = middle - 1
    return take(low)

"""Keeps `<think>` reasoning apart from the answer."""

import re
from dataclasses import dataclass

from engine.llm.types import OnText
from engine.text.clean import clean

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})(.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Parts:
    answer: str
    reasoning: str = ""
    closed_only: bool = False


def _opening(text: str, tags: tuple[str, ...]) -> str:
    """The name of the tag that the text starts with, if any."""
    return next((tag for tag in tags if text.lstrip().startswith(f"<{tag}>")), "")


def _closing(tag: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!`)</{tag}>|</{tag}>(?!`)")


def split_reasoning(text: str, tags: tuple[str, ...] = ("think",), *, opened: bool = False) -> Parts:
    """Reasoning comes first or not at all, so a later pair of tags belongs to the answer.

    So does a lone closing tag, unless the model's prompt is known to have `opened` the reasoning.
    """
    if name := _opening(text, tags):
        reasoning, *answer = _closing(name).split(text.lstrip().removeprefix(f"<{name}>"), maxsplit=1)
        return Parts("".join(answer).lstrip(), reasoning.strip())
    if not opened:
        return Parts(text)
    for tag in re.finditer(r"</?think>", text):
        before, after = text[: tag.start()], text[tag.end() :]
        if _is_quoted(before, after):
            continue
        if tag[0] == "<think>":
            break
        return Parts(after.lstrip(), before.strip(), closed_only=True)
    return Parts(text)


def _is_quoted(before: str, after: str) -> bool:
    """Whether a tag stands in code, in a string, or as a word of a sentence."""
    fence = ""
    for marks, rest in _FENCE.findall(before):
        if not fence:
            fence = marks
        elif marks.startswith(fence) and not rest.strip():
            fence = ""
    line = before.rpartition("\n")[2]
    if fence or line.startswith(("    ", "\t")):
        return True
    if after.startswith(("\n", "\r")):
        return False
    in_string = line.count("`") % 2 or line.replace('\\"', "").count('"') % 2
    return bool(in_string) or line[-1:] + after[:1] == "''" or (line.endswith(" ") and after[:1] in " .,;:")


class AnswerStream:
    """Passes on the answer's chunks, and holds back leading reasoning however its tags are split."""

    def __init__(self, on_text: OnText, tags: tuple[str, ...], *, in_reasoning: bool) -> None:
        self._on_text = on_text
        self._tags = tags
        self._open_tag = "think" if in_reasoning else ""
        self._past_reasoning = False
        self._answering = False
        self._held = ""

    def feed(self, text: str) -> None:
        if self._answering:
            self._on_text(clean(text))
            return
        self._held += text
        if not self._open_tag and not self._past_reasoning:
            start = self._held.lstrip()
            if any(f"<{tag}>".startswith(start) for tag in self._tags):
                return
            self._open_tag = _opening(start, self._tags)
        if self._open_tag:
            width = len(f"</{self._open_tag}>")
            # Whether a tag is in backticks shows only with one character on each side.
            tag = _closing(self._open_tag).search(self._held, max(len(self._held) - len(text) - width, 0))
            if not tag or tag.end() == len(self._held):
                self._held = self._held[-width - 1 :]
                return
            self._held = self._held[tag.end() :]
            self._open_tag, self._past_reasoning = "", True
        if self._past_reasoning:
            self._held = self._held.lstrip()
        if self._held:
            self._answering = True
            self._on_text(clean(self._held))

    def finish(self, answer: str) -> None:
        """Send an answer that was held back whole."""
        if not self._answering:
            self._on_text(answer)

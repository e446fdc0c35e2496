"""Reads SRT and WebVTT as running speech, without numbers, times or styling."""

import html
import re
from itertools import pairwise

from knowledge.readers.document import Document, Unreadable

PAUSE_SECONDS = 3  # A silence this long starts a paragraph.

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*$", re.MULTILINE)
_COMMENT = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]+)>")
_STYLING = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)


def has_cues(text: str) -> bool:
    return bool(_TIMING.search("\n".join(text[:2000].strip().split("\n")[:4])))


def read_subtitles(text: str) -> Document:
    _, *parts = _TIMING.split(text)
    if not parts:
        raise Unreadable("It has no subtitle times such as 00:00:01,000 --> 00:00:04,000.")
    pieces: list[str] = []
    last_line, last_end = "", 0.0
    cues = [_spoken_lines(parts[index], is_last=index + 1 == len(parts)) for index in range(2, len(parts), 3)]
    is_rolling = _rolls([lines for lines in cues if lines])
    for start, end, body, lines in zip(parts[::3], parts[1::3], parts[2::3], cues, strict=True):
        paused = _seconds(start) - last_end >= PAUSE_SECONDS
        # Automatic captions roll. In any others, a line that comes again was said again.
        if lines and lines[0] == last_line and not paused and is_rolling:
            del lines[0]
        if lines:
            pieces += ["\n\n" if paused or _VOICE.search(body) else " ", " ".join(lines)]
            last_line = lines[-1]
        last_end = _seconds(end)
    return Document("".join(pieces).strip(), "subtitles")


def _rolls(cues: list[list[str]]) -> bool:
    """Whether most cues of two lines begin with the last line of the cue before, and go on with something new."""
    pairs = [(before, cue) for before, cue in pairwise(cues) if len(cue) > 1]
    return 2 * sum(cue[0] == before[-1] and cue != before for before, cue in pairs) > len(pairs)


def _spoken_lines(body: str, *, is_last: bool) -> list[str]:
    """`body` runs to the next cue's times, so it ends with that cue's number or name, and any comments."""
    *lines, tail = _COMMENT.sub("\n", body).removesuffix("\n").split("\n")
    is_name = tail.strip().isdigit() or (len(lines) > 1 and not lines[-1].strip())
    if is_last or not is_name:
        lines.append(tail)
    spoken = (html.unescape(_STYLING.sub("", _VOICE.sub(r"\1: ", line))).split() for line in lines)
    return [" ".join(words) for words in spoken if words]


def _seconds(time: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(time.replace(",", ".").split(":"))))

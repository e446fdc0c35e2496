"""Results go to standard output, and all else to standard error. No text of a model or a file steers the terminal."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from getpass import getpass
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from loopwright.runs import Run

HEAVIEST_FORMATTED = 30_000  # Up to two seconds of laying out tables.

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DIFF_STYLES = (("diff --git", "bold"), ("@@", "cyan"), ("+", "green"), ("-", "red"))


def visible(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def _formatted(text: str) -> RenderableType | None:
    """None if the text is better shown as it was written."""
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    from loopwright.markdown import in_proportion, weight

    if weight(text) > HEAVIEST_FORMATTED:
        return None
    shown, parser = Markdown("", hyperlinks=False), MarkdownIt().enable(["strikethrough", "table"]).use(in_proportion)
    # Markdown can spell a control character as an entity, and HTML in it would be left out.
    shown.parsed = parser.parse(re.sub(r"&(?=#)", "&\u200b", visible(text)))
    has_html = any("html" in inner.type for token in shown.parsed for inner in [token, *(token.children or ())])
    return None if has_html else shown


def some_of(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


class Screen:
    shows_steps = False  # Each edit and each command's output, and not only their titles.

    def __init__(self, *, as_json: bool) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError):
                stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        self.as_json = as_json
        self.can_ask = not as_json and sys.stdin is not None and sys.stdin.isatty()
        self.is_read = not as_json and sys.stdout.isatty()  # A person reads the result as it comes.
        self.spent = ""  # By the run that is followed.
        self._out, self._side = Console(), Console(stderr=True)

    def say(self, text: str, style: str = "") -> None:
        self._side.print(Text(visible(text), style), soft_wrap=True)

    def note(self, text: str) -> None:
        self.say(text, "dim")

    def warn(self, text: str) -> None:
        self.say(text, "yellow")

    def diff(self, patch: str, *, result: bool = False) -> None:
        text = Text()
        for line in visible(patch).removesuffix("\n").split("\n"):
            text.append(f"{line}\n", next((style for start, style in _DIFF_STYLES if line.startswith(start)), ""))
        (self._out if result else self._side).print(text, soft_wrap=True, end="" if self.shows_steps else "\n")

    def patch(self, patch: bytes) -> None:
        """As the result. A file or a pipe gets its very bytes, for `git apply`."""
        if self.is_read:
            self.diff(patch.decode(errors="replace"), result=True)
        elif not self.as_json:
            sys.stdout.buffer.write(patch)
            sys.stdout.flush()

    def markdown(self, text: str, *, result: bool = False) -> None:
        console = self._out if result else self._side
        if console.is_terminal and (shown := _formatted(text)):
            return console.print(shown)
        return print(visible(text).rstrip("\n"), file=console.file, flush=True)

    def result(self, text: str) -> None:
        if not self.as_json:
            print(visible(text), flush=True)

    def data(self, value: Any) -> None:
        if self.as_json:
            print(json.dumps(value, indent=2), flush=True)

    def forget_typing(self) -> None:
        """What was typed before a question appeared is no answer to it."""
        if sys.platform == "win32":
            import msvcrt

            while msvcrt.kbhit():
                msvcrt.getwch()
        else:
            import termios

            with suppress(OSError, termios.error):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)

    def ask(self, prompt: str, *, secret: bool = False) -> str:
        """Raises EOFError on Ctrl-D."""
        if secret and sys.stdin.isatty():
            return getpass(f"{visible(prompt)} ").strip()
        self._side.print(Text(visible(prompt), "bold"), end=" ", soft_wrap=True)
        return input().encode(errors="replace").decode().strip()

    def agrees(self, question: str) -> bool:
        self.forget_typing()
        with suppress(EOFError):
            return self.ask(f"{question} [y] yes, [n] no:").lower() in ("y", "yes")
        return False

    @contextmanager
    def following(self, run: Run) -> Iterator[None]:
        yield

    @contextmanager
    def busy(self, text: str) -> Iterator[Callable[[str], None]]:
        """One line that shows what is going on, and is gone afterwards."""

        def line(text: str) -> Text:
            return Text(" ".join(visible(text).split())[: max(self._side.width - 4, 1)], "dim")

        if not self._side.is_terminal:
            yield lambda text: None
            return
        with self._side.status(line(text)) as status:
            yield lambda text: status.update(line(text))

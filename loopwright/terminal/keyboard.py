"""The screen of a conversation: while a run works, a line at the bottom takes typing, and the steps scroll above it."""

import asyncio
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import IO, Any, cast

from prompt_toolkit import PromptSession
from prompt_toolkit.application import in_terminal
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.console import Console

from loopwright.errors import LoopwrightError
from loopwright.runs import Run
from loopwright.terminal.screen import Screen, visible

PROMPT = ("bold", "> ")
HINT = "Type to steer, Ctrl-C to pause"


class LiveScreen(Screen):
    shows_steps = True

    def __init__(self, commands: list[str]) -> None:
        super().__init__(as_json=False)
        self._commands = commands
        self._line = _Line(self._status, self._steer)
        self._side = Console(file=cast(IO[str], self._line))
        keys = KeyBindings()
        keys.add("escape", "enter")(_new_line)
        completer = WordCompleter(commands, sentence=True)
        self._requests: PromptSession[str] = PromptSession(
            [PROMPT], key_bindings=keys, completer=completer, complete_while_typing=False, reserve_space_for_menu=4
        )
        self._run: Run | None = None
        self._doing, self._since = "", 0.0
        self._unsent = ""
        self._messages: queue.SimpleQueue[tuple[Run, str]] = queue.SimpleQueue()
        # The server may be away, and the keyboard must not wait for it.
        threading.Thread(target=self._send_messages, daemon=True).start()

    def request(self) -> str:
        """Raises EOFError on Ctrl-D. What was typed for a run and never reached it is there to begin with."""
        begun, self._unsent, self._line.typed = f"{self._unsent}{self._line.typed}".strip("\n"), "", ""
        return _mended(self._requests.prompt(default=begun))

    def ask(self, prompt: str, *, secret: bool = False) -> str:
        self._line.close()
        session: PromptSession[str] = PromptSession()
        return _mended(session.prompt([("bold", f"{visible(prompt)} ")], is_password=secret))

    def forget_typing(self) -> None:
        self._line.close()
        super().forget_typing()
        clear_typeahead(self._requests.input)

    @contextmanager
    def following(self, run: Run) -> Iterator[None]:
        self._run, self.spent = run, ""
        try:
            yield
        finally:
            self._run = None
            self._line.close()

    @contextmanager
    def busy(self, text: str) -> Iterator[Callable[[str], None]]:
        if not self._run:
            with super().busy(text) as show:
                yield show
            return
        self._show(text)
        self._line.open()
        yield self._show

    def _show(self, text: str) -> None:
        if text.partition(":")[0] != self._doing.partition(":")[0]:
            self._since = time.monotonic()
        self._doing = " ".join(visible(text).split())

    def _status(self) -> StyleAndTextTuples:
        seconds = time.monotonic() - self._since
        rest = " · ".join(filter(None, [f"{seconds:.0f} s" if seconds >= 2 else "", self.spent, HINT]))
        room = max(self._side.width - len(rest) - 4, 20)
        return [("ansicyan", self._doing[:room]), ("ansibrightblack", f" · {rest}\n"), PROMPT]

    def _steer(self, text: str) -> None:
        if self._run:
            self._messages.put((self._run, _mended(text)))

    def _send_messages(self) -> None:
        while True:
            run, text = self._messages.get()
            if text.split()[0] in self._commands:
                self.warn("Commands wait until the run stops. Ctrl-C pauses it.")
                continue
            try:
                run.say(text)
            except LoopwrightError as error:
                self._unsent += f"{text}\n"
                self.warn(f"Your message did not reach the run: {error}")


class _Line:
    """A prompt in a thread of its own, and a file whose text appears above that."""

    encoding = "utf-8"

    def __init__(self, status: Callable[[], StyleAndTextTuples], entered: Callable[[str], None]) -> None:
        self.typed = ""  # When it was last closed.
        self._entered, self._lock = entered, threading.RLock()
        self._stream = sys.stderr  # A spinner puts its own in that place, which writes here.
        self._unwritten: list[str] = []
        self._open: tuple[threading.Thread, asyncio.AbstractEventLoop] | None = None
        keys = KeyBindings()
        keys.add("escape", "enter")(_new_line)
        keys.add("enter")(self._enter)
        keys.add("c-c")(_interrupt)
        keys.add("c-d")(lambda event: event.current_buffer.delete())
        self._session: PromptSession[str] = PromptSession(
            status, key_bindings=keys, erase_when_done=True, refresh_interval=0.25
        )

    def open(self) -> None:
        with self._lock:
            if not self._open:
                started: Future[asyncio.AbstractEventLoop] = Future()
                thread = threading.Thread(target=lambda: asyncio.run(self._listen(started)), daemon=True)
                thread.start()
                self._open = thread, started.result()

    def close(self) -> None:
        with self._lock:
            if self._open:
                (thread, loop), self._open = self._open, None
                if thread.is_alive():
                    loop.call_soon_threadsafe(lambda: self._session.app.exit(result=self._session.default_buffer.text))
                    thread.join()

    async def _listen(self, started: Future[asyncio.AbstractEventLoop]) -> None:
        def ready() -> None:
            started.set_result(asyncio.get_running_loop())

        try:
            self.typed = await self._session.prompt_async(default=self.typed, pre_run=ready, handle_sigint=False)
        except (EOFError, OSError) as error:  # The terminal is gone.
            if not started.done():
                started.set_exception(error)

    def _enter(self, event: KeyPressEvent) -> None:
        if (text := event.current_buffer.text).strip():
            self._entered(text)
        event.current_buffer.reset()

    def write(self, text: str) -> None:
        self._unwritten.append(text)

    def flush(self) -> None:
        with self._lock:
            unwritten, self._unwritten = self._unwritten, []
            if not (text := "".join(unwritten)):
                return
            if self._open and self._open[0].is_alive():
                asyncio.run_coroutine_threadsafe(self._print_above(text), self._open[1]).result(timeout=10)
            else:
                print(text, end="", file=self._stream, flush=True)

    def isatty(self) -> bool:
        return True

    async def _print_above(self, text: str) -> None:
        async with in_terminal():
            print(text, end="", file=self._stream, flush=True)


def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")


def _interrupt(event: Any) -> None:
    """At a prompt, Ctrl-C is only a key. The main thread must get the signal, as it may be waiting on a socket."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


def _mended(text: str) -> str:
    return text.encode(errors="replace").decode().strip()

"""`serve --example`: plays a bundled flow and streams it to the terminal."""

import asyncio
import re
import threading
from contextlib import aclosing
from typing import Any

from rich.console import Console

from engine.actions import control_run
from engine.llm import ModelSpec, download
from engine.llm.errors import ModelError
from engine.models import BUSY, Run
from engine.offered_models import offered_models
from engine.runtime import threads
from flows.actions import bundled_flow, start_session
from web.live.hub import hub
from web.models import User

FLOW = "debate"
TOPIC = "Should cities make public transport free?"

# A model's text must not be able to steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


async def play_example(user: User, address: str) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    model = offered_models()[0]
    if model.record.built_in_runtime and (problem := await _download(model)):
        console.print(f"Cannot play the example. {problem}", style="red")
        return
    run = await threads.work(_create, user)
    console.print(f'\nPlaying "{TOPIC}" on {model.id}\nWatch it at {address}/sessions/{run.id}')
    printer = TurnPrinter(console)
    async with aclosing(hub.follow(run.id, run.last_seq, subscribed=lambda: _play(run))) as events:
        async for event in events:
            if event and printer.show(event):
                break
    console.print(f"Read it again at {address}/sessions/{run.id}\nStill serving at {address} (Ctrl-C stops it).")


def _create(user: User) -> Run:
    return start_session(user=user, flow=bundled_flow(user, FLOW), topic=TOPIC).run


async def _play(run: Run) -> None:
    await threads.work(lambda: control_run(run=run, user=run.owner, action="resume"))


async def _download(model: ModelSpec) -> str | None:
    loop = asyncio.get_running_loop()
    outcome: asyncio.Queue[str | None] = asyncio.Queue()

    def fetch() -> None:
        problem = None
        try:
            download(model, progress=True)
        except ModelError as error:
            problem = str(error)
        finally:
            loop.call_soon_threadsafe(outcome.put_nowait, problem)

    # A daemon, so that Ctrl-C does not wait for the download.
    threading.Thread(target=fetch, daemon=True).start()
    return await outcome.get()


class TurnPrinter:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.key = self.streamed = ""

    def show(self, event: dict[str, Any]) -> bool:
        """Print one event, and say whether it was the last."""
        match event["type"]:
            case "step_started":
                self._open(event)
            case "token" if event["key"] == self.key:
                self._write(event["text"])
            case "step_completed":
                if event["key"] != self.key:
                    self._open(event)
                if event["output"].startswith(self.streamed):
                    self._write(event["output"].removeprefix(self.streamed))
                self.console.print()
            case "retry_scheduled":
                self.console.print(f"{event['error']} Trying again in {event['delay']:.0f} s.", style="yellow")
            case "status" if event["status"] not in BUSY:
                self.console.print(f"\nThe example is {event['status']}. {event['error'] or ''}".rstrip(), style="bold")
                return True
        return False

    def _open(self, event: dict[str, Any]) -> None:
        self.key, self.streamed, labels = event["key"], "", event["labels"]
        badge = f" · Loop {labels['loop_iteration']}/{labels['max_loops']}" if labels.get("max_loops") else ""
        self.console.print(f"\n{event['title']}{badge}", style="bold cyan")

    def _write(self, text: str) -> None:
        self.streamed += text
        self.console.print(_CONTROLS.sub("", text), end="")

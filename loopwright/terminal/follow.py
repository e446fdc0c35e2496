"""Follows a run to its end, or to a question that nobody here can answer."""

import re
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from loopwright.checkout.unsaved import unsaved
from loopwright.errors import ApiError
from loopwright.runs import Event, Feed, Gate, Run
from loopwright.tables import Table
from loopwright.terminal import gates, tables
from loopwright.terminal.runner import Here, Undecided
from loopwright.terminal.screen import Screen
from loopwright.terminal.steps import show_step, spent

PREVIEW_CHARACTERS = 60


class Follower:
    def __init__(self, screen: Screen, options: Namespace, here: Here | None) -> None:
        """`here` is the checkout that the run is about, if this is it."""
        self.screen, self.options, self.here = screen, options, here
        self.shows_messages = False
        self.showed_diff = False
        self._writing: dict[str, tuple[str, str]] = {}  # Each step in flight: its title, and its latest words.
        self._children: dict[str, str] = {}  # What to call each, by its id.
        self._has_corrected = False
        self._history = 0

    def follow(self, run: Run) -> Run:
        self.shows_messages = run.kind == "flow" and self.screen.is_read and not self.options.output
        self._history = run.last_seq
        with self.screen.following(run), closing(Feed(after=0)) as feed:
            while True:
                with self.screen.busy("Working") as show:
                    if isinstance(run, Table):
                        run = tables.wait_for(run.refresh(), show)
                    else:
                        for run, event in feed.states(run):  # noqa: B020
                            if event:
                                self._hear(run, event, show)
                self.screen.spent = spent([run])
                if run.status != "waiting" or not run.gate or not (answered := self._answer(run.gate)):
                    return run
                run = answered

    def _hear(self, run: Run, event: Event, show: Callable[[str], None]) -> None:
        screen = self.screen
        match event["type"]:
            case "step_started":
                self._writing[event["key"]] = event["title"], ""
                show(event["title"])
            case "token":
                title, words = self._writing.get(event["key"], ("Writing", ""))
                self._writing[event["key"]] = title, (words := (words + event["text"])[-PREVIEW_CHARACTERS:])
                show(f"{title}: {words}")
            case "step_completed":
                self._writing.pop(event["key"], None)
                show("Working")
                if self.shows_messages and event["kind"] == "message":
                    screen.say(f"\n{event['title']}", "bold cyan")
                    screen.markdown(event["output"])
                elif event["kind"] == "steer":
                    screen.say(f"{event['labels']['author']} says: {event['output']}", "magenta")
                elif event["kind"] == "reply":
                    screen.markdown(event["output"])
                else:
                    # What happened before this command came is listed, but not shown in full again.
                    show_step(screen, run, event, in_full=screen.shows_steps and event["seq"] > self._history)
            case "child_started":
                self._children[event["child_id"]] = name = f'{event["kind"]} "{event["title"][:PREVIEW_CHARACTERS]}"'
                screen.note(f"Started {name}: {event['child_id']}")
                show(f"Waiting for {name}")
            case "child_changed" if event["status"] != "running":
                name = self._children.get(event["child_id"]) or event["kind"]
                screen.say(f"The {name}: {event['status']}", "dim" if event["status"] == "completed" else "yellow")
            case "warning":
                screen.warn(event["message"])
            case "retry_scheduled":
                screen.warn(f"{event['error']} Trying again in {event['delay']:.0f} s.")
            case "edits_rejected":
                screen.note(f"The model must try again. {event['reasons'][0].splitlines()[0]}")

    def _answer(self, gate: Gate[Any]) -> Run | None:
        """The run after the answer. None if the gate stays open."""
        is_here = bool(self.here) and gate.run_id == gate.run.id
        if is_here and self._has_another_test(gate):
            return self._test_with(gate, self.options.test)
        if gate.kind in ("check", "command"):
            return self._run_command(gate, is_here)
        if gate.run_id != gate.run.id:
            self.screen.say(f"\nFrom the {self._children.get(gate.run_id, f'run {gate.run_id}')}:")
        gates.show(self.screen, gate)
        self.showed_diff = self.showed_diff or "diff" in gate.content
        at_risk = self._at_risk(gate)
        for path in at_risk:
            self.screen.say(f"This removes {path}, and git has no copy of it as it is.", "red")
        if self.options.yes and gate.kind in gates.PLAIN and not at_risk:
            return self._send(gate, decision="approve")
        while self.screen.can_ask and (answer := gates.ask(self.screen, gate, can_test=is_here)):
            try:
                return self._test_with(gate, answer["test"]) if "test" in answer else self._send(gate, **answer)
            except ApiError as error:
                if error.status != 400:
                    raise
                self.screen.warn(error.message)
        return None

    def _at_risk(self, gate: Gate[Any]) -> list[str]:
        """Whoever orders a folder away may not know of all that lies in it."""
        if not (self.here and "changes" in gate.content):
            return []
        tree, allowed = self.here.tree, [Path(path).resolve() for path in self.options.may_remove or ()]
        return [
            path
            for path in unsaved(tree, gate.content["changes"]["removed"])
            if not any((tree.root / path).is_relative_to(place) for place in allowed)
            and not re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", gate.run["prompt"] or "")
        ]

    def _has_another_test(self, gate: Gate[Any]) -> bool:
        """The person has typed a test command, and it is not the run's."""
        options = self.options
        if self._has_corrected or not options.test or "test" in options.from_settings:
            return False
        return gate.kind in ("check", *gates.OF_A_DRAFT) and _test_at(gate) != options.test.strip()

    def _test_with(self, gate: Gate[Any], test: str) -> Run:
        options, self._has_corrected = self.options, True
        options.test, options.from_settings = test, [name for name in options.from_settings if name != "test"]
        self.screen.note(f"From now on the draft is tested with: {test}")
        return gate.run.check_with({"command": test, "runner": "client"})

    def _run_command(self, gate: Gate[Any], is_here: bool) -> Run | None:
        if gate.kind == "check" and not (is_here and _test_at(gate) == (self.options.test or "").strip()):
            self.screen.warn("The run waits for its tests. In its checkout, give their command with --test.")
            return None
        if not (self.here and is_here):
            self.screen.warn("The run waits to have a command run. Follow it with `watch` in its checkout.")
            return None
        try:
            return self._send(gate, **self.here.runner.answer(gate, self.here.listings))
        except Undecided as undecided:
            self.screen.warn(str(undecided))
            return None
        except ApiError as error:
            # Such as two files whose names differ in case alone. The model can try another way.
            if error.status != 400 or gate.kind != "command":
                raise
            return self._send(gate, decision="reject", feedback=f"It ran, but its changes are dropped. {error.message}")

    def _send(self, gate: Gate[Any], **answer: Any) -> Run:
        try:
            return gate.decide(**answer)
        except ApiError as error:
            if error.status != 409:
                raise
            self.screen.warn(error.message)
        return gate.run.refresh()


def _test_at(gate: Gate[Any]) -> str | None:
    return gate.content["command"] if gate.kind == "check" else (gate.content["checks"] or {}).get("command")

"""Follows a run to its end, or to a question that nobody here can answer."""

import re
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from loopwright.checkout.changes import fetch
from loopwright.checkout.tree import Tree
from loopwright.checkout.unsaved import unsaved
from loopwright.client import Client
from loopwright.errors import ApiError
from loopwright.runs import Event, Gate, Run
from loopwright.tables import Table
from loopwright.terminal import gates, tables
from loopwright.terminal.screen import Screen
from loopwright.terminal.trials import Trials

PREVIEW_CHARACTERS = 60


class Follower:
    def __init__(
        self, client: Client, screen: Screen, options: Namespace, tree: Tree | None, trials: Trials | None
    ) -> None:
        """`tree` is the checkout that the run is about, if this is it."""
        self.client, self.screen, self.options, self.tree = client, screen, options, tree
        self.trials = trials
        self.shows_messages = False
        self.showed_diff = False
        self._writing: dict[str, tuple[str, str]] = {}  # Each step in flight: its title, and its latest words.
        self._children: dict[str, str] = {}  # What to call each, by its id.

    def follow(self, run: Run) -> Run:
        self.shows_messages = run.kind == "flow" and self.screen.is_read and not self.options.output
        seen = 0
        while True:
            with self.screen.busy("Working") as show:
                if isinstance(run, Table):
                    run = tables.wait_for(run.refresh(), show)
                    seen = run.last_seq
                for event in run.events(seen):
                    seen = event.get("seq", seen)
                    self._hear(event, show)
            run = run.refresh()
            if run.is_busy or run.last_seq > seen:
                continue
            if run.status != "waiting" or not run.gate or not self._answer(run.gate):
                return run

    def _hear(self, event: Event, show: Callable[[str], None]) -> None:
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
                    outcome = (event["kind"] == "check" and event["result_type"]) or "done"
                    screen.say(f"{event['title']}: {outcome}", "dim" if outcome in ("done", "passed") else "yellow")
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

    def _answer(self, gate: Gate[Any]) -> bool:
        """False if it stays open."""
        if gate.kind == "check":
            return self._test(gate)
        if gate.run_id != gate.run.id:
            self.screen.say(f"\nFrom the {self._children.get(gate.run_id, f'run {gate.run_id}')}:")
        gates.show(self.screen, gate)
        self.showed_diff = self.showed_diff or "diff" in gate.content
        at_risk = self._at_risk(gate)
        for path in at_risk:
            self.screen.say(f"This removes {path}, and git has no copy of it as it is.", "red")
        if self.options.yes and gate.kind in gates.PLAIN and not at_risk:
            return self._send(gate, decision="approve")
        while self.screen.can_ask and (answer := gates.ask(self.screen, gate)):
            try:
                return self._send(gate, **answer)
            except ApiError as error:
                if error.status != 400:
                    raise
                self.screen.warn(error.message)
        return False

    def _at_risk(self, gate: Gate[Any]) -> list[str]:
        """Whoever orders a folder away may not know of all that lies in it."""
        if not (self.tree and "changes" in gate.content):
            return []
        root, allowed = self.tree.root, [Path(path).resolve() for path in self.options.may_remove or ()]
        return [
            path
            for path in unsaved(self.tree, gate.content["changes"]["removed"])
            if not any((root / path).is_relative_to(place) for place in allowed)
            and not re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", gate.run["prompt"] or "")
        ]

    def _test(self, gate: Gate[Any]) -> bool:
        """The gate names a command too. That one is never run."""
        if not (self.trials and self.tree):
            self.screen.warn("The run waits for its tests. In its checkout, give `watch` their command with --test.")
            return False
        generation = self.client.generation(gate.content["generation_id"])
        with self.screen.busy(f"Running {self.options.test}"):
            files = {path: fetch(self.tree, generation, path, entry) for path, entry in generation.files().items()}
            result = self.trials.run(files)
        return self._send(gate, decision=None, result=result)

    def _send(self, gate: Gate[Any], **answer: Any) -> bool:
        try:
            gate.decide(**answer)
        except ApiError as error:
            if error.status != 409:
                raise
            self.screen.warn(error.message)
        return True

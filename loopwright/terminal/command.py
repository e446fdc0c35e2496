"""What the commands share: each starts or finds a run, follows it, and hands over its result."""

import re
import shlex
import signal
from argparse import Namespace
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from loopwright import documents
from loopwright.checkout.apply import finish
from loopwright.checkout.changes import Conflict
from loopwright.checkout.sync import Synced, sync
from loopwright.checkout.tree import Tree
from loopwright.client import Client
from loopwright.errors import ApiError, LoopwrightError, WrongUse
from loopwright.runs import Generation, Run, Written, given
from loopwright.tables import Table
from loopwright.terminal.arguments import TEST_SECONDS
from loopwright.terminal.delivery import deliver_change, left_branch, not_applied, retest
from loopwright.terminal.follow import Follower
from loopwright.terminal.results import check_output, deliver_document
from loopwright.terminal.screen import Screen, some_of
from loopwright.terminal.tables import deliver_table
from loopwright.terminal.trials import Trials, allowing

DONE, FAILED, WRONG_USE, WAITING, INTERRUPTED = 0, 1, 2, 3, 130
FIRST_PATIENCE = 5  # A server that has never answered is more likely misspelt than restarting.
MAX_RETESTS = 3


def carry_out(options: Namespace) -> int:
    screen = Screen(as_json=options.json)
    with ExitStack() as stack:
        # As Ctrl-C, so that a test command is ended and its copy removed. Under nohup, SIGHUP stays ignored.
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        command = Command(screen, options, stack)
        try:
            command.finish_killed_change()
            return options.carry_out(command)
        except BrokenPipeError:
            command.pause_own()
            return FAILED
        except KeyboardInterrupt:
            paused = command.pause_own()  # Before any word: the terminal may be gone.
            screen.say("\nInterrupted. The run pauses after the calls in flight." if paused else "\nInterrupted.")
            code, message, status = "interrupted", "Interrupted.", INTERRUPTED
        except (LoopwrightError, OSError) as error:
            screen.say(str(error), "red")
            refused = isinstance(error, ApiError) and error.status in (400, 404) and not command.run
            code, message = getattr(error, "code", "failed"), str(error)
            status = WRONG_USE if refused or isinstance(error, WrongUse) else FAILED
        if command.run:
            screen.say(f"To go on: {command.way_back(command.run)}")
        screen.data({"error": {"code": code, "message": message}, "id": command.run and command.run.id})
        return status


class Command:
    def __init__(self, screen: Screen, options: Namespace, stack: ExitStack) -> None:
        self.screen, self.options, self._stack = screen, options, stack
        self.run: Run | None = None
        self._paused = False
        self._trials: Trials | None = None

    @cached_property
    def client(self) -> Client:
        client = self._stack.enter_context(Client(tell=self.screen.note))
        patience, client.connection.patience = client.connection.patience, FIRST_PATIENCE
        models = client.request("GET", "/api/models")["results"]
        client.connection.patience = patience
        if "text" in self.options and not self.options.model and models[0]["notice"]:
            self.screen.warn(models[0]["notice"])
        return client

    def finish_killed_change(self) -> None:
        try:
            tree = Tree.around(Path.cwd())
        except LoopwrightError:  # The commands that need a checkout say why there is none.
            return
        if not (finished := finish(tree)):
            return
        self.screen.warn(f"Finished writing a change to {finished.files:,} files, which a killed command had begun.")
        if finished.stuck:
            self.screen.warn(
                f"Left as they are, since they changed again or cannot be written: {some_of(finished.stuck)}."
            )
            self.screen.warn(f"{finished.kept} holds each file as it was before and after the change.")

    def pause_own(self) -> bool:
        """A run that nobody follows any more should not go on spending. A second Ctrl-C gives this up."""
        if self.run:
            with suppress(LoopwrightError, KeyboardInterrupt):
                self.client.connection.patience = 0
                self.run = self.run.refresh()
                if self.run.is_busy and not self.run["parent_id"]:
                    self.run, self._paused = self.run.pause(), True
        return self._paused

    @property
    def terms(self) -> dict[str, Any]:
        """The fields that every route which starts a run takes."""
        return given(model=self.options.model, budget=self.options.budget and {"cost": self.options.budget})

    def report(self, run: Run, outcome: str) -> int:
        self.screen.result(outcome)
        self.screen.data(run.data)
        return DONE

    def named_run(self) -> Run:
        name = self.options.run
        if not (found := re.search(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name)):
            raise WrongUse(f"{name} is not a run's id. `loopwright inbox` lists those that wait for you.")
        return self.client.run(found[0].lower())

    def way_back(self, run: Run) -> str:
        options = self.options
        # A child is resumed through its parent.
        words = ["loopwright", "watch", run["parent_id"] if run["parent_id"] and run.status == "paused" else run.id]
        words += ["--resume"] if self._paused or run.status in ("paused", "failed", "cancelled") else []
        words += ["--test", options.test] if options.test else []
        words += allowing(options)
        words += ["--timeout", str(options.timeout)] if options.timeout != TEST_SECONDS else []
        words += ["--commit"] if options.commit else []
        return shlex.join([*words, *(["-o", str(options.output)] if options.output else [])])

    def check_sources(self, formats: tuple[str, ...], *others: Path) -> None:
        """That each is there, and that the result would overwrite none."""
        sources = [found.place for found in documents.find(self.options.documents) if isinstance(found.place, Path)]
        check_output(self.options.output, formats, [*sources, *others])

    def tree(self) -> Tree:
        tree = Tree.around(Path.cwd())
        if self.options.commit and not tree.is_git:
            raise WrongUse(f"--commit needs a git checkout, and {tree.root} is none.")
        return tree

    def prepare_tests(self, tree: Tree | None) -> None:
        """Before anything is sent or spent, as they may turn out not to be allowed."""
        if self.options.test and tree:
            self._trials = self._stack.enter_context(closing(Trials(self.screen, self.options, tree)))
        elif given := allowing(self.options):
            raise WrongUse(f"{given[0]} is for the command that you give with --test.")

    def sync(self, tree: Tree) -> Synced:
        client = self.client
        with self.screen.busy(f"Sending {tree.root}"):
            synced = sync(client, tree)
        self.screen.note(f"{tree.root.name}: {synced.version['file_count']:,} files, {synced.sent:,} sent.")
        if held := [f"{path} ({why})" for path, why in synced.held_back.items()]:
            self.screen.note(f"Not sent: {some_of(held)}.")
        for change in synced.lacking:
            self.screen.warn(
                f"Version {change['version']} was made elsewhere, and your files lack its change to "
                f"{some_of(change['paths'])}. The model sees it. To take it: loopwright watch {change['id']}"
            )
        for change in synced.overruled:
            self.screen.warn(
                f"You and version {change['version']} changed the same lines of {some_of(change['paths'])}. "
                f"Yours are used. That version keeps its own: loopwright watch {change['id']}"
            )
        return synced

    def see_through(self, run: Run, tree: Tree | None = None) -> int:
        screen, self.run = self.screen, run
        screen.note(f"Run {run.id}" if self.client.connection.is_temporary else run.url)
        follower = Follower(self.client, screen, self.options, tree, self._trials)
        runs = [follower.follow(run)]
        try:
            while again := self._retest(runs, tree):
                self.run = again
                runs.append(follower.follow(again))
            status, more = self._deliver(runs[-1], follower) if runs[-1].status == "completed" else self._stop(runs[-1])
        except Conflict as conflict:
            assert tree and isinstance(runs[-1], Generation)
            status, more = FAILED, not_applied(screen, tree, runs[-1], str(conflict))
        usages = [run.usage for run in runs]
        calls, dollars = sum(usage["calls"] for usage in usages), sum(usage["cost"] or 0 for usage in usages)
        tokens = sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages)
        screen.note(f"Model calls: {calls}, {tokens:,} tokens{f', ${dollars:.2f}' if dollars else ''}.")
        screen.data(runs[-1].data | more)
        return status

    def _retest(self, runs: list[Run], tree: Tree | None) -> Run | None:
        self.run = run = runs[-1]
        if not (tree and isinstance(run, Generation) and run.status == "completed"):
            return None
        if self.options.commit and left_branch(tree, run):
            return None
        if again := retest(self.client, tree, run, self.options.test):
            if len(runs) > MAX_RETESTS:
                raise Conflict(f"your files changed during each of {len(runs)} runs of the tests")
            self.screen.warn("Your files are not those that the tests ran on, so the change is tested again.")
        return again

    def _stop(self, run: Run) -> tuple[int, dict[str, Any]]:
        cause = run.error or ("Its budget is spent." if run["pause_reason"] == "budget" else "")
        self.screen.say(f"The run is {run.status}. {cause}".strip().replace("is failed", "failed"), "bold")
        if run.status != "rejected":
            self.screen.say(f"To go on: {self.way_back(run)}")
        return WAITING if run.status in ("waiting", "paused") else FAILED, {}

    def _deliver(self, run: Run, follower: Follower) -> tuple[int, dict[str, Any]]:
        if isinstance(run, Table):
            is_whole, more = deliver_table(self.screen, run, self.options.output)
            if not is_whole:
                self.screen.say(f"To ask for those again: {self.way_back(run)} --resume")
            return DONE if is_whole else FAILED, more
        if isinstance(run, Generation) and run["origin"] != "ask":
            if not follower.showed_diff and run["origin"] != "import":
                self.screen.diff(run.diff().decode(errors="replace"))
            if follower.tree and run.parent_id:
                if self.options.commit and (why := left_branch(follower.tree, run)):
                    self.screen.say(f"Nothing was applied: {why}. Go back there, or leave out --commit.", "red")
                    self.screen.say(f"To go on: {self.way_back(run)}")
                    return FAILED, {"applied": False, "conflict": why, "patch": None, "commit": None}
                parent = self.client.generation(run.parent_id)
                fine, more = deliver_change(self.screen, follower.tree, parent, run, self.options, self._trials)
                return DONE if fine else FAILED, more
            self.screen.result(f"It is version {run.version} of its project. No file here was changed.")
        # A transcript that was shown as it came is shown again only for the quotes that it cites.
        elif isinstance(run, Written | Generation) and not (follower.shows_messages and not run.data.get("batch_id")):
            return DONE, deliver_document(self.screen, run, self.options.output)
        return DONE, {}

"""What the commands share: each starts or finds a run, follows it, and hands over its result."""

import re
import shlex
import signal
from argparse import Namespace
from contextlib import ExitStack, closing, suppress
from copy import copy
from pathlib import Path
from typing import Any

from loopwright import documents
from loopwright.checkout.apply import finish
from loopwright.checkout.changes import Conflict
from loopwright.checkout.listings import Listings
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
from loopwright.terminal.runner import Here, Runner
from loopwright.terminal.screen import Screen, some_of
from loopwright.terminal.settings import apply_settings
from loopwright.terminal.steps import spent
from loopwright.terminal.tables import deliver_table
from loopwright.terminal.turns import Branch

DONE, FAILED, WRONG_USE, WAITING, INTERRUPTED = 0, 1, 2, 3, 130
FIRST_PATIENCE = 5  # A server that has never answered is more likely misspelt than restarting.
MAX_RETESTS = 3


class Ended(KeyboardInterrupt):
    """The process is told to end. As after Ctrl-C, a command in the workspace is ended and its copy removed."""


def _end(number: int, frame: object) -> None:
    raise Ended


def carry_out(options: Namespace) -> int:
    with ExitStack() as stack:
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
                stack.callback(signal.signal, number, signal.signal(number, _end))
        return attempt(Command(Screen(as_json=options.json), options, stack))


def attempt(command: "Command") -> int:
    """Carries it out, and says what went wrong."""
    screen = command.screen
    try:
        command.finish_killed_change()
        return command.options.carry_out(command)
    except BrokenPipeError:
        command.pause_own()
        return FAILED
    except KeyboardInterrupt as interrupt:
        paused = command.pause_own()  # Before any word: the terminal may be gone.
        if command.within and isinstance(interrupt, Ended):
            raise
        screen.say("\nInterrupted. The run pauses after the calls in flight." if paused else "\nInterrupted.")
        code, message, status = "interrupted", "Interrupted.", INTERRUPTED
    except (LoopwrightError, OSError) as error:
        screen.say(str(error), "red")
        refused = isinstance(error, ApiError) and error.status in (400, 404) and not command.run
        code, message = getattr(error, "code", "failed"), str(error)
        status = WRONG_USE if refused or isinstance(error, WrongUse) else FAILED
    if command.run:
        command.tell_way_back(command.run)
    screen.data({"error": {"code": code, "message": message}, "id": command.run and command.run.id})
    return status


class Command:
    def __init__(self, screen: Screen, options: Namespace, stack: ExitStack, within: "Command | None" = None) -> None:
        """A turn of a conversation is `within` the command that opened that, and has its server."""
        self.screen, self.options, self._stack, self.within = screen, options, stack, within
        self.run: Run | None = None
        self._typed = copy(options)  # Without the checkout's settings.
        self._paused = False
        self._server: tuple[Client, dict[str, Any]] | None = None
        self._tree: Tree | None = None
        self._listings: Listings | None = None
        self._runner: Runner | None = None

    @property
    def client(self) -> Client:
        return self._connect()[0]

    @property
    def default_model(self) -> dict[str, Any]:
        return self._connect()[1]

    def _connect(self) -> tuple[Client, dict[str, Any]]:
        if self.within:
            return self.within._connect()
        if not self._server:
            client = self._stack.enter_context(Client(tell=lambda text: self.screen.note(text), stay=True))
            with client.connection.waiting(FIRST_PATIENCE):
                self._server = client, client.request("GET", "/api/models")["results"][0]
        return self._server

    def disconnect(self) -> None:
        self.client.close()
        self._server = None

    def finish_killed_change(self) -> None:
        try:
            tree = self._tree = Tree.around(Path.cwd())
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
            with suppress(LoopwrightError, KeyboardInterrupt), self.client.connection.waiting(0):
                self.run = self.run.refresh()
                if self.run.is_busy and not self.run["parent_id"]:
                    self.run, self._paused = self.run.pause(), True
        return self._paused

    @property
    def terms(self) -> dict[str, Any]:
        """The fields that every route which starts a run takes."""
        if "text" in self.options and not self.options.model and (notice := self.default_model["notice"]):
            self.screen.warn(notice)
        return given(model=self.options.model, budget=self.options.budget and {"cost": self.options.budget})

    @property
    def checks(self) -> dict[str, str] | None:
        return {"command": self.options.test, "runner": "client"} if self.options.test else None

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
        words += ["--test", options.test] if options.test and "test" not in options.from_settings else []
        words += [word for name in self._typed.env for word in ("--env", name)]
        words += [word for path in options.read for word in ("--read", str(path))]
        words += ["--network"] if self._typed.network else []
        words += ["--no-sandbox"] if options.no_sandbox else []
        words += ["--no-shell"] if self._typed.no_shell else []
        words += ["--timeout", str(options.timeout)] if options.timeout != TEST_SECONDS else []
        words += ["--commit"] if options.commit else []
        return shlex.join([*words, *(["-o", str(options.output)] if options.output else [])])

    def tell_way_back(self, run: Run) -> None:
        """A conversation has its own."""
        if not self.within:
            self.screen.say(f"To go on: {self.way_back(run)}")

    def check_sources(self, formats: tuple[str, ...], *others: Path) -> None:
        """That each is there, and that the result would overwrite none."""
        sources = [found.place for found in documents.find(self.options.documents) if isinstance(found.place, Path)]
        check_output(self.options.output, formats, [*sources, *others])

    def tree(self) -> Tree:
        tree = self._tree = self._tree or Tree.around(Path.cwd())
        if self.options.commit and not tree.is_git:
            raise WrongUse(f"--commit needs a git checkout, and {tree.root} is none.")
        return tree

    def listings(self, tree: Tree) -> Listings:
        self._listings = self._listings or Listings(self.client, tree)
        return self._listings

    def open_workspace(self, tree: Tree, *, for_a_change: bool = True) -> Runner:
        """Takes the checkout's settings too. Before anything is sent or spent, as commands may not be allowed."""
        apply_settings(self.screen, self.options, tree)
        if not for_a_change:
            self.options.test = self.options.format = None
        self._runner = self._stack.enter_context(
            closing(Runner(self.screen, self.options, tree, for_a_change=for_a_change))
        )
        return self._runner

    def sync(self, tree: Tree) -> Synced:
        listings = self.listings(tree)
        with self.screen.busy(f"Sending {tree.root}"):
            synced = sync(listings)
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
        """`tree` is the checkout that the run is about, once its workspace is open."""
        screen, self.run = self.screen, run
        if not self.within:
            screen.note(f"Run {run.id}" if self.client.connection.is_temporary else run.url)
        here = Here(self.listings(tree), self._runner) if tree and self._runner else None
        follower = Follower(screen, self.options, here)
        runs = [follower.follow(run)]
        try:
            while here and (again := self._retest(runs, here)):
                self._hand_over(here.tree, runs[-1], again)
                self.run = again
                runs.append(follower.follow(again))
            self.run = run = runs[-1]
            status, more = self._deliver(run, follower) if run.status == "completed" else self._stop(run)
        except Conflict as conflict:
            assert tree and isinstance(runs[-1], Generation)
            status, more = FAILED, not_applied(screen, tree, runs[-1], str(conflict))
        if tree and status != WAITING and runs[-1].status in ("completed", "rejected"):
            self._hand_over(tree, runs[-1], None)
        screen.note(f"The model: {spent(runs)}.")
        screen.data(runs[-1].data | more)
        return status

    def _hand_over(self, tree: Tree, run: Run, following: Run | None) -> None:
        if (branch := Branch(tree)).unfinished == run.id:
            branch.unfinished = following.id if following else None

    def _retest(self, runs: list[Run], here: Here) -> Run | None:
        self.run = run = runs[-1]
        if not (isinstance(run, Generation) and run.status == "completed" and run.version):
            return None
        if self.options.commit and left_branch(here.tree, run):
            return None
        if again := retest(here.listings, run, None if "test" in self.options.from_settings else self.options.test):
            if len(runs) > MAX_RETESTS:
                raise Conflict(f"your files changed during each of {len(runs)} runs of the tests")
            self.screen.warn("Your files are not those that the tests ran on, so the change is tested again.")
        return again

    def _stop(self, run: Run) -> tuple[int, dict[str, Any]]:
        cause = run.error or ("Its budget is spent." if run["pause_reason"] == "budget" else "")
        self.screen.say(f"The run is {run.status}. {cause}".strip().replace("is failed", "failed"), "bold")
        if run.status != "rejected":
            self.tell_way_back(run)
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
            if follower.here:
                return self._apply(run, follower.here, is_approved=bool(run.parent_id) or follower.showed_diff)
            self.screen.result(f"It is version {run.version} of its project. No file here was changed.")
        # A transcript that was shown as it came is shown again only for the quotes that it cites.
        elif isinstance(run, Written | Generation) and not (follower.shows_messages and not run.data.get("batch_id")):
            return DONE, deliver_document(self.screen, run, self.options.output)
        return DONE, {}

    def _apply(self, run: Generation, here: Here, *, is_approved: bool) -> tuple[int, dict[str, Any]]:
        """A new project whose review was not answered here is asked about now."""
        screen, options, nothing = self.screen, self.options, {"applied": False, "patch": None, "commit": None}
        if options.commit and (why := left_branch(here.tree, run)):
            screen.say(f"Nothing was applied: {why}. Go back there, or leave out --commit.", "red")
            screen.say(f"To go on: {self.way_back(run)}")
            return FAILED, nothing | {"conflict": why}
        if not (is_approved or options.yes or (screen.can_ask and screen.agrees("Write these files here?"))):
            screen.say(f"Nothing was written. To have the files: {self.way_back(run)} --yes")
            return FAILED if screen.can_ask else WAITING, nothing | {"conflict": None}
        fine, more = deliver_change(screen, here, run, options)
        return DONE if fine else FAILED, more

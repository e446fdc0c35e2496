"""`loopwright` alone: one request after another in this checkout. Each turn is one of the ordinary commands."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack, suppress

from loopwright.checkout.sync import refuse_if_no_project
from loopwright.errors import ApiError, LoopwrightError, Unreachable, WrongUse
from loopwright.runs import Run
from loopwright.terminal import arguments
from loopwright.terminal.command import DONE, Command, Ended, attempt
from loopwright.terminal.commands.setup import need_a_strong_model
from loopwright.terminal.keyboard import LiveScreen
from loopwright.terminal.turns import Branch

COMMANDS = {
    "/ask QUESTION": "Answer, and change nothing",
    "/undo [N]": "Take back the last change, or the Nth of /log",
    "/log": "List this branch's changes",
    "/diff [N]": "Show one",
    "/review [BASE]": "Find faults in this branch's changes",
    "/new": "Start a fresh conversation",
    "/cancel": "Give up the unfinished run",
    "/test COMMAND": "Test each draft with this from now on",
    "/budget DOLLARS": "Pause a run when it has cost this much",
    "/model NAME": "Use another of the server's models",
    "/help": "Show this",
    "/quit": "Leave, as Ctrl-D does",
}
_NAMES = [use.split()[0] for use in COMMANDS]
_SETTERS = {"/test": arguments.text, "/budget": arguments.dollars, "/model": arguments.text}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_changing(parser)
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    if command.options.json:
        raise WrongUse("--json goes with a command, such as `loopwright change`.")
    refuse_if_no_project(command.tree())
    need_a_strong_model(command)
    return Conversation(command).hold()


class Conversation:
    def __init__(self, command: Command) -> None:
        self._first, self._options, self._tree = command, command.options, command.tree()
        self._screen = command.screen = LiveScreen(_NAMES)

    def hold(self) -> int:
        screen, branch = self._screen, Branch(self._tree).name
        model = self._options.model or self._first.default_model["id"]
        screen.say(f"{self._tree.root}{f' on {branch}' if branch else ''}, with {model}", "bold")
        screen.note("Say what to change. Alt-Enter starts another line, and /help lists the commands.")
        while True:
            try:
                self._remind()
                if (line := screen.request()) == "/quit":
                    return DONE
                self._take(line)
            except (EOFError, Ended):
                return DONE
            except KeyboardInterrupt:
                screen.note("Ctrl-D leaves.")
            except (LoopwrightError, ArgumentTypeError) as error:
                screen.say(str(error), "red")
            screen.say("")

    def _unfinished(self) -> Run | None:
        branch = Branch(self._tree)
        try:
            run = self._first.client.run(run_id) if (run_id := branch.unfinished) else None
        except ApiError:  # It is deleted, or another server's.
            return None
        return run if run and run.status not in ("rejected", "cancelled") else None

    def _remind(self) -> None:
        with suppress(Unreachable), self._first.client.connection.waiting(0):
            if run := self._unfinished():
                self._screen.warn(f"Unfinished: {' '.join(run.title.split())[:80]}")
                first = "Raise /budget, and then Enter" if run["pause_reason"] == "budget" else "Enter"
                self._screen.note(f"{first} goes on with it. Words steer it, and /cancel gives it up.")

    def _take(self, line: str) -> None:
        name, rest = [*line.split(maxsplit=1), "", ""][:2]
        if name in _SETTERS:
            setattr(self._options, name[1:], _SETTERS[name](rest))
        elif name == "/help":
            for use, about in COMMANDS.items():
                self._screen.say(f"{use:<18}{about}")
        elif name == "/cancel":
            if (run := self._unfinished()) and run.status not in ("completed", "failed"):
                run.cancel()
            Branch(self._tree).unfinished = None
            self._screen.say("It is given up, and your files are as they were." if run else "Nothing is unfinished.")
        elif name == "/ask":
            self._give("ask", "--", rest)
        elif name in _NAMES:
            self._give(name[1:], *rest.split())
        elif name[:1] == "/" and name[1:].isalpha():
            raise WrongUse(f"There is no command {name}. /help lists them.")
        elif run := self._unfinished():
            self._go_on(run, line)
        elif line:
            self._give("change", "--", line)

    def _go_on(self, run: Run, words: str) -> None:
        if words and run.status == "completed":
            raise WrongUse("That run only waits to be applied. Press Enter for that, or give it up with /cancel.")
        if words and run.status == "failed":
            run = run.retry(**self._first.terms)
        gate = run.gate if run.status == "waiting" else None
        if words and gate and "adjust" in gate.decisions:
            gate.adjust(words)
        elif words and gate and gate.kind == "question":
            gate.answer(words)
        elif words:
            run.say(words)
        self._give("watch", run.id, "--resume")

    def _give(self, name: str, *words: str) -> None:
        """With the options that the conversation has."""
        try:
            own = arguments.parser_for(name).parse_args(words)
        except SystemExit:  # It has said what is wrong.
            return
        shared = arguments.parser_for(None).parse_args([])
        chosen = {key: value for key, value in vars(self._options).items() if value != getattr(shared, key)}
        options = Namespace(**vars(own) | chosen | {"declined": self._options.declined})
        with ExitStack() as stack:
            attempt(Command(self._screen, options, stack, within=self._first))
        self._options.no_sandbox = options.no_sandbox or self._options.no_sandbox

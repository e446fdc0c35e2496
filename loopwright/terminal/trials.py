"""Runs the person's test command on each draft, and tells them what it lacked."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from loopwright.checkout.tree import File, Tree
from loopwright.errors import WrongUse
from loopwright.terminal.screen import Screen, some_of
from loopwright.workspace.checkout import Allowed, Tried, Workspace
from loopwright.workspace.process import Unavailable

MAX_NAMED = 5

_RISK = "Without it, your test command runs the model's code with all the rights of your account."
# It names nothing of this machine.
_FOR_THE_MODEL = (
    "[The tests ran isolated. They may have failed for want of something that only the person can allow: {}.]"
)


class Trials:
    def __init__(self, screen: Screen, options: Namespace, tree: Tree) -> None:
        """Make it before the run starts: where there are no walls, it asks the person, or raises WrongUse."""
        self._screen, self._options = screen, options
        self._said: set[str] = set()
        try:
            self._workspace = self._open(tree)
        except Unavailable as error:
            if not screen.can_ask:
                raise WrongUse(f"{error} {_RISK} To allow that, add --no-sandbox.") from None
            screen.warn(f"{error} {_RISK}")
            if not self._agrees():
                raise WrongUse("Nothing was run. Set up the sandbox, or leave --test out.") from None
            options.no_sandbox = True
            self._workspace = self._open(tree)

    def close(self) -> None:
        self._workspace.close()

    def run(self, files: Mapping[str, File]) -> dict[str, Any]:
        """The answer to a `check` gate."""
        tried = self._workspace.run(files, self._options.test, self._options.timeout)
        exit_code, output, _ = tried.outcome
        if exit_code != 0:
            self._explain(tried)
        if options := sorted({want.option.split()[0] for want in tried.wants}):
            output = f"{output.rstrip()}\n{_FOR_THE_MODEL.format(', '.join(options))}\n"
        return {"exit_code": exit_code, "output": output}

    def _open(self, tree: Tree) -> Workspace:
        options = self._options
        return Workspace(tree, Allowed(options.env, options.read, options.network, options.no_sandbox), options.test)

    def _agrees(self) -> bool:
        self._screen.forget_typing()
        with suppress(EOFError):
            return self._screen.ask("Run the tests without a sandbox? [y] yes, [n] no:").lower() in ("y", "yes")
        return False

    def _explain(self, tried: Tried) -> None:
        for want in tried.wants[:MAX_NAMED]:
            self._say_once(f"The tests seem to need {want.thing}. To allow that, add {want.option}.", "yellow")
        if tried.wants:
            return
        lacks = ["your variables (--env NAME)"]
        if not self._options.no_sandbox:
            lacks += [
                "your other folders (--read PATH)",
                *([] if self._options.network else ["the network (--network)"]),
            ]
        if tried.withheld:
            lacks.append(f"{some_of(tried.withheld, MAX_NAMED)} (--read PATH)")
        self._say_once(f"Unless you allow it, tests do not get {', '.join(lacks)}.", "dim")

    def _say_once(self, text: str, style: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._screen.say(text, style)


def allowing(options: Namespace) -> list[str]:
    """The options that widened the workspace, to give again."""
    words = [word for name in options.env for word in ("--env", name)]
    words += [word for path in options.read for word in ("--read", str(path))]
    words += ["--network"] if options.network else []
    return [*words, *(["--no-sandbox"] if options.no_sandbox else [])]

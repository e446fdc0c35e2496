from argparse import ArgumentParser

from loopwright.terminal.command import DONE, Command
from loopwright.terminal.turns import Branch


def add_arguments(parser: ArgumentParser) -> None:
    pass


def carry_out(command: Command) -> int:
    branch = Branch(command.tree())
    if left := branch.unfinished:
        command.screen.note(f"The unfinished run stays as it is: loopwright watch {left}")
    branch.start_afresh()
    command.screen.result("The next request starts a new conversation. Your files, `log` and `undo` are as they were.")
    command.screen.data({"conversation": branch.conversation})
    return DONE

from argparse import ArgumentParser

from loopwright.terminal import arguments
from loopwright.terminal.command import DONE, Command
from loopwright.terminal.turns import changes_on, numbered


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("number", nargs="?", default=1, type=arguments.count, metavar="N", help="as `log` lists it")


def carry_out(command: Command) -> int:
    change = numbered(changes_on(command.client, command.tree()), command.options.number)
    patch = change.version.diff()
    command.screen.note(change.title)
    command.screen.patch(patch)
    command.screen.data(change.version.data | {"diff": patch.decode(errors="replace")})
    return DONE

from argparse import ArgumentParser

from loopwright.terminal import arguments
from loopwright.terminal.command import Command
from loopwright.terminal.results import check_output, files_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", type=arguments.text, metavar="QUESTION")
    arguments.add_output(parser, ".md")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options, tree = command.options, command.tree()
    check_output(options.output, ("md",), files_of(tree))
    return command.see_through(command.sync(tree).version.ask(options.text, **command.terms))

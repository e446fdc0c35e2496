from argparse import ArgumentParser
from pathlib import Path

from loopwright.runs import Session
from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "flow", type=arguments.text, metavar="FLOW", help="the name or id of one of your flows, or a YAML file"
    )
    parser.add_argument("text", type=arguments.text, metavar="TOPIC")
    arguments.add_sources(parser)
    arguments.add_output(parser, ".md or .json")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options = command.options
    command.check_sources(Session.formats, Path(options.flow))
    return command.see_through(command.client.play(options.flow, options.text, options.documents, **command.terms))

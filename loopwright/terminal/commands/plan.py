from argparse import ArgumentParser

from loopwright.runs import Plan
from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", type=arguments.text, metavar="GOAL")
    arguments.add_sources(parser)
    parser.add_argument(
        "--iterations", type=arguments.count, metavar="N", help="how often to refine the plan (default: 1)"
    )
    arguments.add_output(parser, ".md, .html or .docx")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options = command.options
    command.check_sources(Plan.formats)
    run = command.client.plan(options.text, options.documents, max_iterations=options.iterations, **command.terms)
    return command.see_through(run)

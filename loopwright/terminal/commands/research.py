from argparse import ArgumentParser

from loopwright.runs import Research
from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", type=arguments.text, metavar="QUESTION")
    arguments.add_sources(parser, required=True)
    parser.add_argument("--verify", action="store_true", help="have each claim checked against its quotes")
    arguments.add_output(parser, ".md, .html or .docx")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options = command.options
    command.check_sources(Research.formats)
    run = command.client.research(options.text, options.documents, verify=options.verify, dig=True, **command.terms)
    return command.see_through(run)

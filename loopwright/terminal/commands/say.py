from argparse import ArgumentParser

from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_run(parser)
    parser.add_argument("message", type=arguments.text, metavar="TEXT")
    parser.add_argument(
        "--interrupt", action="store_true", help="abort a model call in flight, and make it again with this"
    )


def carry_out(command: Command) -> int:
    run = command.named_run().say(command.options.message, interrupt=command.options.interrupt)
    still = "" if run.is_busy else f" It is still {run.status}. To go on: {command.way_back(run)}"
    return command.report(run, f"Every later prompt of the run will hold that.{still}")

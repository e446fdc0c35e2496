from argparse import ArgumentParser

from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_run(parser)


def carry_out(command: Command) -> int:
    run = command.named_run().cancel()
    then = "Its parent goes on without it." if run["parent_id"] else f"To go on: {command.way_back(run)}"
    return command.report(run, f"The run is cancelled. {then}")

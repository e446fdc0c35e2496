from argparse import ArgumentParser

from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_run(parser)


def carry_out(command: Command) -> int:
    run = command.named_run().pause()
    when = {"paused": "is paused", "waiting": "pauses once it is answered"}
    state = when.get(run.status, "pauses after the calls in flight")
    return command.report(run, f"The run {state}. To go on: loopwright watch {run.id} --resume")

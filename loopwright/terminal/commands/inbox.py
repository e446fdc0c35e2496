from argparse import ArgumentParser

from loopwright.terminal import arguments
from loopwright.terminal.command import DONE, Command


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    screen, runs = command.screen, command.client.inbox()
    for run in runs:
        waits_for = run.gate.kind if run.gate and run.status == "waiting" else run["pause_reason"] or "gate"
        screen.result(f"{run.id}  {run.kind:<10}  {waits_for:<13}  {' '.join(run.title.split())[:80]}")
    screen.note("Answer one with: loopwright watch RUN" if runs else "Nothing waits for you.")
    screen.data([run.data for run in runs])
    return DONE

from argparse import ArgumentParser
from datetime import datetime

from loopwright.terminal.command import DONE, Command
from loopwright.terminal.turns import changes_on


def add_arguments(parser: ArgumentParser) -> None:
    pass


def carry_out(command: Command) -> int:
    screen, changes = command.screen, changes_on(command.client, command.tree())
    for number, change in enumerate(changes, 1):
        when = datetime.fromisoformat(change.version["created_at"]).astimezone()
        count = sum(map(len, change.version["changes"].values()))
        files, undone = f"{count:,} file{'' if count == 1 else 's'}", " (undone)" if change.is_undone else ""
        screen.result(f"{number:>3}  {when:%Y-%m-%d %H:%M}  {files:>9}  {change.title[:80]}{undone}")
    if not changes:
        screen.note("No change has been made on this branch yet.")
    screen.data([one.version.data | {"number": at, "undone": one.is_undone} for at, one in enumerate(changes, 1)])
    return DONE

from argparse import ArgumentParser

from loopwright.data_folder import data_folder
from loopwright.errors import LoopwrightError
from loopwright.local import dismiss
from loopwright.terminal.command import DONE, Command


def add_arguments(parser: ArgumentParser) -> None:
    pass


def carry_out(command: Command) -> int:
    if not dismiss(home := data_folder()):
        raise LoopwrightError(f"The server on {home} was started by hand, or another command is using it.")
    command.screen.result(f"No server is running on {home}.")
    command.screen.data({"running": False})
    return DONE

from argparse import ArgumentParser

from loopwright.data_folder import data_folder
from loopwright.errors import LoopwrightError
from loopwright.local import dismiss, is_running
from loopwright.terminal.command import DONE, Command


def add_arguments(parser: ArgumentParser) -> None:
    pass


def carry_out(command: Command) -> int:
    was_running = is_running(home := data_folder())
    if not dismiss(home):
        raise LoopwrightError(f"The server on {home} was started by hand, or another command is using it.")
    command.screen.result(f"Stopped the server on {home}." if was_running else f"No server is running on {home}.")
    command.screen.data({"running": False})
    return DONE

"""Which commands there are, and the options that they share. It imports next to nothing, so that help comes at once."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from importlib import import_module
from pathlib import Path

TEST_SECONDS = 300
# Each has its use and its purpose here, and a module of its name in commands/.
COMMANDS = {
    "change": ('"REQUEST" [--test COMMAND] [--commit]', "Change the git checkout or folder that you stand in"),
    "ask": ('"QUESTION" [SOURCE...]', "Answer a question about the checkout, or from documents"),
    "undo": ("[N]", "Take back the last change, or the Nth of log, and keep your later edits"),
    "log": ("", "List the changes that were made on this branch"),
    "diff": ("[N]", "Show the last change, or the Nth of log"),
    "new": ("", "Start a fresh conversation on this branch"),
    "review": ("[BASE]", "Find faults in this branch's changes, each with its file and line"),
    "research": ('"QUESTION" SOURCE... [-o FILE]', "Write a cited report from files, folders and URLs"),
    "table": ('SOURCE... --column "NAME: QUESTION" [-o FILE]', "Ask the same questions of every document"),
    "plan": ('"GOAL" [FILE...]', "Work out a plan, with checkpoints for your decision"),
    "play": ('FLOW "TOPIC" [FILE...]', "Play a flow, such as Debate or Design review"),
    "schedule": ('["CRON" --refresh RUN | --play FLOW "TOPIC"]', "List your schedules, or add one"),
    "inbox": ("", "List what waits for you"),
    "watch": ("RUN", "Follow a run, answer its gates and take its result"),
    "say": ('RUN "TEXT" [--interrupt]', "Tell a run something while it works"),
    "pause": ("RUN", "Pause a run after the calls in flight"),
    "cancel": ("RUN", "Cancel a run, and keep its finished steps"),
    "setup": ("", "Choose a model, try it, and save its key"),
    "stop": ("", "Stop the server that these commands started"),
}
_ENDING = (
    "These talk to LOOPWRIGHT_URL with LOOPWRIGHT_TOKEN, or else to the server on this\n"
    "machine's data folder, which they start if it is not running.\n"
    "Exit status: 0 done, 1 failed or rejected, 2 wrong use, 3 waiting for a person."
)
_LISTED = "\n".join(f"  {f'{name} {use}'.strip()}\n      {about}" for name, (use, about) in COMMANDS.items())
OVERVIEW = f"""\
usage: loopwright [COMMAND] [options]

With no command, it opens a conversation about the checkout that you stand in.

{_LISTED}

Each takes --json, and those that follow a run --model, --budget and --yes.
{_ENDING}

The server:
  serve            Serve the API, the console and the admin
  worker           Drive runs in a scaled deployment
  token            Print a new API token
  doctor           Check the database, workers, models, tool servers and sandbox
  version          Print the version
  createsuperuser, changepassword, and the others in `loopwright help --commands`

`loopwright COMMAND --help` tells more.
"""


def parser_for(name: str | None) -> ArgumentParser:
    """None is the conversation."""
    module = import_module(f"loopwright.terminal.{f'commands.{name}' if name else 'conversation'}")
    about = COMMANDS[name][1] if name else "Open a conversation about the checkout that you stand in"
    parser = ArgumentParser(f"loopwright {name or ''}".strip(), description=f"{about}.", epilog=_ENDING)
    parser.set_defaults(carry_out=module.carry_out, model=None, budget=None, yes=False, output=None)
    parser.set_defaults(test=None, format=None, timeout=TEST_SECONDS, commit=False, may_remove=None)
    parser.set_defaults(env=[], read=[], network=False, no_sandbox=False, no_shell=False)
    parser.set_defaults(accept_settings=False, from_settings=[], declined=[])
    module.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON, and ask nothing")
    return parser


def add_run(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="its id, or the address of its page")


def add_sources(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument("documents", nargs="+" if required else "*", metavar="SOURCE", help="a file, folder or URL")


def add_output(parser: ArgumentParser, kinds: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"save the result: {kinds}")


def add_piped(parser: ArgumentParser) -> None:
    parser.add_argument("--piped", action="store_true", help="wait for piped input, however late it begins")


def add_following(parser: ArgumentParser) -> None:
    """For a command that starts or follows a run."""
    add = parser.add_argument
    add("--model", help="one of the server's models (default: its first)")
    add("--budget", type=dollars, metavar="DOLLARS", help="pause the run when it has cost this much")
    add("-y", "--yes", action="store_true", help="approve a plain review; never a removal, failed tests or a tool")


def add_workspace(parser: ArgumentParser) -> None:
    """For a command whose run may have commands run here."""
    add = parser.add_argument
    add("--no-shell", action="store_true", help="run no command of the model's")
    add("--env", action="append", metavar="NAME", help="give commands this variable, masked in their output")
    add("--read", action="append", type=Path, metavar="PATH", help="let commands read this file or folder")
    add("--network", action="store_true", help="give commands the network, this machine's services included")
    add("--no-sandbox", action="store_true", help="run commands, the model's too, with all the rights of your account")
    add("--accept-settings", action="store_true", help="accept .loopwright.toml as it is now, without being asked")


def add_changing(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", type=text, metavar="COMMAND", help="run this on each draft in a sandbox, and repair")
    add("--timeout", type=count, metavar="SECONDS", help=f"stop the tests after this (default: {TEST_SECONDS})")
    add("--commit", action="store_true", help="commit the change, and nothing else")
    add_workspace(parser)


def text(value: str) -> str:
    if not value.strip():
        raise ArgumentTypeError("it is empty")
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise ArgumentTypeError("it is not in this terminal's encoding")
    return value


def count(value: str) -> int:
    if not (value.isdecimal() and int(value) > 0):
        raise ArgumentTypeError(f"give a whole number above 0, not {value!r}")
    return int(value)


def dollars(value: str) -> float:
    try:
        amount = float(value.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise ArgumentTypeError(f"give an amount in dollars above 0, such as 2.50, not {value!r}")
    return amount

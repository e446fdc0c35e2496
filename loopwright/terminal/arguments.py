"""What each command takes. It imports next to nothing, so that help comes at once."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

TEST_SECONDS = 300
COMMANDS = {
    "change": "Change the git checkout or folder that you stand in",
    "ask": "Answer a question about it",
    "research": "Write a cited report from files, folders and URLs",
    "plan": "Work out a plan, with checkpoints for your decision",
    "play": "Play a flow, such as Debate or Design review",
    "inbox": "List what waits for you",
    "watch": "Follow a run, answer its gates and take its result",
    "say": "Tell a run something while it works",
    "pause": "Pause a run after the calls in flight",
    "cancel": "Cancel a run, and keep its finished steps",
}
_USES = {
    "change": '"REQUEST" [--test COMMAND] [--commit]',
    "ask": '"QUESTION"',
    "research": '"QUESTION" SOURCE... [-o FILE]',
    "plan": '"GOAL" [FILE...]',
    "play": 'FLOW "TOPIC" [FILE...]',
    "inbox": "",
    "watch": "RUN",
    "say": 'RUN "TEXT" [--interrupt]',
    "pause": "RUN",
    "cancel": "RUN",
}
_STEERING = ("say", "pause", "cancel")
_ENDING = (
    "These talk to LOOPWRIGHT_URL with LOOPWRIGHT_TOKEN, or else to the server on this\n"
    "machine's data folder, which they start if it is not running.\n"
    "Exit status: 0 done, 1 failed or rejected, 2 wrong use, 3 waiting for a person."
)
_LISTED = "\n".join(f"  {f'{name} {_USES[name]}'.strip()}\n      {about}" for name, about in COMMANDS.items())
OVERVIEW = f"""\
usage: loopwright COMMAND [options]

{_LISTED}

Each takes --json, and those that follow a run --model and --yes.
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


def parser_for(command: str) -> ArgumentParser:
    parser = ArgumentParser(f"loopwright {command}", description=f"{COMMANDS[command]}.", epilog=_ENDING)
    parser.set_defaults(test=None, timeout=TEST_SECONDS, commit=False, output=None, may_remove=None)
    parser.set_defaults(env=[], read=[], network=False, no_sandbox=False)
    add = parser.add_argument
    if command == "play":
        add("flow", type=_text, metavar="FLOW", help="the name or id of one of your flows, or a YAML file")
    if words := {"change": "REQUEST", "plan": "GOAL", "play": "TOPIC"}.get(command):
        add("text", type=_text, metavar=words)
    if command in ("ask", "research"):
        add("text", type=_text, metavar="QUESTION")
    if command in ("research", "plan", "play"):
        add("documents", nargs="+" if command == "research" else "*", metavar="SOURCE", help="a file, folder or URL")
    if command == "research":
        add("--verify", action="store_true", help="have each claim checked against its quotes")
    if command == "plan":
        add("--iterations", type=_count, metavar="N", help="how often to refine the plan (default: 1)")
    if command in ("watch", *_STEERING):
        add("run", metavar="RUN", help="its id, or the address of its page")
    if command == "say":
        add("message", type=_text, metavar="TEXT")
        add("--interrupt", action="store_true", help="abort a model call in flight, and make it again with this")
    if command in _STEERING:
        add("--json", action="store_true", help="print the run as JSON")
        return parser
    if command == "watch":
        add("--resume", action="store_true", help="let it go on if it is paused, failed or cancelled")
    if command in ("change", "watch"):
        add("--test", type=_text, metavar="COMMAND", help="run this on each draft in a sandbox, and repair")
        add("--timeout", type=_count, metavar="SECONDS", help=f"stop the tests after this (default: {TEST_SECONDS})")
        add("--env", action="append", metavar="NAME", help="give the tests this variable, masked in their output")
        add("--read", action="append", type=Path, metavar="PATH", help="let the tests read this file or folder")
        add("--network", action="store_true", help="give the tests the network, this machine's services included")
        add("--no-sandbox", action="store_true", help="run the tests with all the rights of your account")
        add("--commit", action="store_true", help="commit the change, and nothing else")
    if command == "change":
        add("--may-remove", action="append", metavar="PATH", help="a file or folder that may go unasked; repeatable")
    if command not in ("change", "inbox"):
        kinds = {"play": ".md or .json", "watch": "as its command would"}
        kinds |= dict.fromkeys(("plan", "research"), ".md, .html or .docx")
        add("-o", "--output", type=Path, metavar="FILE", help=f"save the result: {kinds.get(command, '.md')}")
    add("--model", help="one of the server's models (default: its first)")
    add("--json", action="store_true", help="print the result as JSON, and ask nothing")
    add("-y", "--yes", action="store_true", help="approve a plain review; never a removal, failed tests or a tool")
    return parser


def _text(value: str) -> str:
    if not value.strip():
        raise ArgumentTypeError("it is empty")
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise ArgumentTypeError("it is not in this terminal's encoding")
    return value


def _count(value: str) -> int:
    if not (value.isdecimal() and int(value) > 0):
        raise ArgumentTypeError(f"give a whole number above 0, not {value!r}")
    return int(value)

"""The commands that a person gives in a terminal."""

import sys

from loopwright.terminal.arguments import COMMANDS, OVERVIEW, parser_for

_HELP = ("-h", "--help")


def takes(arguments: list[str]) -> bool:
    """Whether these are for `main`, and not for one of the server's own commands."""
    words = arguments[1:] if arguments[:1] == ["help"] else arguments
    return not words or words[0] in (*COMMANDS, *_HELP) or _opens_conversation(arguments)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    if arguments and arguments[0] in COMMANDS:
        options = parser_for(arguments[0]).parse_intermixed_args(arguments[1:])
    elif _opens_conversation(arguments) and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
        options = parser_for(None).parse_args(arguments)
    else:
        sys.stdout.write(OVERVIEW)
        return 2 if arguments and arguments[0] not in _HELP else 0

    from loopwright.terminal.command import carry_out

    return carry_out(options)


def _opens_conversation(arguments: list[str]) -> bool:
    return not arguments or (arguments[0].startswith("-") and arguments[0] not in (*_HELP, "--version"))

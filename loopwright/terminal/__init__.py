"""The commands that a person gives in a terminal."""

import sys

from loopwright.terminal.arguments import COMMANDS, OVERVIEW, parser_for


def takes(arguments: list[str]) -> bool:
    """Whether these are for `main`, and not for one of the server's own commands."""
    words = arguments[1:] if arguments[:1] == ["help"] else arguments
    return not words or words[0] in (*COMMANDS, "-h", "--help")


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    if not arguments or arguments[0] not in COMMANDS:
        sys.stdout.write(OVERVIEW)
        return 0
    options = parser_for(arguments[0]).parse_intermixed_args(arguments[1:])

    from loopwright.terminal.command import carry_out

    return carry_out(options)
